"""Bounds on a vote's error from its voters' losses: first order, and tandem."""

import math

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.binary_kl import best_rate
from bayesbounds.core.lemma import divergence
from bayesbounds.core.rounding import round_up
from bayesbounds.inequalities.kl import kl_constant, pac_bayes_kl

_MOST_STEPS = 400


def first_order_bound(
    losses: Floats, n: int, weights: Floats, delta: float, constant: str
) -> float:
    """The vote errs only if its voters' mean loss is at least ½, so at most twice as often."""
    return _scaled(2, float(weights @ losses), n, weights, delta, constant)


def tandem_bound(
    pair_losses: Floats, n: int, weights: Floats, delta: float, constant: str
) -> float:
    """Markov's inequality on the square of the voters' mean loss. Pairs cost twice the KL."""
    return _scaled(4, float(weights @ pair_losses @ weights), n, weights, delta, constant)


def best_tandem_weights(pair_losses: Floats, n: int, delta: float, constant: str) -> Floats:
    """Weights that make `tandem_bound` small, by damped steps toward the Gibbs posterior."""
    count, fixed = len(pair_losses), math.log(float(kl_constant(n, constant)) / delta)

    def state(logits: Floats) -> tuple[Floats, Floats, float, float]:
        weights = np.exp(logits - logits.max())
        weights /= weights.sum()
        pull = pair_losses @ weights
        kl = float(weights @ np.log(weights * count + 1e-300))
        return weights, pull, float(weights @ pull), (2 * kl + fixed) / n

    logits, step = np.zeros(count), 0.5
    weights, pull, loss, budget = state(logits)
    for attempt in range(_MOST_STEPS):
        if attempt % 8 == 0:
            rate = best_rate(min(loss, 1.0), budget)
        trial = (1 - step) * logits - step * n * rate * pull
        moved = state(trial)
        gain = rate * (loss - moved[2]) + budget - moved[3]
        if gain > 0:
            logits, (weights, pull, loss, budget), step = trial, moved, min(1.0, 1.3 * step)
        else:
            step /= 3
        if attempt % 8 == 0 and attempt and abs(gain) < 1e-7 * budget:
            break
    return weights


def _scaled(
    factor: int, loss: float, n: int, weights: Floats, delta: float, constant: str
) -> float:
    if n < 1:
        return 1.0
    count = len(weights)
    kl = factor / 2 * float(divergence(weights, np.full(count, 1 / count)))
    raised = min(round_up(loss, 2 * count + n + 64), 1.0)
    return min(factor * float(pac_bayes_kl(raised, n, kl, delta, constant)), 1.0)
