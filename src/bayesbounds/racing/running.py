"""Run a whole race, calling a function for each cell."""

import math
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bayesbounds.claims.levels import Level
from bayesbounds.core.checks import number, whole_number
from bayesbounds.errors import InputError
from bayesbounds.racing import exporting
from bayesbounds.racing.course import Course, NoScoreError
from bayesbounds.racing.entries import Candidates, Examples
from bayesbounds.racing.progress import showing
from bayesbounds.racing.result import RaceCertificate
from bayesbounds.racing.resuming import resumed
from bayesbounds.racing.schedule import Cell
from bayesbounds.racing.settings import RaceSettings
from bayesbounds.racing.state import Journal
from bayesbounds.racing.workers import CellError, Outcome, Pool, Score, Scorer
from bayesbounds.storage import PathLike

MOST_WORKERS = 4096
_LONGEST_TIMEOUT = 1e6


def race(
    score: Score,
    candidates: Iterable[Any],
    examples: Any,
    *,
    tolerance: Level = 0,
    population: bool = False,
    budget: int | None = None,
    workers: int = 1,
    seed: int | None = None,
    state: PathLike | None = None,
    confidence: float = 0.95,
    score_range: tuple[float, float] = (0, 1),
    lower_is_better: bool | None = None,
    retries: int = 2,
    timeout: float | None = None,
    keep_going: bool = False,
    export: PathLike | None = None,
    progress: bool | None = None,
) -> RaceCertificate:
    """Find the best candidate while scoring few cells: best-arm identification.

    >>> result = race(lambda step, x: x % step == 0, [2, 3, 10], 30_000, seed=0)
    >>> result.best, result.shortfall, result.cells < 3000
    ('2', 0.0, True)

    Args:
        score: A plain or async function of (candidate, example) that returns a number.
        candidates: Two or more names, or objects whose `str` names them.
        examples: A count, a sequence, a frame or a table's path. A table's rows become dicts.
        tolerance: Accept a candidate that is this close to the best, in the scores' units.
        population: Make the claim about the examples' population, not just about them.
        budget: The most cells to score, with those that the state already holds.
        workers: How many cells to score at a time.
        seed: The seed of the random order; by default the state's, or a fresh one.
        state: A file that keeps each score as it arrives. The race resumes from it.
        confidence: The probability that all that the certificate states is true.
        score_range: The lowest and highest possible score.
        lower_is_better: Whether scores are losses.
        retries: How many more times to try a cell that raises or gives no number.
        timeout: The seconds after which a try counts as failed.
        keep_going: Count a cell that still fails against every claim, and go on.
        export: Write the scored cells to this .csv, .tsv or .parquet file.
        progress: Show who is still in; by default, in a terminal or a notebook.

    Raises:
        CellError: A cell failed every try. The cells that were in flight are kept first.
    """
    if not callable(score):
        raise InputError("score must be a function of (candidate, example).")
    settings = RaceSettings.of(
        confidence, score_range, lower_is_better, tolerance, population, budget, seed
    )
    if whole_number("workers", workers, 1) > MOST_WORKERS:
        raise InputError(f"workers must be at most {MOST_WORKERS:,}; got {workers}.")
    retries, timeout = whole_number("retries", retries), checked_timeout(timeout)
    if export is not None:
        exporting.check_export_path(export)
        if state is not None and Path(state).resolve() == Path(export).resolve():
            raise InputError(f"{export} cannot be both the state and the export.")
    fresh = Course(Candidates(candidates), Examples.of(examples, population), settings)
    with resumed(state, fresh, seed) as (course, journal), showing(course, progress) as show:
        with closing(Pool(Scorer(score, course, retries, timeout), int(workers))) as pool:
            failure = _Run(course, pool, journal, keep_going).finish(show)
        if export is not None:
            exporting.export(course, export)
    if failure is not None:
        raise _with_advice(failure, state)
    return course.certificate()


def checked_timeout(timeout: float | None) -> float | None:
    return None if timeout is None else number("timeout", timeout, 0, _LONGEST_TIMEOUT, "(]")


@dataclass
class _Run:
    course: Course
    pool: Pool
    journal: Journal | None
    keep_going: bool
    failure: Exception | None = None

    def finish(self, show: Callable[[], None]) -> Exception | None:
        """Score until the race is over or a cell fails, and then wait for what is in flight."""
        course, pool = self.course, self.pool
        try:
            while True:
                if self.failure is None:
                    for cell in course.take(pool.size - pool.busy):
                        pool.submit(cell, course.example(cell[1]))
                if not pool.busy:
                    return self.failure
                self._keep(pool.finished(wait=True))
                show()
        except KeyboardInterrupt:
            self._keep(pool.finished(wait=False))
            raise

    def _keep(self, outcomes: list[Outcome]) -> None:
        scores: list[tuple[Cell, float]] = []
        interruption = None
        for cell, outcome in outcomes:
            if isinstance(outcome, float):
                scores.append((cell, outcome))
            elif self.keep_going and isinstance(outcome, CellError | NoScoreError):
                scores.append((cell, math.nan))
            elif isinstance(outcome, Exception):
                self.failure = self.failure or outcome
            else:
                interruption = outcome
        if self.journal is not None and scores:
            self.journal.add([self.course.entry(cell, value) for cell, value in scores])
        for cell, value in scores:
            self.course.record(cell, value)
        if interruption is not None:
            raise interruption


def _with_advice(failure: Exception, state: PathLike | None) -> Exception:
    if isinstance(failure, CellError | NoScoreError):
        advice = (
            "With a state, the scores so far would have been kept."
            if state is None
            else f"The scores so far are in {state}: run again to resume."
        )
        failure.args = (f"{failure} {advice} --keep-going counts such a cell and goes on.",)
    return failure
