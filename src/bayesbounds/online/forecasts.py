"""From a table or arrays to forecasts, outcomes, times and series."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import as_floats
from bayesbounds.core.digest import mix
from bayesbounds.errors import InputError
from bayesbounds.online.settings import Settings
from bayesbounds.tables import names as roles
from bayesbounds.tables.cells import as_text, is_missing, plain_name
from bayesbounds.tables.columns.layout import number_columns
from bayesbounds.tables.formats.arrays import ArrayTable
from bayesbounds.tables.formats.header import check_distinct
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Request, Table
from bayesbounds.wording import listed, quoted

_SERIES_NAMES = ("unique_id", "series", "series_id")
_CYCLIC_NAMES = ("day", "week", "month")
_INTERVAL = re.compile(r".*-(lo|hi)-\d+(\.\d+)?")
_DATE = re.compile(r"\d{4}[-/]\d{1,2}\b.*|\d{1,2}[./-]\w{1,9}[./-]\d{2,4}\b.*")


@dataclass(frozen=True)
class Columns:
    """What the user said about the columns. `outcomes` may also be the values themselves."""

    outcomes: Any
    time: str | None
    series: tuple[str, ...]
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
    members = list(source.values()) if isinstance(source, dict) else source
    if isinstance(members, np.ndarray | list) and len(members) and np.ndim(members[0]) == 2:
        cube = as_floats("forecasts", members)
        cube = cube if members is source else cube.swapaxes(0, 1)
        experts, classes = (tuple(map(str, range(count))) for count in cube.shape[1:])
        experts = experts if members is source else tuple(map(str, source))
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
        given = np.asarray(columns.outcomes)
        if read.classes and (given.dtype.kind in "OUS" or read.classes[0].isdecimal()):
            cells = [as_text(int(v) if isinstance(v, bool) else v) for v in given.ravel().tolist()]
            read.outcomes = _class_numbers(cells, read.classes, "outcomes, row {}".format)
        else:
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
    series = [table.find(name, "--series") for name in columns.series]
    series = series or [c for c in table.named(_SERIES_NAMES) if c not in taken][:1]
    taken |= {outcome or str(getattr(columns.outcomes, "name", "")), *series}
    cutoff = next((c for c in table.named(["cutoff"]) if c not in taken), None)
    usual = (c for c in _time_columns(table) if c not in taken and c != cutoff)
    time = next(usual, None) if columns.time is None else table.find(columns.time, "--time")
    taken |= {cutoff or "", time or ""}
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
    keys = [c for c in spare if plain_name(c) not in (*roles.TIME_NAMES, *roles.CALENDAR_NAMES)][:6]
    labels = [*series, *filter(None, (time, cutoff))]
    text = [*labels, *(keys if time and not series else ())]
    if outcome is not None:
        (text if classes else numbers).append(outcome)
    batch = table.read(Request(tuple(numbers), tuple(text), label=time))

    depth = max(len(classes), 1)
    values = batch.numbers[:, : depth * len(experts)].reshape(len(batch), depth, len(experts))
    read = Forecasts(table.name, values, np.empty(0), experts, classes, batch.place)
    if outcome is not None:
        read.outcome_name = outcome
        read.outcomes = batch.numbers[:, -1]
        if classes:
            cells = batch.text[outcome].to_pylist()
            read.outcomes = _class_numbers(cells, classes, lambda row: batch.place(row, outcome))
    read.labels = {name: batch.text[name] for name in labels}
    _add_times(read, batch, time, cutoff, columns.reading.date_order)
    if series:
        read.series_names, read.series = _series_of(batch, series)
    elif read.times is not None:
        _check_one_series(read, batch, keys)
    unused = [c for c in table.columns if c not in used]
    read.notes = [*table.notes, *[f"Not experts: {listed(unused)}."] * bool(unused)]
    read.notes += [f"Totals rows left out: {batch.totals:,}."] * bool(batch.totals)
    return read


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
    experts, classes = (dict.fromkeys(pair[part] for pair in pairs) for part in (0, 2))
    is_full = len(experts) * len(classes) == len(columns) and len(classes) > 1
    return (tuple(experts), tuple(classes)) if is_full else (tuple(columns), ())


def _class_numbers(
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


def _series_of(batch: Batch, columns: Sequence[str]) -> tuple[list[str], Ints]:
    """The series' names in order of appearance, and each row's index among them."""
    from bayesbounds.tables.arrow import categories, joined_cells

    names, codes = categories(joined_cells([batch.filled(column) for column in columns]))
    check_distinct("series", names)
    return names, codes


def _check_one_series(read: Forecasts, batch: Batch, keys: list[str]) -> None:
    """Refuse rows that share times but are told apart by columns with few values."""
    from bayesbounds.tables.arrow import hash_text

    times = np.unique(np.asarray(read.times), return_inverse=True)[1].astype(np.uint64)
    count = int(times.max()) + 1
    if not 2 < count < len(times) or read.cutoffs is not None:
        return
    whole = np.flatnonzero((batch.numbers == np.rint(batch.numbers)).all(axis=0))
    codes = {batch.columns[at]: mix(batch.numbers[:, at].view(np.uint64)) for at in whole}
    codes = {name: code for name, code in codes.items() if name in read.experts}
    codes |= {key: hash_text(batch.text[key]) for key in keys}
    few = [name for name, code in codes.items() if len(np.unique(code)) * count <= 2 * len(times)][
        :6
    ]
    for columns in chain(combinations(few, 1), combinations(few, 2)):
        key = mix(codes[columns[0]]) + codes[columns[-1]]
        if len(np.unique(key + times)) == len(times) and len(np.unique(key)) * count <= 2 * len(
            times
        ):
            raise InputError(
                f"Times repeat in {read.name}, and {listed(columns)} tells those rows apart. Pass "
                f"--series {' --series '.join(columns)} to give each series its own weights, or "
                "--ignore to take them as one."
            )
