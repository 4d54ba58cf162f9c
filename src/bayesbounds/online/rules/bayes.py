"""Bayes' rule under log loss: total loss = −ln E_π e^{−L} ≤ E_Q L + KL(Q‖π)."""

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.errors import InputError
from bayesbounds.online.exponential import (
    gibbs,
)
from bayesbounds.online.round import Round
from bayesbounds.online.rules import Memory, Start
from bayesbounds.online.settings import Recipe

BLENDS, OPTIONS, FORMULA = 1, (), "Bayes: the divergence from the prior"
ALLOWS_GAPS, COVERS_BLENDS = True, False


def start(prior: Floats, settings: Recipe) -> Start:
    if settings.loss not in ("log", "density", "given"):
        raise InputError("The rule bayes needs --loss log, density, or given (log losses).")
    return {"regret": 0 * prior}, {}


@inner
def weigh(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> None:
    gibbs(now.weights[0], prior, vectors[0], 1.0, now.present, 1e-250)


@inner
def learn(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> float:
    regrets, charged = vectors[0], now.blend_losses[0]
    for k in range(len(regrets)):
        regrets[k] += now.present[k] * (charged - now.losses[k])
    return float(charged)


def bound(memory: Memory, q: Floats) -> float:
    return memory.kl(q)
