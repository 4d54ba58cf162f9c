"""`aggregate`: a whole table of forecasts at once."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds import storage
from bayesbounds.core.checks import Weights, as_names
from bayesbounds.errors import InputError
from bayesbounds.online.arguments import check_outcomes, check_probabilities, recipe_of
from bayesbounds.online.custom import CustomLoss, LossFunction
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.history import History
from bayesbounds.online.learner import Learner
from bayesbounds.online.open_rounds import reopen
from bayesbounds.online.quantiles import complete
from bayesbounds.online.reading import read_forecasts
from bayesbounds.online.result import Aggregation
from bayesbounds.online.series import (
    RoundError,
    Series,
    SeriesRun,
    Tracking,
    prepare,
    rows_by_learner,
    run,
)
from bayesbounds.online.settings import Recipe
from bayesbounds.online.state import AggregatorState
from bayesbounds.online.wanted import Wanted
from bayesbounds.parallel import cores, map_tasks
from bayesbounds.storage.locks import locked
from bayesbounds.storage.resumption import naming_new_state
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import listed

_TASKS_PER_CORE, _CLUSTER_CORES = 4, 16
_NO_HISTORY = History()
_FILE_ENDINGS = (".csv", ".tsv", ".parquet", ".gz", ".jsonl", ".json", ".xlsx")

type _Names = str | Sequence[str] | None


def aggregate(
    forecasts: Any,
    outcomes: Any = None,
    *,
    loss: str | LossFunction | None = None,
    rule: str = "auto",
    pool: bool | None = None,
    prior: Weights | None = None,
    delay: int = 0,
    gradient: LossFunction | None = None,
    outcome: str | None = None,
    column: _Names = None,
    time: _Names = None,
    origin: str | None = None,
    series: _Names = None,
    model: str | None = None,
    level: str | None = None,
    value: str | None = None,
    ignore: _Names = None,
    state: storage.PathLike | None = None,
    save: bool = True,
    new_rows: bool = False,
    scheduler: str | None = None,
    **options: Any,
) -> Aggregation:
    """Combine experts' forecasts round by round, using only the outcomes known by then.

    Args:
        forecasts: Rounds × experts (an array, a frame or a path), with NaN for a gap; rounds ×
            experts × classes probabilities; or a hub's long table, with one forecast to a row.
        outcomes: The outcomes, with NaN for one not known yet; a table or file that has them by
            time and series; or the name of their column (by default "y").
        loss: "square", "absolute", "percentage", "pinball", "log", "brier", or a function of
            (forecast, outcome). Without outcomes: "given" if the table holds losses, or "density"
            if it holds each expert's density at the outcome. By default, "pinball" for a hub's
            quantiles and otherwise "square".
        rule: "auto", "ml-poly", "boa", "fixed-share", "adahedge", "hedge", "bayes" or
            "bayes-linear".
        pool: Whether all series share one set of weights; by default, only in a long table.
        prior: Positive weights, by name or in order.
        delay: How many more rounds are forecast before a round's outcome is known.
        gradient: The derivative of your own loss in the forecast; by default, a difference.
        outcome: The column of outcomes, in the table `outcomes` if there is one.
        column: The experts' columns or, in a long table, the models to use.
        time: The column, or the columns from year to hour, with the time that is forecast.
        origin: The column that says when each forecast was made.
        series: The columns that name a series; by default "unique_id", or a hub's task.
        model: In a long table, the column of models.
        level: In a long table, the column of quantile levels.
        value: In a long table, the column of forecasts.
        ignore: Columns to leave unread.
        state: A file to resume from if it exists, and to save to. Rows that it has counted are
            skipped, and left out of the result. It keeps the rounds that await outcomes.
        save: Whether to lock the state and save it. If not, call `result.state.save(path)` later.
        new_rows: Count every row, even if the state seems to have seen it.
        scheduler: The address of a Dask scheduler to run the series on.
        **options: `quantile`, for the pinball loss at one level; `beta` or `horizon`, and
            `loss_range`, for hedge; `share` for fixed-share; `noise` and `prior_variance` for
            bayes-linear; and the fields of `ReadOptions`.

    >>> result = aggregate([[1, 3], [2, 4], [3, 5]], [1.2, 2.1, 3.3])
    >>> result.best_expert, result.regret <= result.regret_bound
    ('0', True)
    """
    reading = ReadOptions(**{f.name: options.pop(f.name, None) for f in fields(ReadOptions)})
    if isinstance(outcomes, str) and outcome is None and not _is_file(outcomes):
        outcomes, outcome = None, outcomes
    named = {"outcome": outcome, "column": column, "time": time, "origin": origin}
    named |= {"series": series, "model": model, "level": level, "value": value, "ignore": ignore}
    for option, names in named.items():
        if not isinstance(names, str | int | list | tuple | None):
            raise InputError(f"{option} names columns of the table; it is not an array.")
    said = {option: as_names(names) for option, names in named.items() if option != "outcome"}
    default = "square" if options.get("quantile") is None else "pinball"
    recipe, custom = recipe_of(loss or default, gradient, rule, prior, delay, options)
    with locked(state if save else None), naming_new_state(state):
        saved = storage.load(state, AggregatorState) if state and Path(state).exists() else None
        kept = saved.open_rounds.restore(str(state)) if saved and saved.open_rounds else None
        wanted = Wanted(
            said | {"outcome": outcome},
            outcomes,
            reading,
            None if loss is None and recipe.quantile is None else recipe.loss,
            recipe.quantile,
            recipe.delay,
            () if saved is None or saved.settings.levels else saved.experts,
            state is not None,
            kept,
            saved is not None and saved.is_untimed,
            None if saved is None else saved.last_time,
        )
        read = read_forecasts(forecasts, wanted)
        recipe = _fitted(recipe, read, pool)
        if saved is not None:
            _match(read, recipe, saved, str(state))
        if kept is not None:
            reopen(read, kept)
            check_outcomes(recipe.loss, len(read.classes), read.outcomes, _row_of(read))
        if read.levels:
            read.values_as_read = None if state is None else read.values
            complete(read, recipe.has_median)
        prepared = _prepare(read, recipe, custom, saved, state, new_rows)
        result = Aggregation(read, recipe, prepared, _run_all(read, prepared, scheduler), saved)
        if state is not None and save:
            result.state.save(state)
    return result


def _is_file(name: str) -> bool:
    """Whether this is the name of a file rather than of a column."""
    path = Path(name)
    return path.suffix.lower() in _FILE_ENDINGS or (bool(path.suffix) and path.is_file())


def _fitted(recipe: Recipe, read: Forecasts, pool: bool | None) -> Recipe:
    """The recipe with what the table decides, once its values are checked."""
    if pool not in (None, True, False):
        raise InputError(f"pool must be True, False or None; got {pool!r}.")
    if pool is None:
        pool = read.long_form is not None
    pool = bool(pool) and (read.series is not None or read.long_form is not None)
    loss = "pinball" if read.levels else recipe.loss
    if read.classes:
        check_probabilities(loss, read.values, _row_of(read))
    check_outcomes(loss, len(read.classes), read.outcomes, _row_of(read))
    return structs.replace(recipe, loss=loss, pool=pool, levels=read.levels)


def _row_of(read: Forecasts) -> Callable[[int], str]:
    return lambda row: read.place(row, None)


def _prepare(
    read: Forecasts,
    recipe: Recipe,
    custom: CustomLoss | None,
    saved: AggregatorState | None,
    state: storage.PathLike | None,
    new_rows: bool,
) -> list[Series]:
    fresh = Learner(recipe, read.experts, read.values.shape[1], custom)
    tracking = None if state is None else Tracking.of(read, recipe.pool, new_rows)
    prepared = []
    for name, rows in rows_by_learner(read, recipe.pool).items():
        learner, history = fresh, _NO_HISTORY
        if saved is not None and name in saved.series:
            learner = saved.restore(name, fresh.copy(), str(state))
            history = saved.series[name].history
        prepared.append(prepare(read, name, rows, learner, history, tracking))
    return prepared


def _run_all(read: Forecasts, prepared: list[Series], scheduler: str | None) -> list[SeriesRun]:
    workers = cores() if scheduler is None else max(cores(), _CLUSTER_CORES)
    size = -(-len(prepared) // (_TASKS_PER_CORE * workers))
    tasks = [prepared[start : start + size] for start in range(0, len(prepared), size)]
    try:
        return [done for batch in map_tasks(run, tasks, scheduler) for done in batch]
    except RoundError as error:
        row, expert, problem = error.args
        column = None if expert is None else read.experts[expert]
        raise InputError(f"{read.place(row, column)}: {problem}") from None


def _match(read: Forecasts, recipe: Recipe, saved: AggregatorState, path: str) -> None:
    """Put the experts in the state's order. One that the table no longer has is absent."""
    storage.check_same_settings(path, saved.settings, recipe)
    known = saved.experts[:-1] if recipe.has_median else saved.experts
    if unknown := [name for name in read.experts if name not in known]:
        raise InputError(
            f"{path} does not know the experts {listed(unknown)}. Pick the others with --column, "
            "or start a new state on the full history. An expert that joins late must be there "
            "from the first run: as an empty column or, in a long table, named with --column."
        )
    is_lone = read.series is None or recipe.pool
    if read.classes != saved.classes or ("" in saved.series) != is_lone:
        raise InputError(f"{path} was saved from a table with other classes or series.")
    if read.experts != known:
        values = np.full((*read.values.shape[:2], len(known)), np.nan)
        values[:, :, [known.index(name) for name in read.experts]] = read.values
        read.values, read.experts = values, known
