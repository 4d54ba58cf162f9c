"""Kernels: functions that run as plain Python on small work, and compiled by numba on large.

Loading numba takes half a second and compiling takes several more, so a kernel runs uncompiled
until the process has done, or is about to do, `_PATIENCE` of such work. Work is estimated from
the arguments and never timed, so that a run takes the same path on every machine.

Set BAYESBOUNDS_COMPILE to "always" to compile at the first call, or to "never".
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, update_wrapper
from typing import Any, Literal, cast

import numpy as np

type Mode = Literal["auto", "always", "never"]
type Work = Callable[..., float]

_PATIENCE, _PATIENCE_ONCE_LOADED = 600_000, 20_000  # Microseconds.
_CALL = 20  # What an uncompiled call costs besides its work.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


@dataclass
class _Process:
    """What all kernels share. `waiting` has the parts of kernels that numba is yet to hear of."""

    mode: str = os.environ.get("BAYESBOUNDS_COMPILE", "auto")
    spent: float = 0.0
    is_loaded: bool = False
    waiting: list[tuple[Any, Any, dict[str, Any]]] = field(default_factory=list)
    lock: Any = field(default_factory=threading.RLock)


class _Thread(threading.local):
    is_in_kernel = False


_process, _thread = _Process(), _Thread()


class Kernel:
    """A function that is compiled once its work justifies that. Other kernels can call it."""

    __qualname__: str

    def __init__(
        self, function: Callable[..., Any], work: Work | None, options: dict[str, Any]
    ) -> None:
        update_wrapper(self, function)
        self.function, self.work, self.options = function, work, _OPTIONS | options
        self.spent, self.is_compiled = 0.0, False

    def __call__(self, *arguments: Any) -> Any:
        if self.is_compiled and _process.mode != "never":
            return self.compiled(*arguments)
        if _thread.is_in_kernel:
            return self.function(*arguments)
        if self._can_wait(arguments):
            saved = [(array, array.copy()) for array in _writable_arrays(arguments)]
            try:
                return self._uncompiled(arguments)
            except ArithmeticError, ValueError:
                # Python raises where compiled code goes on with an infinity or NaN.
                for array, copy in saved:
                    array[...] = copy
        self.is_compiled = True
        return self.compiled(*arguments)

    def __reduce__(self) -> str | tuple[Any, ...]:
        if getattr(sys.modules[self.__module__], self.__qualname__, None) is self:
            return str(self.__qualname__)
        return Kernel, (self.function, self.work, self.options)

    def __deepcopy__(self, memo: object) -> Kernel:
        return self

    @cached_property
    def compiled(self) -> Any:
        """numba's form of the function, cached on disk where a folder is writable."""
        numba = _load_numba()
        try:
            return numba.njit(cache=True, **self.options)(self.function)
        except RuntimeError:
            return numba.njit(**self.options)(self.function)

    @property
    def _numba_type_(self) -> Any:
        """numba asks for this when another kernel calls this one."""
        return self.compiled._numba_type_

    def _can_wait(self, arguments: tuple[Any, ...]) -> bool:
        if _process.mode in ("always", "never") or self.work is None:
            return _process.mode == "never"
        work = self.work(*arguments) + _CALL
        self.spent += work
        _process.spent += work
        if _process.is_loaded:
            return self.spent <= _PATIENCE_ONCE_LOADED
        return _process.spent <= _PATIENCE

    def _uncompiled(self, arguments: tuple[Any, ...]) -> Any:
        _thread.is_in_kernel = True
        try:
            with np.errstate(all="ignore"):
                return self.function(*arguments)
        finally:
            _thread.is_in_kernel = False


def kernel[Function: Callable[..., Any]](
    work: Work | None = None, **options: Any
) -> Callable[[Function], Function]:
    """Make a function a kernel. It takes positional arguments only, and changes only arrays.

    The disk cache notices edits to the kernel's own file only: clear `__pycache__` after editing
    a function that a kernel in another file calls.

    Args:
        work: From the kernel's arguments, roughly how many microseconds the call would take
            uncompiled. Without it, a call from Python compiles the kernel at once.
        options: For `numba.njit`.
    """

    def declare(function: Function) -> Function:
        return cast(Function, Kernel(function, work, options))

    return declare


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Part of a kernel's hot loop: it allocates nothing, and its sums may be reordered."""
    return inlined_as(function, _nrt=False, fastmath={"reassoc", "nsz"})(function)


def inlined_as[Function: Callable[..., Any]](
    body: Function, **options: Any
) -> Callable[[Function], Function]:
    """Have compiled kernels inline `body` wherever they call the decorated function."""

    def declare(function: Function) -> Function:
        with _process.lock:
            _process.waiting.append((function, body, _OPTIONS | {"forceinline": True} | options))
            if _process.is_loaded:
                _load_numba()
        return function

    return declare


@contextmanager
def compiling(mode: Mode) -> Iterator[None]:
    """Choose for the whole process when kernels are compiled, until the block ends."""
    before, _process.mode = _process.mode, mode
    try:
        yield
    finally:
        _process.mode = before


def _load_numba() -> Any:
    import numba.extending

    with _process.lock:
        while _process.waiting:
            function, body, options = _process.waiting.pop()
            numba.extending.overload(function, options, strict=False)(_always(body))
        _process.is_loaded = True
    return numba


def _always(body: Any) -> Callable[..., Any]:
    return lambda *types, **named_types: body


def _writable_arrays(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _writable_arrays(value)
        elif isinstance(value, np.ndarray) and value.flags.writeable:
            yield value
