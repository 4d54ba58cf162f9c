"""A verdict on a certificate, in words."""

from bayesbounds.reports.frames import FrameColumns
from bayesbounds.reports.layout import Report
from bayesbounds.verification import Verdict

_SHOWN = 8


def describe(verdict: Verdict) -> Report:
    if verdict.verified:
        lines = ["Verified: the data give this certificate."]
        if verdict.doubt is not None:
            lines.append(f"But check how the release that wrote it read the table. {verdict.doubt}")
        return [lines]
    ordered = sorted(verdict.differences, key=lambda text: not text.startswith("digest"))
    if ordered[0].startswith("digest"):
        answer = "Not verified: these are not the certified data."
    else:
        answer = "Not verified: the certificate differs from what its data give."
    lines = [f"  {difference}" for difference in ordered[:_SHOWN]]
    if len(ordered) > _SHOWN:
        lines.append(f"  and {len(ordered) - _SHOWN:,} more")
    return [[answer], lines]


def tabulate(verdict: Verdict) -> FrameColumns:
    return {"difference": list(verdict.differences)}
