"""Bayesian linear regression of the outcome on the forecasts: Bayes' rule over all linear blends.

The prior is Gaussian around the prior weights, so the weights need not be convex.
"""

import math

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import number
from bayesbounds.core.jit import inner
from bayesbounds.errors import InputError
from bayesbounds.online.exponential import add_regrets
from bayesbounds.online.round import Round, dot
from bayesbounds.online.rules import Memory, Start
from bayesbounds.online.settings import Recipe

BLENDS, OPTIONS, FORMULA = 1, ("noise", "prior_variance"), "Bayes over all linear blends"
ALLOWS_GAPS, COVERS_BLENDS = False, False
_NOISE, _PRIOR_VARIANCE = range(2)
MOST_EXPERTS = 2000
_LEAST_NOISE = 1e-8  # As a share of the blend's own variance. Below it the update loses precision.


def start(prior: Floats, settings: Recipe) -> Start:
    if settings.loss != "square" or len(prior) > MOST_EXPERTS:
        raise InputError(f"bayes-linear needs --loss square and at most {MOST_EXPERTS:,} experts.")
    noise = 0.0 if settings.noise is None else number("noise", settings.noise, 1e-100, 1e100)
    spread = 1 / len(prior) if settings.prior_variance is None else settings.prior_variance
    spread = number("prior_variance", spread, 1e-100, 1e100)
    root = {f"root {k}": row for k, row in enumerate(math.sqrt(spread) * np.eye(len(prior)))}
    return {"mean": prior.copy(), "regret": 0 * prior, **root}, {
        "noise": noise,
        "prior_variance": spread,
    }


@inner
def weigh(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> None:
    for k in range(len(prior)):
        now.weights[0, k] = vectors[0, k]


@inner
def learn(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> float:
    forecasts = now.values[0]
    if scalars[_NOISE] == 0:  # Left open, it is the spread of the first forecasts.
        level, size = dot(prior, forecasts), dot(forecasts, forecasts) / len(prior)
        for k in range(len(prior)):
            scalars[_NOISE] += prior[k] * (forecasts[k] - level) ** 2
        scalars[_NOISE] = max(scalars[_NOISE], 1e-8 * size)
    if scalars[_NOISE] == 0:
        return float(now.blend_losses[0])
    root, error = vectors[2 : 2 + len(prior)], -now.slopes[0] / 2
    variance = absorb(vectors[0], root, scalars[_NOISE], _LEAST_NOISE, forecasts, error, now.spare)
    charged = float(now.blend_losses[0] * scalars[_NOISE] / variance)
    add_regrets(vectors[1], charged, now.losses, now.present)
    return charged


@inner
def absorb(
    mean: Floats, root: Floats, noise: float, least: float, x: Floats, error: float, spare: Floats
) -> float:
    """Bayes' rule on N(mean, rootᵀ root), in Potter's form. Returns the predictive variance."""
    for k in range(len(x)):
        spare[k] = dot(root[k], x)
    doubt = dot(spare, spare)
    noise = max(noise, least * doubt)
    variance = noise + doubt
    shrink = 1 / (variance + math.sqrt(variance) * math.sqrt(noise))
    for j in range(len(x)):
        gain = dot(root[:, j], spare)
        mean[j] += gain * error / variance
        for k in range(len(x)):
            root[k, j] -= shrink * spare[k] * gain
    return float(variance)


def bound(memory: Memory, q: Floats) -> float:
    """The identity behind it can be tight, so any excess that rounding leaves is added."""
    distances = 1 - 2 * memory.prior + memory.prior @ memory.prior
    penalties = memory.scalars["noise"] / memory.scalars["prior_variance"] * distances
    return float(q @ np.maximum(penalties, memory.vectors["regret"]))
