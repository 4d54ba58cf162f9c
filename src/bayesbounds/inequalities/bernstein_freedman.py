"""Bernstein's inequality, for one martingale and for many."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import FloatOrArray, Floats, blockwise, broadcast
from bayesbounds.core.checks import counts, within
from bayesbounds.core.chernoff import E_MINUS_2, deviation_at, e_minus_two
from bayesbounds.core.recipe import checked_kl, log_inverse
from bayesbounds.core.rounding import EPSILON, round_down, round_up
from bayesbounds.errors import InputError


def bernstein(
    variance: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike,
    c: ArrayLike = 1.1,
    *,
    lam: ArrayLike | None = None,
    two_sided: bool = False,
) -> FloatOrArray:
    """With probability 1 − δ, a bound on the sum of a martingale whose steps lie within ±1.

    With L = ln(T/δ) for a grid of T rates, it is (1 + c) √((e − 2) V L) if L ≤ (e − 2) V, else 2L.

    Args:
        variance: V, the sum of the steps' true conditional variances, or a sure upper bound on
            it. A sample variance is not one.
        n: The number of steps.
        delta: The failure probability.
        c: The grid's ratio, above 1, fixed before the data.
        lam: Use this one λ in (0, 1], fixed before the data: ln(1/δ)/λ + (e − 2) λ V. On one
            side, steps then need only be at most 1.
        two_sided: Bound the sum's absolute value.

    >>> round(bernstein(variance=1000, n=1000, delta=0.05, two_sided=True), 1)
    149.1
    """
    return _bound(variance, n, 0.0, delta, c, lam, two_sided, extra_rates=0)


def pac_bayes_bernstein(
    variance: ArrayLike,
    n: ArrayLike,
    kl: ArrayLike,
    delta: ArrayLike,
    c: ArrayLike = 1.1,
    *,
    lam: ArrayLike | None = None,
    two_sided: bool = False,
) -> FloatOrArray:
    """With probability 1 − δ, for all ρ at once, a bound on the martingales' sum averaged under ρ.

    The arguments are `bernstein`'s, with `variance` averaged under ρ and `kl` = KL(ρ‖π), which
    is added to L.

    >>> round(pac_bayes_bernstein(variance=50, n=1000, kl=3, delta=0.05), 2)
    38.58
    """
    return _bound(variance, n, kl, delta, c, lam, two_sided, extra_rates=1)


def _bound(
    variance: ArrayLike,
    n: ArrayLike,
    kl: ArrayLike,
    delta: ArrayLike,
    c: ArrayLike,
    lam: ArrayLike | None,
    two_sided: bool,
    extra_rates: int,
) -> FloatOrArray:
    total, steps = broadcast(within("variance", variance, 0, np.inf, "[)"), counts("n", n))
    if (lam is None or two_sided) and np.any(total > steps):
        raise InputError(
            "variance must be at most n, because the steps must lie within ±1. For steps within "
            "±B, divide the variance by B² and multiply the result by B."
        )
    given = total, checked_kl(kl), log_inverse(delta, two_sided)
    if lam is not None:
        return blockwise(_at_fixed_rate, *given, within("lam", lam, 0, 1, "(]"))
    formula = partial(_on_grid, extra_rates=extra_rates)
    return blockwise(formula, *given, steps, within("c", c, 1, np.inf, "()"))


def _at_fixed_rate(variance: Floats, kl: Floats, confidence: Floats, lam: Floats) -> Floats:
    return deviation_at(e_minus_two(variance), lam, kl + confidence)


def _on_grid(
    variance: Floats, kl: Floats, confidence: Floats, n: Floats, c: Floats, extra_rates: int
) -> Floats:
    span = round_up(np.log(E_MINUS_2 * n / confidence) / 2) + 16 * EPSILON
    rates = np.maximum(np.ceil(span / np.log(c)) + extra_rates, 1)
    budget, spread = kl + confidence + np.log(rates), E_MINUS_2 * variance
    interior = round_down(budget, 32) <= spread
    return np.asarray(
        round_up(np.where(interior, (1 + c) * np.sqrt(spread) * np.sqrt(budget), 2 * budget), 32)
    )
