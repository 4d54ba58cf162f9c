"""`Monitor`: an interval that holds at all times at once."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayesbounds import storage
from bayesbounds.claims.levels import Level
from bayesbounds.core.checks import Weights, as_names, whole_number
from bayesbounds.display import Displayed
from bayesbounds.errors import InputError
from bayesbounds.sequential.bands import BandPoints
from bayesbounds.sequential.feeding import Described, Tracing
from bayesbounds.sequential.gate import Levels
from bayesbounds.sequential.runs import Run
from bayesbounds.sequential.sequence import ConfidenceSequence
from bayesbounds.sequential.settings import MonitorSettings, Names
from bayesbounds.sequential.snapshot import Band, Snapshot
from bayesbounds.sequential.state import Progress
from bayesbounds.sequential.table_rows import new_progress
from bayesbounds.sequential.updates import Update
from bayesbounds.storage.locks import locked
from bayesbounds.storage.resumption import naming_new_state
from bayesbounds.tables.options import ReadOptions

_SCALARS = (float, int, bool, np.float64, np.float32, np.int64, np.bool_)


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
            first. If the arms' counts ever contradict these, the interval becomes the whole range.
        missing: "refuse" a NaN, or count it as the "worst" value for each end.
        column: The candidates' columns in a table or, with arms, the metrics'.
        arm: The column that names each row's arm.
        id: The columns that together name a row's unit.
        ignore: Columns to leave unread.
        **reading: The fields of `ReadOptions`.

    >>> watch = Monitor()
    >>> watch.update([1, 1, 0, 1] * 50)
    >>> round(watch.lower, 2), round(watch.upper, 2)
    (0.64, 0.84)
    """

    reported_in = "monitoring"

    def __init__(
        self,
        confidence: float = 0.95,
        score_range: tuple[float, float] = (0, 1),
        *,
        candidates: int | Sequence[str] | None = None,
        baseline: str | int | None = None,
        mixture: bool = False,
        prior: Weights | None = None,
        lower_is_better: bool | None = None,
        arms: Mapping[Any, float] | None = None,
        missing: str = "refuse",
        column: Names = None,
        arm: str | None = None,
        id: Names = None,
        ignore: Names = None,
        **reading: Any,
    ) -> None:
        self.settings = settings = MonitorSettings.of(
            confidence=confidence,
            score_range=score_range,
            lower_is_better=lower_is_better,
            baseline=baseline,
            mixture=mixture,
            prior=prior,
            arm=arm,
            arms=arms,
            missing=missing,
            column=column,
            id=id,
            ignore=ignore,
            reading=ReadOptions.of(reading),
        )
        self._progress: Progress | None = None
        self._single: ConfidenceSequence | None = None
        self._last: Described | None = None
        self._is_named = candidates is not None and arms is None
        if isinstance(candidates, int | np.integer):
            candidates = as_names(range(whole_number("candidates", candidates, 1)))
        if self._is_named:
            self._adopt(new_progress(settings, as_names(candidates)))
        elif arms is not None or (baseline is None and prior is None):
            self._adopt(new_progress(settings, ("0",) if arms is None else ("value",)))

    def update(self, x: Any, arm: Any = None, *, id: Any = None, new_rows: bool = False) -> None:
        """Add one row or many: a number, a row of scores, a sequence, a frame or a path.

        An id that comes twice is refused. One that was counted before `load` is skipped, and so
        are the counted rows at the start of a file.

        Args:
            x: The values.
            arm: Each row's arm or, in a table, the name of that column.
            id: Each row's id or, in a table, the name of that column.
            new_rows: Count every row, even if it seems to have been counted.
        """
        single = self._single
        is_plain = type(x) in _SCALARS and arm is None and id is None
        if not (single is not None and is_plain and single.add_number(float(x))):
            with naming_new_state(None):
                self._apply(Update(x, arm, id, new_rows), Tracing())

    def trace(self, x: Any, arm: Any = None, *, id: Any = None, new_rows: bool = False) -> Band:
        """As `update`, but return the interval after each new row."""
        points = BandPoints()
        with naming_new_state(None):
            self._apply(Update(x, arm, id, new_rows), Tracing(points))
        return points.band(self.names, self.snapshot())

    @property
    def n(self) -> int:
        """The number of rows counted."""
        return 0 if self._progress is None else self._progress.sequence.n

    @property
    def lower(self) -> Any:
        """The lower end: a float, or an array in the order of `names` for several candidates."""
        single = self._single
        return (
            _plain(self._started.sequence.now().lower) if single is None else single.single_lower()
        )

    @property
    def upper(self) -> Any:
        """The upper end, shaped like `lower`."""
        single = self._single
        return (
            _plain(self._started.sequence.now().upper) if single is None else single.single_upper()
        )

    @property
    def estimate(self) -> Any:
        """The observed mean or lead, shaped like `lower`."""
        return _plain(self._started.sequence.now().estimate)

    @property
    def names(self) -> tuple[str, ...]:
        """Each candidate but the baseline. With several metrics, each "arm: metric"."""
        return self._started.sequence.bets.tracked

    def snapshot(self) -> Snapshot:
        """Everything that is known now."""
        now = self._started.sequence.snapshot()
        return now if self._last is None else self._last.added_to(now)

    def report(self) -> Any:
        return self.snapshot().report()

    def to_frame(self, backend: str = "pandas") -> Any:
        return self.snapshot().to_frame(backend)

    def merge(self, other: Monitor) -> Monitor:
        """A new monitor that has seen both monitors' rows. They must share no row."""
        own, others = self._started, other._started
        storage.check_same_settings(
            "The other monitor",
            others.sequence.settings.of_the_claim,
            own.sequence.settings.of_the_claim,
        )
        bets, other_bets = own.sequence.bets, others.sequence.bets
        if other is self or (bets.candidates, bets.tracked) != (
            other_bets.candidates,
            other_bets.tracked,
        ):
            raise InputError(
                "Merge two different monitors, of the same candidates in the same order."
            )
        merged, sequence = copy.copy(self), own.sequence.copy()
        sequence.absorb(others.sequence)
        merged._adopt(Progress(sequence, own.counted.joined(others.counted)))
        return merged

    def copy(self) -> Monitor:
        twin = copy.copy(self)
        if self._progress is not None:
            twin._adopt(
                replace(self._progress, sequence=self._progress.sequence.copy()), self._last
            )
        return twin

    def save(self, path: storage.PathLike) -> None:
        """Write the state atomically, once no run is using that file."""
        with locked(path):
            self._started.save(path)

    @classmethod
    def load(cls, path: storage.PathLike) -> Monitor:
        """Resume from a file."""
        resumed, progress = cls(), Progress.load(path)
        resumed.settings, resumed._is_named = progress.sequence.settings, True
        resumed._adopt(progress)
        return resumed

    @property
    def _started(self) -> Progress:
        if self._progress is None:
            raise InputError("The candidates are not known yet: pass candidates, or add a row.")
        return self._progress

    def _apply(self, update: Update, tracing: Tracing) -> None:
        known = self._progress if self._is_named or self.n else None
        is_flat_a_row = self._progress is None or len(self._progress.sequence.bets.columns) > 1
        self._adopt(*update.applied(self.settings, known, is_flat_a_row, tracing))

    def _adopt(self, progress: Progress, last: Described | None = None) -> None:
        self._progress, self._last = progress, last
        self._single = progress.sequence if progress.sequence.is_single else None


def monitor(
    values: Any,
    *,
    arm: Any = None,
    id: Any = None,
    at_least: Level | None = None,
    at_most: Level | None = None,
    order: str | None = None,
    state: storage.PathLike | None = None,
    new_rows: bool = False,
    **options: Any,
) -> Band:
    """The interval after each of these rows, in their order. The other options are `Monitor`'s.

    Args:
        values: A sequence of numbers, or rows × candidates as an array, a frame or a path.
        arm: With `arms`, each row's arm, or the name of that column.
        id: Each row's id, or the name of that column.
        at_least: A gate, which is judged on all the rows: see `final.decision`.
        at_most: A gate from above.
        order: "time" to learn which row first settled the gate.
        state: A file to resume from if it exists, and to save to. Rows that it has counted are
            skipped, and left out of the band.
        new_rows: Count every row, even if the state seems to have seen it.

    >>> band = monitor([1, 1, 0, 1] * 50, at_least=0.6)
    >>> band.lower.shape, round(float(band.lower[-1]), 2), band.final.decision
    ((200,), 0.64, 'met')
    """
    watch, points = Monitor(**options), BandPoints()
    levels = Levels.of(at_least, at_most, watch.settings)
    run = Run(watch.settings, levels, order, state, new_rows, points)
    with run.resumed() as saved:
        if saved is not None:
            watch._adopt(saved)
        update = Update(values, arm, id, new_rows, is_whole=True, is_kept=state is not None)
        watch._apply(update, run.tracing)
        if not watch.n:
            raise InputError("values has no rows.")
        run.save(watch._started)
    return points.band(watch.names, run.judged(watch._started, watch.snapshot()))


def _plain(moment: Any) -> Any:
    return moment.item() if moment.size == 1 else moment[0]
