"""The recipe behind every PAC-Bayes bound.

If E e^{φ(h, S)} ≤ M for every h, then with probability 1 − δ, for all ρ at once,
E_ρ φ ≤ KL(ρ‖π) + ln(M/δ). The prior π must not depend on the sample S.

The source is Tolstikhin, "PAC-Bayesian Inequalities for Martingales" (slides, 2013), "Obtaining
PAC-Bayesian inequalities", where φ is called f_n. Banerjee (2006) takes the same steps for one φ in
equations (5) to (7).
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import Flags, FloatOrArray, Floats, broadcast, unwrap
from bayesbounds.core.checks import number, within
from bayesbounds.core.rounding import round_up
from bayesbounds.core.search import bisect
from bayesbounds.errors import InputError


def log_inverse(delta: ArrayLike, two_sided: bool = False) -> Floats:
    """ln(1/δ), or ln(2/δ) for two sides, rounded up."""
    sides = 2 if two_sided else 1
    return round_up(math.log(sides) - np.log(within("delta", delta, 0, 1, "()")), 6)


def checked_kl(kl: ArrayLike) -> Floats:
    """A divergence: at least 0, and possibly infinite."""
    return within("kl", kl, 0, np.inf)


def recipe_budget(kl: ArrayLike, log_moment: ArrayLike, delta: ArrayLike) -> FloatOrArray:
    """KL + ln M + ln(1/δ), rounded up: the most that E_ρ φ can be.

    That holds with probability 1 − δ, for all ρ at once, if E e^φ ≤ M for every candidate.

    >>> round(recipe_budget(kl=2, log_moment=0, delta=0.05), 4)
    4.9957
    """
    log_M = within("log_moment", log_moment, -np.inf, np.inf, "(]")
    KL, log_M, log_inverse_delta = broadcast(checked_kl(kl), log_M, log_inverse(delta))
    return unwrap(round_up(round_up(KL + log_inverse_delta, 1) + log_M, 1))


def recipe_bound(
    phi: Callable[[Floats, Floats], Floats],
    mean: ArrayLike,
    kl: ArrayLike,
    log_moment: ArrayLike,
    delta: ArrayLike,
    ceiling: float = 1.0,
) -> FloatOrArray:
    """A PAC-Bayes upper bound on the true mean, from your own φ(observed mean, true mean).

    It is the largest p with φ(mean, p) ≤ KL + ln(M/δ).

    φ must be jointly convex, and rise with the true mean from the observed one up to `ceiling`.
    `log_moment` is ln M. φ takes arrays, and is trusted to 16 units in the last place.

    >>> phi = lambda q, p: 2 * 1000 * (p - q) ** 2
    >>> round(recipe_bound(phi, mean=0.1, kl=5, log_moment=np.log(1001), delta=0.05), 4)
    0.1863
    """
    top = number("ceiling", ceiling, -np.inf, np.inf, "()")
    observed = within("mean", mean, -np.inf, top, "(]")
    observed, budget = broadcast(observed, recipe_budget(kl, log_moment, delta))

    def ruled_out(true_mean: Floats) -> Flags:
        with np.errstate(all="ignore"):
            value = np.asarray(phi(observed, true_mean))
        if np.isnan(value[(observed < true_mean) & (true_mean < top)]).any():
            raise InputError("phi must be a number between the mean and the ceiling; got NaN.")
        return value > round_up(budget)

    return unwrap(bisect(ruled_out, observed, top, 100)[1])
