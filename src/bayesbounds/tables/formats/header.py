"""Find the header among a file's first rows, and check its names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from bayesbounds.errors import InputError
from bayesbounds.tables.cells import is_missing, is_name, is_number, mostly_numbers
from bayesbounds.tables.formats.stacked_headers import Header, stacked_header
from bayesbounds.tables.limits import check_columns
from bayesbounds.tables.names import is_descriptive
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import listed

_BODY_ROWS = 50
_DASHES = re.compile(r":?[-–—=]*:?")


class OneRowHeaders(ReadOptions):
    """Options under which all that lies below a header's first row is data."""


def find_header(name: str, rows: Sequence[Sequence[str]], options: ReadOptions) -> Header:
    """The header among a file's first rows."""
    may_stack = not isinstance(options, OneRowHeaders)
    if may_stack and (stacked := stacked_header(rows)):
        return stacked
    at = _header_row(name, rows)
    note = None
    if any(cell.strip() for row in rows[:at] for cell in row):
        note = f"the header is row {at + 1}; what is above it was skipped"
    if may_stack and _is_rule(rows, at + 1):
        return Header(rows[at], at + 1, note or f"row {at + 2} holds only dashes, and was skipped")
    return Header(rows[at], at, note)


def _header_row(name: str, rows: Sequence[Sequence[str]]) -> int:
    """The index of the header: the first row as wide as the table, past any title."""
    filled = [{place for place, cell in enumerate(row) if cell.strip()} for row in rows[:100]]
    present = [index for index, places in enumerate(filled) if places]
    if not present:
        raise InputError(f"{name} is empty.")
    widest = sorted(len(filled[index]) for index in present)[len(present) * 3 // 4]

    def is_title(index: int) -> bool:
        """A title starts in the first column and is short, or stands apart from a later header."""
        later = [other for other in present if other > index]
        if not later or any(map(is_number, rows[index][:1])):
            return False
        if len(filled[index]) == 1 and rows[index][0].startswith(("# ", "sep=")):
            return True
        if len(filled[index]) == 1 < widest:
            return 0 in filled[index] or widest > 2
        wordy = any(_is_wordy(rows, i) and len(filled[i]) >= widest for i in later[:8])
        return wordy and (
            len(filled[index]) < widest - (0 not in filled[index]) or stands_apart(index)
        )

    def stands_apart(index: int) -> bool:
        after = next((i for i in present if i > index and not filled[i - 1]), None)
        block = [] if after is None else [i for i in present if index <= i < after]
        return 0 < len(block) <= 6 and after is not None and _is_wordy(rows, after)

    start = next(index for index in present if not is_title(index))
    if _looks_like_data(rows, start):
        raise InputError(
            f"{name} has no header: row {start + 1} looks like data. Add a first row that names "
            "the columns, with at least one name that is not a number."
        )
    return start


def column_names(name: str, header: Sequence[str]) -> tuple[str, ...]:
    """The header's names, trimmed. A column without one is called "(column N)"."""
    check_columns(name, len(header))
    names = [cell.strip() or unnamed(place) for place, cell in enumerate(header)]
    counts = Counter(column.casefold() for column in names)
    if repeated := sorted({column for column in names if counts[column.casefold()] > 1}):
        raise InputError(f"{name} has a repeated column name: {listed(repeated)}. Rename one.")
    return tuple(names)


def check_distinct(what: str, labels: Iterable[str]) -> None:
    """Refuse labels that differ only as one label does when it is typed twice."""
    seen: dict[str, str] = {}
    for label in labels:
        other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(". "), label)
        if other != label:
            raise InputError(
                f"The {what} {other!a} and {label!a} differ only in letter case or "
                "spelling. Spell them alike if they are one, or further apart if they are two."
            )


def unnamed(place: int) -> str:
    return f"(column {place + 1})"


def _below(rows: Sequence[Sequence[str]], index: int, place: int) -> Iterator[str]:
    """The first values under a cell."""
    for line in rows[index + 1 : index + 1 + _BODY_ROWS]:
        if place < len(line) and not is_missing(line[place]):
            yield line[place]


def _numbers(rows: Sequence[Sequence[str]], index: int) -> Iterator[str]:
    for place, cell in enumerate(rows[index]):
        if not is_name(cell, _below(rows, index, place)):
            yield cell.strip()


def _is_wordy(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Whether every filled cell of a row is text, as in a header."""
    return not any(_numbers(rows, index)) and not any(
        is_missing(cell) for cell in rows[index] if cell.strip()
    )


def _is_rule(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Whether the row under the header is a line of dashes, and no example that lacks scores."""
    cells = [cell.strip() for row in rows[index : index + 1] for cell in row]
    if not any(cells) or not all(_DASHES.fullmatch(cell) for cell in cells):
        return False
    has_ids = any(
        cell and (is_descriptive(name) or not mostly_numbers([*_below(rows, index, place)]))
        for place, (name, cell) in enumerate(zip(rows[index - 1], cells[:100], strict=False))
    )
    return has_ids or any(len(cell) > 1 for cell in cells)


def _is_index(cells: Sequence[str]) -> bool:
    """Whether cells label rows: with words or whole numbers, most of them distinct."""
    labels = {cell for cell in cells if cell.strip().isdecimal() or not is_number(cell)}
    return len(labels) > max(2, len(cells) / 4) and labels == set(cells)


def _looks_like_data(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Names may be numbers (steps, seeds) if something else marks the row as a header."""
    row, numbers = rows[index], list(_numbers(rows, index))
    if not numbers or is_descriptive(row[0]):
        return False
    below = [list(_below(rows, index, place)) for place in range(min(len(row), 1000))]
    if not row[0].strip() and _is_index(below[0]):
        return False
    if len(numbers) > 2 and numbers == [str(at) for at in range(len(numbers))]:
        return False
    for cell, cells in zip(row, below, strict=False):
        if cells and not is_number(cell) and not is_missing(cell) and all(map(is_number, cells)):
            return False
    scores = {c for cell, cells in zip(row, below, strict=False) if is_number(cell) for c in cells}
    small = all(cell.strip() in ("1", "1.0") or cell.strip().startswith("0") for cell in scores)
    large_names = all(cell.isdecimal() and float(cell) > 1 for cell in numbers)
    return not (scores and small and large_names and len(set(numbers)) == len(numbers))
