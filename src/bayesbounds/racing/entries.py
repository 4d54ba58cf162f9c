"""A race's candidates and examples, as the user gave them."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from numbers import Real
from typing import Any

import msgspec
import numpy as np

from bayesbounds.core.arrays import Ints
from bayesbounds.core.checks import whole_number
from bayesbounds.errors import InputError
from bayesbounds.wording import listed, quoted

MOST_CANDIDATES, MOST_EXAMPLES = 10_000, 10**12


class Candidates:
    """The things that race, each with a name of its own."""

    def __init__(self, given: Iterable[Any]) -> None:
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise InputError(f"candidates must be a list, such as ['a', 'b']; got {quoted(given)}.")
        self.items = list(given)
        if not 2 <= len(self.items) <= MOST_CANDIDATES:
            raise InputError(
                f"A race needs from 2 to {MOST_CANDIDATES:,} candidates; got {len(self.items):,}."
            )
        self.names = tuple(map(_name, self.items))
        if twice := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(f"Each candidate needs a name of its own; repeated: {listed(twice)}.")
        self._by_name = {name: h for h, name in enumerate(self.names)}
        self._by_identity = {id(item): h for h, item in enumerate(self.items)}

    def index(self, candidate: Any) -> int:
        h = self._by_identity.get(id(candidate))
        if h is None and (h := self._by_name.get(_name(candidate))) is None:
            raise InputError(f"{quoted(candidate)} is not among: {listed(self.names)}.")
        return h


class Examples:
    """What the candidates are scored on.

    Attributes:
        items: The examples; None if only their positions are known.
        rows: Where each stands in the user's table, if that is another order.
    """

    def __init__(self, n: int, items: Any = None, digest: str | None = None) -> None:
        if not 1 <= n <= MOST_EXAMPLES:
            raise InputError(f"A race needs from 1 to {MOST_EXAMPLES:,} examples; got {n:,}.")
        self.n, self.items = n, items
        self.rows: Ints | None = None
        if digest is not None:
            self.digest = digest

    @classmethod
    def of(cls, given: Any, population: bool = False) -> Examples:
        """From a count, a sequence, a frame or a table's path. A table's rows become dicts."""
        if isinstance(given, Examples):
            return given
        if isinstance(given, Real) and not isinstance(given, bool):
            return cls(whole_number("examples", float(given), 1))
        if isinstance(given, str | os.PathLike) or hasattr(type(given), "columns"):
            from bayesbounds.racing.example_files import read_examples

            given = read_examples(given, population)
        elif isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
            raise InputError(
                "examples must be a count, a sequence, a frame or a file's path; got a "
                f"{type(given).__name__}."
            )
        elif isinstance(given, list) or not _is_indexed_by_position(given):
            given = list(given)
        return cls(len(given), given)

    @cached_property
    def digest(self) -> str:
        """A hash of the examples and their order; empty for a count."""
        if self.items is None or (isinstance(self.items, range) and self.items == range(self.n)):
            return ""
        if isinstance(self.items, range):
            return _hashed(repr(self.items).encode())
        total = blake2b(digest_size=8)
        for index in range(self.n):
            total.update(_content(self.items[index]) + b"\n")
        return total.hexdigest()

    def storable(self) -> list[Any] | None:
        """The items, if JSON gives them back as they are."""
        if not isinstance(self.items, list | tuple):
            return None
        try:
            stored: list[Any] = msgspec.json.decode(msgspec.json.encode(self.items))
            return stored if stored == list(self.items) else None
        except TypeError, ValueError, OverflowError, RecursionError:
            return None


def key_of(item: Any) -> Hashable:
    """What tells one example from another."""
    try:
        hash(item)
    except TypeError:
        return _content(item)
    return item  # type: ignore[no-any-return]


def _is_indexed_by_position(given: Any) -> bool:
    return isinstance(given, Sequence) or (isinstance(given, np.ndarray) and given.ndim > 0)


def _name(candidate: Any) -> str:
    name = getattr(candidate, "__name__", candidate) if callable(candidate) else candidate
    return str(name).encode(errors="backslashreplace").decode()


def _hashed(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()


def _plain(value: Any) -> Any:
    """A stand-in for what JSON cannot hold. It is the same in every run."""
    if hasattr(value, "__array__"):
        values = np.asarray(value)
        if values.dtype.hasobject or not values.ndim:
            return values.tolist()
        return [values.shape, _hashed(values.tobytes())]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    text = repr(value)
    return [type(value).__name__, getattr(value, "__dict__", None)] if " at 0x" in text else text


_ENCODER = msgspec.json.Encoder(enc_hook=_plain, order="deterministic")


def _content(item: Any) -> bytes:
    try:
        return _ENCODER.encode(item)
    except TypeError, ValueError, OverflowError, RecursionError:
        text = ascii(item)
        return (type(item).__name__ if " at 0x" in text else text).encode()
