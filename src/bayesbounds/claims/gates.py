"""Levels that a guarantee must reach."""

from bayesbounds.certificate import Gate
from bayesbounds.errors import AmbiguousError, Reading


def judge(
    judged: str,
    lower: float | None,
    upper: float | None,
    at_least: float | None,
    at_most: float | None,
) -> Gate | None:
    """Whether these guaranteed ends reach the levels, or None if there are no levels."""
    if at_least is None and at_most is None:
        return None
    met = True
    for side, other, level, end, sign in (
        ("least", "most", at_least, lower, 1),
        ("most", "least", at_most, upper, -1),
    ):
        if level is None:
            continue
        if end is None:
            raise AmbiguousError(
                f"--at-{side} needs a bound on that side.",
                Reading("you want both sides bounded", {"two_sided": True}),
                Reading(f"you meant at {other}", {f"at_{side}": None, f"at_{other}": level}),
            )
        met = met and sign * end >= sign * level
    return Gate(judged=judged, at_least=at_least, at_most=at_most, met=met)
