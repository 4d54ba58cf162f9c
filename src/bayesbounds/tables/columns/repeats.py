"""Whether the rows of one id are repeats, or splits, settings or models that something tells apart.

A sample's key is the id, and its labels are the cell (the id with its candidate), the attempt, the
scores' hash, and the value that might tell rows apart.
"""

from dataclasses import dataclass

import numpy as np

from bayesbounds.core.arrays import Flags, Ints
from bayesbounds.core.digest import Hashes, mix
from bayesbounds.tables import names
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.samples import GroupSample, means_by, numbered
from bayesbounds.tables.table import Table

CELL, ATTEMPT, SCORES, VALUE = range(4)
_FEWEST_CELLS, _FEWEST_FOR_A_CANDIDATE, _MOST_LEVELS = 5, 20, 50


@dataclass(frozen=True)
class _Spread:
    """How a value is spread over the cells that have several rows."""

    rows: Ints
    levels: Ints
    patterns: Hashes
    scores_differ: Flags

    @classmethod
    def of(cls, cells: Hashes, labels: Hashes) -> _Spread:
        groups = numbered(cells)
        rows = np.bincount(groups)
        (levels, patterns), (scores, _) = (_distinct(groups, labels[:, c]) for c in (VALUE, SCORES))
        repeated = rows > 1
        return cls(rows[repeated], levels[repeated], patterns[repeated], scores[repeated] > 1)

    @property
    def matters(self) -> bool:
        return bool(np.any((self.levels > 1) & self.scores_differ))

    @property
    def separated(self) -> float:
        """The share of cells in which each row has a value of its own."""
        return float(np.mean(self.levels == self.rows))

    @property
    def designed(self) -> float:
        """The share of cells that have one same set of several values, as a design gives them."""
        counts = np.unique(self.patterns[self.levels > 1], return_counts=True)[1]
        return float(counts.max(initial=0) / max(len(self.rows), _FEWEST_CELLS))


def column_tells_apart(table: Table, column: str, sample: GroupSample) -> bool:
    """An attempt's output varies freely; a setting takes the same few values for every id."""
    labels = sample.labels
    whole = _Spread.of(labels[:, CELL], labels)
    if not whole.matters:
        return False
    unnumbered = _Spread.of(mix(labels[:, CELL]) + labels[:, ATTEMPT], labels)
    if hints.is_time(column):
        return unnumbered.designed >= 0.8
    if hints.is_output(column) or hints.words(column) & names.MEASURE_WORDS:
        return _is_fixed_design(labels, whole)
    if unnumbered.matters:
        levels = len(np.unique(labels[:, VALUE]))
        is_few, is_whole = levels <= _MOST_LEVELS, unnumbered.separated >= 0.9
        if table.holds_numbers(column):
            if unnumbered.designed >= 0.6 or (is_few and is_whole):
                return True
        elif levels <= max(2, len(labels) / 2) and (is_few or is_whole):
            return True
    return _is_fixed_design(labels, whole)


def files_tell_apart(sample: GroupSample) -> bool:
    """Shards cut an id's rows at random; runs, splits and tasks each hold it in the same way."""
    spread = _Spread.of(mix(sample.labels[:, CELL]) + sample.labels[:, ATTEMPT], sample.labels)
    return spread.matters and (spread.separated == 1 or spread.designed >= 0.6)


def differs_by_id(sample: GroupSample) -> bool:
    """Whether some id has several values that are not blank, whoever's rows they are in."""
    filled = sample.take(sample.labels[:, VALUE] != 0)
    return bool(
        len(filled.keys) and _Spread.of(filled.keys, filled.labels).levels.max(initial=0) > 1
    )


def has_differing_repeats(sample: GroupSample) -> bool:
    cells = mix(sample.labels[:, CELL]) + sample.labels[:, ATTEMPT]
    return bool(_Spread.of(cells, sample.labels).scores_differ.any())


def settings_among(sample: GroupSample) -> Ints:
    """Which of the sample's values vary within every id, yet average the same for all of them."""
    cells = numbered(sample.labels[:, CELL])
    repeated = np.bincount(cells) > 1
    if repeated.sum() < _FEWEST_FOR_A_CANDIDATE:
        return np.empty(0, np.int64)
    means = means_by(cells, sample.values)
    spreads = means_by(cells, np.abs(sample.values - means[cells]))[repeated]
    is_setting = (np.ptp(means[repeated], axis=0) < 1e-12) & (spreads.min(axis=0) > 1e-12)
    has_rival = (np.isfinite(means).any(axis=0) & ~is_setting).any()
    return np.flatnonzero(is_setting & has_rival)


def _is_fixed_design(labels: Hashes, spread: _Spread) -> bool:
    """Whether nearly every id has the same values, and each as often."""
    if spread.designed < 0.8:
        return False
    cells = numbered(labels[:, CELL])
    patterns = np.zeros(cells.max() + 1, np.uint64)
    np.add.at(patterns, cells, mix(labels[:, VALUE]))
    counts = np.unique(patterns[np.bincount(cells) > 1], return_counts=True)[1]
    return bool(counts.max() >= 0.8 * counts.sum())


def _distinct(groups: Ints, values: Hashes) -> tuple[Ints, Hashes]:
    """For each group, how many distinct values it has, and a hash of them."""
    firsts = np.unique(mix(groups.astype(np.uint64)) + values, return_index=True)[1]
    counts = np.bincount(groups[firsts])
    patterns = np.zeros(len(counts), np.uint64)
    np.add.at(patterns, groups[firsts], mix(values[firsts]))
    return counts, patterns
