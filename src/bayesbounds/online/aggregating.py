"""`aggregate`: a whole table of forecasts at once."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from bayesbounds import storage
from bayesbounds.core.checks import Weights, as_names
from bayesbounds.errors import InputError
from bayesbounds.online.arguments import check_outcomes, check_probabilities, settings_of
from bayesbounds.online.custom import CustomLoss, LossFunction
from bayesbounds.online.forecasts import Columns, Forecasts, read_forecasts
from bayesbounds.online.learner import Learner
from bayesbounds.online.result import Aggregation
from bayesbounds.online.series import RoundError, Series, SeriesRun, prepare, rows_by_series, run
from bayesbounds.online.settings import Settings
from bayesbounds.online.state import AggregatorState
from bayesbounds.parallel import cores, map_tasks
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import listed

_TASKS_PER_CORE = 4


def aggregate(
    forecasts: Any,
    outcomes: Any = None,
    *,
    loss: str | LossFunction = "square",
    rule: str = "auto",
    prior: Weights | None = None,
    delay: int = 0,
    gradient: LossFunction | None = None,
    time: str | None = None,
    series: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    state: storage.PathLike | None = None,
    save: bool = True,
    new_rows: bool = False,
    scheduler: str | None = None,
    **options: Any,
) -> Aggregation:
    """Combine experts' forecasts round by round, using only the outcomes known by then.

    Args:
        forecasts: Rounds × experts (an array, a frame or a path), with NaN for a gap; or rounds ×
            experts × classes probabilities.
        outcomes: The outcomes, with NaN for one not known yet, or their column (by default "y").
        loss: "square", "absolute", "percentage", "pinball", "log", "brier", or a function of
            (forecast, outcome). Without outcomes: "given" if the table holds losses, or "density"
            if it holds each expert's density at the outcome.
        rule: "auto", "ml-poly", "boa", "fixed-share", "adahedge", "hedge", "bayes" or
            "bayes-linear".
        prior: Positive weights, by name or in order.
        delay: How many more rounds are forecast before a round's outcome is known.
        gradient: The derivative of your own loss in the forecast; by default, a difference.
        time: The column that orders the rows; by default, one named like a time.
        series: The columns whose values each get their own weights; by default "unique_id".
        ignore: Columns that hold no expert.
        state: A file to resume from if it exists, and to save to. Rows that it has counted are
            skipped, and left out of the result.
        save: Whether to save the state at once. If not, call `result.state.save(path)` later.
        new_rows: Count every row, even if the state seems to have seen it.
        scheduler: The address of a Dask scheduler to run the series on.
        **options: `quantile` for the pinball loss; `beta` or `horizon`, and `loss_range`, for
            hedge; `share` for fixed-share; `noise` and `prior_variance` for bayes-linear; and the
            fields of `ReadOptions`.

    >>> result = aggregate([[1, 3], [2, 4], [3, 5]], [1.2, 2.1, 3.3])
    >>> result.best_expert, result.regret <= result.regret_bound
    ('0', True)
    """
    reading = ReadOptions(**{f.name: options.pop(f.name, None) for f in fields(ReadOptions)})
    if not all(isinstance(name, str | list | tuple | None) for name in (time, series)):
        raise InputError(
            "time and series name columns of the forecasts' table; they are not arrays."
        )
    settings, custom = settings_of(loss, gradient, rule, prior, delay, options)
    read = read_forecasts(
        forecasts, Columns(outcomes, time, as_names(series), as_names(ignore), reading), settings
    )
    if read.classes:
        check_probabilities(settings.loss, read.values, lambda row: read.place(row, None))
    check_outcomes(
        settings.loss, len(read.classes), read.outcomes, lambda row: read.place(row, None)
    )

    saved = storage.load(state, AggregatorState) if state and Path(state).exists() else None
    if saved is not None:
        _match(read, settings, saved, str(state))
    prepared = _prepare(read, settings, custom, saved, state, new_rows)
    runs = _run_all(read, prepared, scheduler)
    result = Aggregation(read, settings, prepared, runs, {} if saved is None else saved.series)
    if state is not None and save:
        result.state.save(state)
    return result


def _prepare(
    read: Forecasts,
    settings: Settings,
    custom: CustomLoss | None,
    saved: AggregatorState | None,
    state: storage.PathLike | None,
    new_rows: bool,
) -> list[Series]:
    fresh = Learner(settings, read.experts, read.values.shape[1], custom)
    prepared = []
    for name, rows in zip(read.series_names, rows_by_series(read), strict=True):
        earlier = None if saved is None else saved.series.get(name)
        learner = (
            fresh if saved is None or earlier is None else saved.learner(name, custom, str(state))
        )
        prepared.append(prepare(read, name, rows, learner, earlier, state is not None, new_rows))
    return prepared


def _run_all(read: Forecasts, prepared: list[Series], scheduler: str | None) -> list[SeriesRun]:
    size = -(-len(prepared) // (_TASKS_PER_CORE * max(cores(), 16 * (scheduler is not None))))
    tasks = [prepared[start : start + size] for start in range(0, len(prepared), size)]
    try:
        return [done for batch in map_tasks(run, tasks, scheduler) for done in batch]
    except RoundError as error:
        row, expert, problem = error.args
        column = None if expert is None else read.experts[expert]
        raise InputError(f"{read.place(row, column)}: {problem}") from None


def _match(read: Forecasts, settings: Settings, saved: AggregatorState, path: str) -> None:
    """Put the experts in the state's order. One that the table no longer has is absent."""
    storage.check_same_settings(path, saved.settings, settings)
    if unknown := [name for name in read.experts if name not in saved.experts]:
        raise InputError(
            f"{path} does not know the experts {listed(unknown)}. An expert that joins late needs "
            "a column, even an empty one, from the first run: start a new state on the full "
            "history."
        )
    if read.classes != saved.classes or ("" in saved.series) != (read.series is None):
        raise InputError(f"{path} was saved from a table with other classes or series.")
    if read.experts != saved.experts:
        values = np.full((*read.values.shape[:2], len(saved.experts)), np.nan)
        values[:, :, [saved.experts.index(name) for name in read.experts]] = read.values
        read.values, read.experts = values, saved.experts
