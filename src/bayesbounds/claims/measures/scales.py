"""The scale of a quantity that has no range, such as a latency or a rate."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.scale import Scale


@dataclass(frozen=True)
class OpenScale(Scale):
    """Either end may be infinite, so values are only signed, and never moved onto [0, 1].

    The mirror of x is −x, and a lead is held as (x − rival)/2, as `quantities.lead` gives it.
    """

    unit: float = 1.0

    @classmethod
    def between(cls, low: float, high: float, lower_is_better: bool) -> OpenScale:
        return cls(high, low) if lower_is_better else cls(low, high)

    @property
    def of_leads(self) -> OpenScale:
        return OpenScale(-self.span, self.span, unit=2.0)

    @cached_property
    def mirrored(self) -> OpenScale:
        return OpenScale(self.best, self.worst, self.unit)

    def to_unit(self, values: Floats) -> Floats:
        return values if self._step == 1 else values / self._step

    def from_unit(self, values: Floats) -> Floats:
        return np.clip(values * self._step + 0.0, self.low, self.high)

    def pessimistic[Value: (float, Floats)](self, bounds: Value) -> Value:
        """Exact, since the step is a power of two."""
        values = self.from_unit(np.asarray(bounds))
        return float(values) if isinstance(bounds, float) else values

    @property
    def _step(self) -> float:
        return math.copysign(self.unit, self.best - self.worst)
