"""Bounds on a vote's error from its voters' losses: first order, and tandem."""

import math

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.binary_kl import best_rate
from bayesbounds.core.lemma import divergence
from bayesbounds.core.rounding import round_up
from bayesbounds.inequalities.kl import kl_constant, pac_bayes_kl

_MOST_STEPS = 400


def first_order_bound(losses: Floats, n: int, rho: Floats, delta: float, constant: str) -> float:
    """With probability 1 − δ, for all ρ at once, the vote's error rate is at most

        2 kl_upper(E_ρ L̂_h, (KL + ln(C/δ))/n).

    L̂_h, in `losses`, is voter h's mean loss on at least n independent rows that played no part in
    fitting it, and KL is from the uniform prior. The vote errs only where E_ρ ℓ_h ≥ ½, which by
    Markov's inequality has a chance of at most 2 E_ρ L_h. PAC-Bayes-kl (Banerjee 2006, Theorem 1)
    bounds that mean. See docs/theory/votes.md, equation 1.
    """
    mean = _pac_bayes_mean(float(rho @ losses), n, len(rho), _kl(rho), delta, constant)
    return min(2 * mean, 1.0)


def tandem_bound(pair_losses: Floats, n: int, rho: Floats, delta: float, constant: str) -> float:
    """With probability 1 − δ, for all ρ at once, the vote's error rate is at most

        4 kl_upper(E_{ρ×ρ} L̂_{h,h′}, (2 KL + ln(C/δ))/n).

    L̂_{h,h′}, in `pair_losses`, is the mean of ℓ_h ℓ_h′ on at least n independent rows that played
    no part in fitting either voter. This is Markov's inequality on (E_ρ ℓ_h)², and then
    PAC-Bayes-kl on pairs, for which KL(ρ×ρ‖π×π) = 2 KL. See docs/theory/votes.md, equation 2.
    """
    loss = float(rho @ pair_losses @ rho)
    mean = _pac_bayes_mean(loss, n, len(rho), 2 * _kl(rho), delta, constant)
    return min(4 * mean, 1.0)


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


def _kl(rho: Floats) -> float:
    return float(divergence(rho, np.full(len(rho), 1 / len(rho))))


def _pac_bayes_mean(
    loss: float, n: int, voters: int, kl: float, delta: float, constant: str
) -> float:
    if n < 1:
        return 1.0
    raised = min(round_up(loss, 2 * voters + n + 64), 1.0)
    return float(pac_bayes_kl(raised, n, kl, delta, constant))
