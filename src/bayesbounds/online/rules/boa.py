"""Bernstein online aggregation on linearised losses, with a rate for each expert.

A gain beyond the range seen so far is scaled back to it, so no range need be known.
"""

import math

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.online.exponential import (
    gibbs,
)
from bayesbounds.online.round import Round, linear_gains
from bayesbounds.online.rules import Memory, Start
from bayesbounds.online.settings import Recipe

BLENDS, OPTIONS, FORMULA = 1, (), "BOA's second-order bound"
ALLOWS_GAPS, COVERS_BLENDS = True, True
_SCORE, _SQUARES, _PENALTY, _RATE = range(4)
_RANGE, _WEALTH, _SCALE = range(3)


def start(prior: Floats, settings: Recipe) -> Start:
    vectors = {"score": 0 * prior, "squares": 0 * prior, "penalty": 0 * prior, "rate": 0 * prior}
    return vectors, {"range": 0.0, "wealth": 1.0, "scale": math.log(max(len(prior), 2))}


@inner
def weigh(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> None:
    rates, masses, logits = vectors[_RATE], now.spare, now.weights[1]
    for k in range(len(rates)):
        masses[k] = prior[k] * (rates[k] if scalars[_RANGE] > 0 else 1.0)
        logits[k] = rates[k] * vectors[_SCORE, k]
    gibbs(now.weights[0], masses, logits, 1.0, now.present, 0.0)


@inner
def learn(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> float:
    linear_gains(now, 0)
    gains, rates, squares = now.spare, vectors[_RATE], vectors[_SQUARES]
    known = reach = scalars[_RANGE]
    for k in range(len(gains)):
        reach = max(reach, abs(gains[k]))
    for k in range(len(gains) if reach > 0 else 0):
        gain = gains[k] * known / reach
        vectors[_SCORE, k] += gain - rates[k] * gain * gain
        vectors[_PENALTY, k] += rates[k] * gain * gain
        squares[k] += gain * gain
        rate = min(0.5 / reach, math.sqrt(scalars[_SCALE] / squares[k]))
        scalars[_WEALTH] += prior[k] * (1 - rate / rates[k]) if known > 0 else 0.0
        rates[k] = rate
    scalars[_RANGE] = reach
    return float(now.blend_losses[0])


def bound(memory: Memory, q: Floats) -> float:
    vectors, reach = memory.vectors, memory.scalars["range"]
    if reach == 0:
        return 0.0
    each = np.log(memory.scalars["wealth"] / memory.prior) / vectors["rate"] + vectors["penalty"]
    return float(q @ each) + reach
