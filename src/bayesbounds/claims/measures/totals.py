"""Summaries that add over disjoint rows."""

from dataclasses import dataclass

import numpy as np

from bayesbounds.claims.measures.base import Rows
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.parallel import on_threads


@dataclass(frozen=True)
class ByKey:
    """Sums for each class or slice: `sums[i]` belongs to `keys[i]`, and the keys are sorted."""

    keys: Floats
    sums: Floats

    @classmethod
    def numbered(cls, sums: Floats) -> ByKey:
        return cls(np.arange(len(sums), dtype=float), sums)

    def __add__(self, other: ByKey) -> ByKey:
        if np.array_equal(self.keys, other.keys):
            return ByKey(self.keys, self.sums + other.sums)
        keys = np.union1d(self.keys, other.keys)
        sums = np.zeros((len(keys), *self.sums.shape[1:]))
        for part in (self, other):
            sums[np.searchsorted(keys, part.keys)] += part.sums
        return ByKey(keys, sums)


def tabulated(kinds: Floats | Ints, size: int) -> Floats:
    """Size × candidates: how often each column holds each whole number below `size`."""
    columns = np.asarray(kinds, dtype=np.int64, order="F").T
    return np.array([np.bincount(column, minlength=size) for column in columns], dtype=float).T


def by_candidate(blocks: list[Rows], if_missing: float, sign: float = 1.0) -> Floats:
    """A new array of candidates × rows, from all blocks' cells times `sign`."""
    ends = np.cumsum([len(block.low) for block in blocks])
    columns = np.empty((blocks[0].low.shape[1], ends[-1]))

    def fill(place: int) -> None:
        low, high = blocks[place].low.T, blocks[place].high.T
        part = columns[:, ends[place] - low.shape[1] : ends[place]]
        part[:] = low
        if sign != 1:
            part *= sign
        if blocks[place].high is not blocks[place].low:
            part[low != high] = if_missing

    for _ in on_threads(fill, range(len(blocks))):
        pass
    return columns


def share(part: Floats, whole: Floats) -> Floats:
    """part / whole, and 0 where there is no whole, as in scikit-learn."""
    return np.asarray(part / np.where(whole > 0, whole, 1))
