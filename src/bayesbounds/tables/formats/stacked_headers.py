"""Headers that are not one name over each column: pandas' pivots and R's row names."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from bayesbounds.tables.cells import is_missing, is_name, is_number, plain_name
from bayesbounds.tables.names import ID_NAMES

_MOST_LEVELS, _SOME_ROWS = 4, 20

type Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    """What names a table's columns.

    Attributes:
        cells: A name for each column, which may be blank.
        last: The index of the header's last row.
        note: What the reader of a report should know of how it was read.
        shared: What a header of several rows says of all its columns, such as "score".
    """

    cells: Sequence[str]
    last: int
    note: str | None = None
    shared: str | None = None


def joined_levels(labels: Sequence[Sequence[str]]) -> tuple[list[str], str | None]:
    """A name for each label of several levels, and the levels that were left out as shared.

    ("score", "a") and ("score", "b") become "a" and "b"; beside ("cost", "a"), "score/a" and so on.
    A label with only its first level is a column that `reset_index` put back.
    """
    full = [label for label in labels if any(label[1:])]
    levels = list(zip(*full, strict=True))
    kept = [at for at, level in enumerate(levels) if len(set(level)) > 1] or [len(levels) - 1]
    names = [
        "/".join(label[at] for at in kept if label[at]) if any(label[1:]) else label[0]
        for label in labels
    ]
    return names, "/".join(level[0] for at, level in enumerate(levels) if at not in kept) or None


def stacked_header(rows: Rows) -> Header | None:
    """The header, if it has a row for each level of the columns, as pandas writes a pivot.

    Below those rows pandas puts one that holds only the names of the index, if it has names.
    """
    top = [[cell.strip() for cell in row] for row in rows[: _MOST_LEVELS + 2]]
    if len(top) < 3 or len({len(row) for row in top[:3]}) > 1:
        return None
    for depth in range(2, min(len(top), _MOST_LEVELS + 1)):
        index = list(takewhile(bool, top[depth]))
        if _names_the_index(top[:depth], top[depth], len(index), rows[depth + 1 :][:_SOME_ROWS]):
            levels = [_unmerged(row[len(index) :]) for row in top[: depth - 1]]
            labels = list(zip(*levels, top[depth - 1][len(index) :], strict=True))
            names, shared = joined_levels(labels)
            return Header([*index, *names], depth, _note(depth + 1), shared)
    if not _repeats(top[0]) or (top[0][0] and top[1][0]):
        return None
    if (depth := len(list(takewhile(_is_text, top[:_MOST_LEVELS])))) < 2:
        return None
    labels = list(zip(*top[:depth], strict=False))
    if not top[0][0]:
        labels[0] = ("",)  # Over an index without a name stand the names of the levels.
    names, shared = joined_levels(labels)
    return Header(names, depth - 1, _note(depth), shared)


def header_without_row_names(rows: Rows, separator: str, is_quoted: bool) -> Header | None:
    """The header, if every row has one more cell: a row name, as R writes it, or an empty end."""
    at = next((at for at, row in enumerate(rows) if row and not row[0].startswith("#")), 0)
    body = [row for row in rows[at + 1 :] if row]
    if not body or any(len(row) != len(rows[at]) + 1 for row in body):
        return None
    if _is_text(body[0][1:]) and any(body[0][1:]) and not _is_text(body[-1][1:]):
        return None  # That is the header, under a title.
    if plain_name(body[0][0]) in ID_NAMES or not (is_quoted or _is_text(rows[at])):
        return None
    if not any(row[-1].strip() for row in body):
        return Header([*rows[at], ""], at)
    if len({row[0] for row in body}) < len(body):
        return None
    if separator == "," and not is_quoted and _may_have_stray_commas(body):
        return None
    note = "the header has one name fewer than the rows have cells, so the first cell names the row"
    return Header(["", *rows[at]], at, note)


def _names_the_index(levels: Rows, row: Sequence[str], width: int, below: Rows) -> bool:
    """Whether a row holds the index's names, and is no example that lacks its scores."""
    if not 0 < width < len(row) or any(row[width:]) or any(len(r) != len(row) for r in levels):
        return False
    if not all(level[width] for level in levels) or not all(levels[-1][width:]):
        return False
    if _repeats(levels[0][width:]):
        return True
    if _is_numbered(row) or any(plain_name(r[0]) in ID_NAMES for r in levels):
        return False
    if plain_name(row[0]) in ID_NAMES:
        return True
    if len(below) > 2 and all(map(_is_numbered, below)) and not any(map(_is_numbered, levels)):
        return True
    is_merged = not all(levels[0][width:]) and not any(is_number(r[0]) for r in levels)
    return is_merged or (not levels[0][0] and _is_text(levels[1]))


def _is_numbered(row: Sequence[str]) -> bool:
    return any(letter.isdigit() for cell in row[:1] for letter in cell)


def _may_have_stray_commas(body: Rows) -> bool:
    """Decimal commas, or a comma in unquoted text, also give each row one cell too many."""
    cells = [cell for row in body for cell in row]
    has_points = any("." in cell and is_number(cell) for cell in cells)
    return not has_points or any(cell.startswith(" ") for cell in cells)


def _unmerged(row: Sequence[str]) -> list[str]:
    """A workbook holds a merged cell's text in its first column only."""
    filled = [row[0]]
    for cell in row[1:]:
        filled.append(cell or filled[-1])
    return filled


def _repeats(row: Sequence[str]) -> bool:
    names = [cell for cell in row if cell]
    return len(set(names)) < len(names)


def _is_text(row: Sequence[str]) -> bool:
    return all(is_name(cell, ["0"]) and not is_missing(cell) for cell in row if cell)


def _note(rows: int) -> str:
    return f"the first {rows} rows are one header"
