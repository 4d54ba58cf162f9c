"""Observations from tables in which an example's scores lie in several rows, or come in groups."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from bayesbounds.batch import spill
from bayesbounds.batch.examples import (
    Block,
    Examples,
    Mergeable,
    Tally,
    add_up,
    names_by_hash,
)
from bayesbounds.batch.reducing import (
    BESIDE,
    CELLS,
    EPOCH,
    EXAMPLE,
    LABEL,
    MODEL,
    POSITION,
    SLICE,
    UNIT,
    reduce_rows,
)
from bayesbounds.batch.scoring import Noted, other_words
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Source, Sources
from bayesbounds.batch.spill import Rows, Run
from bayesbounds.core.arrays import Ints
from bayesbounds.core.digest import Hashes, cell_sums, column_keys, mix
from bayesbounds.parallel import map_tasks
from bayesbounds.tables.arrow import categories
from bayesbounds.tables.columns.evidence import Evidence
from bayesbounds.tables.columns.ids import attempt_order
from bayesbounds.tables.formats.header import check_distinct
from bayesbounds.tables.limits import check_columns
from bayesbounds.tables.table import Batch


@dataclass
class _Found:
    """What reading one source yields."""

    runs: list[Run] = field(default_factory=list)
    models: set[str] = field(default_factory=set)
    slices: dict[int, str] = field(default_factory=dict)
    totals: int = 0
    evidence: Evidence = field(default_factory=Evidence)
    noted: Noted = field(default_factory=Counter)


class RegroupedExamples(Examples):
    """Reads the sources once, setting rows aside by id; each `fold` reunites them."""

    def __init__(self, sources: Sources, settings: ScoreSettings, folder: Path) -> None:
        read = partial(
            _read, folder, spill.PART_BYTES / sources.count, sources.is_wide, sources.frame is None
        )
        found = list(sources.map(read))
        models = sorted({name for part in found for name in part.models})
        check_columns("The table of candidates", len(models))
        check_distinct("candidates", models)
        self.names = sources.each[0].request.numbers if sources.is_wide else tuple(models)
        self.slice_names = {key: name for part in found for key, name in part.slices.items()}
        self.totals = sum(part.totals for part in found)
        self.evidence = sum((part.evidence for part in found), Evidence())
        self.noted: Noted = sum((part.noted for part in found), Counter())
        self._runs = [run for part in found for run in part.runs]
        self._scheduler = sources.scheduler
        self._reduce = partial(
            reduce_rows,
            settings,
            sources.only_common,
            None if sources.is_wide else column_keys(models),
        )

    def fold[Total: Mergeable](self, work: Callable[[Block, Tally], Total]) -> Total | None:
        task = partial(_fold_part, work, self._reduce, self._runs)
        return add_up(map_tasks(task, spill.parts(self._runs), self._scheduler))


def _read(folder: Path, memory: float, is_wide: bool, by_file: bool, source: Source) -> _Found:
    found, keys = _Found(), column_keys(source.request.numbers)

    def prepare(batch: Batch) -> tuple[Batch, Rows, Evidence, Noted]:
        cells = source.scoring.cells(batch)
        found.slices.update(names_by_hash(batch, source.by))
        labels = _labels(source, batch)
        labels[:, CELLS] = other_words(batch)
        if len(cells.beside):
            labels[:, BESIDE] = cells.beside[:, 0].view(np.uint64)
        seen = source.evidence(batch, found.evidence)
        seen += source.repeat_evidence(batch, source.number if by_file else 0, found.evidence)
        if is_wide:
            labels[:, CELLS] += cell_sums(batch.numbers, keys)
            return batch, Rows(labels, np.ascontiguousarray(cells.values)), seen, cells.noted
        names, codes = _models(source, batch)
        found.models.update(names)
        labels = np.repeat(labels, batch.numbers.shape[1], axis=0)
        values = batch.numbers.reshape(-1, 1)
        labels[:, MODEL] = column_keys(names)[codes]
        labels[:, CELLS] += cell_sums(values, np.ones(1, np.uint64)) * labels[:, MODEL]
        return batch, Rows(labels, cells.values.reshape(-1, 1)), seen, cells.noted

    def numbered() -> Iterator[Rows]:
        position = source.number << 40
        for batch, rows, seen, noted in source.map(prepare):
            found.noted += noted
            found.evidence += seen
            rows.keys[:, POSITION] = np.arange(position, position + len(rows.keys))
            if not source.ids:
                rows.keys[:, EXAMPLE] = rows.keys[:, POSITION]
            position, found.totals = position + len(rows.keys), found.totals + batch.totals
            yield rows

    found.runs = spill.set_aside(numbered(), folder, memory)
    return found


def _labels(source: Source, batch: Batch) -> Hashes:
    labels = np.zeros((len(batch), POSITION + 1), np.uint64)
    example = source.hashes(batch, source.group, *source.ids)
    labels[:, EXAMPLE] = example
    labels[:, UNIT] = example if source.group is None else source.hashes(batch, source.group)
    labels[:, SLICE] = source.hashes(batch, source.by)
    labels[:, LABEL] = example + mix(labels[:, SLICE])
    if (counter := attempt_order(source.columns)) is not None:
        epochs, codes = categories(batch.text[counter])
        numbers = [float(e) if e.replace(".", "", 1).isdecimal() else np.inf for e in epochs]
        labels[:, EPOCH] = np.array(numbers).view(np.uint64)[codes]
    return labels


def _models(source: Source, batch: Batch) -> tuple[list[str], Ints]:
    """The candidates in a batch, and whose each cell is, row by row."""
    if source.model is not None and source.run is None:
        return categories(batch.filled(source.model))
    names = list(batch.columns) if source.run is None else [source.run]
    return names, np.tile(np.arange(len(names)), len(batch))


def _fold_part[Total: Mergeable](
    work: Callable[[Block, Tally], Total],
    reduce: Callable[[Rows], tuple[Block, Tally]],
    runs: list[Run],
    buckets: range,
) -> Total:
    return work(*reduce(Rows.joined([run.read(buckets) for run in runs])))
