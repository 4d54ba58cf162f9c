"""A verdict on a certificate, in words."""

from bayesbounds.reports.layout import Report
from bayesbounds.verification import Verdict

_SHOWN = 8


def describe(verdict: Verdict) -> Report:
    if verdict.verified:
        return [["Verified: the data give this certificate."]]
    ordered = sorted(verdict.differences, key=lambda text: not text.startswith("digest"))
    changed = ordered[0].startswith("digest")
    rest = len(ordered) - _SHOWN
    return [
        [
            "Not verified: "
            + (
                "these are not the certified data."
                if changed
                else "the certificate differs from what its data give."
            )
        ],
        [f"  {difference}" for difference in ordered[:_SHOWN]]
        + [f"  and {rest:,} more"] * (rest > 0),
    ]
