"""A loss of the user's own. It is called from Python, so it runs slower than the built-in ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import within
from bayesbounds.online.losses import LARGEST_VALUE
from bayesbounds.online.round import Round

type LossFunction = Callable[[Any, Any], Any]

_STEP = 1e-6


@dataclass(frozen=True)
class CustomLoss:
    """`loss(forecast, outcome)` and, optionally, its derivative in the forecast."""

    loss: LossFunction
    gradient: LossFunction | None = None

    def losses_and_slopes(self, forecasts: Floats, outcomes: Any, reach: Any = None) -> Floats:
        """The losses and slopes as 2 × n. Differences stay within `reach`, a range of forecasts."""
        losses = _call(self.loss, forecasts, outcomes)
        if self.gradient is not None:
            return np.array([losses, _call(self.gradient, forecasts, outcomes)])
        least, most = (forecasts.min(), forecasts.max()) if reach is None else reach
        below = np.maximum(forecasts - _STEP * (most - least), least)
        above = np.minimum(forecasts + _STEP * (most - least), most)
        rise = _call(self.loss, above, outcomes) - _call(self.loss, below, outcomes)
        return np.array([losses, np.divide(rise, above - below, out=0 * rise, where=above > below)])

    def first_row(self, x: Floats) -> int:
        return 0

    def score(
        self, now: Round, terms: Floats, x: Floats, y: float, weights: Floats, out: Floats
    ) -> float:
        """As `losses.score`. A loss that is not convex shows as a tangent above it."""
        present = now.present > 0
        spoken = x[0, present]
        now.values[0] = np.where(present, x[0], 0)
        now.losses[:] = 0
        now.losses[present] = _call(self.loss, spoken, y)
        now.centres[:] = weights @ now.values[0]
        out[:], now.slopes[:] = self.losses_and_slopes(now.centres, y, (spoken.min(), spoken.max()))
        now.floor[0] = min(out.min(), now.losses[present].min())
        tangent = out[0] + now.slopes[0] * (spoken - now.centres[0])
        return max(0.0, float((tangent - now.losses[present]).max()))


def _call(function: LossFunction, forecasts: Floats, outcomes: Any) -> Floats:
    pairs = np.broadcast(forecasts, outcomes)
    values = [function(forecast, outcome) for forecast, outcome in pairs]
    return within("Your loss and its gradient", values, -(LARGEST_VALUE**2), LARGEST_VALUE**2)
