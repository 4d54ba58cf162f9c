"""numba compilation. Import this only from modules that hold kernels: numba starts slowly."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import register_jitable


def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Compile on first use, without the GIL, and cache on disk where a folder is writable.

    The cache notices edits to the kernel's own file only: clear `__pycache__` after editing a
    kernel that another file calls.
    """

    def compile_lazily(function: Function) -> Function:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:
            return cast(Function, numba.njit(**settings)(function))

    return compile_lazily


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Part of a kernel's hot loop: it allocates nothing, and its sums may be reordered."""
    options = {"_nrt": False, "forceinline": True, "fastmath": {"reassoc", "nsz"}}
    return cast(Function, register_jitable(nogil=True, error_model="numpy", **options)(function))
