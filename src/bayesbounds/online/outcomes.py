"""Outcomes that are not a column of the forecasts' table: their values, or a second table."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import as_floats
from bayesbounds.errors import InputError
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.indexes import with_periods_spelled
from bayesbounds.online.open_rounds import with_kept
from bayesbounds.online.wanted import Wanted
from bayesbounds.tables.cells import as_text, is_missing
from bayesbounds.tables.columns.clocks import TIME, clock, time_columns
from bayesbounds.tables.columns.held import HeldTable, joint_codes, ranks, shared_values
from bayesbounds.tables.columns.hubs import KIND, OBSERVED
from bayesbounds.tables.columns.resolver import Role, resolve
from bayesbounds.tables.opening import is_frame, is_path, open_table
from bayesbounds.wording import counted, listed, quoted

_OBSERVED_KINDS = ("quantile", "mean", "median", "sample", "")


def is_table(outcomes: Any) -> bool:
    return is_path(outcomes) or (is_frame(outcomes) and len(outcomes.columns) > 1)


def given_outcomes(given: Any, rows: int, classes: tuple[str, ...]) -> Floats:
    values = np.asarray(given)
    if classes and (values.dtype.kind in "OUS" or classes[0].isdecimal()):
        cells = [as_text(int(v) if isinstance(v, bool) else v) for v in values.ravel().tolist()]
        outcomes = class_numbers(cells, classes, "outcomes, row {}".format)
    else:
        outcomes = as_floats("outcomes", given)
    if outcomes.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"There are {rows:,} rows of forecasts, but outcomes has shape {outcomes.shape}. Use "
            "NaN for an outcome that is not known yet."
        )
    return outcomes.ravel()


def class_numbers(
    cells: Sequence[str], classes: tuple[str, ...], place: Callable[[int], str]
) -> Floats:
    numbers = {}
    for cell in dict.fromkeys(cells):
        label = cell if cell in classes else cell.removesuffix(".0")
        if label not in classes and not is_missing(cell):
            raise InputError(
                f"{place(cells.index(cell))}: {quoted(cell)} is not among the classes: "
                f"{listed(classes)}."
            )
        numbers[cell] = classes.index(label) if label in classes else np.nan
    return np.array([numbers[cell] for cell in cells], dtype=float)


def join_outcomes(
    read: Forecasts, wanted: Wanted, keys: Sequence[str], time: Sequence[str], step: float | None
) -> None:
    """Give each round the outcome of its time, from the row that shares its naming columns.

    Of those, `keys` name its series. `time` names the forecasts' columns of time. If their
    times came from horizons, `step` is the length that one was taken to have.
    """
    if read.times is None or read.classes:
        raise InputError(
            f"A table of outcomes is matched by time and holds numbers, so {read.name} needs a "
            "column of times (--time) and forecasts that are no classes."
        )
    source = open_table(with_periods_spelled(wanted.outcomes, wanted), "outcomes", wanted.reading)
    table = HeldTable.of(source, wanted.reading.date_order)
    stated = table.lookup(str(wanted.said.get("outcome")))
    shared = {key: own[0] for key in read.naming if (own := table.lookup(key)) and own != stated}
    said = {
        "outcome": wanted.said.get("outcome"),
        "series": list(shared.values()),
        "time": time if all(map(table.lookup, time)) else None,
        "ignore": table.named(["as_of", "output_type_id"]),
    }
    table.hold(text=[*shared.values(), *time_columns(table)])
    columns = resolve(table, [Role("series", "series"), KIND, TIME, OBSERVED], said)
    if not columns[TIME]:
        raise InputError(f"{table.name} has no column of times to match {read.name} by.")
    outcome = columns[OBSERVED][0]
    values, times = table.numbers([outcome])[:, 0].copy(), clock(table, columns[TIME])
    for kind in columns[KIND]:  # An oracle's rows for other kinds of forecast hold 0 or 1.
        cells, rows = table.categories(kind)
        values[~np.isin(np.strings.lower(np.array(cells)), _OBSERVED_KINDS)[rows]] = np.nan
    if step is not None and not 0.8 < step_of(times) / step < 1.25:
        raise InputError(
            f"The origins in {read.name} and the times in {table.name} are spaced differently, so "
            "the length of a horizon is unclear. Add a column with each forecast's target date."
        )
    naming, due, kept = {key: read.naming[key] for key in shared}, read.times, wanted.kept
    if kept is not None and kept.times is not None:
        naming = {key: with_kept(text, kept, key) for key, text in naming.items()}
        due = np.append(due, kept.times)
    count = len(times)
    parts = [_shared_codes(table, own, naming[key]) for key, own in shared.items()]
    places = joint_codes(parts, count + len(due))
    codes = joint_codes([places, ranks(np.append(times, due))], len(places))
    known, conflict = shared_values(codes, np.append(values, np.full(len(due), np.nan)))
    by = listed([*shared.values(), *columns[TIME]])
    if conflict is not None:
        raise InputError(
            f"{table.hold().place(conflict, outcome)}: an earlier row with the same {by} has "
            "another outcome. Keep one row for each, and call the columns that name a series as "
            f"{read.name} does: {listed(keys) or 'it has none'}."
        )
    found = known[codes[count:]]
    read.outcomes, late = np.split(found, [len(read.times)])
    read.outcome_name = outcome
    if kept is not None and len(late):
        kept.outcomes = np.where(np.isnan(late), kept.outcomes, late)
    matched = int((~np.isnan(found)).sum())
    is_ours = np.isin(places[:count], places[count : count + len(read.times)])
    last = np.max(times[is_ours & ~np.isnan(values)], initial=-np.inf)
    is_early = wanted.is_tracked and read.times.min() > last
    if not is_ours.any() or not (matched or is_early):
        others = [key for key in shared if key not in keys]
        raise InputError(
            f"No row of {table.name} has the same {by} as a forecast in {read.name}."
            + (f" To match without {listed(others)}, pass --ignore." if others else "")
        )
    rounds = counted(int((~np.isnan(read.outcomes)).sum()), "round")
    if len(late):
        rounds += f", and of {int((~np.isnan(late)).sum()):,} that the state kept open,"
    read.notes.append(
        f"The outcomes of {rounds} are from {table.name}, column "
        f"{quoted(outcome)}, matched by {by}."
    )
    if lacking := [key for key in keys if key not in shared and _varies(read.labels[key])]:
        read.notes.append(
            f"It has no column {listed(lacking)}, so outcomes are shared across that."
        )


def step_of(times: Floats) -> float:
    """The usual distance between neighbouring times, of which a longer one skips some."""
    steps = np.diff(np.unique(times))
    return float(np.median(steps[steps < 1.5 * steps.min()])) if len(steps) else 1.0


def _varies(text: Any) -> bool:
    return len(text.unique()) > 1


def _shared_codes(table: HeldTable, column: str, theirs: Any) -> Ints:
    """Codes for the table's cells and then for theirs. 01, 1 and 1.0 are one place."""
    from bayesbounds.tables.arrow import categories

    numbers: dict[str, int] = {}
    parts = []
    for cells, rows in (table.categories(column), categories(theirs)):
        plain = (cell.removesuffix(".0") for cell in cells)
        keys = (cell.lstrip("0") or "0" if cell.isdecimal() else cell for cell in plain)
        parts.append(np.array([numbers.setdefault(key, len(numbers)) for key in keys])[rows])
    return np.concatenate(parts)
