"""The roles in a table of forecasts with a column for each expert."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, combinations

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import as_names
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.cells import is_missing, plain_name
from bayesbounds.tables.columns.clocks import (
    HORIZON,
    ORIGIN,
    SERIES_NAMES,
    TIME,
    clock,
    time_columns,
)
from bayesbounds.tables.columns.held import HeldTable, has_repeats, held, joint_codes, ranks
from bayesbounds.tables.columns.quantiles import point_columns, quantile_columns
from bayesbounds.tables.columns.resolver import Columns, Role
from bayesbounds.wording import listed, quoted

OUTCOME_NAMES = (
    *("y", "y_true", "actual", "actuals", "observed", "observation", "oracle_value", "truth"),
    *("true_value", "outcome"),
)
_FORECAST_NAMES = ("prediction", "output", "response", "answer", "completion")
_NO_FORECAST_NAMES = (*OUTCOME_NAMES, "target", "gold", "label")
_FEWEST_JUDGED, _MOST_JUDGED, _MOST_KEYS = 8, 2000, 6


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


def check_one_row_each(columns: Columns) -> None:
    """Refuse rows that share a time but are told apart by columns with few values."""
    table = held(columns)
    if not columns[TIME]:
        return
    times = ranks(clock(table, columns[TIME]))
    rounds = table.groups([*columns[SERIES], *columns[ORIGIN], *columns[HORIZON]], times)
    count = int(rounds.max()) + 1
    if count <= 2 or not has_repeats(rounds):
        return
    timely = time_columns(table)
    keys = [column for column in columns.free if column not in timely]
    table.hold(text=keys)
    codes = {key: table.categories(key)[1] for key in keys}
    if not columns.is_stated(EXPERTS):
        numbers = table.numbers(columns[EXPERTS])
        whole = np.flatnonzero((numbers == np.rint(numbers)).all(axis=0))
        codes |= {columns[EXPERTS][at]: ranks(numbers[:, at]) for at in whole}

    def is_few(code: Ints) -> bool:
        """Whether a series would have enough of the times. Panels may be ragged."""
        return 1 < int(code.max()) + 1 <= len(code) / min(max(count / 10, 2), 10)

    few = [key for key in table.columns if key in codes and is_few(codes[key])][:_MOST_KEYS]
    for chosen in chain.from_iterable(combinations(few, size) for size in (1, 2, 3)):
        series = joint_codes([codes[key] for key in chosen], len(rounds))
        is_panel = (int(series.max()) + 1) * count <= 4 * len(series)
        if is_panel and not has_repeats(joint_codes([rounds, series], len(rounds))):
            raise AmbiguousError(
                f"Times repeat in {table.name}, and {listed(chosen)} tells those rows apart.",
                Reading("each value is a series", {"series": [*columns[SERIES], *chosen]}),
                columns.adding("the rows are one sequence, to take in turn", "ignore", *chosen),
            )


def check_scales(columns: Columns, experts: Sequence[str], outcomes: Floats) -> None:
    """Refuse would-be experts that are far off the outcomes' scale, as covariates are."""
    rows = np.flatnonzero(np.isfinite(outcomes))
    rows = rows[:: 1 + len(rows) // _MOST_JUDGED]
    if len(experts) < 2 or len(rows) < _FEWEST_JUDGED:
        return
    table = held(columns)
    numbers, y = table.numbers(experts)[rows], outcomes[rows]
    pairs = {}
    for column, x in zip(experts, numbers.T, strict=True):
        if (spoke := np.isfinite(x)).sum() >= _FEWEST_JUDGED:
            pairs[column] = x[spoke], y[spoke]
    errors = {column: _size(x - y) for column, (x, y) in pairs.items()}
    least = min(errors.values(), default=0.0)
    suspects = [c for c, pair in pairs.items() if errors[c] > 3 * least and _is_off_scale(*pair)]
    if suspects:
        x, y = pairs[suspects[0]]
        raise AmbiguousError(
            f"In {table.name}, {listed(map(quoted, suspects))} may be no forecast: the middle "
            f"half of {quoted(suspects[0])} runs from {_middle(x)}, and that of the outcomes from "
            f"{_middle(y)}.",
            Reading(
                "they are covariates" if len(suspects) > 1 else "it is a covariate",
                {"ignore": [*as_names(columns.said.get("ignore")), *suspects]},
            ),
            Reading("all are forecasts", {"column": list(columns[EXPERTS])}),
        )


def _size(values: Floats) -> float:
    """A typical magnitude, which a few wild values do not move."""
    return float(np.sort(np.abs(values))[3 * len(values) // 4])


def _middle(values: Floats) -> str:
    ordered = np.sort(values)
    return f"{ordered[len(values) // 4]:.4g} to {ordered[3 * len(values) // 4]:.4g}"


def _is_off_scale(x: Floats, y: Floats) -> bool:
    """Whether x is of another size than y, or sits apart from y and does not follow it."""
    size, own = _size(y), _size(x)
    if size > 0 and not size / 5 <= own <= 20 * size:
        return True
    centre = np.sort(y)[len(y) // 2]
    spread, offset = _size(y - centre), abs(np.sort(x - y)[len(y) // 2])
    if spread == 0 or offset < max(2 * spread, size / 4):
        return False
    return (
        np.ptp(x) == 0
        or not np.corrcoef(ranks(x), ranks(y))[0, 1] > 0.7
        or not 0.5 < own / size < 2
    )
