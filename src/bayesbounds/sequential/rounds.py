"""A log's rounds as importance-weighted terms. The rows of a slate make one round."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesbounds.claims.quantities import mirror
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.digest import Hashes


@dataclass(frozen=True)
class Rounds:
    """With r a reward on [0, 1], and w a target's probability of the action over the logger's:

    Attributes:
        rewards: r, as one column.
        weights: w, as rounds × targets.
        earned: w r.
    """

    rewards: Floats
    weights: Floats
    earned: Floats

    @classmethod
    def of(cls, rewards: Floats, weights: Floats) -> Rounds:
        return cls(rewards, weights, weights * rewards)

    def __len__(self) -> int:
        return len(self.rewards)

    @property
    def forgone(self) -> Floats:
        """w times the mirror of the weighted reward, which is w (1 − r) in a round of one row."""
        weighted = np.divide(
            self.earned, self.weights, np.zeros_like(self.earned), where=self.weights > 0
        )
        return self.weights * np.maximum(mirror(weighted), 0)

    def without(self, dropped: Flags) -> Rounds:
        """With no weight in these cells."""
        return Rounds(self.rewards, *(np.where(dropped, 0, x) for x in (self.weights, self.earned)))


def grouped(parts: Sequence[Rounds], groups: Hashes) -> Rounds:
    """One round for each group, whose terms are the means of its rows' terms."""
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)

    def means(blocks: Sequence[Floats]) -> Floats:
        columns = np.concatenate(blocks).T
        return np.column_stack([np.bincount(places, column) / sizes for column in columns])

    return Rounds(*map(means, zip(*(vars(part).values() for part in parts), strict=True)))
