"""Every id that a state has counted, in eight bytes each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bayesbounds.core.arrays import Flags
from bayesbounds.core.digest import Hashes, mix

_MARK = np.uint64(15)
_SMALL_RUN, _PART = 2**20, 3 * 2**13


def id_words(ids: Hashes, contents: Hashes) -> Hashes:
    """60 bits of each id's hash, then 4 that tell, 15 times in 16, whether its row has changed."""
    return ids & ~_MARK | mix(ids + contents) & _MARK


def repeats(words: Hashes) -> Flags:
    """Which of these sorted words have the id of the word before them."""
    return np.append(False, (words[1:] ^ words[:-1]) <= _MARK)[: len(words)]


def first_repeat(words: Hashes, among: Flags, before: IdSet) -> int | None:
    """The first of the rows `among` whose id is in an earlier row, or in `before`."""
    order = np.argsort(words | _MARK, kind="stable")
    rows = order[(repeats(words[order]) | before.find(words[order])[0]) & among[order]]
    return int(rows.min()) if rows.size else None


@dataclass(frozen=True)
class IdSet:
    """A few sorted runs of `id_words`. No run is ever changed, so sets may share them."""

    runs: tuple[Hashes, ...] = ()

    @classmethod
    def of(cls, runs: Iterable[Hashes]) -> IdSet:
        ids = cls()
        for run in runs:
            ids = ids.adding(run)
        return ids

    def __len__(self) -> int:
        return sum(map(len, self.runs))

    def adding(self, words: Hashes) -> IdSet:
        """With these sorted words too.

        Runs of like size merge, so that there are few to search. Large ones merge only into half
        of the set, so that the copy keeps memory under twelve bytes for each id.
        """
        if not len(words):
            return self
        kept, size = list(self.runs), len(words)
        most = max(_SMALL_RUN, (len(self) + size) // 2)
        while kept and len(kept[-1]) <= 2 * size and len(kept[-1]) + size <= most:
            size += len(kept.pop())
        if size > len(words):
            words = np.concatenate([*self.runs[len(kept) :], words])
            words.sort()
        return IdSet((*kept, words))

    def find(self, words: Hashes) -> tuple[Flags, Flags]:
        """Which of these words have an id that is here, and which are here in full."""
        known, same = np.zeros((2, len(words)), bool)
        for run in self.runs:
            nearest = run.take(run.searchsorted(words & ~_MARK), mode="clip")
            if (hits := np.flatnonzero((nearest ^ words) <= _MARK)).size:
                known[hits] = True
                same[hits] |= run.take(run.searchsorted(words[hits]), mode="clip") == words[hits]
        return known, same

    def overlaps(self, other: IdSet) -> bool:
        return any(self.find(part)[0].any() for part in other.parts())

    def parts(self) -> Iterator[Hashes]:
        """The runs, in pieces small enough to copy."""
        for run in self.runs:
            for start in range(0, len(run), _PART):
                yield run[start : start + _PART]
