"""Outward rounding.

A short formula without cancellation is correct to a few units in the last place (numpy's exp
and log to at most 4). Moving its result by more than that puts it on a known side of the truth.
"""

import numpy as np

from bayesbounds.core.arrays import Floats

EPSILON = 2.0**-52
SMALLEST = 5e-324


def round_up[Value: (float, Floats)](value: Value, ulps: float = 16) -> Value:
    """At or above the true value, given a relative error of at most `ulps` × 2⁻⁵²."""
    return value * (1 + np.copysign(ulps * EPSILON, value))  # type: ignore[no-any-return]


def round_down[Value: (float, Floats)](value: Value, ulps: float = 16) -> Value:
    """At or below the true value, given a relative error of at most `ulps` × 2⁻⁵²."""
    return -round_up(-value, ulps)
