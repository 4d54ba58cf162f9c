"""Wild forecasts of quantiles. A round is levels × experts, and the last expert is the median."""

import math

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.online import wild
from bayesbounds.online.quantile_losses import first_row
from bayesbounds.online.round import Round

_WILD, _WILD_IF_FLAT = 20.0, 3.0  # A sentinel is flat: it is the same at every level.


@inner
def width(x: Floats) -> float:
    """That of the median forecast's widest interval or, if it has none, the median's size."""
    low, high = _ends(x, x.shape[1] - 1)
    return high - low if high > low else abs(high)


@inner
def _ends(x: Floats, k: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for row in range(len(x)):
        if x[row, k] == x[row, k]:
            low, high = min(low, x[row, k]), max(high, x[row, k])
    return low, high


@inner
def _distance(x: Floats, k: int) -> float:
    """How far an expert's quantiles get from the median's."""
    farthest = 0.0
    for row in range(len(x)):
        distance = abs(x[row, k] - x[row, x.shape[1] - 1])
        if distance > farthest:
            farthest = distance
    return farthest


@inner
def set_aside(now: Round, x: Floats, reach: Floats, speakers: int) -> None:
    """As `wild.set_aside`, with the median's width in place of past errors."""
    unit, spread = width(x), -1.0
    for k in range(len(reach) if unit > 0 and speakers > 3 else 0):
        distance = _distance(x, k)
        if distance > max(_WILD_IF_FLAT, reach[k]) * unit:
            (low, high), medians = _ends(x, k), _ends(x, len(reach) - 1)
            limit = _WILD_IF_FLAT if low == high and medians[0] < medians[1] else _WILD
            if spread < 0:
                row = x[first_row(x)]
                spread = wild.centre_and_spread(row, math.nan, now.spare, now.weights[0])[1]
            if distance > limit * max(unit, spread):
                now.present[k] = 0.0


@inner
def review(now: Round, x: Floats, issued: Floats, reach: Floats) -> int:
    """As `wild.review`, with each reach in widths."""
    count = 0
    for k in range(len(reach)):
        if now.present[k] and issued[k] == 0:
            if now.losses[k] < now.issued_losses[0]:
                reach[k] = max(reach[k], wild.FARTHER * _distance(x, k) / width(x))
            else:
                now.present[k] = now.losses[k] = 0.0
                count += 1
    return count
