"""The user's stated range, and the map between it and [0, 1]."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import within
from bayesbounds.core.rounding import EPSILON
from bayesbounds.errors import InputError

_LARGEST_END = 1e150


@dataclass(frozen=True)
class Scale:
    """Maps `worst` to 0 and `best` to 1, so that higher is always better."""

    worst: float
    best: float

    @classmethod
    def of(
        cls, ends: tuple[float, float], lower_is_better: bool = False, name: str = "score_range"
    ) -> Scale:
        """The scale of a range given as (low, high)."""
        values = within(name, ends, -_LARGEST_END, _LARGEST_END)
        if values.shape != (2,) or not values[1] - values[0] > 1 / _LARGEST_END:
            raise InputError(f"{name} must be two numbers, the lower first; got {ends}.")
        low, high = values.tolist()
        return cls(high, low) if lower_is_better else cls(low, high)

    @property
    def low(self) -> float:
        return min(self.worst, self.best)

    @property
    def high(self) -> float:
        return max(self.worst, self.best)

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def percent_of(self) -> float:
        """What a cell that says 100% is worth on this scale."""
        return 100 if self.high == 100 else 1

    @property
    def of_leads(self) -> Scale:
        """The scale of one score's lead over another, held as (x − rival + 1)/2."""
        return Scale(-self.span, self.span)

    def to_unit(self, values: Floats) -> Floats:
        """Values in the range, on [0, 1]. The result may be the argument itself."""
        if (self.worst, self.best) == (0, 1):
            return values
        return (values - self.worst) / (self.best - self.worst)

    def from_unit(self, values: Floats) -> Floats:
        """Values on [0, 1], in the user's units."""
        return self.worst + values * (self.best - self.worst)

    def pessimistic[Value: (float, Floats)](self, bounds: Value) -> Value:
        """Lower bounds on [0, 1] in the user's units, rounded toward `worst`."""
        origin, step, low, high = self._outward
        values = origin + bounds * step
        if isinstance(values, float):
            return low if values < low else high if values > high else values
        return np.clip(values, low, high)

    def interval(self, means: Floats, near: Floats, far: Floats) -> tuple[Floats, Floats, Floats]:
        """The estimate, lower end and upper end, from lower bounds for x and for 1 − x."""
        ends = self.pessimistic(near), self.mirrored.pessimistic(far)
        lower, upper = ends if self.worst < self.best else ends[::-1]
        return self.from_unit(means), lower, upper

    @cached_property
    def mirrored(self) -> Scale:
        """The scale of 1 − x, whose pessimistic side is this one's optimistic side."""
        return Scale(self.best, self.worst)

    @cached_property
    def _outward(self) -> tuple[float, float, float, float]:
        """The margin covers the rounding in `pessimistic` and in `to_unit`."""
        step = self.best - self.worst
        margin = math.copysign(8 * EPSILON * (abs(self.worst) + abs(self.best)), step)
        return self.worst - margin, step, self.low, self.high


def check_levels(at_least: float | None, at_most: float | None, scale: Scale) -> None:
    """Refuse a gate that no data could settle, such as 90 meant as 90% on a scale up to 1."""
    for name, level in (("--at-least", at_least), ("--at-most", at_most)):
        if level is not None:
            within(f"{name} (in the scores' own units)", level, scale.low, scale.high)
    if at_least is not None and at_most is not None and at_least > at_most:
        raise InputError("--at-least is above --at-most, so no value could meet both.")
