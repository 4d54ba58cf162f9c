"""Wild forecasts of quantiles. A round is levels × experts, and the last expert is the median."""

import math

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.online import wild
from bayesbounds.online.quantile_losses import first_row
from bayesbounds.online.round import Round

_WILD_WIDTHS = 20.0


@inner
def width(x: Floats) -> float:
    """That of the median forecast's widest interval or, if it has none, the median's size."""
    low, high = math.inf, -math.inf
    for row in range(len(x)):
        median = x[row, x.shape[1] - 1]
        if median == median:
            low, high = min(low, median), max(high, median)
    return high - low if high > low else abs(high)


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
        if distance > max(_WILD_WIDTHS, reach[k]) * unit:
            if spread < 0:
                row = x[first_row(x)]
                spread = wild.centre_and_spread(row, math.nan, now.spare, now.weights[0])[1]
            if distance > _WILD_WIDTHS * spread:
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
