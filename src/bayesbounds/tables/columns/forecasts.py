"""The roles in a table of forecasts with a column for each expert."""

from collections.abc import Sequence
from functools import partial

from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.cells import is_missing, plain_name
from bayesbounds.tables.columns.clocks import (
    SERIES_NAMES,
    time_columns,
)
from bayesbounds.tables.columns.held import HeldTable, held
from bayesbounds.tables.columns.quantiles import point_columns, quantile_columns
from bayesbounds.tables.columns.resolver import Columns, Role
from bayesbounds.wording import listed

OUTCOME_NAMES = (
    *("y", "y_true", "actual", "actuals", "observed", "observation", "oracle_value", "truth"),
    *("true_value", "outcome"),
)
_FORECAST_NAMES = ("prediction", "output", "response", "answer", "completion")
_NO_FORECAST_NAMES = (*OUTCOME_NAMES, "target", "gold", "label")


def _find_outcome(columns: Columns) -> Sequence[str]:
    table, found = columns.table, columns.named(OUTCOME_NAMES)
    if not found:
        raise InputError(
            f"Name the column of outcomes with --outcome; {table.name} has: "
            f"{listed(table.columns)}. If another file has them, pass it as --outcomes. For a "
            "table of losses, pass --loss given."
        )
    if len(found) > 1 and plain_name(found[0]) != "y":
        raise AmbiguousError(
            f"In {table.name}, any of {listed(found)} could hold the outcomes.",
            *(Reading(f"{column} does", {"outcome": column}) for column in found),
        )
    return found[:1]


OUTCOME = Role("outcome", "outcome", _find_outcome, is_exclusive=True)
SERIES = Role(
    "series", "series", lambda columns: columns.named(SERIES_NAMES)[:1], is_exclusive=True
)
EXPERTS = Role("experts", "column", is_exclusive=True)


def experts_role(wants_quantiles: bool, known: Sequence[str]) -> Role:
    """The experts' columns. Those that a state already `known` as experts stay so."""
    find = partial(_find_experts, wants_quantiles, known)
    return Role(EXPERTS.name, EXPERTS.option, find, is_exclusive=True)


def could_be_expert(table: HeldTable, column: str) -> bool:
    """By its name and first cells. A name such as `run` or `T` is a counter's if its values are."""
    name = plain_name(column)
    if name in _NO_FORECAST_NAMES or not table.holds_numbers(column):
        return False
    if name in _FORECAST_NAMES or not (names.is_descriptive(column) or name in SERIES_NAMES):
        return True
    cells = [cell for cell in table.head[column] if not is_missing(cell)]
    return any(not cell.lstrip("-").isdecimal() for cell in cells) and "unnamed" not in name


def _find_experts(wants_quantiles: bool, known: Sequence[str], columns: Columns) -> Sequence[str]:
    table, free = held(columns), columns.free
    timely = set(time_columns(table))
    numbers = [
        column
        for column in free
        if could_be_expert(table, column)
        and not (
            column in timely and all(map(str.isdecimal, table.head[column])) and len(column) > 1
        )
    ]
    found = set(point_columns(numbers) or numbers)
    if wants_quantiles and (quantiles := quantile_columns(numbers)):
        found = {*quantiles, *(quantile.model for quantile in quantiles.values())} & set(numbers)
    if not (experts := [column for column in free if column in found or column in known]):
        raise InputError(
            f"{table.name} has no column of forecasts. Its columns are: {listed(table.columns)}. "
            "Name each expert's with --column."
        )
    return experts
