"""One-dimensional searches. They only propose: callers certify what they find."""

from collections.abc import Callable

import numpy as np

from bayesbounds.core.arrays import Flags, FloatOrArray, Floats

_GOLDEN = (5**0.5 - 1) / 2


def bisect(
    is_past: Callable[[Floats], Flags], low: FloatOrArray, high: FloatOrArray, steps: int
) -> tuple[Floats, Floats]:
    """Narrow [low, high], elementwise, around the point where `is_past` turns true."""
    left, right = np.asarray(low, dtype=float), np.asarray(high, dtype=float)
    for _ in range(steps):
        middle = (left + right) / 2
        past = is_past(middle)
        left, right = np.where(past, left, middle), np.where(past, middle, right)
    return left, right


def golden_minimum(
    objective: Callable[[Floats], FloatOrArray], low: FloatOrArray, high: FloatOrArray, steps: int
) -> Floats:
    """The elementwise minimiser of a function with one valley. NaN counts as high."""
    near, far = np.asarray(low, dtype=float), np.asarray(high, dtype=float)
    best = far + _GOLDEN * (near - far)
    least = np.fmin(objective(best), np.inf)
    for _ in range(steps):
        trial = near + _GOLDEN * (far - near)
        value = np.fmin(objective(trial), np.inf)
        better = (value < least) | ((value == least) & (trial < best))
        near, far = np.where(better, best, trial), np.where(better, far, near)
        best, least = np.where(better, trial, best), np.where(better, value, least)
    return np.asarray(best)
