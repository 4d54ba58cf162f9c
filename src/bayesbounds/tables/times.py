"""A column of times, as numbers that sort in time order."""

import re
import warnings
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from bayesbounds.core.arrays import Floats
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables.cells import Spelling, is_missing, is_number, plain_name
from bayesbounds.tables.table import Batch
from bayesbounds.wording import quoted

DAY = 86_400.0

_THREE_PARTS = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_MONTH_AND_YEAR = re.compile(r"(0?[1-9]|1[0-2])[./-]((?:19|20)\d\d)")
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)[.M](0?[1-9]|1[0-2])")
_NAMED_MONTH = re.compile(r"([a-z]{3,9})[ '-]+(\d\d)", re.IGNORECASE)
_QUARTER = re.compile(r"(\d{4})?[ -]?Q([1-4])(?:[ /-]?(\d{4}))?", re.IGNORECASE)
_SPAN_OF_DAYS = re.compile(r"(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d")  # As pandas writes a week.
_DATE_WORDS = re.compile(r"dat[aeu]|day|month|^ds$|cutoff|origin")
_MEANINGS = {"dmy": "the day is first", "mdy": "the month is first", "ymd": "the year is first"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FEWEST_FOR_RHYTHM = 8

type _Fault = Callable[[int, str], str]


def read_times(batch: Batch, column: str, date_order: str | None) -> Floats:
    """Numbers as they are, and dates as seconds since 1970. A time without a zone is UTC."""
    encoded = batch.text[column].dictionary_encode()
    rows = _values(encoded.indices, np.int32)

    def fault(index: int, problem: str) -> str:
        place = batch.place(int(np.argmax(rows == index)), column)
        return f"{place}: {quoted(encoded.dictionary[index].as_py())} {problem}"

    times = _distinct_times(encoded.dictionary, column, date_order, fault)
    if not np.isfinite(times).all():
        raise InputError(
            fault(
                int(np.argmin(np.isfinite(times))),
                "is not a date or a number like the others. Write it as 2024-01-31, or pass "
                "--ignore for this column to use the order of the rows.",
            )
        )
    return np.asarray(times[rows])


def looks_like_date(cell: str) -> bool:
    """Whether this text, which is no plain number, names a day, a month or a quarter."""
    if is_number(cell) or len(cell) > 40 or not re.search(r"\d{4}|\d[./-]\w+[./-]\d", cell):
        return False
    return _THREE_PARTS.match(cell) is not None or not np.isnan(_seconds(cell))


def _distinct_times(text: Any, column: str, order: str | None, fault: _Fault) -> Floats:
    is_named_date = _DATE_WORDS.search(plain_name(column)) is not None
    first = text[0].as_py()
    may_be_month = _MONTH_AND_YEAR.fullmatch(first) or _YEAR_AND_MONTH.fullmatch(first)
    if not (is_named_date and is_number(first)) and not may_be_month:
        for kind, unit in ((pa.float64(), 1), (pa.timestamp("us"), 1e6)):
            try:
                return np.asarray(_values(text.cast(kind), float if unit == 1 else np.int64) / unit)
            except pa.ArrowInvalid:
                continue
    cells: list[str] = text.to_pylist()
    cells = _as_months(cells, is_named_date) or cells
    if is_named_date and all(cell.isdecimal() and len(cell) in (5, 6, 7, 8) for cell in cells):
        cells = _with_separators(cells) or cells
    if all(map(is_number, cells)):
        return np.array([*map(Spelling.infer(cells[:500], ",", None).number, cells)])
    parts = [*map(_THREE_PARTS.match, cells)]
    if not any(parts):
        return np.array([*map(_seconds, cells)])
    orders = [order] if order else _possible_orders(next(filter(None, parts)))
    readings = {
        name: np.array(
            [_seconds(_iso(p, name) if p else c) for p, c in zip(parts, cells, strict=True)]
        )
        for name in orders
    }
    return _evident_reading(readings, fault)


def _as_months(cells: list[str], is_named_date: bool) -> list[str] | None:
    """Months such as 3.2024 or 2024.10, which as numbers would sort wrongly, or Mar-24."""
    if all(named := [*map(_NAMED_MONTH.fullmatch, cells)]):
        return [f"{found[1]} {_full_year(found[2])}" for found in filter(None, named)]
    if is_named_date:  # Read as a number, 3.2020 has lost its last zero.
        padded = [re.sub(r"\.\d{1,3}$", lambda end: end[0].ljust(5, "0"), c) for c in cells]
    else:
        padded = cells
    if all(late := [*map(_MONTH_AND_YEAR.fullmatch, padded)]):
        return [f"{found[2]}-{found[1]:0>2}-01" for found in filter(None, late)]
    early = [*map(_YEAR_AND_MONTH.fullmatch, cells)]
    if all(early) and any(cell.endswith(".10") or "M" in cell for cell in cells):
        return [f"{found[1]}-{found[2]:0>2}-01" for found in filter(None, early)]
    return None


def _with_separators(cells: list[str]) -> list[str] | None:
    """31012024 as 31/01/2024, if all are dates of that kind. 20240131 sorts as it is."""
    width = 6 if max(map(len, cells)) <= 6 else 8
    digits = [cell.zfill(width) for cell in cells]
    if all(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])(\d\d)?", cell) for cell in digits):
        return None
    spelled = [f"{cell[:2]}/{cell[2:4]}/{cell[4:]}" for cell in digits]
    for order in _MEANINGS if width == 6 else ("dmy", "mdy"):
        parts = filter(None, map(_THREE_PARTS.match, spelled))
        if not any(np.isnan(_seconds(_iso(found, order))) for found in parts):
            return spelled
    return None


def _possible_orders(parts: re.Match[str]) -> list[str]:
    orders = ["dmy"] if parts[2] == "." else ["dmy", "mdy"]
    return [*orders, "ymd"] if len(parts[4]) == len(parts[1]) == 2 else orders


def _iso(parts: re.Match[str], order: str) -> str:
    named = dict(zip(order, (parts[1], parts[3], parts[4]), strict=True))
    rest = parts.string[parts.end() :]
    if not (1 <= int(named["m"]) <= 12 and 1 <= int(named["d"]) <= 31):
        return ""
    return f"{_full_year(named['y'])}-{named['m']:0>2}-{named['d']:0>2}{rest}"


def _full_year(digits: str) -> int:
    """Two digits are read as `strptime` reads them: 69 is 1969, and 68 is 2068."""
    return int(digits) if len(digits) == 4 else (int(digits) - 69) % 100 + 1969


def _evident_reading(readings: dict[str, Floats], fault: _Fault) -> Floats:
    """The one order of day, month and year that the dates allow, or that gives them a rhythm."""
    whole = {name: times for name, times in readings.items() if not np.isnan(times).any()}
    if not whole:
        return min(readings.values(), key=lambda times: np.isnan(times).sum())
    whole = {name: times for name, times in whole.items() if _is_regular(times)} or whole
    spans = {name: np.ptp(times) + DAY for name, times in whole.items()}
    if "ymd" in whole and len(whole) > 1:  # Days taken for years stretch over decades.
        shortest = min(span for name, span in spans.items() if name != "ymd")
        if spans["ymd"] > 5 * shortest:
            del whole["ymd"]
        elif shortest > 5 * spans["ymd"]:
            return whole["ymd"]
    first, *others = whole.values()
    for other in others:
        if (differs := other != first).any():
            raise AmbiguousError(
                fault(int(differs.argmax()), "can be read in several ways: give --date-order."),
                *(Reading(_MEANINGS[name], {"date_order": name}) for name in whole),
            )
    return first


def _is_regular(times: Floats) -> bool:
    steps = np.diff(np.unique(times // DAY))
    return len(steps) >= _FEWEST_FOR_RHYTHM and bool(steps.max() <= 5 * np.median(steps))


def _seconds(cell: str) -> float:
    """NaN if the text is no date."""
    if (quarter := _QUARTER.fullmatch(cell)) and (year := quarter[1] or quarter[3]):
        cell = f"{year}-{3 * int(quarter[2]) - 2:02}-01"
    elif week := _SPAN_OF_DAYS.fullmatch(cell):
        cell = week[1]
    elif month := _YEAR_AND_MONTH.fullmatch(cell):
        cell = f"{month[1]}-{month[2]:0>2}-01"
    try:
        try:
            moment = datetime.fromisoformat(cell)
        except ValueError:
            moment = _spelled_out(cell)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH).total_seconds()
    except ValueError, OverflowError, Warning:
        return np.nan


def _spelled_out(cell: str) -> datetime:
    from dateutil.parser import parse

    if is_missing(cell) or is_number(cell):
        raise ValueError(cell)
    with warnings.catch_warnings(action="error"):  # An unknown zone is only a warning there.
        moment: datetime = parse(cell, default=datetime(4, 1, 1))
    if moment.year == 4:  # "March" or "10:30" alone has no place in time.
        raise ValueError(cell)
    return moment


def _values(array: Any, kind: Any) -> Any:
    """An Arrow array without nulls, through its buffer: the usual way imports pandas."""
    return np.frombuffer(array.buffers()[1], kind, len(array) + array.offset)[array.offset :]
