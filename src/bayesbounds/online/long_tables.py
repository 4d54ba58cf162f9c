"""Read a table with one forecast to a row, as a hub has it. Its other columns name the task."""

from typing import Any

import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.checks import as_names
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.online.forecasts import Forecasts, LongForm
from bayesbounds.online.outcomes import given_outcomes, is_table
from bayesbounds.online.tasks import find_rounds
from bayesbounds.online.timing import describe_rounds
from bayesbounds.online.wanted import Wanted
from bayesbounds.tables.cells import Spelling, is_number
from bayesbounds.tables.columns.clocks import HORIZON, ORIGIN, TIME
from bayesbounds.tables.columns.forecasts import OUTCOME, OUTCOME_NAMES, SERIES
from bayesbounds.tables.columns.held import (
    HeldTable,
    shared_values,
)
from bayesbounds.tables.columns.hubs import KIND, LEVEL, MODEL, VALUE
from bayesbounds.tables.columns.resolver import Columns, Role, resolve
from bayesbounds.tables.names import ROW_NUMBER_NAMES
from bayesbounds.wording import counted, listed, quoted

MOST_CELLS_PER_ROW = 200  # Beyond this, models or levels are so sparse that something is misread.
_MEDIANS_AS_POINTS = "Each model's median is taken as its point forecast."


def read_long(table: HeldTable, wanted: Wanted, given: Any) -> Forecasts:
    """`given` has the outcomes' values or table, if any."""
    columns = _resolved(table, wanted)
    notes: list[str] = []
    kept, levels, level_codes = _levels(table, columns, wanted, notes)
    experts, model_codes = _models(table, columns, wanted)
    rows = np.flatnonzero(kept & (model_codes >= 0))
    if not len(rows):
        raise InputError(f"{table.name} has no forecast from these models at these levels.")
    at = slice(None) if len(rows) == len(kept) else rows
    cells = level_codes[at] * len(experts) + model_codes[at]
    series, rounds, firsts = find_rounds(table, columns, at, cells, notes)
    columns.by_role[SERIES.name], firsts = tuple(series), rows[firsts]
    batch, depth = table.hold(), max(len(levels), 1)

    def place(row: int, expert: str | None) -> str:
        """The row of this round, and of this expert's largest forecast in it."""
        if expert is None or expert not in experts:
            return batch.place(int(firsts[row]))
        own = rows[(rounds == row) & (model_codes[at] == experts.index(expert))]
        return batch.place(int(own[np.nanargmax(np.abs(forecasts[own]))]), columns.one(VALUE))

    forecasts = table.numbers(columns[VALUE])[:, 0]
    values = _cube(table, rounds, cells, depth * len(experts), forecasts[at], rows)
    read = Forecasts(table.name, values.reshape(-1, depth, len(experts)), experts, place)
    read.levels, read.notes = levels, notes
    read.outcome_name = columns.one(OUTCOME) or read.outcome_name
    if not wanted.needs_outcomes:
        read.outcomes = np.ones(len(firsts))
    elif not is_table(given):
        by_row = (
            table.numbers(columns[OUTCOME])[:, 0]
            if given is None
            else given_outcomes(given, len(batch), ())
        )
        read.outcomes, conflict = shared_values(rounds, by_row[at])
        if conflict is not None:
            raise InputError(
                f"{batch.place(int(rows[conflict]), columns.one(OUTCOME))}: an earlier row for the "
                "same task and time has another outcome. If a column tells them apart, add it to "
                "--series."
            )
    own = {*columns[MODEL], *columns[LEVEL], *columns[VALUE], *columns[OUTCOME]}
    labels = [
        column
        for column in table.columns
        if column in batch.text
        and column not in own
        and (
            column not in columns.free
            or np.array_equal((codes := table.categories(column)[1])[firsts][rounds], codes[at])
        )
    ]
    read.long_form = LongForm(
        tuple(column for column in table.columns if column in own or column in labels),
        columns[MODEL][0],
        columns.one(LEVEL),
        columns[VALUE][0],
        firsts,
        0.5 if _MEDIANS_AS_POINTS in notes else np.nan,
    )
    describe_rounds(read, columns, wanted, series, labels, firsts)
    return read


def _resolved(table: HeldTable, wanted: Wanted) -> Columns:
    """Here `column` picks models, which are values and not columns."""
    said = {**wanted.said, "column": None}
    roles = [MODEL, VALUE, LEVEL, KIND]
    if wanted.has_outcome_column:
        roles.append(OUTCOME)
    else:
        said["outcome"] = None
    first = resolve(table, roles, said)
    numbers = [*first[VALUE], *first[OUTCOME]]
    unread = {*numbers, *first.ignored, *table.named(ROW_NUMBER_NAMES), *table.source.opaque}
    unread |= set(table.named(OUTCOME_NAMES)) - set(first[MODEL])
    table.hold(numbers, [column for column in table.columns if column not in unread])
    columns = resolve(table, [*roles, Role(SERIES.name, "series"), HORIZON, ORIGIN, TIME], said)
    if not columns[TIME] and not columns[ORIGIN]:
        raise InputError(
            f"{table.name} has no column of times, so its rounds have no order. Name one with "
            f"--time; the columns are: {listed(table.columns)}."
        )
    return columns


def _levels(
    table: HeldTable, columns: Columns, wanted: Wanted, notes: list[str]
) -> tuple[Flags, tuple[float, ...], Ints]:
    """The rows to use, the levels (none for point forecasts), and each row's place among them."""
    count, spelling = len(table.hold()), Spelling(doubted="")
    cells, codes = (
        table.categories(columns[LEVEL][0]) if columns[LEVEL] else ([""], np.zeros(count, np.int64))
    )
    numbers = np.array(
        [spelling.number(c.replace(",", ".")) if is_number(c) else np.nan for c in cells]
    )
    kinds = {"quantile": ~np.isnan(numbers)[codes], "point": np.isnan(numbers)[codes]}
    for column in columns[KIND]:
        names, rows = table.categories(column)
        lowered = np.array([name.lower() for name in names])
        kinds = {str(name): (lowered == name)[rows] for name in lowered}
    kinds = {name: rows for name, rows in kinds.items() if rows.any()}
    points = (
        ("median", "point", "mean")
        if wanted.loss in ("absolute", "percentage")
        else ("mean", "point", "median")
    )
    wants_quantiles = wanted.loss in (None, "pinball")
    order = ("quantile", *points) if wants_quantiles else (*points, "quantile")
    if (kind := next((name for name in order if name in kinds), None)) is None:
        raise InputError(
            f"{table.name} holds forecasts of the kinds {listed(kinds)}. Only quantiles, means "
            "and medians can be combined."
        )
    kept = kinds[kind]
    if others := [name or "unnamed" for name in kinds if name != kind]:
        left = counted(int(count - kept.sum()), "row")
        notes.append(f"Left out {left} of other kinds than {kind}: {listed(others)}.")
    if kind != "quantile":
        return kept, (), np.zeros(count, np.int64)
    used = np.bincount(codes[kept], minlength=len(cells)) > 0
    if (wrong := used & ~((numbers > 0) & (numbers < 1))).any():
        row = int(np.argmax(kept & wrong[codes]))
        raise InputError(
            f"{table.hold().place(row, columns.one(LEVEL))}: a quantile's level must lie between 0 "
            f"and 1; got {quoted(cells[codes[row]])}."
        )
    numbers = numbers.round(10)
    levels = np.unique(numbers[used]).tolist()
    if wanted.quantile is not None:
        levels = [wanted.level_among(levels, table.name)]
    elif not wants_quantiles:
        if 0.5 not in levels:
            raise AmbiguousError(
                f"{table.name} has no mean or median for the {wanted.loss} loss.",
                Reading("its quantiles are wanted", {"loss": "pinball"}),
            )
        notes.append(_MEDIANS_AS_POINTS)
        return kept & (numbers == 0.5)[codes], (), np.zeros(count, np.int64)
    return (
        kept & np.isin(numbers, levels)[codes],
        tuple(levels),
        np.searchsorted(levels, numbers)[codes],
    )


def _models(table: HeldTable, columns: Columns, wanted: Wanted) -> tuple[tuple[str, ...], Ints]:
    """The experts, and each row's place among them, or −1 for a model that was not picked."""
    table.hold().filled(columns[MODEL][0])
    names, codes = table.categories(columns[MODEL][0])
    experts = tuple(dict.fromkeys(as_names(wanted.said.get("column")) or sorted(names)))
    if (absent := [name for name in experts if name not in names]) and not wanted.is_tracked:
        raise InputError(
            f"{table.name} has no model {quoted(absent[0])} for --column. Its models are: "
            f"{listed(names)}."
        )
    places = {name: place for place, name in enumerate(experts)}
    return experts, np.array([places.get(name, -1) for name in names])[codes]


def _cube(
    table: HeldTable, rounds: Ints, cells: Ints, width: int, forecasts: Floats, rows: Ints
) -> Floats:
    """Rounds × cells, with NaN where no row gave a forecast."""
    count = int(rounds.max()) + 1
    if count * width > MOST_CELLS_PER_ROW * max(len(rows), 10_000):
        raise InputError(
            f"{table.name} has {count:,} rounds and {width:,} pairs of a model and a level, but "
            f"fills under 1 in {MOST_CELLS_PER_ROW} of those cells. Check --model and --level."
        )
    values, places = np.full(count * width, np.nan), rounds * width + cells
    values[places] = forecasts
    differs = (values[places] != forecasts) & ~np.isnan(forecasts)
    if differs.any():
        raise InputError(
            f"{table.hold().place(int(rows[differs.argmax()]))}: a later row has another forecast "
            "from the same model for the same task, time and level. Keep one of them; if a column "
            "tells them apart, add it to --series."
        )
    return values
