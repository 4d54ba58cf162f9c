"""From a table or arrays to forecasts, outcomes, times and series."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import as_floats
from bayesbounds.errors import InputError, listed, quoted
from bayesbounds.online.settings import Settings
from bayesbounds.tables import roles
from bayesbounds.tables.arrays import ArrayTable
from bayesbounds.tables.cells import is_missing, plain_name
from bayesbounds.tables.header import check_distinct
from bayesbounds.tables.layout import number_columns
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Request, Table

_SERIES_NAMES = ("unique_id", "series", "series_id")
_CYCLIC_NAMES = ("day", "week", "month")
_INTERVAL = re.compile(r".*-(lo|hi)-\d+(\.\d+)?")
_DATE = re.compile(r"\d{4}[-/]\d{1,2}\b.*|\d{1,2}[./-]\w{1,9}[./-]\d{2,4}\b.*")


@dataclass(frozen=True)
class Columns:
    """What the user said about the columns. `outcomes` may also be the values themselves."""

    outcomes: Any
    time: str | None
    series: str | None
    ignore: tuple[str, ...]
    reading: ReadOptions


@dataclass
class Forecasts:
    """All rows, in the input's order.

    Attributes:
        values: Rows × classes × experts.
        classes: The classes' names, or none for plain numbers.
        place: Names a row, and perhaps a column.
        times, cutoffs: When each outcome happens and, in a cross-validation frame, the last time
            that its forecasts could see.
        series: Each row's index into `series_names`.
        labels: The text columns that identify a row, to copy to the output.
    """

    name: str
    values: Floats
    outcomes: Floats
    experts: tuple[str, ...]
    classes: tuple[str, ...]
    place: Callable[[int, str | None], str]
    outcome_name: str = "outcome"
    times: Floats | None = None
    cutoffs: Floats | None = None
    series: Ints | None = None
    series_names: list[str] = field(default_factory=lambda: [""])
    labels: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_forecasts(source: Any, columns: Columns, settings: Settings) -> Forecasts:
    if isinstance(source, np.ndarray | list) and len(source) and np.ndim(source[0]) == 2:
        cube = as_floats("forecasts", source)
        experts, classes = (tuple(map(str, range(count))) for count in cube.shape[1:])
        read = _from_array(cube.transpose(0, 2, 1), experts, classes * (len(classes) > 1))
    else:
        table = open_table(source, "forecasts", columns.reading)
        if isinstance(table, ArrayTable) and not (columns.time or columns.series or columns.ignore):
            read = _from_array(np.asarray(table.values, float)[:, None], table.columns, ())
        else:
            read = _from_table(table, columns, settings)
    if not settings.needs_outcomes:
        if columns.outcomes is not None:
            raise InputError(f"The loss {settings.loss} needs no outcomes; leave them out.")
        read.outcomes = np.ones(len(read.values))
    elif not len(read.outcomes):
        if columns.outcomes is None or isinstance(columns.outcomes, str):
            raise InputError('Give the outcomes. For a table of losses, pass loss="given".')
        read.outcomes = as_floats("outcomes", columns.outcomes)
        if read.outcomes.shape not in ((len(read.values),), (len(read.values), 1)):
            raise InputError(
                f"There are {len(read.values):,} rows of forecasts, but outcomes has shape "
                f"{read.outcomes.shape}. Use NaN for an outcome that is not known yet."
            )
        read.outcomes = read.outcomes.ravel()
    return read


def _from_array(values: Floats, experts: tuple[str, ...], classes: tuple[str, ...]) -> Forecasts:
    def place(row: int, column: str | None) -> str:
        return f"forecasts, row {row}" + ("" if column is None else f", column {quoted(column)}")

    return Forecasts("forecasts", values, np.empty(0), experts, classes, place)


def _from_table(table: Table, columns: Columns, settings: Settings) -> Forecasts:
    taken = {table.find(name, "--ignore") for name in columns.ignore}
    outcome = None
    if isinstance(columns.outcomes, str):
        outcome = table.find(columns.outcomes, "--outcome")
    elif columns.outcomes is None and settings.needs_outcomes:
        if not table.named(["y"]):
            raise InputError(
                f"Name the column of outcomes with --outcome; {table.name} has: "
                f"{listed(table.columns)}. For a table of losses, pass --loss given."
            )
        outcome = table.named(["y"])[0]
    taken.add(outcome or "")
    series = _column(table, columns.series, "--series", table.named(_SERIES_NAMES), taken)
    cutoff = _column(table, None, "", table.named(["cutoff"]), taken)
    time = _column(table, columns.time, "--time", _time_columns(table), taken)
    if cutoff is not None and (time is None or settings.delay):
        raise InputError(
            "A table with a cutoff column needs a time column, and sets its own delays."
        )
    taken |= {c for c in table.columns if _INTERVAL.fullmatch(c) or plain_name(c) == "y"}
    numbers = number_columns(table, taken, drop_totals=False)
    experts, classes = _experts_and_classes(numbers, settings)
    if classes:
        numbers = [f"{expert}:{label}" for label in classes for expert in experts]
    used = {*numbers, outcome}
    spare = [c for c in table.columns if c not in taken and c not in used]
    keys = [c for c in spare if not table.holds_numbers(c) or plain_name(c).endswith("id")][:4]
    labels = [*filter(None, (series, time, cutoff))]
    as_number, as_text = ([], [outcome]) if classes else ([outcome], [])
    text = (*labels, *filter(None, as_text), *(keys if time and not series else ()))
    batch = table.read(Request((*numbers, *filter(None, as_number)), text, label=time))

    values = batch.numbers[:, : len(numbers)].reshape(
        len(batch), max(len(classes), 1), len(experts)
    )
    read = Forecasts(table.name, values, np.empty(0), experts, classes, batch.place)
    if outcome is not None:
        read.outcome_name = outcome
        read.outcomes = _class_numbers(batch, outcome, classes) if classes else batch.numbers[:, -1]
    read.labels = {name: batch.text[name] for name in labels}
    _add_times(read, batch, time, cutoff, columns.reading.date_order)
    if series is not None:
        from bayesbounds.tables.arrow import categories

        read.series_names, read.series = categories(batch.filled(series))
        check_distinct("series", read.series_names)
    elif read.times is not None:
        _check_one_series(read, batch, keys)
    unused = [c for c in table.columns if c not in used]
    read.notes = [*table.notes, *[f"Not experts: {listed(unused)}."] * bool(unused)]
    read.notes += [f"Totals rows left out: {batch.totals:,}."] * bool(batch.totals)
    return read


def _column(
    table: Table, name: str | None, option: str, usual: list[str], taken: set[str]
) -> str | None:
    column = (
        next((c for c in usual if c not in taken), None)
        if name is None
        else table.find(name, option)
    )
    taken.add(column or "")
    return column


def _time_columns(table: Table) -> list[str]:
    """Columns that can order the rows. A month's number cannot, since it starts again."""
    named = table.named(sorted(roles.TIME_NAMES, key=lambda name: name == "time"))
    dated = [c for c, cells in table.head.items() if cells and all(map(_DATE.fullmatch, cells[:5]))]
    cyclic = [c for c in table.named(_CYCLIC_NAMES) if c not in dated]
    return [column for column in (*named, *dated) if column not in cyclic]


def _experts_and_classes(
    columns: list[str], settings: Settings
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Columns named EXPERT:CLASS hold probabilities of several classes."""
    if settings.loss not in ("log", "brier") or not all(":" in column for column in columns):
        return tuple(columns), ()
    pairs = [column.rpartition(":") for column in columns]
    experts, classes = dict.fromkeys(p[0] for p in pairs), sorted({p[2] for p in pairs})
    is_full = len(experts) * len(classes) == len(columns) and len(classes) > 1
    return (tuple(experts), tuple(classes)) if is_full else (tuple(columns), ())


def _class_numbers(batch: Batch, column: str, classes: tuple[str, ...]) -> Floats:
    from bayesbounds.tables.arrow import categories

    labels, rows = categories(batch.text[column])
    numbers = np.full(len(labels), np.nan)
    for index, label in enumerate(labels):
        if (known := label if label in classes else label.removesuffix(".0")) in classes:
            numbers[index] = classes.index(known)
        elif not is_missing(label):
            place = batch.place(int(np.argmax(rows == index)), column)
            raise InputError(
                f"{place}: {quoted(label)} is not among the classes: {listed(classes)}."
            )
    return numbers[rows]


def _add_times(
    read: Forecasts, batch: Batch, time: str | None, cutoff: str | None, order: str | None
) -> None:
    if time is None:
        return
    from bayesbounds.tables.times import read_times

    read.times = read_times(batch, time, order)
    if cutoff is not None:
        read.cutoffs = read_times(batch, cutoff, order)
        if (early := read.times <= read.cutoffs).any():
            raise InputError(f"{batch.place(int(early.argmax()), time)} is not after its cutoff.")


def _check_one_series(read: Forecasts, batch: Batch, keys: list[str]) -> None:
    """Refuse rows that share times but are told apart by a column with few values."""
    from bayesbounds.tables.arrow import categories

    moments = np.unique(np.asarray(read.times), return_inverse=True)[1]
    for column in keys if moments.max() + 1 < len(moments) and read.cutoffs is None else ():
        names, codes = categories(batch.text[column])
        pairs = len(np.unique(moments * len(names) + codes))
        if (
            pairs == len(moments)
            and len(names) * (moments.max() + 1) <= 2 * len(moments)
            and moments.max() > 1
        ):
            raise InputError(
                f"Times repeat in {read.name}, and {quoted(column)} tells those rows apart. Pass "
                f"--series {column} to give each its own weights, or --ignore {column} to take "
                "them as one series."
            )
