"""Hedge, for losses in [0, 1]: (1 − β) × total loss ≤ ln(1/β) E_Q L + KL(Q‖π)."""

import math

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import number, whole_number
from bayesbounds.core.jit import inner
from bayesbounds.errors import InputError
from bayesbounds.online.exponential import (
    add_regrets,
    gibbs,
)
from bayesbounds.online.round import Round, dot
from bayesbounds.online.rules import Memory, Start
from bayesbounds.online.settings import Recipe

BLENDS, OPTIONS, FORMULA = 1, ("beta", "horizon", "loss_range"), "Hedge's bound for bounded losses"
ALLOWS_GAPS, COVERS_BLENDS = True, False
_RATE, _LEAST, _SPAN, _TOTAL = range(4)


def start(prior: Floats, settings: Recipe) -> Start:
    if settings.beta is not None and settings.horizon is None:
        beta = number("beta", settings.beta, 0, 1, "()")
    elif settings.horizon is not None and settings.beta is None:
        rounds = whole_number("horizon", settings.horizon, 1)
        beta = 1 / (1 + math.sqrt(-2 * math.log(min(prior.min(), 0.5)) / rounds))
    else:
        raise InputError("The rule hedge needs either --beta or --horizon, the number of rounds.")
    least, most = settings.loss_limits
    scalars = {"rate": -math.log(beta), "least": least, "span": most - least, "total": 0.0}
    return {"regret": 0 * prior}, scalars


@inner
def weigh(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> None:
    gibbs(now.weights[0], prior, vectors[0], scalars[_RATE] / scalars[_SPAN], now.present, 0.0)


@inner
def learn(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> float:
    charged = dot(now.weights[0], now.losses)
    add_regrets(vectors[0], charged, now.losses, now.present)
    scalars[_TOTAL] += charged - scalars[_LEAST]
    return charged


def bound(memory: Memory, q: Floats) -> float:
    rate, span = memory.scalars["rate"], memory.scalars["span"]
    loss = memory.scalars["total"] - float(q @ memory.vectors["regret"])
    return (rate * loss + span * memory.kl(q)) / -math.expm1(-rate) - loss
