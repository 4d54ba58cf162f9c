"""The tables behind a certificate, and checked scores from their batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bayesbounds.batch.scoring import Scoring
from bayesbounds.core.digest import Hashes
from bayesbounds.parallel import map_partitions, map_tasks
from bayesbounds.tables.columns.evidence import Evidence, Witness
from bayesbounds.tables.columns.ids import ATTEMPT, ID
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.columns.scores import (
    GROUP,
    MODEL,
    SLICE,
)
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.table import Batch, Request, Table

type Progress = Callable[[float], None]


@dataclass(frozen=True)
class Settled:
    """Data whose reading a certificate has fixed, so that nothing about it is asked again."""

    data: Any
    candidates: tuple[str, ...] = ()
    is_version_1: bool = False


@dataclass(frozen=True)
class Source:
    """One table with its columns' roles.

    Attributes:
        run: The table's candidate, if it has just one and no column is to name it.
        only_models: If given, the rows of other models are not read.
        shared: Its columns of scores that another table has too.
    """

    table: Table
    witness: Witness
    run: str | None
    scoring: Scoring
    skip_unscored: bool
    number: int = 0
    shared: tuple[str, ...] = ()
    progress: Progress | None = None
    only_models: tuple[str, ...] | None = None

    @property
    def columns(self) -> Columns:
        return self.witness.columns

    @property
    def ids(self) -> tuple[str, ...]:
        return self.columns[ID]

    @property
    def model(self) -> str | None:
        return self.columns.one(MODEL)

    @property
    def group(self) -> str | None:
        return self.columns.one(GROUP)

    @property
    def by(self) -> str | None:
        return self.columns.one(SLICE)

    @cached_property
    def request(self) -> Request:
        text = (*self.ids, self.model, *self.columns[ATTEMPT], self.group, self.by)
        scores = self.witness.scores
        return Request(
            scores if self.table.is_array else tuple(sorted(scores)),
            tuple(dict.fromkeys(filter(None, (*text, *self.witness.text)))),
            label=next(iter(self.ids), None),
            keep_empty=not any(text),
            percent_of=self.scoring.scale.percent_of,
        )

    def evidence(self, batch: Batch, so_far: Evidence) -> Evidence:
        return self.witness.gather(
            self.scoring.as_scores(batch) if self.witness.grouping else batch, so_far
        )

    def repeat_evidence(self, batch: Batch, file: int, so_far: Evidence) -> Evidence:
        own = set(self.shared or batch.columns)
        compared = [place for place, column in enumerate(batch.columns) if column in own]
        owner = self.run or ("" if self.model else "\n".join(sorted(own)))
        return self.witness.gather_repeats(batch, file, owner, compared, so_far)

    def hashes(self, batch: Batch, *columns: str | None) -> Hashes:
        """Hashes of these columns, which a row that will be skipped may leave blank."""
        return batch.hashes(
            columns, self.skip_unscored and np.asarray(np.isnan(batch.numbers).all(axis=1))
        )

    def places(self, batch: Batch) -> Hashes:
        """What tells rows apart where there are no ids."""
        return (batch.origin + (self.number << 40)).astype(np.uint64)

    def map[Result](self, work: Callable[[Batch], Result]) -> Iterator[Result]:
        def prepared(batch: Batch) -> tuple[float, Result]:
            wanted = self.scoring.prepared(self._wanted(batch), self.request.numbers)
            return batch.progress, work(wanted)

        for share, result in self.table.map(self.scoring.request(self.request), prepared):
            if self.progress is not None:
                self.progress(share)
            yield result

    def _wanted(self, batch: Batch) -> Batch:
        if self.only_models is None or self.model is None:
            return batch
        from bayesbounds.tables.arrow import categories

        names, codes = categories(batch.filled(self.model))
        is_wanted = np.array([name in self.only_models for name in names], dtype=bool)
        return replace(batch.take(np.flatnonzero(is_wanted[codes])), totals=batch.totals)


@dataclass(frozen=True)
class Sources:
    """Tables, or a Dask frame whose partitions all look like the first table.

    With `only_common`, an example is left out unless every candidate has a row for it.
    """

    each: list[Source]
    frame: Any
    scheduler: str | None
    progress: Progress | None
    only_common: bool = False

    def map[Result](self, work: Callable[[Source], Result]) -> Iterator[Result]:
        """`work` on each table, in parallel and in order."""
        if self.frame is not None:
            task = partial(_on_partition, work, self.each[0])
            yield from map_partitions(task, self.frame, self.scheduler)
            return
        watch = self.progress if len(self.each) == 1 and self.scheduler is None else None
        tasks = [replace(source, progress=watch) for source in self.each]
        for result in map_tasks(work, tasks, self.scheduler):
            if self.progress is not None and watch is None:
                self.progress(1 / len(tasks))
            yield result

    @property
    def witnesses(self) -> list[Witness]:
        return [source.witness for source in self.each]

    @property
    def count(self) -> int:
        return len(self.each) if self.frame is None else int(self.frame.npartitions)

    @property
    def is_wide(self) -> bool:
        """Whether every table has a column for each of the same candidates."""
        return all(
            source.model is None
            and source.run is None
            and source.request.numbers == self.each[0].request.numbers
            for source in self.each
        )


def _on_partition[Result](
    work: Callable[[Source], Result], first: Source, number: int, partition: Any
) -> Result:
    options = replace(first.columns.said["reading"], last_row="example")
    table = open_table(partition, f"scores, partition {number}", options)
    return work(replace(first, table=table, number=number))
