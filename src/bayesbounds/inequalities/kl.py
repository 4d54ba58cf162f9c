"""The kl inequality and PAC-Bayes-kl, with Pinsker's relaxations.

The sources are Banerjee, "On Bayesian Bounds" (2006), and Tolstikhin, "PAC-Bayesian
Inequalities for Martingales" (slides, 2013), which names its results and does not number them.
Both state the theorems with C = n + 1. Their proofs need only that E e^{n kl} ≤ C.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import FloatOrArray, Floats, blockwise
from bayesbounds.core.binary_kl import lower_inverse, upper_inverse
from bayesbounds.core.checks import counts, one_of, within
from bayesbounds.core.recipe import checked_kl, log_inverse
from bayesbounds.core.rounding import round_down, round_up

_TABULATED = 1024
_INVERSES = {"upper": upper_inverse, "lower": lower_inverse}


@cache
def _exact_table() -> Floats:
    """ξ(n) = Σ_k n!/((n − k)! n^k) for n = 1, 2, …, by Horner's rule."""
    n = np.arange(1.0, _TABULATED + 1)
    total = np.ones(_TABULATED)
    for k in range(_TABULATED - 1, -1, -1):
        total[k:] = 1 + total[k:] * (n[k:] - k) / n[k:]
    return round_up(total, 256)


def _exact(n: Floats) -> Floats:
    """Past the table, ξ(n) = 1 + n! e^n/(2 n^n) − θ(n) with Stirling's and Ramanujan's bounds."""
    large = np.sqrt(np.pi / 2 * n) * np.exp(1 / (12 * n)) + 2 / 3 - 4 / (135 * (n + 8 / 45))
    if n.min() > _TABULATED:
        return np.asarray(large)
    return np.asarray(
        np.where(n > _TABULATED, large, _exact_table()[np.minimum(n, _TABULATED).astype(int) - 1])
    )


_CONSTANTS: dict[str, Callable[[Floats], Floats]] = {
    "exact": _exact,
    "maurer": lambda n: 2 * np.sqrt(n),
    "seeger": lambda n: n + 1,
}


def kl_constant(n: ArrayLike, constant: str = "exact") -> FloatOrArray:
    """An upper bound on E e^{n kl(mean‖μ)}: ξ(n) ("exact"), 2√n ("maurer") or n + 1 ("seeger").

    The values must lie in [0, 1] and share the conditional mean μ. The worst case is Bernoulli:

        ξ(n) = Σ_k binomial(n, k) (k/n)^k (1 − k/n)^{n − k}.

    Tolstikhin (2013), "Step 3: Method of types".

    >>> round(kl_constant(8), 6)
    4.245018
    """
    moment = _CONSTANTS[one_of("constant", constant, _CONSTANTS)]
    return blockwise(lambda steps: round_up(moment(steps), 8), counts("n", n))


def kl_bound(
    mean: ArrayLike, n: ArrayLike, delta: ArrayLike, constant: str = "exact", *, side: str = "upper"
) -> FloatOrArray:
    """With probability 1 − δ, a bound on the common conditional mean of n values in [0, 1].

    It inverts kl(mean‖μ) ≤ ln(C/δ)/n. Both sides, "upper" and "lower", hold together at δ.
    Tolstikhin (2013), "Theorem (kl-inequality for martingales)".

    >>> round(kl_bound(mean=0.1, n=1000, delta=0.05), 4)
    0.1382
    """
    return pac_bayes_kl(mean, n, 0.0, delta, constant, side=side)


def pac_bayes_kl(
    mean: ArrayLike,
    n: ArrayLike,
    kl: ArrayLike,
    delta: ArrayLike,
    constant: str = "exact",
    *,
    side: str = "upper",
) -> FloatOrArray:
    """With probability 1 − δ, for all ρ at once, a bound on the true mean averaged under ρ.

    Each candidate's n values must lie in [0, 1] and share one conditional mean, and π must be
    fixed before the data. With both means averaged under ρ, the result inverts

        kl(mean‖μ) ≤ (KL + ln(C/δ))/n.

    For independent values that is Banerjee (2006), Theorem 1, equation (4). For dependent ones it
    is Tolstikhin (2013), "Theorem (PAC-Bayes-kl, Seldin et al., 2012)".

    Args:
        mean: The observed mean under ρ, of values in [0, 1].
        n: The number of observations.
        kl: KL(ρ‖π).
        delta: The failure probability.
        constant: C, as in `kl_constant`.
        side: "upper" or "lower". Both hold together at δ.

    >>> round(pac_bayes_kl(mean=0.1, n=1000, kl=5, delta=0.05), 4)
    0.152
    """
    invert = _INVERSES[one_of("side", side, _INVERSES)]
    steps = counts("n", n)

    def formula(q: Floats, n: Floats, KL: Floats, C: Floats, log_inverse_delta: Floats) -> Floats:
        return invert(q, round_up((KL + np.log(C) + log_inverse_delta) / n, 8))

    C = kl_constant(steps, constant)
    return blockwise(
        formula, within("mean", mean, 0, 1), steps, checked_kl(kl), C, log_inverse(delta)
    )


def pinsker(q: ArrayLike, budget: ArrayLike, *, side: str = "upper") -> FloatOrArray:
    """kl(q‖p) ≤ b puts p within √(b/2) of q, because kl(q‖p) ≥ 2(p − q)².

    Tolstikhin (2013), "Comparison: Azuma-Hoeffding vs. kl-inequality".
    """
    return _relaxed(q, budget, side, refined=False)


def refined_pinsker(q: ArrayLike, budget: ArrayLike, *, side: str = "upper") -> FloatOrArray:
    """kl(q‖p) ≤ b gives q − √(2qb) ≤ p ≤ q + √(2qb) + 2b.

    The upper side is in Tolstikhin (2013), "Comparison: Azuma-Hoeffding vs. kl-inequality".
    docs/theory/martingales.md derives both.
    """
    return _relaxed(q, budget, side, refined=True)


def _relaxed(q: ArrayLike, budget: ArrayLike, side: str, refined: bool) -> FloatOrArray:
    upper = one_of("side", side, _INVERSES) == "upper"

    def formula(q: Floats, b: Floats) -> Floats:
        reach = np.sqrt(b) * (np.sqrt(2 * q) if refined else np.sqrt(0.5))
        if upper:
            return np.asarray(np.fmin(round_up(q + reach + (2 * b if refined else 0), 8), 1))
        return np.fmax(round_down(q - round_up(reach, 8), 2), 0)

    return blockwise(formula, within("q", q, 0, 1), within("budget", budget, 0, np.inf))
