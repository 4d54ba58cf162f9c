"""The mergeable summary of all observations, and the samples that methods draw from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bayesbounds.batch.examples import Block, Examples, Mergeable, Tally, add_up
from bayesbounds.claims.methods import Sample
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Floats
from bayesbounds.errors import InputError
from bayesbounds.inequalities.power_sums import holds_only_halves, power_sums

MOST_SLICES = 1000
# Scores are kept while they are few, or while there are too few rows for power sums to do.
_ALWAYS_KEPT, _MOST_KEPT, _FEW_ROWS = 2**21, 2**24, 20_000

type SliceKey = int | None


@dataclass(frozen=True)
class Summary:
    """Power sums for each slice (None is all rows) and view. Summaries over disjoint ids add."""

    tally: Tally
    sums: dict[tuple[SliceKey, View], Floats]
    rows: int
    kept: list[Block] | None

    @classmethod
    def of(cls, views: list[View], block: Block, tally: Tally) -> Summary:
        sums = {
            (key, view): np.sum(
                [power_sums(piece.seen_as(view)) for piece in part.pieces()], axis=0
            )
            for key, part in sliced(block)
            for view in views
        }
        return cls(tally, sums, len(block.low), [block])

    def __add__(self, other: Summary) -> Summary:
        sums = self.sums | {key: self.sums.get(key, 0) + part for key, part in other.sums.items()}
        if len(sums) > MOST_SLICES and len({key for key, _ in sums}) > MOST_SLICES + 1:
            raise _too_many_slices()
        rows, kept = self.rows + other.rows, None
        if self.kept and other.kept:
            first = self.kept[0]
            roomy = rows <= _FEW_ROWS or first.slices is not None
            if rows * first.low.shape[1] <= (_MOST_KEPT if roomy else _ALWAYS_KEPT):
                kept = self.kept + other.kept
        return replace(self, tally=self.tally + other.tally, sums=sums, rows=rows, kept=kept)

    @property
    def slices(self) -> list[int]:
        return list({key for key, _ in self.sums if key is not None})

    @property
    def has_passes_and_fails(self) -> bool:
        """Whether some candidate's scores, or leads, vary and are all-or-nothing."""
        sums = next(iter(self.sums.values()))
        return bool(np.any(holds_only_halves(sums) & (sums[0] * sums[2] > sums[1] ** 2)))

    def fold[Total: Mergeable](self, examples: Examples, work: Callable[[Block], Total]) -> Total:
        """The sum of `work` over the blocks, which are read again unless they were kept."""
        if self.kept is not None:
            total = add_up(map(work, self.kept))
        else:
            total = examples.fold(partial(_without_tally, work))
        if total is None:
            raise InputError("The input changed while it was being read.")
        return total

    def sample(self, examples: Examples, view: View, key: SliceKey = None) -> Sample:
        """One slice in one view. Kept values are sorted, so row order cannot move the last bit."""
        if self.kept is not None:
            parts = [within(block, key).seen_as(view) for block in self.kept]
            values = np.empty((sum(map(len, parts)), parts[0].shape[1]), order="F")
            np.concatenate(parts, out=values).sort(axis=0)
            return Sample(power_sums(values), lambda statistic: statistic(values), in_memory=True)

        def fold(statistic: Callable[[Floats], Floats]) -> Floats:
            return self.fold(examples, partial(_statistic, statistic, view, key))

        sums = self.sums[key, view] if (key, view) in self.sums else fold(power_sums)
        return Sample(sums, fold, in_memory=False)


def _without_tally[Total](work: Callable[[Block], Total], block: Block, _: Tally) -> Total:
    return work(block)


def _statistic(
    statistic: Callable[[Floats], Floats], view: View, key: SliceKey, block: Block
) -> Floats:
    return statistic(within(block, key).seen_as(view))


def within(block: Block, key: SliceKey) -> Block:
    return block if key is None else block.take(np.asarray(block.slices == key))


def sliced(block: Block) -> Iterator[tuple[SliceKey, Block]]:
    yield None, block
    if block.slices is not None:
        keys = np.unique(block.slices).tolist()
        if len(keys) > MOST_SLICES:
            raise _too_many_slices()
        yield from ((key, within(block, key)) for key in keys)


def _too_many_slices() -> InputError:
    return InputError(f"--by gives more than the limit of {MOST_SLICES:,} slices.")
