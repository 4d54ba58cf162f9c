"""The confidence sequence: wealth from checked rows, and intervals from that wealth."""

import copy
from dataclasses import dataclass
from typing import cast

import numpy as np

from bayesbounds.claims.budget import Budget
from bayesbounds.claims.quantities import mirror
from bayesbounds.claims.ranking import ranked
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.scale import Scale
from bayesbounds.inequalities import betting
from bayesbounds.sequential import split_test
from bayesbounds.sequential.arms import ArmBets
from bayesbounds.sequential.bets import Bets, Rows
from bayesbounds.sequential.settings import MonitorSettings
from bayesbounds.sequential.snapshot import Snapshot

_CELLS = 2**18
_TIE = 1e-12


@dataclass(frozen=True)
class Intervals:
    """Moments × quantities, in the user's units. A mixture is one quantity."""

    n: Ints
    estimate: Floats
    lower: Floats
    upper: Floats

    def __getitem__(self, moments: Ints) -> Intervals:
        return Intervals(*(part[moments] for part in vars(self).values()))


class ConfidenceSequence:
    """Intervals that hold at all times at once.

    All that it remembers is `n`, `wealth`, `sums` and `failed_split`.
    """

    def __init__(self, settings: MonitorSettings, columns: tuple[str, ...]) -> None:
        self.settings = settings
        self.bets = (Bets if settings.arms is None else ArmBets)(settings, columns)
        budget = Budget.of(settings.confidence)
        self._stakes, self._shares = self.bets.stakes(budget), budget.shares
        self.n = 0
        self.wealth = np.zeros((len(self._stakes), betting.GRID))
        self.sums = np.zeros(self.bets.tally_width)
        self.failed_split: split_test.FailedSplit | None = None
        self._scale = settings.bound_scale
        self._bounds, self._bounded_n = np.zeros((1, len(self._stakes))), 0
        # One plain stream has a short path, a number at a time.
        self.is_single = len(columns) == 1 and settings.arms is None
        self._pair, self._rising = np.zeros((1, 2)), Scale(self._scale.low, self._scale.high)
        self._lower_column = int(self._scale != self._rising)

    def copy(self) -> ConfidenceSequence:
        twin = copy.copy(self)
        twin.wealth, twin.sums = self.wealth.copy(), self.sums.copy()
        twin._bounds, twin._pair = self._bounds.copy(), self._pair.copy()
        return twin

    def add_number(self, x: float) -> bool:
        """Add one value to a single stream, if it is within the range."""
        rising, scale = self._rising, self._scale
        if not rising.worst <= x <= rising.best:
            return False
        unit = (x - scale.worst) / (scale.best - scale.worst)
        self._pair[0, 0], self._pair[0, 1] = unit, mirror(cast(Floats, unit))
        betting.advance(self.wealth, self.n, self._pair, self._stakes, self._bounds, 0)
        self.n = self._bounded_n = self.n + 1
        self.sums[0] += unit
        return True

    def single_lower(self) -> float:
        return self._rising.pessimistic(self._current_bounds().item(self._lower_column))

    def single_upper(self) -> float:
        bound = self._current_bounds().item(1 - self._lower_column)
        return self._rising.mirrored.pessimistic(bound)

    def add(self, rows: Rows) -> None:
        self._test_split(rows)
        size = max(8, _CELLS // len(self.wealth))
        for start in range(0, len(rows), size):
            part = rows[start : start + size]
            values = self.bets.values(part)
            self.wealth += betting.log_wealth(values)
            self.sums += np.einsum("ij->j", self.bets.tallies(part, values))
        self.n += len(rows)

    def add_traced(self, rows: Rows) -> Intervals:
        """As `add`, and return the intervals after each row."""
        self._test_split(rows)
        mixed = len(self.bets.tracked) if self.settings.mixture else 0
        values = np.ascontiguousarray(self.bets.values(rows))
        bounds = np.empty((len(rows), len(self.wealth) + min(mixed, 1)))
        betting.advance(self.wealth, self.n, values, self._stakes, bounds, mixed)
        sums = self.sums + np.cumsum(self.bets.tallies(rows, values), axis=0)
        n = self.n + np.arange(1, len(rows) + 1)
        if len(rows):
            self.n, self.sums = int(n[-1]), sums[-1].copy()
        means, near, far = self._on_unit_scale(n, sums, bounds)
        if mixed:
            means, near, far = means.max(axis=1)[:, None], bounds[:, -1:], far.min(axis=1)[:, None]
        return Intervals(n, *self._scale.interval(means, near, far))

    def absorb(self, other: ConfidenceSequence) -> None:
        """Add another sequence's rows."""
        self.n += other.n
        self.wealth += other.wealth
        self.sums += other.sums
        self.failed_split = self.failed_split or other.failed_split
        self.test_split_now()

    def test_split_now(self) -> None:
        if isinstance(self.bets, ArmBets) and self.failed_split is None:
            counts = self.bets.counts(self.sums)
            self.failed_split = split_test.failure_at(counts, self.bets.chances)

    def now(self) -> Intervals:
        """The intervals at this one moment."""
        means, near, far = self._now_on_unit_scale()
        if self.settings.mixture:
            bound, weights = self._best_mixture()
            means, near, far = np.array(weights @ means), np.array(bound), np.array(far.min())
        parts = self._scale.interval(means, near, far)
        return Intervals(np.array([self.n]), *(np.reshape(part, (1, -1)) for part in parts))

    def snapshot(self) -> Snapshot:
        bets, now = self.bets, self.now()
        means, near, far = self._now_on_unit_scale()
        candidates = ranked(bets.tracked, self._scale, means, near, far)
        best, weights = candidates[0].name, None
        if bets.metrics > 1:
            best = bets.tracked[leaders(means[None], near[None], bets.metrics)[0]]
        at = bets.tracked.index(best)
        if self.settings.mixture:
            at, weights = 0, dict(zip(bets.tracked, self._best_mixture()[1].tolist(), strict=True))
        split = self.failed_split
        return Snapshot(
            n=self.n,
            confidence=self.settings.confidence,
            best=best,
            estimate=now.estimate.item(at),
            lower=now.lower.item(at),
            upper=now.upper.item(at),
            weights=weights,
            candidates=candidates,
            settings=self.settings,
            shares=self._shares,
            arms=bets.observed(self.sums) if isinstance(bets, ArmBets) else (),
            failed_split=split,
            notes=() if split is None else (split.evidence(self.settings.arms or {}),),
        )

    def _test_split(self, rows: Rows) -> None:
        if isinstance(self.bets, ArmBets) and rows.arms is not None and self.failed_split is None:
            counts = self.bets.counts(self.sums)
            self.failed_split = split_test.first_failure(counts, rows.arms, self.bets.chances)

    def _current_bounds(self) -> Floats:
        if self._bounded_n != self.n:
            self._bounds[0] = betting.candidate_bounds(self.wealth, self.n, self._stakes)
            self._bounded_n = self.n
        return self._bounds

    def _best_mixture(self) -> tuple[float, Floats]:
        count = len(self.bets.tracked)
        return betting.mixture_bound(self.wealth[:count], self.n, self._stakes[:count])

    def _now_on_unit_scale(self) -> tuple[Floats, Floats, Floats]:
        return self._on_unit_scale(np.array(self.n), self.sums, self._current_bounds()[0])

    def _on_unit_scale(
        self, n: Ints, sums: Floats, bounds: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The means, and lower bounds on each quantity and on its mirror."""
        means = self.bets.means(sums, n[..., None].astype(float))
        near, far = self.bets.ends(bounds, means)
        if self.failed_split is not None:
            is_trusted = n[..., None] < self.failed_split.row
            near, far = np.where(is_trusted, near, 0), np.where(is_trusted, far, 0)
        return means, near, far


def leaders(means: Floats, guarantees: Floats, metrics: int) -> Ints:
    """At each moment, the quantity that a result names. Higher must be better.

    A candidate is as good as its weakest metric. The best mean wins; in a tie, the best guarantee.
    """
    shape = (len(means), -1, metrics)
    weakest, guarantees = means.reshape(shape).min(axis=2), guarantees.reshape(shape)
    is_tied = weakest >= weakest.max(axis=1, keepdims=True) - _TIE
    best = np.where(is_tied, guarantees.min(axis=2), -np.inf).argmax(axis=1)
    return np.asarray(best * metrics + guarantees[np.arange(len(means)), best].argmin(axis=1))
