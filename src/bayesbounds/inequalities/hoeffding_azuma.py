"""Hoeffding–Azuma, for one martingale and for many.

The source is Tolstikhin, "PAC-Bayesian Inequalities for Martingales" (slides, 2013), which names
its theorems and does not number them. R stands for its Σ (b_i − a_i)².
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import FloatOrArray, Floats, blockwise, broadcast, unwrap
from bayesbounds.core.checks import within
from bayesbounds.core.chernoff import deviation_at, hoeffding
from bayesbounds.core.recipe import checked_kl, log_inverse
from bayesbounds.core.rounding import round_up

_LN2 = math.log(2)


def sum_squared_ranges(lows: ArrayLike, highs: ArrayLike) -> FloatOrArray:
    """R = Σ (b_i − a_i)² along the last axis, for steps Z_i in [a_i, b_i], rounded up.

    >>> round(sum_squared_ranges([-1, -2], [1, 1]), 9)
    13.0
    """
    low, high = broadcast(
        within("lows (a centred step's range holds 0)", lows, -1e150, 0),
        within("highs (a centred step's range holds 0)", highs, 0, 1e150),
    )
    return unwrap(round_up(np.square(np.ascontiguousarray(high - low)).sum(axis=-1), 64))


def azuma(squared_ranges: ArrayLike, delta: ArrayLike, *, two_sided: bool = False) -> FloatOrArray:
    """With probability 1 − δ, a martingale's sum is at most √(R ln(1/δ)/2).

    Each step Z_i must lie in [a_i, b_i] and have mean 0 given the past. Two sides put δ/2 for δ.
    Tolstikhin (2013), "Theorem (Azuma-Hoeffding's inequality)".

    Args:
        squared_ranges: R, the sum of the steps' squared ranges; not random.
        delta: The failure probability.
        two_sided: Bound the sum's absolute value.

    >>> round(azuma(squared_ranges=100, delta=0.05), 4)
    12.2387
    """
    return blockwise(
        lambda R, log_inverse_delta: round_up(np.sqrt(R) * np.sqrt(log_inverse_delta / 2), 4),
        _checked(squared_ranges),
        log_inverse(delta, two_sided),
    )


def pac_bayes_azuma(
    squared_ranges: ArrayLike,
    kl: ArrayLike,
    delta: ArrayLike,
    c: ArrayLike = 1.5,
    *,
    lam: ArrayLike | None = None,
    two_sided: bool = False,
) -> FloatOrArray:
    """With probability 1 − δ, for all ρ at once, a bound on the martingales' sum averaged under ρ.

    Each martingale meets `azuma`'s conditions, and π is fixed before the data. For a fixed λ,

        E_ρ Σ Z_i ≤ (KL + ln(1/δ))/λ + λR/8,

    by the first theorem of Tolstikhin (2013), "PAC-Bayes-Azuma-Hoeffding inequality". Without
    `lam`, the result is the least of these over λ_i = c^i √(8 ln(1/δ)/R) for i ≥ 0, each with
    δ/2^{i+1} for δ. That union bound stands in for the slides' closed form: see
    docs/theory/papers.md.

    Args:
        squared_ranges: R, the sum of the steps' squared ranges; not random.
        kl: KL(ρ‖π).
        delta: The failure probability.
        c: The grid's ratio, above 1, fixed before the data.
        lam: Use this one λ, fixed before the data, and no grid.
        two_sided: Bound the absolute value.

    >>> round(pac_bayes_azuma(squared_ranges=100, kl=3, delta=0.05), 4)
    19.2319
    """
    given = _checked(squared_ranges), checked_kl(kl), log_inverse(delta, two_sided)
    if lam is not None:
        return blockwise(_at_fixed_rate, *given, within("lam", lam, 0, np.inf, "()"))
    return blockwise(_on_grid, *given, np.log(within("c", c, 1, np.inf, "()")))


def _checked(squared_ranges: ArrayLike) -> Floats:
    return within("squared_ranges", squared_ranges, 0, np.inf, "[)")


def _at_fixed_rate(R: Floats, KL: Floats, log_inverse_delta: Floats, lam: Floats) -> Floats:
    return deviation_at(hoeffding(R), lam, KL + log_inverse_delta)


def _on_grid(R: Floats, KL: Floats, log_inverse_delta: Floats, log_c: Floats) -> Floats:
    """The least term is the first, or next to the larger root of the terms' derivative."""
    L, root = KL + log_inverse_delta + _LN2, np.sqrt(log_inverse_delta)

    def term(i: Floats) -> Floats:
        """The bound at λ_i, in units of √(R/8)."""
        rate = root * np.exp(i * log_c)
        return np.asarray((L + i * _LN2) / rate + rate)

    # With y = 2 i ln c, the derivative vanishes where e^y = offset + slope × y.
    offset, slope = (L - _LN2 / log_c) / log_inverse_delta, _LN2 / (2 * log_c * log_inverse_delta)
    y = np.log(offset + 60 * slope)
    for _ in range(4):
        line = offset + slope * y
        y = y - (y - np.log(line)) / (1 - slope / line)
    below = np.floor(np.fmax(y, 0) / (2 * log_c))
    least = np.fmin(L / root + root, np.fmin(term(below), term(below + 1)))
    return np.where(R == 0, 0.0, round_up(np.sqrt(R) * least / math.sqrt(8), 256))
