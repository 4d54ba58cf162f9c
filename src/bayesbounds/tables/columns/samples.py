"""A bounded sample of whole groups of rows, the same however the rows are ordered or cut up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.digest import Hashes

MOST_ROWS = 2**15
_NO_LIMIT = np.uint64(2**64 - 1)


@dataclass(frozen=True)
class GroupSample:
    """Every row whose key is below `limit`. Keys are hashes, so this is a random set of groups.

    Attributes:
        labels, values: Rows × whatever is kept beside each key.
    """

    keys: Hashes
    labels: Hashes
    values: Floats
    limit: np.uint64 = _NO_LIMIT

    def __add__(self, other: Self) -> GroupSample:
        limit = min(self.limit, other.limit)
        parts = self._below(limit), other._below(limit)
        joined = GroupSample(
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.values for part in parts]),
            limit,
        )
        return joined.trimmed() if len(joined.keys) > 2 * MOST_ROWS else joined

    def trimmed(self) -> GroupSample:
        """The groups of least key that fit in `MOST_ROWS` rows."""
        return self._below(min(self.limit, limit_for(self.keys)))

    def take(self, rows: Flags | Ints) -> GroupSample:
        return GroupSample(self.keys[rows], self.labels[rows], self.values[rows], self.limit)

    def _below(self, limit: np.uint64) -> GroupSample:
        if limit == self.limit:
            return self
        kept = self.keys < limit
        return GroupSample(self.keys[kept], self.labels[kept], self.values[kept], limit)


def limit_for(keys: Hashes, so_far: GroupSample | None = None) -> np.uint64:
    """The greatest limit, up to `so_far`'s, that at most `MOST_ROWS` of these keys are below."""
    most = _NO_LIMIT if so_far is None else so_far.limit
    if np.count_nonzero(keys < most) <= MOST_ROWS:
        return most
    return np.uint64(np.partition(keys, MOST_ROWS)[MOST_ROWS])


def numbered(keys: Hashes) -> Ints:
    """Each key's place among the distinct keys."""
    return np.unique(keys, return_inverse=True)[1]


def means_by(groups: Ints, values: Floats) -> Floats:
    """Each group's mean of each column, or NaN where it has no value."""
    known = np.isfinite(values)
    sums = [np.bincount(groups, column) for column in np.where(known, values, 0).T]
    counts = [np.bincount(groups, column) for column in known.T]
    with np.errstate(invalid="ignore"):
        return np.asarray(np.transpose(sums) / np.transpose(counts))
