"""`Monitor`: an interval that holds at all times at once."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bayesbounds import storage
from bayesbounds.claims.ranking import ranked
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import (
    Weights,
    as_names,
    failure_probability,
    plain_weights,
    whole_number,
)
from bayesbounds.core.scale import Scale
from bayesbounds.display import Displayed
from bayesbounds.errors import InputError
from bayesbounds.inequalities import betting
from bayesbounds.sequential.snapshot import Band, Snapshot
from bayesbounds.sequential.streams import Arms, Settings, Streams
from bayesbounds.sequential.values import as_rows
from bayesbounds.storage.resuming import Bookmark
from bayesbounds.tables.table import Batch

_SCALARS = (float, int, bool, np.float64, np.float32, np.int64, np.bool_)
_CELLS = 2**18


class MonitorState(storage.Document, frozen=True, kw_only=True, tag="bayesbounds.monitor"):
    """What `--state` and `Monitor.save` write. Its size does not depend on the number of rows."""

    settings: Settings
    names: tuple[str, ...]
    n: int
    wealth: list[list[float]]
    sums: list[float]
    bookmark: Bookmark
    checksum: str


class Monitor(Displayed):
    """A two-sided interval for the running average of the true means, so also under drift.

    You may look after every row and stop whenever you like. A refused update changes nothing.

    Args:
        confidence: The chance that the intervals never miss.
        score_range: The lowest and highest possible value.
        candidates: Their number or names, if each row scores several. A first update with a
            mapping, a frame or a table also sets them.
        baseline: Track each lead over this candidate or arm.
        mixture: Track the best random draw among the candidates.
        prior: Weights over the candidates, fixed beforehand.
        lower_is_better: The direction, for the best candidate and for leads.
        arms: For a randomised test, each arm's known probability. The baseline is by default the
            first; pass each row's arm to `update`.
        missing: "refuse" a NaN, or count it as the "worst" value for each end.

    >>> watch = Monitor()
    >>> watch.update([1, 1, 0, 1] * 50)
    >>> round(watch.lower, 2), round(watch.upper, 2)
    (0.64, 0.84)
    """

    _sums: Floats
    _bounds: Floats
    _pair: Floats
    _low: float
    _high: float
    _worst: float
    _step: float

    def __init__(
        self,
        confidence: float = 0.95,
        score_range: tuple[float, float] = (0, 1),
        *,
        candidates: int | Sequence[str] | None = None,
        baseline: str | int | None = None,
        mixture: bool = False,
        prior: Weights | None = None,
        lower_is_better: bool = False,
        arms: Mapping[Any, float] | None = None,
        missing: str = "refuse",
    ) -> None:
        scale, chances = Scale.of(score_range), plain_weights("arms", arms)
        if isinstance(chances, list):
            raise InputError(
                'arms must give each arm its probability, such as {"a": 0.5, "b": 0.5}.'
            )
        failure_probability(confidence)
        self.settings = Settings(
            confidence=float(confidence),
            score_range=(scale.low, scale.high),
            lower_is_better=bool(lower_is_better),
            baseline=next(iter(chances or ()), None) if baseline is None else str(baseline),
            mixture=bool(mixture),
            prior=plain_weights("prior", prior),
            arms=chances,
            missing=missing,
        )
        self.n, self.bookmark = 0, Bookmark()
        self._named = chances is not None or candidates is not None
        self._streams: Streams | None = None
        self._single = False
        if isinstance(candidates, int | np.integer):
            self._start(as_names(range(whole_number("candidates", candidates, 1))))
        elif self._named or (baseline is None and prior is None):
            self._start(as_names(chances or candidates or ["0"]))

    def update(self, x: Any, arm: Any = None) -> None:
        """Add one row or many: a number, a row of candidates' scores, a sequence, or a frame."""
        if self._single and type(x) in _SCALARS and self._low <= x <= self._high and arm is None:
            unit = (float(x) - self._worst) / self._step
            self._pair[0, 0], self._pair[0, 1] = unit, 1 - unit
            betting.advance(self._wealth, self.n, self._pair, self._stakes, self._bounds, 0)
            self.n, self._fresh = self.n + 1, True
            self._sums[0] += unit
        else:
            self.add(*self._checked(x, arm))

    def trace(self, x: Any, arm: Any = None) -> Band:
        """As `update`, but return the interval after each row."""
        return self.add_traced(*self._checked(x, arm))

    @property
    def lower(self) -> Any:
        """The lower end: a float, or an array in the order of `names` for several candidates."""
        if self._single and self._fresh:
            return self._lower_scale.pessimistic(self._bounds.item(self._lower_column))
        return self._now()[1]

    @property
    def upper(self) -> Any:
        """The upper end, shaped like `lower`."""
        if self._single and self._fresh:
            return self._lower_scale.mirrored.pessimistic(self._bounds.item(1 - self._lower_column))
        return self._now()[2]

    @property
    def estimate(self) -> Any:
        """The observed mean or lead, shaped like `lower`."""
        return self._now()[0]

    @property
    def names(self) -> tuple[str, ...]:
        """The candidates that are tracked: all but the baseline."""
        return self.streams.tracked

    @property
    def streams(self) -> Streams:
        if self._streams is None:
            raise InputError("The candidates are not known yet: pass candidates, or add a row.")
        return self._streams

    def snapshot(self) -> Snapshot:
        """Everything that is known now."""
        streams, scale = self.streams, self.streams.bound_scale
        near, far = streams.ends(self._current_bounds(), self._sums)
        means = streams.means(self._sums, np.array(self.n))
        candidates = ranked(self.names, scale, means, near, far)
        mean, bound, weights = float(means.max()), float(near.max()), None
        if self.settings.mixture:
            count = len(self.names)
            bound, shares = betting.mixture_bound(
                self._wealth[:count], self.n, self._stakes[:count]
            )
            mean, weights = (
                float(shares @ means),
                dict(zip(self.names, shares.tolist(), strict=True)),
            )
        estimate, lower, upper = map(
            float, scale.interval(np.array(mean), np.array(bound), np.array(far.min()))
        )
        return Snapshot(
            n=self.n,
            confidence=self.settings.confidence,
            best=candidates[0].name,
            estimate=estimate,
            lower=lower,
            upper=upper,
            weights=weights,
            candidates=candidates,
            settings=self.settings,
            notes=streams.notes(self._sums),
        )

    def report(self) -> Any:
        return self.snapshot().report()

    def merge(self, other: Monitor) -> Monitor:
        """A new monitor that has seen both monitors' rows. They must share no row."""
        storage.check_same_settings("The other monitor", other.settings, self.settings)
        if other is self or other.streams.names != self.streams.names:
            raise InputError(
                "Merge two different monitors, of the same candidates in the same order."
            )
        merged = self.copy()
        merged._wealth += other._wealth
        merged._sums += other._sums
        merged.n, merged._fresh = self.n + other.n, False
        return merged

    def copy(self) -> Monitor:
        return copy.deepcopy(self)

    def save(self, path: storage.PathLike) -> None:
        """Write the state atomically."""
        MonitorState(
            settings=self.settings,
            names=self.streams.names,
            n=self.n,
            wealth=self._wealth.tolist(),
            sums=self._sums.tolist(),
            bookmark=self.bookmark,
            checksum=self._checksum(),
        ).save(path)

    @classmethod
    def load(cls, path: storage.PathLike) -> Monitor:
        """Resume from a file."""
        state, resumed = storage.load(path, MonitorState), cls()
        with storage.restoring(path):
            resumed.settings, resumed._named = state.settings, True
            resumed._start(state.names)
            resumed._wealth[:], resumed._sums[:] = state.wealth, state.sums
            resumed.n, resumed.bookmark = whole_number("n", state.n), state.bookmark
            if resumed._checksum() != state.checksum:
                raise ValueError("its checksum does not match")
        return resumed

    def add(self, unit: Floats, arms: Ints | None) -> None:
        """Add rows from `streams.checked`."""
        size = max(8, _CELLS // len(self._wealth))
        for start in range(0, len(unit), size):
            rows = unit[start : start + size], None if arms is None else arms[start : start + size]
            bets = self.streams.bets(*rows)
            self._wealth += betting.log_wealth(bets)
            self._sums += np.einsum("ij->j", self.streams.tallies(*rows, bets))
        self.n, self._fresh = self.n + len(unit), False

    def add_traced(self, unit: Floats, arms: Ints | None) -> Band:
        """Add rows from `streams.checked`, and return the interval after each."""
        streams, mixed = self.streams, len(self.names) * self.settings.mixture
        bets = np.ascontiguousarray(streams.bets(unit, arms))
        bounds = np.empty((len(unit), len(self._wealth) + bool(mixed)))
        betting.advance(self._wealth, self.n, bets, self._stakes, bounds, mixed)
        sums = self._sums + np.cumsum(streams.tallies(unit, arms, bets), axis=0)
        n = np.arange(self.n + 1, self.n + len(unit) + 1)
        self.n = self.n + len(unit)
        self._sums = sums[-1].copy() if len(n) else self._sums
        self._fresh = False
        means = streams.means(sums, n[:, None].astype(float))
        near, far = streams.ends(bounds, sums)
        if mixed or len(self.names) == 1:
            means = means.max(axis=1)
            near = bounds[:, -1] if mixed else near[:, 0]
            far = far.min(axis=1)
        return Band(n, *streams.bound_scale.interval(means, near, far), self.names, self.snapshot())

    def _checked(self, x: Any, arm: Any) -> tuple[Floats, Ints | None]:
        """Check the values. The first ones set the candidates, if the user did not."""
        is_open = not (self._named or self.n)
        expected = None if is_open else self.streams.columns
        names, values = as_rows(x, expected, self._streams is None or len(expected or ()) > 1)
        streams = Streams(self.settings, names) if is_open else self.streams
        rows = np.arange(self.n, self.n + len(values))
        checked = streams.checked(
            Batch(streams.columns, values, {}, "values, row {}".format, rows), arm
        )
        if is_open:
            self._start(names)
        return checked

    def _start(self, names: tuple[str, ...]) -> None:
        streams = (Streams if self.settings.arms is None else Arms)(self.settings, names)
        self._stakes = streams.stakes
        self._streams = streams
        self._wealth = np.zeros((len(self._stakes), betting.GRID))
        self._sums = np.zeros(
            len(streams.tracked) if self.settings.arms is None else 2 * len(names)
        )
        self._bounds, self._fresh = np.zeros((1, len(self._stakes))), False
        # One stream has a short path, a number at a time.
        scale, self._single, self._pair = streams.scale, len(names) == 1, np.zeros((1, 2))
        self._low = scale.low
        self._high = scale.high
        self._worst = scale.worst
        self._step = scale.best - scale.worst
        self._lower_column, self._lower_scale = int(self._step < 0), Scale(scale.low, scale.high)

    def _current_bounds(self) -> Floats:
        if not self._fresh:
            self._bounds[0] = betting.candidate_bounds(self._wealth, self.n, self._stakes)
            self._fresh = True
        return np.asarray(self._bounds[0])

    def _now(self) -> tuple[Any, Any, Any]:
        if self.settings.mixture or len(self.names) == 1:
            now = self.snapshot()
            return now.estimate, now.lower, now.upper
        means = self.streams.means(self._sums, np.array(self.n))
        return self.streams.bound_scale.interval(
            means, *self.streams.ends(self._current_bounds(), self._sums)
        )

    def _checksum(self) -> str:
        return storage.checksum(self._wealth, self._sums, [self.n, *self.settings.score_range])


def monitor(values: Any, *, arm: Any = None, **options: Any) -> Band:
    """The interval after each of these rows, in their order. The options are `Monitor`'s.

    Args:
        values: A sequence of numbers, or rows × candidates as an array, a frame or a path.
        arm: With `arms`, each row's arm.

    >>> band = monitor([1, 1, 0, 1] * 50)
    >>> band.lower.shape, round(float(band.lower[-1]), 2)
    ((200,), 0.64)
    """
    band = Monitor(**options).trace(Path(values) if isinstance(values, str) else values, arm)
    if not band.final.n:
        raise InputError("values has no rows.")
    return band
