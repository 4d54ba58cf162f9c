"""ML-Poly as opera runs it, on linearised losses: w ∝ π R₊/(V + B).

R and V sum an expert's gains and their squares, and B is the largest square so far.
"""

import math

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.online.round import Round, linear_gains, normalise
from bayesbounds.online.rules import Memory, Start
from bayesbounds.online.settings import Recipe

BLENDS, OPTIONS, FORMULA = 1, (), "ML-Poly's second-order bound"
ALLOWS_GAPS, COVERS_BLENDS = True, True
VECTORS, SCALARS = ("gain", "squares", "rate"), ("largest_square", "potential")
_GAIN, _SQUARES, _RATE = range(len(VECTORS))
_LARGEST, _POTENTIAL = range(len(SCALARS))


def start(prior: Floats, settings: Recipe) -> Start:
    return dict.fromkeys(VECTORS, 0 * prior), dict.fromkeys(SCALARS, 0.0)


@inner
def weigh(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> None:
    weigh_blend(now.weights[0], now.present, prior, vectors)


@inner
def learn(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> float:
    linear_gains(now, 0)
    learn_gains(now.spare, prior, vectors, scalars)
    return float(now.blend_losses[0])


@inner
def weigh_blend(weights: Floats, present: Floats, prior: Floats, vectors: Floats) -> None:
    gains, rates = vectors[_GAIN], vectors[_RATE]
    total = 0.0
    for k in range(len(weights)):
        total += present[k] * max(gains[k], 0.0) * rates[k]
    if total > 0:
        scale = 1 / total
        for k in range(len(weights)):
            weights[k] = present[k] * max(gains[k], 0.0) * rates[k] * scale
    else:
        normalise(weights, prior, present)


@inner
def learn_gains(gains: Floats, prior: Floats, vectors: Floats, scalars: Floats) -> None:
    totals, squares, rates = vectors[_GAIN], vectors[_SQUARES], vectors[_RATE]
    most, rise, records = scalars[_LARGEST], 0.0, 0
    for k in range(len(gains)):
        square = gains[k] * gains[k]
        totals[k] += gains[k]
        squares[k] += square
        rise += rates[k] * square
        records += square > most
    # The potential Σ rate × R₊² rises by at most Σ rate × gain², and its root by at most √½.
    limit = math.sqrt(2 * scalars[_POTENTIAL]) + 0.5
    scalars[_POTENTIAL] += min(rise, limit) if most > 0 else limit * (records > 0)
    for k in range(len(gains) if records else 0):
        most = max(most, gains[k] * gains[k])
    scalars[_LARGEST] = most
    for k in range(len(gains) if most > 0 else 0):
        rates[k] = prior[k] / (squares[k] + most)


def bound(memory: Memory, q: Floats) -> float:
    spread = (memory.vectors["squares"] + memory.scalars["largest_square"]) / memory.prior
    return math.sqrt(memory.scalars["potential"] * float(q**2 @ spread))
