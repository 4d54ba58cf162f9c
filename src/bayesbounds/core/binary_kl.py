"""The binary kl divergence and its two inverses.

For every λ ≠ 0, kl(q‖p) ≤ b confines p to one side of (e^{−λq−b} − 1)/(e^{−λ} − 1): below it
for λ > 0, above it for λ < 0. This is the compression lemma on two points, so the best λ gives
equality. A search proposes λ; the formula, rounded outward, is a bound whatever it proposes.

The lemma is equation (1) of Banerjee, "On Bayesian Bounds" (2006), which writes KL_B for kl.
docs/theory/lemma.md derives this form under "Inverting kl".
"""

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import FloatOrArray, Floats, blockwise
from bayesbounds.core.checks import within
from bayesbounds.core.rounding import EPSILON

_LEAST_TILT, _MOST_TILT = 1e-14, 700.0
_OUTWARD = 12 * EPSILON
_UNDERFLOW = 1e-307  # Covers results too small for relative rounding.


def binary_kl(q: ArrayLike, p: ArrayLike) -> FloatOrArray:
    """kl(q‖p) = q ln(q/p) + (1 − q) ln((1 − q)/(1 − p)), for q and p in [0, 1].

    >>> round(binary_kl(0.1, 0.3), 6)
    0.116322
    """
    return blockwise(_divergence, within("q", q, 0, 1), within("p", p, 0, 1))


def kl_upper(q: ArrayLike, budget: ArrayLike) -> FloatOrArray:
    """The largest p with kl(q‖p) ≤ budget: never below it, and within 1e-12.

    It is the least, over λ > 0, of (1 − e^{−λq − budget})/(1 − e^{−λ}).

    >>> round(kl_upper(0.1, 0.05), 6)
    0.220079
    """
    return blockwise(upper_inverse, within("q", q, 0, 1), within("budget", budget, 0, np.inf))


def kl_lower(q: ArrayLike, budget: ArrayLike) -> FloatOrArray:
    """The smallest p with kl(q‖p) ≤ budget: never above it, and within 1e-12.

    It is the greatest, over λ > 0, of (e^{λq − budget} − 1)/(e^λ − 1).

    >>> round(kl_lower(0.9, 0.05), 6)
    0.779921
    """
    return blockwise(lower_inverse, within("q", q, 0, 1), within("budget", budget, 0, np.inf))


def upper_inverse(q: Floats, budget: Floats) -> Floats:
    """`kl_upper` on one block of checked values, for formulas run by `blockwise`."""
    lam = _best_tilt(q, 1 - q, budget)
    bound = np.expm1(-lam * q - budget) / np.expm1(-lam) * (1 + _OUTWARD) + _UNDERFLOW
    return np.where(budget == 0, q, np.minimum(bound, 1))


def lower_inverse(q: Floats, budget: Floats) -> Floats:
    """`kl_lower` on one block of checked values, for formulas run by `blockwise`."""
    lam = _best_tilt(1 - q, q, budget)
    exponent = (lam * q * (1 - 2 * EPSILON) - budget) * (1 - EPSILON)
    bound = np.expm1(exponent) / np.expm1(lam) * (1 - _OUTWARD) - _UNDERFLOW
    return np.where(budget == 0, q, np.maximum(bound, 0))


def _best_tilt(q: Floats, rest: Floats, budget: Floats) -> Floats:
    """The λ > 0 at which ln(rest + q e^λ) − qλ equals the budget, by Halley's method."""
    load = budget / rest
    root = np.sqrt(2 * load / q)
    tilt = load + np.log1p(root / (1 + 0.4 * q * root) - np.expm1(-load) * rest / q)
    # Mirror so that the rarer outcome is the one tilted: it avoids cancellation.
    side = np.copysign(1.0, rest - q)
    rare = np.minimum(q, rest)
    tilt = _clamped(tilt)
    for _ in range(2):
        signed = side * tilt
        growth = rare * np.expm1(signed)
        excess = np.log1p(growth) - rare * signed - budget
        tilted = (rare + growth) / (1 + growth)
        slope = growth * (1 - rare) / (1 + growth)
        step = excess / slope
        damping = np.maximum(1 - 0.5 * step * tilted * (1 - tilted) / slope, 0.5)
        tilt = _clamped(tilt - side * step / damping)
    return tilt


def _clamped(tilt: Floats) -> Floats:
    """NaN arises only where q is 0 or 1, and there the largest tilt is the best."""
    return np.maximum(np.fmin(tilt, _MOST_TILT), _LEAST_TILT)


def _divergence(q: Floats, p: Floats) -> Floats:
    total = _term(q, p, q - p) + _term(1 - q, 1 - p, p - q)
    return np.where(q == p, 0.0, np.maximum(total, 0))


def _term(mass: Floats, other: Floats, difference: Floats) -> Floats:
    """mass × ln(mass/other), accurate also where the two are close."""
    close = np.abs(difference) < 0.5 * other
    log_ratio = np.where(close, np.log1p(difference / other), np.log(mass) - np.log(other))
    return np.where(mass == 0, 0.0, mass * log_ratio)


def best_rate(q: float, budget: float) -> float:
    """The λ that attains `kl_upper`. To lower that bound, lower λq + budget."""
    with np.errstate(all="ignore"):
        return float(_best_tilt(np.array(q), np.array(1 - q), np.array(budget)))
