"""exp and log for kernels, within 2 units in the last place.

The C library's versions are calls that stop a loop from being vectorised; these are arithmetic.
An uncompiled kernel has no such loops, and calls the library.
"""

import math

import numpy as np

from bayesbounds.core.jit import inlined_as

LEAST_EXPONENT = -700.0

_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest integer in the lowest bits.
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP = tuple(1 / math.factorial(power) for power in range(14))
_ATANH = tuple(2 / (2 * power + 3) for power in range(10))


def _exp_by_series(x: float) -> float:
    shifted = x * (1 / math.log(2)) + _ROUNDER
    k = shifted - _ROUNDER
    r = (x - k * _LN2_HIGH) - k * _LN2_LOW
    c, r2 = _EXP, r * r
    r4 = r2 * r2
    high = (c[10] + r * c[11]) + r2 * (c[12] + r * c[13])
    middle = (c[6] + r * c[7]) + r2 * (c[8] + r * c[9]) + r4 * high
    series = 1 + (r + r2 * ((c[2] + r * c[3]) + r2 * (c[4] + r * c[5]) + r4 * middle))
    bits = np.float64(shifted).view(np.int64)
    scaled: float = series * np.int64((bits + 1023) << 52).view(np.float64)
    return scaled if x >= LEAST_EXPONENT else 0.0


def _log_by_series(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF_BITS) >> 52
    mantissa: float = np.int64(bits - (k << 52)).view(np.float64)
    f = (mantissa - 1) / (mantissa + 1)
    c, z = _ATANH, f * f
    z2 = z * z
    z4 = z2 * z2
    high = (c[4] + z * c[5]) + z2 * (c[6] + z * c[7]) + z4 * (c[8] + z * c[9])
    series = (c[0] + z * c[1]) + z2 * (c[2] + z * c[3]) + z4 * high
    power = float(np.int32(k))
    return power * _LN2_HIGH + (2 * f + (f * z * series + power * _LN2_LOW))


@inlined_as(_exp_by_series, fastmath={"contract"})
def exp(x: float) -> float:
    """e^x for x up to 700. Below `LEAST_EXPONENT` it is 0."""
    return math.exp(x) if x >= LEAST_EXPONENT else 0.0


@inlined_as(_log_by_series, fastmath=False)
def log(x: float) -> float:
    """ln x for a finite x of at least 1e-300."""
    return math.log(x)
