"""Array types, and elementwise evaluation in blocks that stay in the processor's cache."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bayesbounds.errors import InputError

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]
type FloatOrArray = float | Floats

_BLOCK = 8192


def unwrap(values: FloatOrArray) -> FloatOrArray:
    """A float for a single value, else the array."""
    return float(values) if np.ndim(values) == 0 else values


def broadcast(*arguments: FloatOrArray) -> tuple[Floats, ...]:
    """The arguments, all in one shape."""
    try:
        return np.broadcast_arrays(*arguments)
    except ValueError:
        shapes = ", ".join(str(np.shape(argument)) for argument in arguments)
        raise InputError(f"The arguments' shapes do not broadcast together: {shapes}.") from None


def blockwise(formula: Callable[..., Floats], *arguments: FloatOrArray) -> FloatOrArray:
    """Apply an elementwise formula to broadcast arguments, a one-dimensional block at a time.

    Floating-point warnings are off: formulas handle their own overflows and zeros.
    """
    arrays = broadcast(*arguments)
    flat = [array.reshape(-1) for array in arrays]
    result = np.empty(arrays[0].size)
    with np.errstate(all="ignore"):
        for start in range(0, result.size, _BLOCK):
            block = slice(start, start + _BLOCK)
            result[block] = formula(*(array[block] for array in flat))
    return unwrap(result.reshape(arrays[0].shape))
