"""Hoeffding–Azuma, for one martingale and for many."""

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

    Args:
        squared_ranges: R, the sum of the steps' squared ranges; not random.
        delta: The failure probability.
        two_sided: Bound the sum's absolute value.

    >>> round(azuma(squared_ranges=100, delta=0.05), 4)
    12.2387
    """
    return blockwise(
        lambda total, budget: round_up(np.sqrt(total) * np.sqrt(budget / 2), 4),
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

    It is the least, over i ≥ 0, of (KL + ln(2^{i+1}/δ))/λ_i + λ_i R/8, where
    λ_i = c^i √(8 ln(1/δ)/R).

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


def _at_fixed_rate(total: Floats, kl: Floats, confidence: Floats, lam: Floats) -> Floats:
    return deviation_at(hoeffding(total), lam, kl + confidence)


def _on_grid(total: Floats, kl: Floats, confidence: Floats, log_ratio: Floats) -> Floats:
    """The least term is the first, or next to the larger root of the terms' derivative."""
    budget, root = kl + confidence + _LN2, np.sqrt(confidence)

    def term(index: Floats) -> Floats:
        rate = root * np.exp(index * log_ratio)
        return np.asarray((budget + index * _LN2) / rate + rate)

    # With y = 2 i ln c, the derivative vanishes where e^y = offset + slope × y.
    offset, slope = (budget - _LN2 / log_ratio) / confidence, _LN2 / (2 * log_ratio * confidence)
    y = np.log(offset + 60 * slope)
    for _ in range(4):
        line = offset + slope * y
        y = y - (y - np.log(line)) / (1 - slope / line)
    below = np.floor(np.fmax(y, 0) / (2 * log_ratio))
    least = np.fmin(budget / root + root, np.fmin(term(below), term(below + 1)))
    return np.where(total == 0, 0.0, round_up(np.sqrt(total) * least / math.sqrt(8), 256))
