"""Fixed Share on linearised losses: exponential weights, then a share returned to the prior.

The rate follows the gains' variance, and by default the share after round t is 1/(t + 1).
"""

import math

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import number
from bayesbounds.core.jit import inner
from bayesbounds.core.vector_math import exp
from bayesbounds.online.round import Round, dot, largest, linear_gains, normalise
from bayesbounds.online.rules import Memory, Start
from bayesbounds.online.settings import Recipe

BLENDS, OPTIONS, FORMULA = 1, ("share",), "Fixed Share's bound"
ALLOWS_GAPS, COVERS_BLENDS = True, True
_FIXED, _SHARE, _ROUNDS, _VARIANCE, _COLDNESS, _COST = range(6)


def start(prior: Floats, settings: Recipe) -> Start:
    fixed = 0.0 if settings.share is None else number("share", settings.share, 1e-100, 1, "[)")
    scalars = {"fixed_share": fixed, "share": 1.0, "rounds": 0.0, "variance": 0.0}
    return {"weights": prior.copy()}, scalars | {"inverse_rate": 0.0, "cost": 0.0}


@inner
def weigh(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> None:
    normalise(now.weights[0], vectors[0], now.present)


@inner
def learn(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> float:
    linear_gains(now, 0)
    weights, gains = vectors[0], now.spare
    for k in range(len(gains)):
        scalars[_VARIANCE] += weights[k] * gains[k] * gains[k]
    if scalars[_VARIANCE] > 0:
        scalars[_ROUNDS] += 1
        share = scalars[_FIXED] if scalars[_FIXED] > 0 else 1 / (scalars[_ROUNDS] + 1)
        wanted = math.sqrt(scalars[_VARIANCE] / (2 * math.log(len(prior) / share)))
        coldness = max(scalars[_COLDNESS], wanted)
        top = largest(gains)
        for k in range(len(gains)):
            gains[k] = exp((gains[k] - top) / coldness)
        total = dot(weights, gains)
        for k in range(len(gains)):
            weights[k] = (1 - share) * weights[k] * gains[k] / total + share * prior[k]
        scalars[_COST] += max(top + coldness * math.log(total), 0.0) - coldness * math.log1p(-share)
        scalars[_SHARE], scalars[_COLDNESS] = share, coldness
    return float(now.blend_losses[0])


def bound(memory: Memory, q: Floats) -> float:
    depth = -float(q @ np.log(memory.scalars["share"] * memory.prior))
    return memory.scalars["cost"] + memory.scalars["inverse_rate"] * depth
