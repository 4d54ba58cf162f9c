"""The tables behind a certificate, and checked scores from their batches."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds.batch.scoring import Scoring
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.core.digest import Hashes
from bayesbounds.errors import InputError
from bayesbounds.parallel import map_partitions, map_tasks
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.columns.evidence import Evidence, Witness
from bayesbounds.tables.columns.ids import ATTEMPT, ID
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.columns.scores import (
    CANDIDATES,
    GROUP,
    MODEL,
    SLICE,
    TRUTH,
    check_direction,
    measured_in,
    score_columns,
    scores_of,
)
from bayesbounds.tables.opening import is_dask_frame, open_table, open_tables
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Request, Table
from bayesbounds.wording import listed

type Progress = Callable[[float], None]


@dataclass(frozen=True)
class Settled:
    """Data whose reading a certificate has fixed, so that nothing about it is asked again."""

    data: Any
    candidates: tuple[str, ...] = ()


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

    def evidence(self, batch: Batch) -> Evidence:
        return self.witness.gather(
            self.scoring.as_scores(batch) if self.witness.grouping else batch
        )

    def repeat_evidence(self, batch: Batch, file: int) -> Evidence:
        own = set(self.shared or batch.columns)
        compared = [place for place, column in enumerate(batch.columns) if column in own]
        owner = self.run or ("" if self.model else "\n".join(sorted(own)))
        return self.witness.gather_repeats(batch, file, owner, compared)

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


def open_sources(
    scores: Any,
    settings: ScoreSettings,
    scheduler: str | None,
    progress: Progress | None,
    is_one_run: bool = False,
) -> tuple[Sources, ScoreSettings]:
    """The sources, and the settings with what the tables state filled in.

    With `is_one_run`, each table has one column of scores. Sources that are open pass through.
    """
    if isinstance(scores, Sources):
        return scores, settings
    settled = scores if isinstance(scores, Settled) else None
    scores = scores if settled is None else settled.data
    tables = open_tables(scores, "scores", settings.reading, progress=progress)
    one_run_each = (
        is_one_run
        or settings.per_file
        or (
            len(tables) > 1
            and all(t.is_run and set(t.columns) == set(tables[0].columns) for t in tables)
        )
    )
    said = structs.asdict(settings) | {
        "metric": settings.reading.single_metric,
        "one_candidate": one_run_each,
        "explicit": isinstance(scores, Mapping),
        "needs_probabilities": settings.needs_probabilities,
        "settled": settled is not None,
    }
    if settings.column and settings.model is None and not one_run_each:
        said["column"] = _with_rivals(settings, tables)
    readings = _resolved(tables, said, {*map(plain_name, settled.candidates if settled else ())})
    settings = _with_what_is_stated(settings, readings)
    runs = run_names([table.name for table in tables]) if one_run_each else [None] * len(tables)
    holders = Counter(column for columns in readings for column in scores_of(columns))
    each = [
        Source(
            columns.table,
            Witness(columns, scores_of(columns)),
            None if columns[MODEL] else run,
            Scoring(scale=settings.cell_scale),
            settings.skips_unscored,
            number,
            tuple(column for column in scores_of(columns) if holders[column] > 1),
        )
        for number, (columns, run) in enumerate(zip(readings, runs, strict=True))
    ]
    sources = Sources(each, None, scheduler, progress)
    if is_dask_frame(scores):
        sources = _by_partition(sources, scores, settings.reading)
    unnamed = [source.table.name for source in each if not source.ids]
    if unnamed and (not sources.is_wide or len(unnamed) < len(each)):
        raise InputError(
            f"Files are joined by example id, never by position, and {listed(unnamed)} has no id "
            "column. Name it with --id."
        )
    return sources, _with_named_prior(settings, sources)


def _with_rivals(settings: ScoreSettings, tables: list[Table]) -> tuple[str, ...]:
    """The picked columns, and those that are named as the baseline or as excluded."""
    picked = {c for name in settings.column for table in tables for c in table.lookup(name)}
    rivals = filter(None, (settings.baseline, *settings.exclude))
    found = dict.fromkeys(c for name in rivals for table in tables for c in table.lookup(name))
    return (*settings.column, *(column for column in found if column not in picked))


def _resolved(tables: list[Table], said: dict[str, Any], recorded: set[str]) -> list[Columns]:
    """Each table's roles. A column to pick or to ignore need only be in one of the tables."""
    for option in ("ignore", "column"):
        for name in said[option]:
            if not any(table.lookup(name) for table in tables):
                tables[0].find(name, f"--{option}")
    readings = []
    for table in tables:
        own = {o: [name for name in said[o] if table.lookup(name)] for o in ("ignore", "column")}
        if said["column"] and not own["column"]:
            raise InputError(f"{table.name} has none of the columns that --column names.")
        columns = score_columns(table, said | own)
        if kept := tuple(
            column for column in columns[CANDIDATES] if plain_name(column) in recorded
        ):
            columns.by_role[CANDIDATES.name] = kept
        if said["per_file"] and (columns[MODEL] or len(scores_of(columns)) > 1):
            raise InputError(
                "--per-file names candidates by file, so each file needs one column of scores, "
                "and none that names models. Pick the one with --metric, and --ignore the other."
            )
        readings.append(columns)
    return readings


def _with_what_is_stated(settings: ScoreSettings, readings: list[Columns]) -> ScoreSettings:
    """A log may state its direction and its clusters."""
    direction, measure = settings.lower_is_better, settings.named_measure
    if direction is None and measure is not None:
        direction = measure.lower_is_better
    if direction is None:
        stated = [c.table.lower_is_better for c in readings if c.table.lower_is_better is not None]
        if not stated:
            check_direction([name for columns in readings for name in measured_in(columns)])
        direction = any(stated)
    groups = {columns.one(GROUP) for columns in readings}
    if settings.group is None and len(groups) > 1:
        raise InputError("A log that declares clusters cannot be joined to a table without them.")
    return structs.replace(
        settings, lower_is_better=direction, group=settings.group or groups.pop()
    )


def _with_named_prior(settings: ScoreSettings, sources: Sources) -> ScoreSettings:
    if not isinstance(settings.prior, list):
        return settings
    names = sources.each[0].witness.scores
    if not sources.is_wide or len(names) != len(settings.prior):
        raise InputError("prior needs one weight for each column of scores, or weights by name.")
    return structs.replace(settings, prior=dict(zip(names, settings.prior, strict=True)))


def _by_partition(sources: Sources, frame: Any, options: ReadOptions) -> Sources:
    """Each partition is read where it lies, unless the frame ends in a row of sums or means."""
    from bayesbounds.tables.formats.dask_frames import DaskTable
    from bayesbounds.tables.last_rows import may_end_in_summary

    (whole,) = sources.each
    assert isinstance(whole.table, DaskTable)
    if options.last_row != "example" and not whole.columns[TRUTH]:
        end = open_table(frame.partitions[-1].compute(), "scores", options)
        if may_end_in_summary(end, whole.request):
            whole.table.last_row = options.last_row
            if sum(batch.totals for batch in whole.table.batches(whole.request)):
                return replace(sources, scheduler=None)
    start = whole.table.start  # Small enough to send to each worker.
    witness = replace(whole.witness, columns=replace(whole.columns, table=start))
    return replace(sources, each=[replace(whole, table=start, witness=witness)], frame=frame)


def run_names(paths: list[str]) -> list[str | None]:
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
    options = replace(first.columns.said["reading"], last_row="example")
    table = open_table(partition, f"scores, partition {number}", options)
    return work(replace(first, table=table, number=number))
