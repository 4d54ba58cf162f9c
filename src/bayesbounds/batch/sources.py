"""The tables behind a certificate, and checked scores from their batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.core.digest import Hashes
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.parallel import map_partitions, map_tasks
from bayesbounds.tables.columns.layout import Layout, check_direction, score_layout
from bayesbounds.tables.opening import is_dask_frame, open_table, open_tables
from bayesbounds.tables.table import Batch, Request, Table
from bayesbounds.wording import listed

type Progress = Callable[[float], None]


@dataclass(frozen=True)
class Source:
    """One table with its columns' roles. `run` names its candidate, if the file does not."""

    table: Table
    layout: Layout
    group: str | None
    by: str | None
    run: str | None
    scale: Scale
    skip_unscored: bool
    number: int = 0
    progress: Progress | None = None

    @cached_property
    def request(self) -> Request:
        layout = self.layout
        text = (*layout.ids, layout.model, layout.repeat, self.group, self.by)
        labels = layout.labels if layout.ids else ()
        scores = layout.scores if self.table.is_array else tuple(sorted(layout.scores))
        return Request(
            scores,
            tuple(dict.fromkeys(filter(None, (*text, *labels)))),
            label=next(iter(layout.ids), None),
            keep_empty=not any(text),
            percent_of=self.scale.percent_of,
        )

    def hashes(self, batch: Batch, *columns: str | None) -> Hashes:
        """Hashes of these columns, which a row that will be skipped may leave blank."""
        return batch.hashes(
            columns, self.skip_unscored and np.asarray(np.isnan(batch.numbers).all(axis=1))
        )

    def map[Result](self, work: Callable[[Batch], Result]) -> Iterator[Result]:
        for share, result in self.table.map(self.request, lambda b: (b.progress, work(b))):
            if self.progress is not None:
                self.progress(share)
            yield result


@dataclass(frozen=True)
class Sources:
    """Tables, or a Dask frame whose partitions all look like the first table."""

    each: list[Source]
    frame: Any
    scheduler: str | None
    progress: Progress | None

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
    def count(self) -> int:
        return len(self.each) if self.frame is None else int(self.frame.npartitions)

    @property
    def is_wide(self) -> bool:
        """Whether every table has a column for each of the same candidates."""
        return all(
            source.layout.model is None
            and source.run is None
            and source.request.numbers == self.each[0].request.numbers
            for source in self.each
        )


def open_sources(
    scores: Any, settings: ScoreSettings, scheduler: str | None, progress: Progress | None
) -> tuple[Sources, ScoreSettings]:
    """The sources, and the settings with the direction that they state filled in."""
    frame = scores if is_dask_frame(scores) else None
    tables = open_tables(scores if frame is None else frame.head(500), "scores", settings.reading)
    for name in settings.ignore:
        if not any(table.lookup(name) for table in tables):
            tables[0].find(name, "--ignore")
    one_run_each = settings.per_file or (
        len(tables) > 1
        and all(t.is_run and set(t.columns) == set(tables[0].columns) for t in tables)
    )
    roles = [_roles(table, settings, one_run_each) for table in tables]
    if settings.per_file and any(layout.model for layout, _, _ in roles):
        raise InputError(
            "--per-file names candidates by file; --ignore the column that names models."
        )
    direction = _direction(tables, [layout for layout, _, _ in roles], settings)
    settings = structs.replace(settings, lower_is_better=direction)
    runs = _run_names([table.name for table in tables]) if one_run_each else [None] * len(tables)
    each = [
        Source(
            table,
            layout,
            group,
            by,
            None if layout.model else run,
            settings.scale,
            settings.skip_unscored,
            number,
        )
        for number, (table, (layout, group, by), run) in enumerate(
            zip(tables, roles, runs, strict=True)
        )
    ]
    sources = Sources(each, frame, scheduler, progress)
    unnamed = [source.table.name for source in each if not source.layout.ids]
    if unnamed and (not sources.is_wide or len(unnamed) < len(each)):
        raise InputError(
            f"Files are joined by example id, never by position, and {listed(unnamed)} has no id "
            "column. Name it with --id."
        )
    return sources, settings


def _roles(
    table: Table, settings: ScoreSettings, single: bool
) -> tuple[Layout, str | None, str | None]:
    group = None if settings.group is None else table.find(settings.group, "--group")
    by = None if settings.by is None else table.find(settings.by, "--by")
    ignored = [column for name in settings.ignore for column in table.lookup(name)]
    reserved = [*ignored, *filter(None, (group, by))]
    layout = score_layout(
        table, settings.id, settings.model, settings.reading.metric, reserved, single
    )
    return layout, group, by


def _direction(tables: list[Table], layouts: list[Layout], settings: ScoreSettings) -> bool:
    if settings.lower_is_better is not None:
        return settings.lower_is_better
    stated = [table.lower_is_better for table in tables if table.lower_is_better is not None]
    if not stated:
        metrics = [
            cell for t in tables for column in t.named(["metric"]) for cell in set(t.head[column])
        ]
        check_direction([column for layout in layouts for column in layout.scores] + metrics)
    return any(stated)


def _run_names(paths: list[str]) -> list[str | None]:
    """The part of each path that tells it from the others."""
    parts = [Path(path.removesuffix(".gz")).absolute().with_suffix("").parts for path in paths]
    start = min(_shared(parts), min(map(len, parts)) - 1)
    shared_end = _shared([part[:start:-1] for part in parts])
    names = ["/".join(part[start : len(part) - shared_end]) for part in parts]
    return [*(names if len(set(names)) == len(names) else paths)]


def _shared(paths: list[tuple[str, ...]]) -> int:
    """How many leading parts all these paths have in common."""
    return sum(1 for _ in takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False)))


def _on_partition[Result](
    work: Callable[[Source], Result], first: Source, number: int, partition: Any
) -> Result:
    table = open_table(partition, f"scores, partition {number}")
    return work(replace(first, table=table, number=number))
