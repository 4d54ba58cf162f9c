"""A level or a margin, given in the scores' units or as a percentage."""

from decimal import Decimal, InvalidOperation

from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.wording import quoted

type Level = float | str


def in_units(name: str, level: Level, scale: Scale) -> float:
    """A level in the scores' units. "2%" is two points of a score that runs up to 1 or 100.

    >>> in_units("margin", "2%", Scale(0, 1)), in_units("margin", "-2%", Scale(0, 100))
    (0.02, -2.0)
    """
    text = str(level).strip()
    try:
        value = Decimal(text.removesuffix("%"))
    except InvalidOperation:
        value = Decimal("NaN")
    if not value.is_finite():
        raise InputError(f"{name} must be a number, such as 0.02 or 2%; got {quoted(level)}.")
    if not text.endswith("%"):
        return float(value)
    if scale.high not in (1, 100) or scale.low not in (0, -scale.high):
        raise InputError(
            f"What is bounded runs from {scale.low:g} to {scale.high:g}, so {text} could mean "
            f"several things. Give {name} as a plain number, in its own units."
        )
    return float(value if scale.high == 100 else value.scaleb(-2))


def gate_levels(
    at_least: Level | None, at_most: Level | None, scale: Scale
) -> tuple[float | None, float | None]:
    """A gate's two levels in the scores' units."""
    return (
        None if at_least is None else in_units("--at-least", at_least, scale),
        None if at_most is None else in_units("--at-most", at_most, scale),
    )
