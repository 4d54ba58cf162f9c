"""The localised prior: a choice among candidates that pays only for rivals near the top.

The prior depends on the true means, which are not random. The proof, and these symbols, are in
docs/theory/exact-tail.md, under "The localised prior".
"""

import math
from collections.abc import Callable

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.binary_kl import kl_upper
from bayesbounds.core.rounding import EPSILON, round_down, round_up

# These define the prior. They are fixed: fitting them to a table would void its bounds.
LOWER_SHARE, UPPER_SHARE = 0.95, 0.05
FLOOR, NEAR, FADE = 0.2, 2.25, 2.0

_MOST_STEPS = 60
_LEAST_RISE = 1e-3
# L is worked out again once its weight has risen by this factor, at a cost near 0.1% of a gap.
_STALE = 1.02
_MEAN_ERROR = 1e-13
_erfc = np.frompyfunc(math.erfc, 1, 1)


def localised_weights(
    means: Floats, n: int, delta: float, lower: Callable[[Floats], Floats]
) -> Floats:
    """Weights w, each at most the prior π_h = max(0.2/K, min(t*, cap(Δ_h))).

    With probability 1 − δ, every true mean is at least its exact-tail bound at 0.95 δ w_h.
    It needs δ < ½, n independent rows in [0, 1], and all K > 1 candidates that were tried.

    Args:
        means: The candidates' observed means.
        n: The number of rows.
        delta: The chance that any of the bounds fails.
        lower: From a level α for each candidate, numbers that are at most their exact-tail
            bounds. A level of 0 asks for none.
    """
    K = len(means)
    floor, t = round_down(FLOOR / K), round_down(1 / K)
    w, bounded_at, z_lower = np.full(K, floor), np.zeros(K), np.zeros(K)
    rounding = 64 * EPSILON * math.sqrt(n)
    safe_means = np.minimum(means + _MEAN_ERROR, 1)

    def z_upper(mean: Floats, weight: Floats) -> Floats:
        budget = round_up(-np.log(UPPER_SHARE * delta * weight) / n)
        return _z(np.asarray(kl_upper(mean, budget)), n) + rounding

    for _ in range(_MOST_STEPS):
        if (stale := w > _STALE * bounded_at).any():
            found = lower(np.where(stale, lower_levels(w, delta), 0))
            z_lower = np.maximum(z_lower, _z(found, n) - rounding)
            bounded_at = np.where(stale, w, bounded_at)
        least_gaps = z_lower.max() - z_upper(safe_means, w)
        t = max(t, _water_level(np.maximum(_cap(least_gaps, delta), floor)))
        greatest_gaps = z_upper(safe_means.max(keepdims=True), np.array([t])) - z_lower
        w, before = np.maximum(w, np.minimum(t, _cap(greatest_gaps, delta))), w
        if np.all(w <= before * (1 + _LEAST_RISE)):
            break
    return w


def lower_levels(weights: Floats, delta: float) -> Floats:
    """The level α = 0.95 δ w of each candidate's lower bound."""
    return round_down(LOWER_SHARE * delta * weights)


def _z(means: Floats, n: int) -> Floats:
    """z(m) = 2√n arcsin √m, in a form that stays accurate near 1."""
    return np.asarray(2 * math.sqrt(n) * np.arctan2(np.sqrt(means), np.sqrt(1 - means)))


def _cap(gaps: Floats, delta: float) -> Floats:
    """cap(Δ) = Φ(−max(Δ − 2.25, 0)/2) / δ."""
    beyond = np.maximum(gaps - NEAR, 0) / FADE
    return np.asarray(_erfc(beyond / math.sqrt(2)) / 2 / delta, dtype=float)


def _water_level(caps: Floats) -> float:
    """The largest t ≤ 1 with Σ min(t, cap) ≤ 1, rounded down."""
    count = len(caps)
    capped = np.cumsum([0, *np.sort(caps)[:-1]])
    levels = (1 - 4 * EPSILON * count - capped) / np.arange(count, 0, -1)
    return float(levels.max())
