"""The roles in a long table of forecasts, as hubs keep them, and in a table of their outcomes.

The names are the hubverse's, with those of the hubs that came before it and of scoringutils.
"""

from collections.abc import Sequence

from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.cells import is_missing
from bayesbounds.tables.columns.clocks import time_columns
from bayesbounds.tables.columns.forecasts import OUTCOME_NAMES, could_be_expert
from bayesbounds.tables.columns.held import HeldTable, held
from bayesbounds.tables.columns.quantiles import bare_levels
from bayesbounds.tables.columns.resolver import Columns, Role, Said
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed

LONG_MODEL, LONG_LEVEL, LONG_VALUE = "model_id", "output_type_id", "value"
MODEL_NAMES = ("model_id", *names.MODEL_NAMES, "forecaster", "expert", "team")
_LEVEL_NAMES = ("output_type_id", "quantile_level", "quantile")
_VALUE_NAMES = ("value", "predicted", "forecast", "prediction", "yhat", "y_pred")
_KIND_NAMES = ("output_type", "type")
_KINDS = ("quantile", "mean", "median", "point", "pmf", "cdf", "sample")


def is_long(table: HeldTable, said: Said) -> bool:
    """Whether each row holds one model's forecast, rather than every expert's."""
    if any(said.get(option) for option in ("model", "level", "value")):
        return True
    values = [column for column in table.named(_VALUE_NAMES) if table.holds_numbers(column)]
    if not values or table.named(_LEVEL_NAMES[:1]):
        return bool(values)
    ignored = {table.find(name, "--ignore") for name in said.get("ignore") or ()}
    models = [c for c in table.named(MODEL_NAMES) if c not in ignored]
    if all(map(table.holds_numbers, models)):
        return False
    others = set(table.columns) - {values[0], *ignored, *time_columns(table)}
    others -= {*table.named(_LEVEL_NAMES), *table.lookup(str(said.get("outcome")))}
    return bool(table.named(_LEVEL_NAMES)) or not any(
        could_be_expert(table, column) and any("." in cell for cell in table.head[column])
        for column in others
    )


def hub_values(table: Table) -> tuple[str, bool] | None:
    """If this is a hub's file: its column of forecasts, and whether it has one of models."""
    values = table.named(_VALUE_NAMES)
    if not (values and table.named(_LEVEL_NAMES)):
        return None
    return values[0], bool(table.named(MODEL_NAMES))


def levels_by_model(table: HeldTable, said: Said) -> dict[str, float]:
    """The columns of levels, if each row holds all of one model's quantiles for a round."""
    given = {
        column
        for option in ("ignore", "series", "column")
        for name in said.get(option) or ()
        for column in table.lookup(name)
    }
    levels = bare_levels([column for column in table.columns if column not in given])
    if not levels or said.get("value") or said.get("level") or table.named(_LEVEL_NAMES):
        return {}
    if any(name in table.head for name in said.get("column") or ()) or table.lookup(LONG_VALUE):
        return {}
    models = [c for c in table.named(MODEL_NAMES) if c not in given and not table.holds_numbers(c)]
    return levels if models or said.get("model") else {}


def naming_columns(columns: Columns, labels: Sequence[str]) -> list[str]:
    """The columns without a role that may name what a round is about, such as a lone location.

    `labels` are the columns that are known to have one value in each round.
    """
    table = held(columns)
    others = {*time_columns(table), *table.source.opaque, "(index)"}
    others |= {*table.named((*OUTCOME_NAMES, *_VALUE_NAMES, *names.ROW_NUMBER_NAMES, "as_of"))}

    def is_name(column: str) -> bool:
        cells = table.head[column]
        if column in others or all(map(is_missing, cells)):
            return False
        if columns[VALUE] and column not in labels:
            return False
        is_code = all(map(str.isdecimal, cells)) and (column in labels or len(set(cells)) == 1)
        return is_code or not table.holds_numbers(column)

    return [*filter(is_name, columns.free)]


def _required(what: str, option: str, usual: Sequence[str]) -> Role:
    def find(columns: Columns) -> Sequence[str]:
        if not (found := columns.named(usual)):
            raise InputError(
                f"{columns.table.name} has one forecast to a row, so it needs a column of {what}. "
                f"Name it with --{option}; the columns are: {listed(columns.table.columns)}."
            )
        return found[:1]

    return Role(option, option, find, is_exclusive=True)


def _find_kind(columns: Columns) -> Sequence[str]:
    head = columns.table.head
    return [
        column
        for column in columns.named(_KIND_NAMES)
        if all(cell.lower() in _KINDS or is_missing(cell) for cell in head[column])
    ][:1]


def _find_observed(columns: Columns) -> Sequence[str]:
    table = columns.table
    found = columns.named((*OUTCOME_NAMES, "value"))[:1]
    found = found or [c for c in columns.free if table.holds_numbers(c)]
    if not found:
        raise InputError(f"{table.name} has no column of outcomes; name it with --outcome.")
    if len(found) > 1:
        raise AmbiguousError(
            f"In {table.name}, any of {listed(found)} could hold the outcomes.",
            *(Reading(f"{column} does", {"outcome": column}) for column in found),
        )
    return found


MODEL = _required("models' names", "model", MODEL_NAMES)
VALUE = _required("forecasts", "value", _VALUE_NAMES)
LEVEL = Role("level", "level", lambda columns: columns.named(_LEVEL_NAMES)[:1], is_exclusive=True)
KIND = Role("kind of forecast", find=_find_kind)
OBSERVED = Role("outcome", "outcome", _find_observed)
