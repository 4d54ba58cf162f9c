"""Recognise rows that a saved state has already counted, from their hashes, in constant space."""

from collections.abc import Iterable
from typing import Annotated

import msgspec
import numpy as np

from bayesbounds.core.digest import Hashes, column_keys, mix
from bayesbounds.errors import InputError

_OPENING, _REMEMBERED, _TAIL, _SAMPLE = 32, 8, 64, 128
_CONVINCING_BITS = 32
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_MODULUS = 2**64
_NONE = np.uint64(_MODULUS - 1)

_Word = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class Trace(msgspec.Struct, frozen=True):
    """A sequence of rows: its length, and order-aware digests of all of it and of its opening."""

    rows: _Word = 0
    digest: _Word = 0
    opening: _Word = 0

    def extended(self, hashes: Hashes) -> Trace:
        places = np.arange(self.rows, self.rows + len(hashes), dtype=np.uint64)
        terms = mix(hashes + places * _STRIDE)
        opening = self.opening + int(terms[: max(0, _OPENING - self.rows)].sum())
        return Trace(
            self.rows + len(hashes), (self.digest + int(terms.sum())) % 2**53, opening % 2**53
        )


class Bookmark(msgspec.Struct, frozen=True):
    """What has been counted.

    Attributes:
        whole: All rows so far.
        inputs: The latest inputs, each as far as it was read.
        source: A hash of the latest input's file name.
        unique: Whether ids or values tell every row from every other.
        tail: The last rows' hashes, in hexadecimal.
        sample: The least hashes. A row whose hash is as small was counted only if it is here.
    """

    whole: Trace = msgspec.field(default_factory=Trace)
    inputs: tuple[Trace, ...] = ()
    source: str = ""
    unique: bool = True
    tail: Annotated[str, msgspec.Meta(pattern=f"^[0-9a-f]{{{16 * _TAIL}}}$")] = "f" * 16 * _TAIL
    sample: Annotated[str, msgspec.Meta(pattern=f"^[0-9a-f]{{{16 * _SAMPLE}}}$")] = (
        "f" * 16 * _SAMPLE
    )

    @property
    def last_rows(self) -> Hashes:
        return _unpacked(self.tail)[max(0, _TAIL - self.whole.rows) :]

    def seen(self, name: str, batches: Iterable[Hashes]) -> int:
        """How many of an input's first rows have been counted. A doubtful overlap is refused."""
        search = _Search(self)
        for hashes in batches if self.whole.rows else ():
            search.add(hashes)
        seen = max(search.prefix, search.overlap)
        if self.unique:
            doubtful = search.last_counted >= seen or search.first_new < seen
        elif seen:
            same_file = seen == self.whole.rows and _source(name) == self.source != ""
            doubtful = not (
                search.overlap or same_file or _bits(search.start[:seen]) >= _CONVINCING_BITS
            )
        else:
            opens_alike = any(
                search.read.opening == t.opening for t in (self.whole, *self.inputs) if t.rows
            )
            doubtful = opens_alike and _bits(search.start[:_OPENING]) >= _CONVINCING_BITS / 2
        if doubtful:
            raise InputError(
                f"{name} seems to hold rows that the state has counted, but which ones is unclear. "
                "Give the full, unchanged history in its order, or only new rows. If every row is "
                "new, pass --new-rows"
                + ("." if self.unique else "; a column of ids removes the doubt.")
            )
        return seen


class Recorder:
    """Moves a bookmark on as one input is read. `keyed` says that rows should all differ."""

    def __init__(self, bookmark: Bookmark, name: str, keyed: bool) -> None:
        self.bookmark, self._earlier = bookmark, bookmark.inputs
        self._source, self._keyed, self._read = _source(name), keyed, Trace()

    def add(self, hashes: Hashes, skipped: int) -> None:
        """Note some rows, of which the first `skipped` had been counted before."""
        self._read, old, counted = self._read.extended(hashes), self.bookmark, hashes[skipped:]
        if len(counted):
            sample = _unpacked(old.sample)
            pooled = np.sort(np.concatenate([sample[sample != _NONE], counted]))
            self.bookmark = Bookmark(
                old.whole.extended(counted),
                (*self._earlier, self._read)[-_REMEMBERED:],
                self._source,
                old.unique and self._keyed and bool(np.all(pooled[1:] != pooled[:-1])),
                _packed(np.concatenate([_unpacked(old.tail), counted[-_TAIL:]])[-_TAIL:]),
                _packed(np.concatenate([pooled[:_SAMPLE], np.full(_SAMPLE, _NONE)])[:_SAMPLE]),
            )


class _Search:
    """What one pass over an input shows of its overlap with a bookmark.

    Attributes:
        prefix: The length of the longest remembered sequence that the input starts with.
        overlap: Where the last counted rows end in the input, if they are telling enough.
        last_counted, first_new: The last row known to be counted, and the first known not to be.
    """

    def __init__(self, bookmark: Bookmark) -> None:
        self._bookmark = bookmark
        self._sample = _unpacked(bookmark.sample)
        tail = bookmark.last_rows
        self._ending = (
            tail[-1:] if bookmark.unique else tail[: _TAIL * (_bits(tail) >= _CONVINCING_BITS)]
        )
        self.read, self.start, self._carried = Trace(), tail[:0], tail[:0]
        self.prefix, self.overlap, self.last_counted, self.first_new = 0, 0, -1, np.inf

    def add(self, hashes: Hashes) -> None:
        bookmark, offset = self._bookmark, self.read.rows
        for trace in (bookmark.whole, *bookmark.inputs):
            if (
                0 < trace.rows - offset <= len(hashes)
                and self.read.extended(hashes[: trace.rows - offset]) == trace
            ):
                self.prefix = max(self.prefix, trace.rows)
        recent = np.concatenate([self._carried, hashes])
        ends = np.arange(len(self._ending), len(recent) + 1 if len(self._ending) else 0)
        for back, wanted in enumerate(self._ending[::-1], start=1):
            ends = ends[recent[ends - back] == wanted]
        ends += offset - len(self._carried)
        self.overlap = max(self.overlap, int(ends[ends <= bookmark.whole.rows].max(initial=0)))
        counted = np.isin(hashes, np.concatenate([self._sample, bookmark.last_rows]))
        new = np.flatnonzero((hashes <= self._sample[-1]) & ~counted)
        self.last_counted = (
            offset + int(np.flatnonzero(counted)[-1]) if counted.any() else self.last_counted
        )
        self.first_new = min(self.first_new, offset + new[0]) if new.size else self.first_new
        self.start = self.start if offset else hashes
        self.read, self._carried = self.read.extended(hashes), recent[-_TAIL:]


def _bits(hashes: Hashes) -> float:
    """Roughly −log₂ of the chance that new rows would repeat these by luck."""
    counts = np.unique(hashes, return_counts=True)[1]
    return float(counts @ np.log2(len(hashes) / counts))


def _source(name: str) -> str:
    return "" if name == "standard input" else _packed(column_keys([name]))


def _packed(hashes: Hashes) -> str:
    return hashes.astype(">u8").tobytes().hex()


def _unpacked(text: str) -> Hashes:
    return np.frombuffer(bytes.fromhex(text), ">u8").astype(np.uint64)
