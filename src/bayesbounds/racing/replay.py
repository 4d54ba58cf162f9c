"""Race on a finished table, to see what a race would have cost."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from bayesbounds.batch import disclosures
from bayesbounds.batch.examples import Block, Tally
from bayesbounds.batch.observing import Work, observing
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.claims.levels import Level
from bayesbounds.claims.settings import Settings
from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import as_names, whole_number
from bayesbounds.core.digest import cell_sums, column_keys, mix, spell_digest
from bayesbounds.errors import InputError
from bayesbounds.racing import exporting
from bayesbounds.racing.course import Course
from bayesbounds.racing.entries import Candidates, Examples
from bayesbounds.racing.result import RaceCertificate
from bayesbounds.racing.resuming import resumed
from bayesbounds.racing.settings import RaceSettings
from bayesbounds.storage import PathLike
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import listed

MOST_CELLS = 2**28
_SHARED = (*Settings.__struct_fields__, "model", "repeats", "skip_unscored", "per_file")


def replay(
    table: Any,
    *,
    candidates: Iterable[str] | None = None,
    tolerance: Level = 0,
    population: bool = False,
    budget: int | None = None,
    workers: int = 32,
    seed: int | None = None,
    state: PathLike | None = None,
    confidence: float = 0.95,
    score_range: tuple[float, float] = (0, 1),
    lower_is_better: bool | None = None,
    export: PathLike | None = None,
    column: str | Iterable[str] | None = None,
    id: str | Iterable[str] | None = None,
    model: str | None = None,
    group: str | None = None,
    ignore: str | Iterable[str] | None = None,
    repeats: str | None = None,
    skip_unscored: bool = False,
    per_file: bool = False,
    **reading: Any,
) -> RaceCertificate:
    """Race on any table that `certify` reads, looking up each cell instead of paying for it.

    The options are those of `race` and `certify`. A missing score is a failed cell.

    Args:
        candidates: Race only these of the table's candidates.
        workers: How many cells to ask for at a time.
    """
    settings = msgspec.structs.replace(
        RaceSettings.of(
            confidence, score_range, lower_is_better, tolerance, population, budget, seed
        ),
        replayed=whole_number("workers", workers, 1),
        column=as_names(column),
        id=as_names(id),
        model=model,
        group=group,
        ignore=as_names(ignore),
        repeats=repeats,
        skip_unscored=skip_unscored,
        per_file=per_file,
        reading=ReadOptions.of(reading),
    )
    if export is not None:
        exporting.check_export_path(export)
    return replay_with(table, settings, as_names(candidates), seed, state, export)


def replay_with(
    table: Any,
    settings: RaceSettings,
    wanted: tuple[str, ...],
    seed: int | None = None,
    state: PathLike | None = None,
    export: PathLike | None = None,
) -> RaceCertificate:
    """The result does not depend on the order of the table's rows or columns."""
    reading = ScoreSettings(**{name: getattr(settings, name) for name in _SHARED})
    reading.check()
    with observing(table, reading, _gathering) as observed:
        found, values = observed.examples.names, np.concatenate(observed.total.parts)
        read, tally = observed.read, observed.tally
        tally.missing = 0  # A race has its own note on those.
        notes = disclosures.notes(observed.sources, observed.settings, tally, len(values))
        stated = {name: getattr(observed.settings, name) for name in _SHARED}
    if unknown := [name for name in wanted if name not in found]:
        raise InputError(f"No candidate is called {listed(unknown)}. They are: {listed(found)}.")
    settings = msgspec.structs.replace(settings, **stated)
    candidates = Candidates(sorted(wanted or found))
    values = values[:, [found.index(name) for name in candidates.names]]
    hashes = mix(cell_sums(values, column_keys(candidates.names)))
    examples = Examples(len(values), digest=spell_digest(int(hashes.sum())))
    examples.rows = np.argsort(hashes, kind="stable")
    scale = settings.scale
    score_at = np.clip(scale.from_unit(values[examples.rows]), scale.low, scale.high).item
    with resumed(state, Course(candidates, examples, settings), seed) as (course, journal):
        while cells := course.take(settings.replayed or 1):
            scores = [(cell, score_at(course.order[cell[1]], cell[0])) for cell in cells]
            if journal is not None:
                journal.add([course.entry(cell, score) for cell, score in scores])
            for cell, score in scores:
                course.record(cell, score)
    if export is not None:
        exporting.export(course, export)
    result = course.certificate()
    means = np.nan_to_num(values).mean(axis=0)
    best = listed(name for h, name in enumerate(candidates.names) if means[h] == means.max())
    blanks = ", with missing scores at their worst" if np.isnan(values).any() else ""
    truth = f"This is a replay. On the whole table{blanks}, the best is {best}."
    return msgspec.structs.replace(result, read=read, notes=(truth, *notes, *result.notes))


@dataclass(frozen=True)
class _Rows:
    """Scores on [0, 1], with NaN for one that is not known in full."""

    parts: tuple[Floats, ...]

    def __add__(self, other: _Rows) -> _Rows:
        parts = self.parts + other.parts
        if sum(part.size for part in parts) > MOST_CELLS:
            raise InputError(f"A replay holds its table in memory: at most {MOST_CELLS:,} cells.")
        return _Rows(parts)


def _gathering(names: tuple[str, ...], settings: ScoreSettings) -> Work[_Rows]:
    return _rows_of


def _rows_of(block: Block, tally: Tally) -> _Rows:
    return _Rows((np.where(block.low == block.high, block.low, np.nan),))
