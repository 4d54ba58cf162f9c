"""A column of times, as numbers that sort in time order."""

import re
import warnings
from datetime import UTC, datetime
from functools import partial

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.errors import InputError
from bayesbounds.tables.arrow import categories
from bayesbounds.tables.cells import Spelling, is_missing, is_number
from bayesbounds.tables.table import Batch
from bayesbounds.wording import quoted

_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_QUARTER = re.compile(r"(\d{4})[ -]?Q([1-4])", re.IGNORECASE)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read_times(batch: Batch, column: str, date_order: str | None) -> Floats:
    """Numbers as they are, and dates as seconds since 1970. A time without a zone is UTC."""
    cells, rows = categories(batch.text[column])

    def fault(index: int, problem: str) -> InputError:
        place = batch.place(int(np.argmax(rows == index)), column)
        return InputError(f"{place}: {quoted(cells[index])} {problem}")

    if all(map(is_number, cells)):
        read = Spelling.infer(cells[:500], ",", None).number
    else:
        order = date_order or _evident_order(cells)
        for index, cell in enumerate(cells):
            parts = _DAY_AND_MONTH.match(cell)
            if order is None and parts and int(parts[1]) != int(parts[3]):
                raise fault(
                    index, "could be day first or month first. Pass --date-order dmy or mdy."
                )
        read = partial(_seconds, day_first=order == "dmy")
    times = np.empty(len(cells))
    for index, cell in enumerate(cells):
        try:
            times[index] = read(cell)
        except ValueError, OverflowError, Warning, ArithmeticError:
            times[index] = np.nan
    if not np.isfinite(times).all():
        raise fault(
            int(np.argmin(np.isfinite(times))),
            "is not a date or a number like the others. Write it as 2024-01-31, or pass "
            "--ignore for this column to use the order of the rows.",
        )
    return times[rows]


def _evident_order(cells: list[str]) -> str | None:
    for parts in filter(None, map(_DAY_AND_MONTH.match, cells)):
        if int(parts[1]) > 12 or parts[2] == ".":
            return "dmy"
        if int(parts[3]) > 12:
            return "mdy"
    return None


def _seconds(cell: str, day_first: bool) -> float:
    if quarter := _QUARTER.fullmatch(cell):
        cell = f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}-01"
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        moment = _spelled_out(cell, day_first)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH).total_seconds()


def _spelled_out(cell: str, day_first: bool) -> datetime:
    from dateutil.parser import parse

    parts = _DAY_AND_MONTH.match(cell)
    if is_missing(cell) or is_number(cell) or (parts and int(parts[3 if day_first else 1]) > 12):
        raise ValueError(cell)
    with warnings.catch_warnings(action="error"):  # An unknown zone is only a warning there.
        moment: datetime = parse(
            cell, dayfirst=day_first and bool(parts), default=datetime(4, 1, 1)
        )
    if moment.year == 4:  # "March" or "10:30" alone has no place in time.
        raise ValueError(cell)
    return moment
