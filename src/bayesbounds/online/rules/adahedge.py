"""AdaHedge: exponential weights at the rate ln K/Δ, with regret ≤ Δ (1 + KL(Q‖π)/ln K)."""

import math

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.online.exponential import (
    adahedge_step,
    adaptive_rate,
    gibbs,
)
from bayesbounds.online.round import Round, dot
from bayesbounds.online.rules import Memory, Start
from bayesbounds.online.settings import Recipe

BLENDS, OPTIONS, FORMULA = 1, (), "AdaHedge: the mixability gap, and the divergence from the prior"
ALLOWS_GAPS, COVERS_BLENDS = True, False
_GAP, _SCALE = range(2)


def start(prior: Floats, settings: Recipe) -> Start:
    return {"regret": 0 * prior}, {"gap": 0.0, "scale": math.log(max(len(prior), 2))}


@inner
def weigh(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> None:
    rate = adaptive_rate(scalars[_SCALE], scalars[_GAP])
    gibbs(now.weights[0], prior, vectors[0], rate, now.present, 1e-250)


@inner
def learn(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> float:
    charged = dot(now.weights[0], now.losses)
    scalars[_GAP] = adahedge_step(
        now.weights[0],
        vectors[0],
        scalars[_GAP],
        scalars[_SCALE],
        charged,
        now.losses,
        now.present,
        now.spare,
    )
    return charged


def bound(memory: Memory, q: Floats) -> float:
    return memory.scalars["gap"] * (1 + memory.kl(q) / memory.scalars["scale"])
