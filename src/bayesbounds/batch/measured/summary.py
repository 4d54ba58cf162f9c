"""The mergeable summary of a measure that is not a mean of scores."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bayesbounds.batch.examples import Block, Examples, Tally, add_up
from bayesbounds.batch.summary import SliceKey, Summary, sliced, within
from bayesbounds.claims.measures.base import Gathered, Measured, Rows, Statistic
from bayesbounds.claims.measures.unpaired import unpaired_lead
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Floats


@dataclass(frozen=True)
class _Total:
    """What a statistic gathered from n rows. Adding 0 leaves it as it is."""

    n: int
    gathered: Any

    @classmethod
    def of(cls, statistic: Statistic, view: View, key: SliceKey, block: Block) -> _Total:
        rows = within(block, key)
        parts = (statistic.gather(piece, view) for piece in rows.pieces() if len(piece.low))
        return cls(len(rows.low), add_up(parts))

    def __add__(self, other: _Total) -> _Total:
        return _Total(self.n + other.n, add_up([self.gathered, other.gathered]))

    def __radd__(self, zero: int) -> _Total:
        return self


@dataclass(frozen=True, kw_only=True)
class MeasuredSummary(Summary):
    """A `Summary` whose sums are the statistic's own."""

    statistic: Statistic
    _known: dict[tuple[SliceKey, View], Measured] = field(default_factory=dict, init=False)

    @classmethod
    def of_statistic(
        cls, statistic: Statistic, views: list[View], block: Block, tally: Tally
    ) -> MeasuredSummary:
        if not statistic.is_paired and any(view.rival is not None for view in views):
            views = [View(), View(mirrored=True)]
        sums: dict[tuple[SliceKey, View], Any] = {
            (key, view): _Total.of(statistic, view, None, part)
            for key, part in sliced(block)
            for view in views
        }
        return cls(tally, sums, len(block.low), [block], statistic=statistic)

    @property
    def has_passes_and_fails(self) -> bool:
        return False

    def measured(self, examples: Examples, view: View, key: SliceKey = None) -> Measured:
        """One slice in one view."""
        if view.rival is not None and not self.statistic.is_paired:
            own = self.measured(examples, View(mirrored=view.mirrored), key)
            rivals = self.measured(examples, View(mirrored=not view.mirrored), key)
            return unpaired_lead(own, rivals, view.rival)
        if (key, view) not in self._known:
            total: Any = self.sums.get((key, view))
            if total is None:
                total = self.fold(examples, partial(_Total.of, self.statistic, view, key))

            def fold(work: Callable[[Rows], Floats]) -> Floats:
                return self.fold(examples, partial(_in_slice, work, key))

            gathered = Gathered(total.gathered, total.n, fold, self.kept is not None)
            self._known[key, view] = self.statistic.measured(gathered, view)
        return self._known[key, view]


def _in_slice(work: Callable[[Rows], Floats], key: SliceKey, block: Block) -> Floats:
    return work(within(block, key))
