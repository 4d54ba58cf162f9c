"""Scores with one row for each observation, as blocks that can be gone over many times."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol, Self

import numpy as np

from bayesbounds.batch.scoring import Noted, nothing_beside, other_words
from bayesbounds.batch.sources import Source, Sources
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.digest import Hashes, cell_sums, column_keys, mix
from bayesbounds.tables.columns.evidence import Evidence
from bayesbounds.tables.table import Batch

_CELLS, _LEAST_ROWS = 2**18, 64


class Mergeable(Protocol):
    def __add__(self, other: Any, /) -> Self: ...


@dataclass
class Tally:
    """What was seen and done on the way from rows to observations. Tallies add.

    Attributes:
        examples: Examples counted, before any grouping.
        unscored: Examples that no candidate has a score for.
        repeated: Examples with several rows.
        totals: Totals rows left out.
        missing: Missing scores, for each candidate.
        absent: For each candidate, the examples that it has no row for.
        differing: For each candidate, whether the repeats of some example differ.
        shared: Whether any example has rows for two candidates.
        fewest, most: For each candidate, the least and greatest number of rows of an example.
        noted: What the scoring remarked on, as in `Cells`.
    """

    digest: int = 0
    examples: int = 0
    unscored: int = 0
    repeated: int = 0
    totals: int = 0
    missing: Ints | int = 0
    differing: Flags | bool = False
    shared: bool = False
    fewest: Floats | float = np.inf
    most: Floats | float = 0.0
    absent: Ints | int = 0
    noted: Noted = field(default_factory=Counter)

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.digest + other.digest,
            self.examples + other.examples,
            self.unscored + other.unscored,
            self.repeated + other.repeated,
            self.totals + other.totals,
            self.missing + other.missing,
            self.differing | other.differing,
            self.shared or other.shared,
            np.minimum(self.fewest, other.fewest),
            np.maximum(self.most, other.most),
            self.absent + other.absent,
            self.noted + other.noted,
        )


@dataclass(frozen=True)
class Block:
    """Observations × candidates on [0, 1]. A missing score is 0 in `low` and 1 in `high`.

    `ids` has a hash of each one's group or id or, where there is neither, its place.
    A measure that is no mean may have cells of its own kind, and needs `beside`: see its `Rows`.
    """

    low: Floats
    high: Floats
    slices: Hashes | None
    ids: Hashes
    beside: Floats = field(default_factory=nothing_beside)

    def take(self, rows: Flags | Ints | slice) -> Block:
        low = self.low[rows]
        slices = None if self.slices is None else self.slices[rows]
        beside = self.beside[rows] if len(self.beside) else self.beside
        high = low if self.high is self.low else self.high[rows]
        return Block(low, high, slices, self.ids[rows], beside)

    def seen_as(self, view: View) -> Floats:
        return view.values(self.low, self.high)

    def pieces(self) -> Iterator[Block]:
        """The block in pieces that fit in the cache."""
        return map(self.take, cache_sized(self.low))


def cache_sized(values: Floats) -> list[slice]:
    size = max(_LEAST_ROWS, _CELLS // values.shape[1])
    return [slice(start, start + size) for start in range(0, max(len(values), 1), size)]


def add_up[Total: Mergeable](parts: Iterable[Total | None]) -> Total | None:
    total = None
    for part in parts:
        if part is not None:
            total = part if total is None else total + part
    return total


class Examples(ABC):
    """All observations. `slice_names` and `evidence` are complete after the first `fold`."""

    names: tuple[str, ...]
    slice_names: dict[int, str]
    evidence: Evidence

    @abstractmethod
    def fold[Total: Mergeable](self, work: Callable[[Block, Tally], Total]) -> Total | None:
        """The sum of `work` over all blocks, or None if there are none."""


class RepeatedIdError(Exception):
    """An id has turned up twice, so the rows cannot be taken one at a time."""


@dataclass
class DirectExamples(Examples):
    """Wide tables taken a row at a time. `fold` raises RepeatedIdError if that would be wrong."""

    sources: Sources

    def __post_init__(self) -> None:
        self.names, self.slice_names = self.sources.each[0].request.numbers, {}
        self.evidence = Evidence()

    def fold[Total: Mergeable](self, work: Callable[[Block, Tally], Total]) -> Total | None:
        is_first = not self.evidence.rows
        task, ids, total = partial(_fold_source, work, self._keys, is_first), _Ids(), None
        for part, slice_names, hashes, evidence in self.sources.map(task):
            ids.add(hashes)
            self.evidence += evidence
            self.slice_names |= slice_names
            total = add_up([total, part])
        ids.checked()
        return total

    @cached_property
    def _keys(self) -> Hashes:
        return column_keys(self.names)


class _Ids:
    """Hashes of ids, checked for a repeat each time that their number has doubled."""

    def __init__(self) -> None:
        self._sorted, self._fresh, self._count = np.empty(0, np.uint64), list[Hashes](), 0

    def add(self, hashes: Hashes) -> None:
        self._fresh.append(hashes)
        self._count += len(hashes)
        if self._count > 2 * len(self._sorted):
            self.checked()

    def checked(self) -> Hashes:
        if self._fresh:
            self._sorted, self._fresh = np.concatenate([self._sorted, *self._fresh]), []
            self._sorted.sort()
            if np.any(self._sorted[1:] == self._sorted[:-1]):
                raise RepeatedIdError
        return self._sorted


def names_by_hash(batch: Batch, column: str | None) -> dict[int, str]:
    """The distinct values of a text column, by the hash that `Batch.hashes` gives them."""
    if column is None:
        return {}
    from bayesbounds.tables.arrow import categories

    names, codes = categories(batch.text[column])
    firsts = batch.take(np.unique(codes, return_index=True)[1])
    return dict(zip(firsts.hashes([column], excused=True).tolist(), names, strict=True))


def _fold_source[Total: Mergeable](
    work: Callable[[Block, Tally], Total], keys: Hashes, is_first: bool, source: Source
) -> tuple[Total | None, dict[int, str], Hashes, Evidence]:
    slice_names: dict[int, str] = {}

    def fold_batch(batch: Batch) -> tuple[Total | None, Hashes, Evidence]:
        ids = source.hashes(batch, *source.ids)
        slices = None if source.by is None else source.hashes(batch, source.by)
        labels = ids if slices is None else ids + mix(slices)
        units = ids if source.ids else source.places(batch)
        labels = labels + other_words(batch)
        slice_names.update(names_by_hash(batch, source.by))

        def fold_rows(rows: slice) -> Total:
            part = batch.take(rows)
            cells = source.scoring.cells(part)
            unit, has_missing = cells.values, cells.has_missing
            digest = int(mix(cell_sums(part.numbers, keys, has_missing) + labels[rows]).sum())
            tally = Tally(digest, len(part), totals=batch.totals if rows.start == 0 else 0)
            tally.noted = cells.noted
            own_slices = None if slices is None else slices[rows]
            block = Block(unit, unit, own_slices, units[rows], cells.beside)
            if has_missing:
                absent = np.isnan(unit)
                block = replace(
                    block, low=np.where(absent, 0, unit), high=np.where(absent, 1, unit)
                )
                block = count_missing(
                    block, np.asarray(absent.all(axis=1)), absent, tally, source.skip_unscored
                )
            return work(block, tally)

        total = add_up(map(fold_rows, cache_sized(batch.numbers)))
        seen = source.evidence(batch, evidence) if is_first else Evidence()
        return total, ids if source.ids else np.empty(0, np.uint64), seen

    ids, total, evidence = _Ids(), None, Evidence()
    for part, hashes, seen in source.map(fold_batch):
        ids.add(hashes)
        evidence += seen
        total = add_up([total, part])
    return total, slice_names, ids.checked(), evidence


def count_missing(
    block: Block, unscored: Flags, missing: Flags | Floats, tally: Tally, skip_unscored: bool
) -> Block:
    """Enter the missing scores in the tally, and drop unscored examples if the user asked to."""
    tally.unscored = int(unscored.sum())
    if skip_unscored:
        block, missing = block.take(~unscored), missing[~unscored]
    tally.examples, tally.missing = len(block.low), missing.sum(axis=0).astype(np.int64)
    return block
