"""Read a table with a row for each round, and a column for each expert or each of its levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesbounds.core.checks import as_names
from bayesbounds.errors import InputError
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.outcomes import class_numbers, given_outcomes, is_table
from bayesbounds.online.timing import describe_rounds
from bayesbounds.online.wanted import Wanted
from bayesbounds.tables.columns.clocks import HORIZON, ORIGIN, SERIES_NAMES, TIME, time_columns
from bayesbounds.tables.columns.forecast_doubts import (
    check_amounts,
    check_ends,
    check_levels,
    check_one_row_each,
    check_order,
    check_scales,
)
from bayesbounds.tables.columns.forecasts import (
    EXPERTS,
    OUTCOME,
    OUTCOME_NAMES,
    SERIES,
    could_be_expert,
    experts_role,
)
from bayesbounds.tables.columns.held import HeldTable
from bayesbounds.tables.columns.quantiles import Quantile, point_columns, quantile_columns
from bayesbounds.tables.columns.resolver import Columns, resolve
from bayesbounds.wording import listed

_UNSCALED_LOSSES = ("density", "given", "log", "brier")


def read_wide(table: HeldTable, wanted: Wanted, given: Any, is_explicit: bool) -> Forecasts:
    """`given` has the outcomes' values or table, if any. An explicit table has no covariates."""
    columns = _resolved(table, wanted, given)
    check_one_row_each(columns)
    if not wanted.known:  # A state has settled the order.
        check_order(columns)
    if not (columns.is_stated(EXPERTS) or wanted.known):
        check_amounts(columns)
    read = _experts(table, columns, wanted)
    outcome = columns.one(OUTCOME)
    if not wanted.needs_outcomes:
        read.outcomes = np.ones(len(read.values))
    elif outcome is not None and read.classes:
        cells = table.text(outcome).to_pylist()
        read.outcomes = class_numbers(cells, read.classes, lambda row: read.place(row, outcome))
    elif outcome is not None:
        read.outcomes = table.numbers([outcome])[:, 0]
    elif not is_table(given):
        read.outcomes = given_outcomes(given, len(read.values), read.classes)
    read.outcome_name = outcome or read.outcome_name
    labels = [*columns[SERIES], *columns[TIME], *columns[ORIGIN], *columns[HORIZON]]
    describe_rounds(read, columns, wanted, columns[SERIES], labels, slice(None))
    if not (is_explicit or columns.is_stated(EXPERTS) or wanted.loss in _UNSCALED_LOSSES):
        points = [c for c in point_columns(columns[EXPERTS]) if c not in wanted.known]
        check_levels(columns, points)
        check_scales(columns, points, read.outcomes)
        check_ends(columns, points)
    return read


def _resolved(table: HeldTable, wanted: Wanted, given: Any) -> Columns:
    said = dict(wanted.said)
    wants_quantiles = wanted.loss == "pinball" and not (
        wanted.known and not quantile_columns(wanted.known)
    )
    if wants_quantiles and said.get("column"):
        said["column"] = _with_their_levels(table, as_names(said["column"]))
    if not wanted.has_outcome_column:
        said["outcome"] = None
    if not is_table(given) and (name := str(getattr(given, "name", ""))) in table.head:
        said["ignore"] = [*as_names(said.get("ignore")), name]
    roles = [SERIES, HORIZON, ORIGIN, TIME, experts_role(wants_quantiles, wanted.known)]
    _hold_likely_columns(table, said, wanted)
    return resolve(table, [OUTCOME, *roles] if wanted.has_outcome_column else roles, said)


def _with_their_levels(table: HeldTable, names: Sequence[str]) -> list[str]:
    """A model's name stands for all its columns."""
    quantiles, columns = quantile_columns(table.columns), []
    for name in names:
        own = [column for column, quantile in quantiles.items() if quantile.model == name]
        columns += own if own and name not in table.head else [name, *own]
    return columns


def _hold_likely_columns(table: HeldTable, said: dict[str, Any], wanted: Wanted) -> None:
    """So that most tables are read once."""

    def named(*options: str) -> list[str]:
        return [
            c
            for option in options
            for name in as_names(said.get(option))
            for c in table.lookup(name)
        ]

    ignored = set(named("ignore"))
    timely = [column for column in time_columns(table) if column not in ignored]
    text = [*named("time", "origin", "series"), *timely, *table.named(SERIES_NAMES)[:1]]
    outcome = (
        named("outcome") or table.named(OUTCOME_NAMES)[:1] if wanted.has_outcome_column else []
    )
    taken = {*ignored, *text, *outcome}
    numbers = named("column") or [
        column for column in table.columns if column not in taken and could_be_expert(table, column)
    ]
    if not said.get("column") and wanted.loss != "pinball":
        numbers = point_columns(numbers)
    for column in outcome:
        (text if _classes_of(numbers, wanted)[1] else numbers).append(column)
    table.label = next((column for column in (*named("time"), *timely)), None)
    if not table.is_array or numbers:
        table.hold(numbers, text)


def _experts(table: HeldTable, columns: Columns, wanted: Wanted) -> Forecasts:
    numbers = list(columns[EXPERTS])
    quantiles = quantile_columns(numbers) if wanted.loss == "pinball" else {}
    if quantiles and wanted.quantile is None:
        return _quantiles(table, numbers, quantiles)
    if quantiles:
        quantiles |= _points_as_medians(numbers, quantiles)
        level = wanted.level_among(sorted({q.level for q in quantiles.values()}), table.name)
        numbers = [c for c in numbers if c not in quantiles or quantiles[c].level == level]
        columns.by_role[EXPERTS.name] = tuple(numbers := _without_spare_points(numbers, columns))
    experts, classes = _classes_of(numbers, wanted)
    if classes:
        numbers = [f"{expert}:{label}" for label in classes for expert in experts]
    values = table.numbers(numbers).reshape(-1, max(len(classes), 1), len(experts))
    return Forecasts(table.name, values, experts, table.hold().place, classes=classes)


def _without_spare_points(numbers: list[str], columns: Columns) -> list[str]:
    """Leave out a model's point forecast if it also has a median."""
    quantiles = quantile_columns(columns[EXPERTS])
    with_median = {quantile.model for quantile in quantiles.values() if quantile.level == 0.5}
    return [column for column in numbers if column not in with_median]


def _points_as_medians(
    numbers: Sequence[str], quantiles: dict[str, Quantile]
) -> dict[str, Quantile]:
    models = {quantile.model for quantile in quantiles.values()}
    models -= {quantile.model for quantile in quantiles.values() if quantile.level == 0.5}
    return {column: Quantile(column, 0.5, "") for column in numbers if column in models}


def _quantiles(table: HeldTable, numbers: list[str], quantiles: dict[str, Quantile]) -> Forecasts:
    points = _points_as_medians(numbers, quantiles)
    quantiles = quantiles | points
    models = {quantile.model: None for quantile in quantiles.values()}
    if strays := [c for c in numbers if c not in quantiles and c not in models]:
        raise InputError(
            f"In {table.name}, {listed(strays)} names no level, as MODEL-q-90 or MODEL-hi-80 "
            "would, so it cannot be blended with quantiles."
        )
    endings = dict(sorted({q.level: q.ending for q in reversed(quantiles.values())}.items()))
    batch, levels, experts = table.hold(quantiles), tuple(endings), tuple(models)
    values = np.full((len(batch), len(levels), len(experts)), np.nan)
    places = np.array([batch.columns.index(column) for column in quantiles])
    cells = [
        levels.index(q.level) * len(experts) + experts.index(q.model) for q in quantiles.values()
    ]
    if len(set(cells)) == values[0].size:
        values = np.take(batch.numbers, places[np.unique(cells, return_index=True)[1]], axis=1)
    else:
        values.reshape(len(batch), -1)[:, cells] = batch.numbers[:, places]
    read = Forecasts(table.name, values.reshape(len(batch), len(levels), -1), experts, batch.place)
    read.levels, read.endings = levels, tuple(endings.values())
    if points:
        read.notes.append(f"The point forecasts of {listed(points)} are taken as their medians.")
    return read


def _classes_of(columns: Sequence[str], wanted: Wanted) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The experts and the classes. Columns named EXPERT:CLASS hold probabilities of several."""
    if wanted.loss not in ("log", "brier") or not all(":" in column for column in columns):
        return tuple(columns), ()
    pairs = [column.rpartition(":") for column in columns]
    experts, classes = (dict.fromkeys(pair[part] for pair in pairs) for part in (0, 2))
    is_full = len(experts) * len(classes) == len(columns) and len(classes) > 1
    return (tuple(experts), tuple(classes)) if is_full else (tuple(columns), ())
