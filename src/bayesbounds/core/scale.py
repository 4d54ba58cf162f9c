"""The user's stated range, and the map between it and [0, 1]."""

from dataclasses import dataclass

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
    ) -> "Scale":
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
    def of_leads(self) -> "Scale":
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

    def pessimistic(self, bounds: Floats) -> Floats:
        """Lower bounds on [0, 1] in the user's units, rounded toward `worst`.

        The margin covers the rounding here and in `to_unit`.
        """
        values = self.from_unit(bounds)
        margin = 4 * EPSILON * (np.abs(values) + abs(self.worst) + self.span)
        moved = values - np.copysign(margin, self.best - self.worst)
        return np.clip(moved, self.low, self.high)

    def optimistic(self, mirrored_bounds: Floats) -> Floats:
        """Lower bounds for 1 − x in the user's units, rounded toward `best`."""
        return Scale(self.best, self.worst).pessimistic(mirrored_bounds)
