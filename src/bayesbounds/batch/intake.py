"""From what the user passed to sources: the tables are opened, and their columns given roles."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from bayesbounds.batch.scoring import Scoring
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Progress, Settled, Source, Sources
from bayesbounds.errors import InputError
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.columns.evidence import Witness
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.columns.scores import (
    CANDIDATES,
    GROUP,
    MODEL,
    TRUTH,
    check_direction,
    check_same_measure,
    measured_in,
    score_columns,
    scores_of,
)
from bayesbounds.tables.opening import is_dask_frame, open_table, open_tables
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed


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
    tables = open_tables(
        scores,
        "scores",
        settings.reading,
        progress=progress,
        every_attempt=settings.needs_every_attempt,
    )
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
        "version_1": settled is not None and settled.is_version_1,
    }
    if settings.column and settings.model is None and not one_run_each:
        said["column"] = _with_rivals(settings, tables)
    readings = _resolved(tables, said, {*map(plain_name, settled.candidates if settled else ())})
    if one_run_each:
        check_same_measure(readings)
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
    from bayesbounds.tables.formats.folders import shared_parts

    parts = [Path(path.removesuffix(".gz")).absolute().with_suffix("").parts for path in paths]
    start = min(shared_parts(parts), min(map(len, parts)) - 1)
    shared_end = shared_parts([part[:start:-1] for part in parts])
    names = ["/".join(part[start : len(part) - shared_end]) for part in parts]
    return [*(names if len(set(names)) == len(names) else paths)]
