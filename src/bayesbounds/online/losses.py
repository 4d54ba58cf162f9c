"""The built-in losses, and the scoring of one round's experts and blends.

A round's forecasts are classes × experts, with one row for a plain number. `terms` describes the
loss: its kind, a quantile, the range of forecasts, the range of losses, whether wild forecasts are
set aside, whether series are pooled, and the levels of a table of quantiles.
"""

import math

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner, kernel
from bayesbounds.online.round import Round, apart, dot, largest
from bayesbounds.online.settings import Recipe

SQUARE, PINBALL, PERCENTAGE, LOG, LINEAR, MIXED = range(6)
KIND, QUANTILE, FACTOR, LEAST, MOST, LEAST_LOSS, MOST_LOSS = range(7)
IS_SCREENED, IS_POOLED, FIRST_LEVEL = range(7, 10)

LARGEST_VALUE = 1e60
_LEAST_SLOPED_CHANCE = 1e-100
RUIN = 1500.0  # Above any finite log loss. Rules are told that an infinite one is twice this.

_KINDS = {
    "square": SQUARE,
    "brier": SQUARE,
    "absolute": PINBALL,
    "pinball": PINBALL,
    "percentage": PERCENTAGE,
    "log": LOG,
    "density": LOG,
}


def terms_of(settings: Recipe) -> Floats:
    kind = _KINDS.get(settings.loss, MIXED if settings.rule == "bayes" else LINEAR)
    least = 0 if settings.loss in ("log", "brier", "density") else -LARGEST_VALUE
    most = 1 if settings.loss in ("log", "brier") else LARGEST_VALUE
    factor = 2 if settings.loss == "absolute" else 1
    loss = [kind, settings.quantile or 0.5, factor, least, most, *settings.loss_limits]
    return np.array([*loss, settings.screens, settings.pool, *settings.levels])


@inner
def first_row(x: Floats) -> int:
    """The row of a round's forecasts that shows who spoke."""
    return 0


@inner
def loss_and_slope(kind: int, terms: Floats, p: float, y: float) -> tuple[float, float]:
    """A plain forecast's loss, and a subgradient."""
    if kind == SQUARE:
        return (p - y) * (p - y), 2 * apart(p, y)
    if kind == LOG:
        chance, sign = (p, -1.0) if y else (1 - p, 1.0)
        return -math.log(chance) if chance > 0 else 2 * RUIN, sign / max(
            chance, _LEAST_SLOPED_CHANCE
        )
    if kind == LINEAR:
        return p, 1.0
    slope = 1 - terms[QUANTILE] if p > y else -terms[QUANTILE]
    slope *= terms[FACTOR] if kind == PINBALL else 2 / abs(y)
    return slope * (p - y), slope if apart(p, y) else 0.0


@inner
def score(now: Round, terms: Floats, x: Floats, y: float, weights: Floats, out: Floats) -> float:
    """Write the losses of the blends in `weights` to `out`, and fill in the rest of `now`.

    Returns how far the first tangent may lie above the loss, if its slope was capped or zeroed.
    """
    kind, values, losses, present = int(terms[KIND]), now.values[0], now.losses, now.present
    if len(x) > 1 and kind == SQUARE:
        _score_brier(now, x, int(y), weights, out)
        return 0.0
    row = x[int(y)] if len(x) > 1 else x[0]
    y = 1.0 if len(x) > 1 else y
    flip = kind == LOG and y == 0  # Blend the chances of what happened, to keep small ones exact.
    for k in range(len(row)):
        values[k] = (1 - row[k] if flip else row[k]) if present[k] else 0.0
    y = 1.0 if flip else y
    for k in range(len(row)):
        loss = values[k] if kind == MIXED else loss_and_slope(kind, terms, values[k], y)[0]
        losses[k] = loss if present[k] else 0.0
    now.floor[0] = least_loss(now) if kind >= LOG else 0.0
    offset = 0.0
    if kind in (LOG, MIXED):  # Blend the densities relative to the largest, which may be tiny.
        offset, top = now.floor[0], largest(values)
        for k in range(len(row)):
            relative = math.exp(offset - losses[k]) if kind == MIXED else values[k] / (top or 1.0)
            values[k] = relative if present[k] else 0.0
        kind, y = LOG, 1.0
    for blend in range(len(weights)):
        centre = dot(weights[blend], values)
        loss, now.slopes[blend] = loss_and_slope(kind, terms, centre, y)
        now.centres[blend], out[blend] = centre, loss + offset
    for blend in range(1, len(now.values)):
        for k in range(len(row)):
            now.values[blend, k] = values[k]
    if kind == LOG and now.centres[0] < _LEAST_SLOPED_CHANCE:
        return float(out[0] - offset + 1)
    return float(out[0]) if now.slopes[0] == 0 else 0.0


@inner
def least_loss(now: Round) -> float:
    for k in range(len(now.losses)):
        now.spare[k] = -now.losses[k] if now.present[k] else -math.inf
    return -largest(now.spare)


@inner
def _score_brier(now: Round, x: Floats, happened: int, weights: Floats, out: Floats) -> None:
    """The squared error summed over classes; each blend gets its own row of linearised values."""
    chances, experts = now.spare, len(now.losses)
    now.floor[0] = 0.0
    for c in range(len(x)):
        first = c == 0
        for k in range(experts):
            chances[k] = x[c, k] if now.present[k] else 0.0
            miss = now.present[k] * (chances[k] - (c == happened))
            now.losses[k] = miss * miss + (0.0 if first else now.losses[k])
        for blend in range(len(weights)):
            miss = apart(dot(weights[blend], chances), 1.0 * (c == happened))
            out[blend] = miss * miss + (0.0 if first else out[blend])
            for k in range(experts):
                now.values[blend, k] = miss * chances[k] + (0.0 if first else now.values[blend, k])
    for blend in range(len(weights)):
        now.centres[blend], now.slopes[blend] = dot(weights[blend], now.values[blend]), 2.0


@kernel(work=lambda terms, forecasts, outcomes: 2.0 * len(forecasts))
def losses_and_slopes(terms: Floats, forecasts: Floats, outcomes: Floats) -> Floats:
    """`loss_and_slope` for each plain forecast, as 2 × n."""
    result = np.empty((2, len(forecasts)))
    for t in range(len(forecasts)):
        result[0, t], result[1, t] = loss_and_slope(
            int(terms[KIND]), terms, forecasts[t], outcomes[t]
        )
    return result
