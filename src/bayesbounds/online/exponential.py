"""Exponential weights: the Gibbs posterior of the regrets, and the gap that the lemma leaves."""

import math

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.core.vector_math import exp
from bayesbounds.online.round import apart, largest

_NEVER = -1e308
_FIRST_GAP = 1e-12
LEAST_GAP = 1e-6  # The floor that `auto` puts under Δ, as a share of the loss.


@inner
def gibbs(
    weights: Floats, prior: Floats, regrets: Floats, rate: float, present: Floats, floor: float
) -> None:
    """Weights ∝ prior × e^{rate × regret} over those present, raised to at least floor × prior."""
    for k in range(len(weights)):
        weights[k] = regrets[k] if present[k] else _NEVER
    top, total = largest(weights), 0.0
    for k in range(len(weights)):
        weights[k] = present[k] * prior[k] * exp(min(rate * (regrets[k] - top), 0.0))
        total += weights[k]
    scale = 1 / total
    for k in range(len(weights)):
        weights[k] = max(weights[k] * scale, floor * prior[k] * present[k])


@inner
def add_regrets(regrets: Floats, own_loss: float, losses: Floats, present: Floats) -> None:
    """An absent expert is charged the learner's own loss."""
    for k in range(len(regrets)):
        regrets[k] += present[k] * apart(own_loss, losses[k])


@inner
def adaptive_rate(scale: float, gap: float) -> float:
    """scale/Δ; while Δ is 0 the prior is used, which a rate of 0 gives."""
    return scale / gap if gap > 0 else 0.0


@inner
def adahedge_step(
    weights: Floats,
    regrets: Floats,
    gap: float,
    scale: float,
    own_loss: float,
    losses: Floats,
    present: Floats,
    spare: Floats,
) -> float:
    """Add a round to the regrets, and return Δ with this round's mixability gap added.

    `weights` come from `gibbs` with a positive floor, so none has underflowed and hidden a gain.
    """
    for k in range(len(regrets)):
        gain = apart(own_loss, losses[k])
        regrets[k] += present[k] * gain
        spare[k] = gain if present[k] else _NEVER
    top, total = largest(spare), 0.0
    if top <= 0:
        return gap
    if gap == 0:
        return max(top, _FIRST_GAP * abs(own_loss))
    rate = scale / gap
    for k in range(len(regrets)):
        total += weights[k] * exp(rate * (spare[k] - top))
    return gap + max(top + math.log(total) / rate, 0.0)
