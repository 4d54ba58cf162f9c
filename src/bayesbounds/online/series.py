"""Run one series: order its rows, skip those already counted, and note what to save."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from msgspec import structs

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.digest import Hashes, cell_sums, column_keys, mix
from bayesbounds.errors import InputError
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.learner import Learner, Rounds
from bayesbounds.online.scorecard import Scorecard
from bayesbounds.online.state import SeriesState
from bayesbounds.storage.resuming import Bookmark, Recorder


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
        skipped: How many earlier rows the state had counted.
    """

    name: str
    start: Learner
    rounds: Rounds
    rows: Ints | slice
    settled: int
    skipped: int = 0
    bookmark: Bookmark = field(default_factory=Bookmark)
    last_time: tuple[float, bool] | None = None


@dataclass(frozen=True)
class SeriesRun:
    weights: Floats
    scorecard: Scorecard
    kept: Learner

    def state(self, series: Series) -> SeriesState:
        return structs.replace(
            SeriesState.of(self.kept), bookmark=series.bookmark, last_time=series.last_time
        )


def rows_by_series(read: Forecasts) -> list[Ints | slice]:
    """Each series' rows in the order of issue. Rows of one time keep the input's order."""
    keys = [key for key in (read.times, read.cutoffs, read.series) if key is not None]
    if not keys:
        return [slice(0, len(read.outcomes))]
    order = np.lexsort(keys)
    return (
        [order]
        if read.series is None
        else [*np.split(order, np.cumsum(np.bincount(read.series))[:-1])]
    )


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
    saved: SeriesState | None,
    tracked: bool,
    new_rows: bool,
) -> Series:
    """With `tracked`, also work out what a saved state has seen and will have seen."""
    at = as_span(rows)
    clock = None if read.times is None else read.times[at]
    times = None if read.cutoffs is None else np.array([read.cutoffs[at], clock])
    rounds = Rounds(read.values[at], read.outcomes[at], times)
    if not tracked:
        return Series(name, learner, rounds, rows, len(rounds))
    settled = _settled(rounds)
    hashes = _hashes(read, rounds, clock)
    clock = clock if times is None else times[0]
    bookmark, last_time = (Bookmark(), None) if saved is None else (saved.bookmark, saved.last_time)
    seen = 0 if new_rows else _seen(read.name, bookmark, last_time, hashes, clock)
    settled = max(settled, seen)
    if clock is not None and settled > seen:
        shared = bool(np.any(np.diff(clock[:settled]) == 0)) or (
            last_time is not None and last_time[1]
        )
        last_time = float(clock[settled - 1]), shared
    recorder = Recorder(bookmark, read.name, keyed=True)
    recorder.add(hashes[:settled], seen)
    return Series(
        name,
        learner,
        rounds[seen:],
        np.arange(len(read.outcomes))[rows][seen:] if isinstance(rows, slice) else rows[seen:],
        settled - seen,
        seen,
        recorder.bookmark,
        last_time,
    )


def run(batch: list[Series]) -> list[SeriesRun]:
    return [_run(series) for series in batch]


def _run(series: Series) -> SeriesRun:
    learner, rounds, settled = series.start.copy(), series.rounds, series.settled
    weights = learner.feed(rounds[:settled], partial(_refusal, series.rows, 0))
    kept = learner.copy()
    if settled < len(rounds):
        weights = np.vstack(
            [weights, learner.feed(rounds[settled:], partial(_refusal, series.rows, settled))]
        )
    return SeriesRun(weights, Scorecard(learner), kept)


def _refusal(
    rows: Ints | slice, offset: int, row: int, expert: int | None, problem: str
) -> InputError:
    return RoundError(
        offset + row if isinstance(rows, slice) else int(rows[offset + row]), expert, problem
    )


def _settled(rounds: Rounds) -> int:
    """Rounds up to the first whose outcome lies beyond the last known one."""
    due = np.arange(len(rounds)) if rounds.times is None else rounds.times[1]
    later = due > np.max(due[~np.isnan(rounds.outcomes)].astype(float), initial=-np.inf)
    return int(later.argmax()) if later.any() else len(rounds)


def _hashes(read: Forecasts, rounds: Rounds, clock: Floats | None) -> Hashes:
    names = [f"{expert}:{c}" for c in range(rounds.forecasts.shape[1]) for expert in read.experts]
    others = np.column_stack([rounds.outcomes, np.zeros(len(rounds)) if clock is None else clock])
    cells = cell_sums(rounds.forecasts.reshape(len(rounds), -1), column_keys(names))
    return mix(cells + cell_sums(others, column_keys(["", " "])))


def _seen(
    name: str,
    bookmark: Bookmark,
    last_time: tuple[float, bool] | None,
    hashes: Hashes,
    clock: Floats | None,
) -> int:
    """How many first rows were counted before: by time where there is one, else by content."""
    if clock is None or last_time is None:
        return bookmark.seen(name, [hashes])
    before, through = (
        int(np.searchsorted(clock, last_time[0], side)) for side in ("left", "right")
    )
    counted = np.flatnonzero(np.isin(hashes[before:through], bookmark.last_rows))
    if counted.size:
        last = np.flatnonzero(hashes[before:through] == bookmark.last_rows[-1])
        return before + int((last if last.size else counted)[-1]) + 1
    # The rows of that time all differ from those counted: they are revised, or else they are more.
    return through if before or not last_time[1] else 0
