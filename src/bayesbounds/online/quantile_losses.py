"""The pinball loss of several quantiles at once, and the scoring of a round of them.

A round's forecasts are levels × experts, and its loss is the mean over the levels that it has.
An expert gives all of those levels or none.
"""

from typing import Any

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.online.losses import FIRST_LEVEL
from bayesbounds.online.round import Round, apart, dot


@inner
def pinball(level: Any, p: Any, y: Any) -> Any:
    """The loss of the quantile p at this level, for numbers or arrays."""
    return (p - y) * ((p > y) - level)


@inner
def first_row(x: Floats) -> int:
    """The first level that the round has."""
    for row in range(len(x)):
        for k in range(x.shape[1]):
            if x[row, k] == x[row, k]:
                return row
    return 0


@inner
def score(now: Round, terms: Floats, x: Floats, y: float, weights: Floats, out: Floats) -> float:
    """As `losses.score`. One set of weights serves all levels, so a blend's never cross."""
    values, experts, speaker = now.spare, len(now.losses), 0
    while not now.present[speaker]:
        speaker += 1
    count = 0
    for row in range(len(x)):
        count += 1 if x[row, speaker] == x[row, speaker] else 0
    now.floor[0] = bend = 0.0
    for k in range(experts):
        now.losses[k] = 0.0
    for blend in range(len(weights)):
        out[blend] = 0.0
        for k in range(experts):
            now.values[blend, k] = 0.0
    for row in range(len(x)):
        if x[row, speaker] != x[row, speaker]:
            continue
        level = terms[FIRST_LEVEL + row]
        for k in range(experts):
            values[k] = x[row, k] if now.present[k] else 0.0
            now.losses[k] += now.present[k] * pinball(level, values[k], y) / count
        for blend in range(len(weights)):
            p = dot(weights[blend], values)
            loss = pinball(level, p, y) / count
            slope = ((p > y) - level) / count if apart(p, y) else 0.0
            out[blend] += loss
            bend += loss if blend == 0 and slope == 0 else 0.0
            for k in range(experts):
                now.values[blend, k] += slope * values[k]
    for blend in range(len(weights)):
        now.centres[blend], now.slopes[blend] = dot(weights[blend], now.values[blend]), 1.0
    return bend
