"""The recipe behind every PAC-Bayes bound.

If E e^{φ(h, S)} ≤ M for every h, then with probability 1 − δ, for all ρ at once,
E_ρ φ ≤ KL(ρ‖π) + ln(M/δ).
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
    return round_up(math.log(1 + two_sided) - np.log(within("delta", delta, 0, 1, "()")), 6)


def checked_kl(kl: ArrayLike) -> Floats:
    """A divergence: at least 0, and possibly infinite."""
    return within("kl", kl, 0, np.inf)


def recipe_budget(kl: ArrayLike, log_moment: ArrayLike, delta: ArrayLike) -> FloatOrArray:
    """KL + ln M + ln(1/δ), rounded up: the most that E_ρ φ can be.

    >>> round(recipe_budget(kl=2, log_moment=0, delta=0.05), 4)
    4.9957
    """
    moment = within("log_moment", log_moment, -np.inf, np.inf, "(]")
    complexity, moment, confidence = broadcast(checked_kl(kl), moment, log_inverse(delta))
    return unwrap(round_up(round_up(complexity + confidence, 1) + moment, 1))


def recipe_bound(
    phi: Callable[[Floats, Floats], Floats],
    mean: ArrayLike,
    kl: ArrayLike,
    log_moment: ArrayLike,
    delta: ArrayLike,
    ceiling: float = 1.0,
) -> FloatOrArray:
    """A PAC-Bayes upper bound on the true mean, from your own φ(observed mean, true mean).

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
