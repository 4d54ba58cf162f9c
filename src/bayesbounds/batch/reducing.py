"""One observation from all the rows of an example, or of a group."""

from dataclasses import replace
from functools import partial

import numpy as np

from bayesbounds.batch.examples import (
    Block,
    Tally,
    count_missing,
)
from bayesbounds.batch.measured.besides import agreed
from bayesbounds.batch.scoring import nothing_beside
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.spill import Rows
from bayesbounds.claims.measures.pass_at_k import PassAtK
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.digest import Hashes, mix
from bayesbounds.errors import InputError

# The keys beside each row. A unit is a group if there are groups, and otherwise an example.
UNIT, EXAMPLE, LABEL, SLICE, MODEL, CELLS, EPOCH, BESIDE, POSITION = range(9)
_MOST_DENSE_CELLS = 30_000_000


def reduce_rows(
    settings: ScoreSettings, only_common: bool, model_keys: Hashes | None, rows: Rows
) -> tuple[Block, Tally]:
    """One observation for each unit. Sorting by content keeps sums independent of row order."""
    most = np.inf if np.isinf(settings.cell_scale.span) or not settings.averages_repeats else 1
    first_only = not settings.averages_repeats
    within = (POSITION, EPOCH) if first_only else (CELLS,)
    order = np.lexsort([rows.keys[:, key] for key in (*within, MODEL, EXAMPLE)])
    keys, values = rows.keys.take(order, axis=0), rows.values.take(order, axis=0)
    new_example = _changes(keys[:, EXAMPLE])
    new_cell = new_example | _changes(keys[:, MODEL])
    examples, cells = np.flatnonzero(new_example), np.flatnonzero(new_cell)
    digests = mix(np.add.reduceat(keys[:, CELLS], examples) + keys[examples, LABEL])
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
        each = keys[:, [BESIDE]].view(float)
        beside = each[cells] if first_only else _segment_sums(each, cells) / counts
    elif not settings.is_mean or settings.truth is not None:
        beside = agreed(keys[:, BESIDE].view(float), examples, settings, "example")

    tally = Tally(int(digests.sum()), differing=np.asarray(differs.any(axis=0)))
    if model_keys is not None:
        column = _positions(model_keys, keys[:, MODEL])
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
    slices = None if settings.by is None else keys[examples, SLICE]
    block = Block(low, high, slices, keys[examples, UNIT], beside)
    block = count_missing(block, unscored, missing, tally, settings.skips_unscored)
    if settings.group is not None:
        kept = ~(unscored & settings.skips_unscored)
        block = _group_means(block, keys[examples[kept]], digests[kept], settings)
    return block, tally


def _group_means(block: Block, keys: Hashes, digests: Hashes, settings: ScoreSettings) -> Block:
    order = np.lexsort([digests, keys[:, UNIT]])
    block, new_group = block.take(order), _changes(keys[order, UNIT])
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
    if np.any(_changes(keys[:, SLICE]) & ~is_new):
        raise InputError(
            f"{subject} lies in several slices of --by. If ids start again in each slice, name "
            "both columns as the id: --id SLICE --id ID."
        )
