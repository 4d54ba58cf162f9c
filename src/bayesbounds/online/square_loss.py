"""The scoring of a round of plain numbers under the default loss, which needs no branches."""

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.online.losses import SQUARE, first_row, loss_and_slope
from bayesbounds.online.round import Round, dot

__all__ = ["first_row", "score"]


@inner
def score(now: Round, terms: Floats, x: Floats, y: float, weights: Floats, out: Floats) -> float:
    """As `losses.score`."""
    values, losses, present, row = now.values[0], now.losses, now.present, x[0]
    for k in range(len(row)):
        values[k] = value = row[k] if present[k] else 0.0
        losses[k] = present[k] * (value - y) * (value - y)
    for blend in range(len(weights)):
        now.centres[blend] = centre = dot(weights[blend], values)
        out[blend], now.slopes[blend] = loss_and_slope(SQUARE, terms, centre, y)
    return float(out[0]) if now.slopes[0] == 0 else 0.0
