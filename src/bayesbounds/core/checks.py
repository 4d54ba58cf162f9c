"""Checks of arguments, each naming the condition that fails."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import Floats
from bayesbounds.errors import InputError
from bayesbounds.wording import listed, quoted

type Weights = Mapping[str, float] | ArrayLike

_ABOVE = {"[": np.greater_equal, "(": np.greater}
_BELOW = {"]": np.less_equal, ")": np.less}


def as_floats(name: str, value: ArrayLike) -> Floats:
    """The value as an array of floats, with NaN for what is masked."""
    try:
        if np.iscomplexobj(value):
            raise TypeError("it is complex")
        if type(value).__name__ == "MaskedArray":
            return np.asarray(np.ma.filled(np.ma.asarray(value, np.float64), np.nan))
        return np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be real numbers: {error}.") from None


def all_within(values: Floats, low: float, high: float, ends: str = "[]") -> bool:
    """Whether every value lies between `low` and `high`. NaN does not."""
    if values.size == 0:
        return True
    # One pass for the usual range: as integers, negatives and NaN lie above all other floats.
    from_zero = low == 0 < high and ends == "[]" and values.dtype == np.float64
    if from_zero and values.view(np.uint64).max() <= np.float64(high).view(np.uint64):
        return True
    return bool(_ABOVE[ends[0]](values.min(), low) and _BELOW[ends[1]](values.max(), high))


def within(name: str, value: ArrayLike, low: float, high: float, ends: str = "[]") -> Floats:
    """The value as floats, all between `low` and `high`. `ends` is "[]", "(]", "[)" or "()"."""
    values = as_floats(name, value)
    if all_within(values, low, high, ends):
        return values
    inside = _ABOVE[ends[0]](values, low) & _BELOW[ends[1]](values, high)
    place = tuple(np.argwhere(~inside)[0].tolist())
    where = f" at index {', '.join(map(str, place))}" if place else ""
    raise InputError(
        f"{name} must lie in {ends[0]}{low:g}, {high:g}{ends[1]}; got {values[place]}{where}."
    )


def number(name: str, value: float, low: float, high: float, ends: str = "[]") -> float:
    """One number between `low` and `high`."""
    values = within(name, value, low, high, ends)
    if values.ndim:
        raise InputError(f"{name} must be a single number; got shape {values.shape}.")
    return float(values)


def whole_number(name: str, value: float, least: int = 0) -> int:
    """One integer, at least `least`."""
    checked = number(name, value, least, np.inf, "[)")
    if not checked.is_integer():
        raise InputError(f"{name} must be a whole number; got {value}.")
    return int(checked)


def counts(name: str, value: ArrayLike) -> Floats:
    """Whole numbers from 1 up, as floats."""
    values = within(name, value, 1, np.inf, "[)")
    if np.any(values != np.floor(values)):
        raise InputError(f"{name} must be a whole number.")
    return values


def failure_probability(confidence: float) -> float:
    """δ = 1 − confidence."""
    return 1 - number("confidence (a fraction, such as 0.95)", confidence, 0, 1, "()")


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    """The value, if it is among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listed(choices)}; got {quoted(value)}.")
    return value


def distribution(name: str, weights: Weights | None, names: Sequence[object]) -> Floats:
    """Weights over `names`, by name or in order, scaled to sum to 1. None means uniform."""
    values = prior_weights(name, weights, names)
    return values / math.fsum(values)


def prior_weights(name: str, weights: Weights | None, names: Sequence[object]) -> Floats:
    """As `distribution`, but a sum below 1 stays: the rest belongs to candidates not shown."""
    if weights is None:
        return np.full(len(names), 1 / len(names))
    if hasattr(weights, "items"):
        by_name = {str(key): weight for key, weight in weights.items()}
        if unknown := by_name.keys() - set(map(str, names)):
            raise InputError(
                f"{name} names {listed(sorted(unknown))}, which is not among: {listed(names)}."
            )
        if absent := set(map(str, names)) - by_name.keys():
            raise InputError(f"{name} gives no weight to {listed(sorted(absent))}; add one.")
        weights = [by_name[str(key)] for key in names]
    values = within(name, weights, 0, 1e300)
    if values.shape != (len(names),):
        raise InputError(f"{name} needs {len(names)} weights; got shape {values.shape}.")
    if not values.any():
        raise InputError(f"{name} needs at least one positive weight.")
    return values / max(1.0, math.fsum(values))


def plain_weights(name: str, weights: Weights | None) -> dict[str, float] | list[float] | None:
    """Weights as plain numbers, for storing."""
    if weights is None:
        return None
    if hasattr(weights, "items"):
        return {str(key): number(name, weight, 0, 1e300) for key, weight in weights.items()}
    return [*within(name, weights, 0, 1e300).ravel().tolist()]


def as_names(names: str | int | Iterable[object] | None) -> tuple[str, ...]:
    """No name, one or several, as a tuple."""
    if names is None:
        return ()
    return (str(names),) if isinstance(names, str | int) else tuple(map(str, names))
