"""Recognise rows that a saved state has already counted, in constant space."""

from collections.abc import Iterable
from typing import Annotated

import msgspec
import numpy as np

from bayesbounds.core.digest import Hashes, mix
from bayesbounds.errors import InputError

_OPENING, _REMEMBERED = 32, 8
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_MODULUS = 2**64


_Word = Annotated[int, msgspec.Meta(ge=0)]


class Trace(msgspec.Struct, frozen=True):
    """A sequence of rows: its length, and order-aware digests of all of it and of its opening."""

    rows: _Word = 0
    digest: _Word = 0
    opening: _Word = 0

    def extended(self, hashes: Hashes) -> "Trace":
        terms = _terms(hashes, self.rows)
        opening = self.opening + int(terms[: max(0, _OPENING - self.rows)].sum())
        return Trace(
            self.rows + len(hashes), (self.digest + int(terms.sum())) % _MODULUS, opening % _MODULUS
        )


class Bookmark(msgspec.Struct, frozen=True):
    """What has been counted.

    Attributes:
        whole: All rows so far.
        inputs: The latest inputs, each as far as it was read.
        final: The last row's hash.
        distinct: Whether rows differ enough for that hash to identify the row.
    """

    whole: Trace = msgspec.field(default_factory=Trace)
    inputs: tuple[Trace, ...] = ()
    final: int = 0
    distinct: bool = False

    def seen(self, name: str, batches: Iterable[Hashes]) -> int:
        """How many of an input's first rows have been counted, given the rows' hashes."""
        known = [trace for trace in (self.whole, *self.inputs) if trace.rows]
        read, seen, varied = Trace(), 0, False
        for hashes in batches if known else ():
            for trace in known:
                reach = trace.rows - read.rows
                if 0 < reach <= len(hashes) and read.extended(hashes[:reach]) == trace:
                    seen = max(seen, trace.rows)
            if self.distinct and (found := np.flatnonzero(hashes == self.final)).size:
                seen = max(seen, read.rows + int(found[0]) + 1)
            varied = varied or (not read.rows and len(np.unique(hashes[:_OPENING])) > 1)
            read = read.extended(hashes)
        if (
            not seen
            and varied
            and read.rows >= _OPENING
            and any(read.opening == t.opening for t in known)
        ):
            raise InputError(
                f"{name} starts with rows that the state has counted, but then differs or ends "
                "early. Give the full, unchanged history or only new rows; if all of these rows "
                "are new, pass --new-rows."
            )
        return seen

    def after(self, read: Trace, counted: Hashes, earlier: "Bookmark") -> "Bookmark":
        """With `counted` added. `read` is this input so far, which began at `earlier`."""
        if not len(counted):
            return self
        tail = counted[-_OPENING:]
        distinct = len(np.unique(tail)) == len(tail) and (len(tail) == _OPENING or self.distinct)
        return Bookmark(
            self.whole.extended(counted),
            (*earlier.inputs, read)[-_REMEMBERED:],
            int(tail[-1]),
            distinct,
        )


def _terms(hashes: Hashes, start: int) -> Hashes:
    return mix(hashes + np.arange(start, start + len(hashes), dtype=np.uint64) * _STRIDE)
