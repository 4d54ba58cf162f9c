"""What the first rows cannot show, gathered in the pass that a job makes anyway.

    witness = Witness(columns, scores)        # Add witness.text to the request.
    evidence = witness.gather(batch) + witness.gather(next_batch)
    check_evidence(witness, evidence, scale)  # In doubts.py.

Evidence adds in any order, so a file, a frame and a cluster reach the same verdict.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.digest import Hashes, cell_sums, column_keys, mix
from bayesbounds.tables import names
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.ids import ATTEMPT, ID, attempt_order
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.columns.samples import GroupSample, limit_for
from bayesbounds.tables.columns.scores import GROUP, MODEL, TRUTH, is_guessed
from bayesbounds.tables.table import Batch

MOST_WATCHED = 32
_SCORE_BUCKETS, _MOST_SETTINGS, _SHORT_TEXT = 4, 12, 40


@dataclass(frozen=True)
class Extent:
    """For some columns of scores: the rows, and each column's count, sum and constant value."""

    rows: int
    unscored: int
    counts: Ints
    sums: Floats
    constants: Floats  # NaN for a column that varies.

    @classmethod
    def of(cls, numbers: Floats) -> Self:
        rows, unscored = len(numbers), 0
        sums, counts = np.einsum("ij->j", numbers), np.full(numbers.shape[1], rows)
        if np.isnan(sums).any():
            known = ~np.isnan(numbers)
            sums, counts = numbers.sum(axis=0, where=known), known.sum(axis=0)
            unscored = int(rows - known.any(axis=1).sum())
        constants = np.full(len(sums), np.nan)
        start = numbers[:64]
        steady = np.flatnonzero(~(np.fmin.reduce(start) < np.fmax.reduce(start)))
        least, most = np.fmin.reduce(numbers[:, steady]), np.fmax.reduce(numbers[:, steady])
        constants[steady] = np.where(least == most, least, np.nan)
        return cls(rows, unscored, counts, sums, constants)

    def __add__(self, other: Self) -> Extent:
        agreed = np.where(self.constants == other.constants, self.constants, np.nan)
        constants = np.select(
            [self.counts == 0, other.counts == 0], [other.constants, self.constants], agreed
        )
        return Extent(
            self.rows + other.rows,
            self.unscored + other.unscored,
            self.counts + other.counts,
            self.sums + other.sums,
            constants,
        )


@dataclass(frozen=True)
class Evidence:
    """Evidence from some rows.

    Attributes:
        extents: By the columns of scores that they describe.
        groups: For each unexplained column, whole groups of rows that share its value.
        repeats: For each such column, whole ids with its values. "" stands for the file.
        attempts: For the column that numbers attempts, whole ids with its values.
    """

    rows: int = 0
    extents: Mapping[tuple[str, ...], Extent] = field(default_factory=dict)
    groups: Mapping[str, GroupSample] = field(default_factory=dict)
    repeats: Mapping[str, GroupSample] = field(default_factory=dict)
    attempts: Mapping[str, GroupSample] = field(default_factory=dict)

    def __add__(self, other: Self) -> Evidence:
        return Evidence(
            self.rows + other.rows,
            _merged(self.extents, other.extents),
            _merged(self.groups, other.groups),
            _merged(self.repeats, other.repeats),
            _merged(self.attempts, other.attempts),
        )


_NO_EVIDENCE = Evidence()


@dataclass(frozen=True)
class Witness:
    """Gathers evidence about one table.

    Attributes:
        scores: The columns of `Batch.numbers` that hold scores or rewards.
        allows_drift: Whether the job's theorem lets the scores change with time.
    """

    columns: Columns
    scores: tuple[str, ...]
    allows_drift: bool = False

    @cached_property
    def text(self) -> tuple[str, ...]:
        """The columns that each batch must hold as text."""
        if not self._is_wanted:
            return ()
        roles = (self.columns[role] for role in (ID, MODEL, GROUP, ATTEMPT))
        return tuple(dict.fromkeys(sum(roles, self._unexplained)))

    @cached_property
    def grouping(self) -> tuple[str, ...]:
        """The columns that might tie examples together. Classes and outputs follow the scores."""
        if self.columns[GROUP]:
            return ()
        table = self.columns.table
        return tuple(
            column
            for column in self._unexplained
            if not (hints.is_truth(column) or hints.is_output(column))
            and not (self.allows_drift and (hints.is_time(column) or hints.is_calendar(column)))
            and (hints.holds_whole_numbers(table, column) or not table.holds_numbers(column))
        )

    @cached_property
    def guesses_scores(self) -> bool:
        columns = self.columns
        return is_guessed(columns) and not columns.said.get("explicit") and not columns[TRUTH]

    def gather(self, batch: Batch, so_far: Evidence = _NO_EVIDENCE) -> Evidence:
        """The evidence on whether each column is a candidate, and each example independent.

        Rows are skipped if the samples of `so_far`, to which this will be added, would drop them.
        """
        if not len(batch) or not self._is_wanted:
            return Evidence(len(batch))
        own = [column for column in batch.columns if column in self._score_set]
        numbers = batch.numbers
        if len(own) < len(batch.columns):
            numbers = numbers[:, [column in self._score_set for column in batch.columns]]
        extents = {tuple(own): Extent.of(numbers)} if self.guesses_scores and own else {}
        groups = {
            c: self._groups(batch, numbers, c, so_far.groups.get(c)) for c in self.grouping if own
        }
        return Evidence(len(batch), extents, groups, attempts=self._attempts(batch))

    def gather_repeats(
        self,
        batch: Batch,
        file: int,
        owner: str,
        compared: list[int],
        so_far: Evidence = _NO_EVIDENCE,
    ) -> Evidence:
        """The evidence on whether one id's rows are repeats.

        `owner` names whose scores the table holds, and `compared` are their places in the batch.
        """
        if not len(batch) or not self._is_wanted or not self.columns[ID]:
            return Evidence()
        keys = batch.hashes((*self.columns[GROUP], *self.columns[ID]), excused=True)
        limit = limit_for(keys, so_far.repeats.get(""))
        rows = np.flatnonzero(keys < limit)
        keys, part = keys[rows], batch if len(rows) == len(batch) else batch.take(rows)
        cells = mix(keys + column_keys([owner])) + part.hashes(self.columns[MODEL], excused=True)
        attempts = part.hashes(self.columns[ATTEMPT], excused=True)
        numbers = part.numbers if len(compared) == len(part.columns) else part.numbers[:, compared]
        scores = cell_sums(numbers, column_keys(batch.columns[at] for at in compared))

        def sample(values: Hashes, kept: int = 0) -> GroupSample:
            padded = np.full((len(rows), kept), np.nan)
            padded[:, : numbers.shape[1]] = numbers[:, :kept]
            return GroupSample(
                keys, np.column_stack([cells, attempts, scores, values]), padded, limit
            )

        found = {c: sample(part.hashes([c], excused=True)) for c in self._unexplained}
        found[""] = sample(np.full(len(rows), file, np.uint64), _MOST_SETTINGS)
        return Evidence(repeats=found)

    @cached_property
    def _is_wanted(self) -> bool:
        table = self.columns.table
        return not (self.columns.is_settled or table.is_array or table.stated)

    @cached_property
    def _score_set(self) -> frozenset[str]:
        return frozenset(self.scores)

    @cached_property
    def _unexplained(self) -> tuple[str, ...]:
        table = self.columns.table
        skipped = {*table.opaque, *filter(table.holds_numbers, table.named(names.ROW_NUMBER_NAMES))}
        free = [column for column in self.columns.free if column not in skipped]
        free.sort(key=table.holds_numbers)
        return tuple(c for c in free[:MOST_WATCHED] if self._is_wanted and not self._is_prose(c))

    def _is_prose(self, column: str) -> bool:
        cells = self.columns.table.head[column]
        return hints.is_output(column) and sum(map(len, cells)) > _SHORT_TEXT * len(cells)

    def _groups(
        self, batch: Batch, numbers: Floats, column: str, so_far: GroupSample | None
    ) -> GroupSample:
        from bayesbounds.tables.arrow import is_blank

        keys, filled = batch.hashes([column], excused=True), ~is_blank(batch.text[column])
        limit = limit_for(keys[filled], so_far)
        rows = np.flatnonzero(filled & (keys < limit))
        part = batch.take(rows)
        values = np.column_stack([self._amounts(part, column), self._means(part, numbers[rows])])
        ids = part.hashes(self.columns[ID], excused=True)
        return GroupSample(keys[rows], ids[:, None], values, limit)

    def _attempts(self, batch: Batch) -> dict[str, GroupSample]:
        columns, counter = self.columns, attempt_order(self.columns)
        if counter is None or self.allows_drift or columns[GROUP] or not columns[ID]:
            return {}
        keys = batch.hashes(columns[ID], excused=True)
        rows = np.flatnonzero(keys < (limit := limit_for(keys)))
        values = batch.take(rows).hashes([counter], excused=True)[:, None]
        return {counter: GroupSample(keys[rows], values, np.empty((len(rows), 0)), limit)}

    def _amounts(self, batch: Batch, column: str) -> Floats:
        from bayesbounds.tables.arrow import categories

        if not self.columns.table.holds_numbers(column):
            return np.full(len(batch), np.nan)
        cells, codes = categories(batch.text[column])
        return np.array([float(c) if c.isdecimal() else np.nan for c in cells])[codes]

    def _means(self, batch: Batch, numbers: Floats) -> Floats:
        """Each row's mean score, over all candidates and over a few fixed sets of them."""
        known = np.isfinite(numbers)
        sets = np.arange(numbers.shape[1])[:, None] % _SCORE_BUCKETS == np.arange(_SCORE_BUCKETS)
        members = np.column_stack([np.ones(len(sets)), sets & (len(sets) > 1)])
        with np.errstate(invalid="ignore", over="ignore"):
            means = (np.where(known, numbers, 0) @ members) / (known @ members)
        if self.columns[MODEL]:
            own = batch.hashes(self.columns[MODEL], excused=True) % np.uint64(_SCORE_BUCKETS)
            means[np.arange(len(means)), 1 + own.astype(int)] = means[:, 0]
        return np.asarray(means)


def _merged[Key, Part: (Extent, GroupSample)](
    first: Mapping[Key, Part], second: Mapping[Key, Part]
) -> dict[Key, Part]:
    both = {key: first[key] + part for key, part in second.items() if key in first}
    return {**first, **second, **both}
