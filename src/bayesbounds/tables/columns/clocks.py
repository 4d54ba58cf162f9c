"""The columns that say when a forecast was made, and what time it is for."""

import calendar
import re
from collections.abc import Sequence

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables.cells import is_missing, is_number, plain_name
from bayesbounds.tables.columns.held import HeldTable, has_repeats, held, ranks
from bayesbounds.tables.columns.resolver import Columns, Role
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

SERIES_NAMES = ("unique_id", "series", "series_id")
_TARGET_NAMES = ("target_end_date", "target_date", "target_time", "valid_time", "valid_date")
_TIME_NAMES = (
    *_TARGET_NAMES,
    "t",
    "timestamp",
    "date",
    "datetime",
    "ds",
    "round",
    "period",
    "time",
)
_ORIGIN_NAMES = (
    *("cutoff", "origin_date", "reference_date", "origin", "forecast_origin", "origin_time"),
    *("forecast_date", "issue_date", "issue_time", "issued", "init_time", "reference_time"),
)
_HORIZON_NAMES = ("horizon", "lead_time", "lead", "steps_ahead", "h")

# Parts of a time, from the largest. Those after the day can also follow a whole date.
_DATE_PARTS = ("year", "quarter", "month", "week", "day")
_DAY_PARTS = ("time", "hour", "minute", "second", "period")
_PART_NAMES = {"yr": "year", "qtr": "quarter", "mon": "month", "wk": "week", "hr": "hour"}
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
_TIME_OF_DAY = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?", re.IGNORECASE)
_PART_SPAN = 100  # No part but the first reaches this, a day's periods aside.


def time_columns(table: Table) -> list[str]:
    """Every column that might have to do with time, the likeliest first."""
    from bayesbounds.tables.times import looks_like_date

    def is_dated(column: str) -> bool:
        if not (cells := table.head[column][:5]):
            return False
        if table.holds_numbers(column):
            is_named = plain_name(column).rpartition("_")[2] in ("date", "datum")
            return is_named and all(cell.isdecimal() and 5 <= len(cell) <= 8 for cell in cells)
        return all(map(looks_like_date, cells[:1])) and all(map(looks_like_date, cells))

    named = table.named((*_TIME_NAMES, *_DATE_PARTS, *_DAY_PARTS, *_PART_NAMES))
    others = table.named((*_ORIGIN_NAMES, *_HORIZON_NAMES))
    return list(dict.fromkeys([*named, *filter(is_dated, table.columns), *others]))


def clock(table: HeldTable, columns: Sequence[str]) -> Floats:
    """The time that these columns give together, from the largest unit to the smallest."""
    if len(columns) == 1:
        return table.times(columns[0])
    from bayesbounds.tables.times import DAY

    first, *parts = columns
    is_dated = not table.holds_numbers(first)
    total, unit = table.times(first), DAY if is_dated else 1.0
    for column in parts:
        name, values = _part_name(column), _part(table, column)
        if values is None:
            raise InputError(f"{table.name}, column {quoted(column)} is no part of a time.")
        if any(map(_TIME_OF_DAY.fullmatch, table.head[column][:1])):
            total, unit = total + values * (unit / DAY), unit / DAY
        else:
            hourly = {"hour": 24, "minute": 60, "second": 60}
            unit /= hourly.get(name, _PART_SPAN if values.max() < _PART_SPAN else 100 * _PART_SPAN)
            total = total + values * unit
    return total


def _part_name(column: str) -> str:
    return _PART_NAMES.get(plain_name(column), plain_name(column))


def _part(table: HeldTable, column: str) -> Floats | None:
    """A column such as a month or a time of day, which starts again. None if it is not one."""
    if not all(_part_value(cell) >= 0 for cell in table.head[column][:5]):
        return None
    cells, rows = table.categories(column)
    values = np.array([*map(_part_value, cells)])
    return values[rows] if (values >= 0).all() else None


def _part_value(cell: str) -> float:
    if found := _TIME_OF_DAY.fullmatch(cell):
        hour = int(found[1])
        if found[4]:
            hour = hour % 12 + (12 if found[4].lower() == "pm" else 0)
        return 3600 * hour + 60 * int(found[2]) + float(found[3] or 0)
    if found := re.fullmatch(r"[qwmh]?(\d{1,4})(\.0)?", cell, re.IGNORECASE):
        return int(found[1])
    return _MONTHS.get(cell[:3].lower(), -1) if cell.isalpha() else -1


def _is_whole_time(table: HeldTable, column: str) -> bool:
    """Whether the column could order the rows alone. A month's number cannot: it starts again."""
    cells = [cell for cell in table.head[column][:5] if not is_missing(cell)]
    name = _part_name(column)
    if not cells or not all(_part_value(cell) >= 0 for cell in cells):
        is_part = name in (*_DATE_PARTS, *_DAY_PARTS) and name not in _TIME_NAMES
        is_text = not table.holds_numbers(column)
        return bool(cells) and not (is_part and is_text and not re.search(r"\d", cells[0]))
    return name in _TIME_NAMES and is_number(cells[0])


def _counts_time(columns: Columns, column: str) -> bool:
    """Whether a column's values agree with its name. Dates do; a temperature does not."""
    table = held(columns)
    times = table.times(column)
    if not table.holds_numbers(column) or len(times) < 3 or times.min() > 1e7:
        return True
    signs = np.sign(np.diff(times))
    if abs(signs.sum()) >= 0.8 * np.abs(signs).sum():
        return True
    distinct, counts = np.unique(times, return_counts=True)
    steps = np.diff(distinct)
    if np.allclose(steps, steps[0]) and counts.min() == counts.max():
        return True
    if np.any(distinct % 1):
        return False
    # Whole numbers count time if they run one way in each series, or if none has them twice.
    keys = [c for c in table.columns if c != column and _could_be_key(table, c)][:6]
    stated = [table.find(name, "--series") for name in _said(columns, "series")]
    rising = (signs > 0).sum() >= 0.6 * len(signs) and np.median(np.diff(times)) == steps.min()
    return bool(rising) or not has_repeats(table.groups([*stated, *keys], ranks(times)))


def _could_be_key(table: HeldTable, column: str) -> bool:
    if plain_name(column) in (*SERIES_NAMES, *_ORIGIN_NAMES, *_HORIZON_NAMES):
        return True
    return not table.holds_numbers(column) and column not in time_columns(table)


def _said(columns: Columns, option: str) -> Sequence[str]:
    names = columns.said.get(option) or ()
    return [names] if isinstance(names, str) else names


def _find_time(columns: Columns) -> Sequence[str]:
    table, free = held(columns), set(columns.free)
    maybe = [c for c in time_columns(table) if c in free and plain_name(c) not in _HORIZON_NAMES]
    whole = [column for column in maybe if _is_whole_time(table, column)]
    agreed = [column for column in whole if _counts_time(columns, column)]
    parts = {_part_name(c): c for c in maybe if _part_name(c) in (*_DATE_PARTS, *_DAY_PARTS)}
    parts = {name: column for name, column in parts.items() if _part(table, column) is not None}
    dated = [column for column in agreed if not table.holds_numbers(column)]
    within_day = [parts[name] for name in _DAY_PARTS if name in parts]
    options = [[column] for column in agreed if not (dated and column in within_day)]
    for column in dated:
        if within_day and not np.any(table.times(column) % 86_400):
            options.insert(options.index([column]) + 1, [column, *within_day])
    if not dated and (split := _split_date(table, parts)):
        options = [o for o in options if o[0] not in within_day] + [[*split, *within_day]]
    if options:
        return _finest(columns, options)
    for column in whole:
        readings = [
            Reading("it is the time", {"time": column}),
            columns.adding("the rows are already in order", "ignore", column),
        ]
        if not _said(columns, "column"):
            experts = [c for c in columns.free if table.holds_numbers(c)]
            readings.append(Reading("it is an expert", {"column": experts}))
        raise AmbiguousError(
            f"In {table.name}, {quoted(column)} is named like a time, but its values are not in "
            "the order or rhythm of one.",
            *readings,
        )
    return ()


def _split_date(table: HeldTable, parts: dict[str, str]) -> list[str]:
    """A year and its parts; or else a part that never starts again, such as a count of weeks."""
    if "year" in parts:
        if "month" in parts and ("day" in parts or "week" not in parts):
            names = ("year", "month", "day")
        else:
            names = ("year", "week", "day") if "week" in parts else ("year", "quarter", "day")
        return [parts[name] for name in names if name in parts]
    for name, most in (("day", 366), ("week", 53), ("month", 12)):
        if name in parts and table.holds_numbers(parts[name]):
            values = table.times(parts[name])
            steps = np.diff(values)
            if values.max() > most or (steps.any() and (steps.min() >= 0 or steps.max() <= 0)):
                return [parts[name]]
    return []


def _finest(columns: Columns, options: list[list[str]]) -> list[str]:
    """Of several clocks, the one that tells the most times apart, if the others agree with it."""
    if len(options) == 1:
        return options[0]
    table = held(columns)
    clocks = [clock(table, option) for option in options]
    targets = [at for at, o in enumerate(options) if plain_name(o[0]) in _TARGET_NAMES]
    counts = [len(np.unique(times)) for times in clocks]
    best = targets[0] if targets else int(np.argmax(counts))
    series = table.groups(
        [table.find(n, "--series") for n in _said(columns, "series")]
        or columns.named(SERIES_NAMES)[:1]
    )
    chosen = options[best]
    for option, times, count in zip(options, clocks, counts, strict=True):
        if option[0] == chosen[0] or count == 1:
            continue
        pair = (option, chosen) if (times - clocks[best]).mean() < 0 else (chosen, option)
        order = np.lexsort([times, clocks[best], series])
        goes_back = np.any((np.diff(times[order]) < 0) & (np.diff(series[order]) == 0))
        are_dates = not any(table.holds_numbers(o[0]) for o in pair)
        if are_dates and not columns[ORIGIN] and _could_be_origin(*(clock(table, o) for o in pair)):
            raise AmbiguousError(
                f"In {table.name}, {quoted(pair[0][0])} is well before {quoted(pair[1][0])}, so it "
                "may say when each forecast was made.",
                Reading("it does", {"origin": pair[0][0], "time": pair[1]}),
                Reading("each outcome was known by the next forecast", {"time": chosen}),
            )
        if goes_back and not targets:
            raise AmbiguousError(
                f"In {table.name}, {listed(chosen)} and {listed(option)} put the rows in "
                "different orders.",
                *(Reading(f"{listed(o)} is the time", {"time": o}) for o in (chosen, option)),
            )
    return chosen


def _could_be_origin(earlier: Floats, later: Floats) -> bool:
    """Whether it would hold an outcome back. The start of a row's week or month is no origin."""
    lags, steps = later - earlier, np.diff(np.unique(later))
    is_start = lags.min() == 0 and len(np.unique(later)) == len(np.unique(later + 1j * earlier))
    return bool(len(steps) and lags.max() > 1.5 * np.median(steps) and not is_start)


def _find_origin(columns: Columns) -> Sequence[str]:
    """A name such as `origin` may also hold places, and `forecast_date` may be the only time."""
    table = held(columns)
    dated = set(time_columns(table)) - set(table.named((*_ORIGIN_NAMES, *_HORIZON_NAMES)))
    has_target = bool(columns.is_stated(TIME) or columns[HORIZON] or dated & set(columns.free))
    for column in columns.named(_ORIGIN_NAMES):
        cells = table.head[column][:5]
        is_time = _are_whole(cells) or all(map(_is_date, cells)) or plain_name(column) == "cutoff"
        if is_time and (has_target or plain_name(column) == "cutoff"):
            return [column]
    return ()


def _is_date(cell: str) -> bool:
    from bayesbounds.tables.times import looks_like_date

    return looks_like_date(cell)


def _are_whole(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"-?\d+", cell) for cell in cells)


def _find_horizon(columns: Columns) -> Sequence[str]:
    """A lone letter is more likely an expert's name, unless its values are a few small counts."""
    for column in columns.named(_HORIZON_NAMES):
        cells = [cell for cell in columns.table.head[column] if not is_missing(cell)]
        is_few = len(set(cells)) <= len(cells) / 2 and "1" in cells
        if cells and _are_whole(cells) and (plain_name(column) in _HORIZON_NAMES[:2] or is_few):
            return [column]
    return ()


HORIZON = Role("horizon", find=_find_horizon)
ORIGIN = Role("origin", "origin", _find_origin, is_exclusive=True)
TIME = Role("time", "time", _find_time, is_exclusive=True)
