"""Observations from tables in which an example's scores lie in several rows, or come in groups."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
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
    count_missing,
    names_by_hash,
)
from bayesbounds.batch.measured.besides import agreed
from bayesbounds.batch.scoring import Noted, nothing_beside, other_words
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Source, Sources
from bayesbounds.batch.spill import Rows, Run
from bayesbounds.claims.measures.pass_at_k import PassAtK
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.digest import Hashes, cell_sums, column_keys, mix
from bayesbounds.errors import InputError
from bayesbounds.parallel import map_tasks
from bayesbounds.tables.arrow import categories
from bayesbounds.tables.columns.evidence import Evidence
from bayesbounds.tables.columns.ids import attempt_order
from bayesbounds.tables.formats.header import check_distinct
from bayesbounds.tables.limits import check_columns
from bayesbounds.tables.table import Batch

# The keys beside each row. A unit is a group if there are groups, and otherwise an example.
_UNIT, _EXAMPLE, _LABEL, _SLICE, _MODEL, _CELLS, _EPOCH, _BESIDE, _POSITION = range(9)
_MOST_DENSE_CELLS = 30_000_000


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
            _reduce, settings, sources.only_common, None if sources.is_wide else column_keys(models)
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
        labels[:, _CELLS] = other_words(batch)
        if len(cells.beside):
            labels[:, _BESIDE] = cells.beside[:, 0].view(np.uint64)
        seen = source.evidence(batch)
        seen += source.repeat_evidence(batch, source.number if by_file else 0)
        if is_wide:
            labels[:, _CELLS] += cell_sums(batch.numbers, keys)
            return batch, Rows(labels, np.ascontiguousarray(cells.values)), seen, cells.noted
        names, codes = _models(source, batch)
        found.models.update(names)
        labels = np.repeat(labels, batch.numbers.shape[1], axis=0)
        values = batch.numbers.reshape(-1, 1)
        labels[:, _MODEL] = column_keys(names)[codes]
        labels[:, _CELLS] += cell_sums(values, np.ones(1, np.uint64)) * labels[:, _MODEL]
        return batch, Rows(labels, cells.values.reshape(-1, 1)), seen, cells.noted

    def numbered() -> Iterator[Rows]:
        position = source.number << 40
        for batch, rows, seen, noted in source.map(prepare):
            found.noted += noted
            found.evidence += seen
            rows.keys[:, _POSITION] = np.arange(position, position + len(rows.keys))
            if not source.ids:
                rows.keys[:, _EXAMPLE] = rows.keys[:, _POSITION]
            position, found.totals = position + len(rows.keys), found.totals + batch.totals
            yield rows

    found.runs = spill.set_aside(numbered(), folder, memory)
    return found


def _labels(source: Source, batch: Batch) -> Hashes:
    labels = np.zeros((len(batch), _POSITION + 1), np.uint64)
    example = source.hashes(batch, source.group, *source.ids)
    labels[:, _EXAMPLE] = example
    labels[:, _UNIT] = example if source.group is None else source.hashes(batch, source.group)
    labels[:, _SLICE] = source.hashes(batch, source.by)
    labels[:, _LABEL] = example + mix(labels[:, _SLICE])
    if (counter := attempt_order(source.columns)) is not None:
        epochs, codes = categories(batch.text[counter])
        numbers = [float(e) if e.replace(".", "", 1).isdecimal() else np.inf for e in epochs]
        labels[:, _EPOCH] = np.array(numbers).view(np.uint64)[codes]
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


def _reduce(
    settings: ScoreSettings, only_common: bool, model_keys: Hashes | None, rows: Rows
) -> tuple[Block, Tally]:
    """One observation for each unit. Sorting by content keeps sums independent of row order."""
    most = np.inf if np.isinf(settings.cell_scale.span) or not settings.averages_repeats else 1
    first_only = not settings.averages_repeats
    within = (_POSITION, _EPOCH) if first_only else (_CELLS,)
    order = np.lexsort([rows.keys[:, key] for key in (*within, _MODEL, _EXAMPLE)])
    keys, values = rows.keys.take(order, axis=0), rows.values.take(order, axis=0)
    new_example = _changes(keys[:, _EXAMPLE])
    new_cell = new_example | _changes(keys[:, _MODEL])
    examples, cells = np.flatnonzero(new_example), np.flatnonzero(new_cell)
    digests = mix(np.add.reduceat(keys[:, _CELLS], examples) + keys[examples, _LABEL])
    _check_slices(keys, new_example, "An example")

    absent = np.isnan(values)
    values[absent] = 0
    counts = np.diff(cells, append=len(keys)).astype(float)[:, None]
    differs = np.zeros_like(absent)
    differs[1:] = ((values[1:] != values[:-1]) | (absent[1:] != absent[:-1])) & ~new_cell[1:, None]
    if first_only:
        used, sums, missing = np.ones_like(counts), values[cells], absent[cells].astype(float)
    else:
        used, sums = counts, _segment_sums(values, cells)
        missing = _segment_sums(absent.astype(float), cells) if absent.any() else 0 * sums

    beside = nothing_beside()
    if settings.per is not None:  # Each candidate may have denominators of its own.
        each = keys[:, [_BESIDE]].view(float)
        beside = each[cells] if first_only else _segment_sums(each, cells) / counts
    elif not settings.is_mean or settings.truth is not None:
        beside = agreed(keys[:, _BESIDE].view(float), examples, settings, "example")

    tally = Tally(int(digests.sum()), differing=np.asarray(differs.any(axis=0)))
    if model_keys is not None:
        column = _positions(model_keys, keys[:, _MODEL])
        tally.differing = np.bincount(column, differs[:, 0], len(model_keys)) > 0
        row = (np.cumsum(new_example) - 1)[cells]
        dense = partial(_dense, (len(examples), len(model_keys)), row, column[cells])
        used = dense(used, 1)
        sums = dense(sums, 0)
        missing = dense(missing, 1)
        counts = dense(counts, np.nan)
        beside = beside if settings.per is None else dense(beside, np.nan)
        tally.absent = np.isnan(counts).sum(axis=0)
    tally.shared = model_keys is None or len(cells) > len(examples)
    if only_common and np.any(tally.absent):
        common = ~np.isnan(counts).any(axis=1)
        examples, digests = examples[common], digests[common]
        used, sums, missing, counts = used[common], sums[common], missing[common], counts[common]
        beside = beside[common] if len(beside) else beside
    tally.fewest = np.fmin.reduce(counts, axis=0, initial=np.inf)
    tally.most = np.fmax.reduce(counts, axis=0, initial=0)
    tally.repeated = int((counts > 1).any(axis=1).sum())

    if isinstance(measure := settings.named_measure, PassAtK):
        low, high = measure.ends(sums, missing, used)
    else:
        low = sums / used
        high = np.minimum((sums + missing) / used, most) if missing.any() else low
    unscored = np.asarray((missing == used).all(axis=1))
    slices = None if settings.by is None else keys[examples, _SLICE]
    block = Block(low, high, slices, keys[examples, _UNIT], beside)
    block = count_missing(block, unscored, missing, tally, settings.skips_unscored)
    if settings.group is not None:
        kept = ~(unscored & settings.skips_unscored)
        block = _group_means(block, keys[examples[kept]], digests[kept], settings)
    return block, tally


def _group_means(block: Block, keys: Hashes, digests: Hashes, settings: ScoreSettings) -> Block:
    order = np.lexsort([digests, keys[:, _UNIT]])
    block, new_group = block.take(order), _changes(keys[order, _UNIT])
    _check_slices(keys[order], new_group, "A group")
    starts = np.flatnonzero(new_group)
    sizes = np.diff(starts, append=len(order))[:, None]
    low = _segment_sums(block.low, starts) / sizes
    high = low if block.high is block.low else _segment_sums(block.high, starts) / sizes
    if settings.macro is not None:
        agreed(block.beside[:, 0], starts, settings, "group")
    return replace(block.take(starts), low=low, high=high)


def _changes(keys: Hashes) -> Flags:
    changes = np.ones(len(keys), dtype=bool)
    changes[1:] = keys[1:] != keys[:-1]
    return changes


def _segment_sums(values: Floats, starts: Ints) -> Floats:
    return values if len(starts) == len(values) else np.add.reduceat(values, starts, axis=0)


def _positions(keys: Hashes, wanted: Hashes) -> Ints:
    order = np.argsort(keys)
    return order[np.searchsorted(keys[order], wanted)]


def _dense(shape: tuple[int, int], rows: Ints, columns: Ints, cells: Floats, fill: float) -> Floats:
    if shape[0] * shape[1] > _MOST_DENSE_CELLS:
        raise InputError(
            "The candidates share almost no examples. Check that --id and --model name the right "
            "columns."
        )
    table = np.full(shape, fill, dtype=float)
    table[rows, columns] = cells[:, 0]
    return table


def _check_slices(keys: Hashes, is_new: Flags, subject: str) -> None:
    if np.any(_changes(keys[:, _SLICE]) & ~is_new):
        raise InputError(
            f"{subject} lies in several slices of --by. If ids start again in each slice, name "
            "both columns as the id: --id SLICE --id ID."
        )
