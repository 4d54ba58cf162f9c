"""Summaries that add over disjoint rows."""

from dataclasses import dataclass

import numpy as np

from bayesbounds.claims.measures.base import Rows
from bayesbounds.core.arrays import Floats, Ints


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


def whole_column(blocks: list[Rows], candidate: int, if_missing: float) -> Floats:
    """A new array of one candidate's cells, from all blocks."""
    return np.concatenate(
        [
            low if block.high is block.low else np.where(low == high, low, if_missing)
            for block in blocks
            for low, high in [(block.low[:, candidate], block.high[:, candidate])]
        ]
    )


def share(part: Floats, whole: Floats) -> Floats:
    """part / whole, and 0 where there is no whole, as in scikit-learn."""
    return np.asarray(part / np.where(whole > 0, whole, 1))
