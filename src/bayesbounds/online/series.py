"""Run one series, or a pool of them: order its rows, skip those counted, and note what to save."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.digest import Hashes, cell_sums, column_keys, mix
from bayesbounds.errors import InputError
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.history import History, Overlap, Reconciler
from bayesbounds.online.learner import Learner
from bayesbounds.online.round import ROUNDS
from bayesbounds.online.schedule import Rounds
from bayesbounds.online.scorecard import Scorecard


class RoundError(InputError):
    """A refusal whose message still needs its place, since workers do not hold the file."""

    def __init__(self, row: int, expert: int | None, problem: str) -> None:
        super().__init__(row, expert, problem)


@dataclass(frozen=True)
class Series:
    """One series' new rounds, and the learner that they go to.

    Attributes:
        rows: Where the rounds are in the input.
        settled: How many rounds a state may keep: the later ones still await outcomes.
        overlap: The earlier rows, which the state had counted.
        filled: Where in the input those are whose outcomes came too late.
    """

    name: str
    start: Learner
    rounds: Rounds
    rows: Ints | slice
    settled: int
    overlap: Overlap = field(default_factory=Overlap)
    filled: tuple[int, ...] = ()
    history: History = field(default_factory=History)


@dataclass(frozen=True)
class SeriesRun:
    """`has_learned` says whether any forecast could use an outcome."""

    issued: Floats
    scorecard: Scorecard
    kept: Learner
    has_learned: bool


@dataclass(frozen=True)
class Tracking:
    """What a state knows rows by: each one's hash, and that without its outcome."""

    hashes: Hashes
    blank_hashes: Hashes
    new_rows: bool

    @classmethod
    def of(cls, read: Forecasts, pooled: bool, new_rows: bool) -> Tracking:
        count, depth = read.values.shape[:2]
        names = [f"{expert}:{c}" for c in range(depth) for expert in read.experts]
        cells = cell_sums(read.values.reshape(count, -1), column_keys(names))
        if pooled and read.series is not None:
            cells += column_keys(read.series_names)[read.series]
        # Hubs revise their outcomes every week, so there it matters only that a row has one.
        outcomes = 0 * read.outcomes if read.long_form else read.outcomes
        stamps = np.zeros(count) if read.stamps is None else read.stamps
        hashes, blank_hashes = (
            mix(cells + cell_sums(np.column_stack([y, stamps]), column_keys(["", " "])))
            for y in (outcomes, np.full(count, np.nan))
        )
        return cls(hashes, blank_hashes, new_rows)


def rows_by_learner(read: Forecasts, pooled: bool) -> dict[str, Ints | slice]:
    """Each learner's rows in the order of issue. Rows of one time keep the input's order."""
    keys = [key for key in (read.times, read.origins) if key is not None]
    if read.series is None:
        return {"": np.lexsort(keys) if keys else slice(0, len(read.outcomes))}
    if pooled:
        if read.times is None:
            raise InputError("Pooled series need a column of times: name it with --time.")
        return {"": np.lexsort([np.argsort(np.argsort(read.series_names))[read.series], *keys])}
    parts = np.split(np.lexsort([*keys, read.series]), np.cumsum(np.bincount(read.series))[:-1])
    return dict(zip(read.series_names, parts, strict=True))


def as_span(rows: Ints | slice) -> Ints | slice:
    """The same rows, as a slice if they are consecutive: indexing by a slice copies nothing."""
    if isinstance(rows, slice) or not rows.size or np.any(np.diff(rows) != 1):
        return rows
    return slice(int(rows[0]), int(rows[-1]) + 1)


def prepare(
    read: Forecasts,
    name: str,
    rows: Ints | slice,
    learner: Learner,
    history: History,
    tracking: Tracking | None,
) -> Series:
    """With `tracking`, also work out what a saved state has seen and will have seen."""
    at = as_span(rows)
    times = None if read.times is None else read.times[at]
    clock = times if read.origins is None else read.origins[at]
    reconciler, seen = None, 0
    if tracking is not None:
        hashes = tracking.hashes[at], tracking.blank_hashes[at]
        source = f"The series {name} of {read.name}" if name else read.name
        reconciler = Reconciler(source, history, *hashes, clock, tracking.new_rows)
        seen = reconciler.overlap.seen
    timing, ticks = None, None
    if read.origins is not None and times is not None and clock is not None:
        timing = np.array([_known_by(clock, times), times])[:, seen:]
    elif learner.settings.pool and times is not None:
        last = history.bookmark.last_time
        steps = np.diff(times[seen:], prepend=-np.inf if last is None else last) != 0
        ticks = history.ticks + np.cumsum(steps)
        timing = np.array([ticks, ticks + learner.settings.delay + 1], float)
    rounds = Rounds(read.values[at][seen:], read.outcomes[at][seen:], timing)
    if reconciler is None:
        return Series(name, learner, rounds, rows, len(rounds))
    settled = _settled(rounds, None if clock is None else clock[seen:])
    history = reconciler.after(
        seen + settled, int(ticks[settled - 1]) if ticks is not None and settled else 0
    )
    places = np.arange(len(read.outcomes)) if isinstance(rows, slice) else rows
    filled = tuple(int(places[row]) for row in reconciler.overlap.filled)
    return Series(
        name, learner, rounds, places[seen:], settled, reconciler.overlap, filled, history
    )


def run(batch: list[Series]) -> list[SeriesRun]:
    return [_run(series) for series in batch]


def _run(series: Series) -> SeriesRun:
    learner, rounds, settled = series.start.copy(), series.rounds, series.settled
    issued = learner.feed(rounds[:settled], partial(_refusal, series.rows, 0))
    kept = learner
    if settled < len(rounds):
        learner = learner.copy()
        issued = np.vstack(
            [issued, learner.feed(rounds[settled:], partial(_refusal, series.rows, settled))]
        )
    has_learned = learner.issued > 1 and learner.scalars[ROUNDS] > 0
    return SeriesRun(issued, Scorecard(learner), kept, bool(has_learned))


def _refusal(
    rows: Ints | slice, offset: int, row: int, expert: int | None, problem: str
) -> InputError:
    return RoundError(
        offset + row if isinstance(rows, slice) else int(rows[offset + row]), expert, problem
    )


def _known_by(origins: Floats, times: Floats) -> Floats:
    """The last time whose outcome each forecast may use, for rows sorted by origin and time.

    That is its origin, unless a period was still being forecast then or later, as in a nowcast.
    """
    earliest = times[np.searchsorted(origins, origins)]
    known = np.minimum(origins, np.nextafter(earliest, -np.inf))
    return np.minimum.accumulate(known[::-1])[::-1]


def _settled(rounds: Rounds, clock: Floats | None) -> int:
    """Rounds up to the first whose outcome lies beyond the last known one.

    Rounds that are issued together are kept together.
    """
    due = np.arange(len(rounds)) if rounds.times is None else rounds.times[1]
    later = due > np.max(due[~np.isnan(rounds.outcomes)].astype(float), initial=-np.inf)
    if not later.any():
        return len(rounds)
    first = int(later.argmax())
    if rounds.times is None or clock is None:
        return first
    return int(np.searchsorted(clock, clock[first]))
