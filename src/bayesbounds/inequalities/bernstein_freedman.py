"""Bernstein's inequality, for one martingale and for many.

The source is Tolstikhin, "PAC-Bayesian Inequalities for Martingales" (slides, 2013), which names
its theorems and numbers one equation, (*). V is its V_n, and L the logarithm under its root.
"""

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

    Each step Z_i must have mean 0 given the past. Then

        Σ Z_i ≤ (1 + c) √((e − 2) V L)  if L ≤ (e − 2) V,  and  Σ Z_i ≤ 2L  otherwise,
        L = ln(T/δ),  T = max(1, ⌈ν⌉),  ν = ln √((e − 2) n/ln(1/δ)) / ln c.

    Two sides put δ/2 for δ. Tolstikhin (2013), "Theorem (Bernstein-type inequality for
    martingales)"; with `lam`, equation (*) in its proof.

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

    Each martingale meets `bernstein`'s conditions, and π is fixed before the data. The bound and
    the arguments are `bernstein`'s, with V averaged under ρ, `kl` = KL(ρ‖π), and

        L = KL + ln(T/δ),  T = max(1, ⌈ν⌉ + 1).

    With `lam` it is (KL + ln(1/δ))/λ + (e − 2) λ V. These are the two theorems of Tolstikhin
    (2013), "PAC-Bayes-Bernstein inequality".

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
    V, steps = broadcast(within("variance", variance, 0, np.inf, "[)"), counts("n", n))
    if (lam is None or two_sided) and np.any(steps < V):
        raise InputError(
            "variance must be at most n, because the steps must lie within ±1. For steps within "
            "±B, divide the variance by B² and multiply the result by B."
        )
    given = V, checked_kl(kl), log_inverse(delta, two_sided)
    if lam is not None:
        return blockwise(_at_fixed_rate, *given, within("lam", lam, 0, 1, "(]"))
    formula = partial(_on_grid, extra_rates=extra_rates)
    return blockwise(formula, *given, steps, within("c", c, 1, np.inf, "()"))


def _at_fixed_rate(V: Floats, KL: Floats, log_inverse_delta: Floats, lam: Floats) -> Floats:
    return deviation_at(e_minus_two(V), lam, KL + log_inverse_delta)


def _on_grid(
    V: Floats, KL: Floats, log_inverse_delta: Floats, n: Floats, c: Floats, extra_rates: int
) -> Floats:
    nu = (round_up(np.log(E_MINUS_2 * n / log_inverse_delta) / 2) + 16 * EPSILON) / np.log(c)
    T = np.maximum(np.ceil(nu) + extra_rates, 1)
    L = KL + log_inverse_delta + np.log(T)
    is_interior = round_down(L, 32) <= E_MINUS_2 * V
    bound = np.where(is_interior, (1 + c) * np.sqrt(E_MINUS_2 * V) * np.sqrt(L), 2 * L)
    return np.asarray(round_up(bound, 32))
