"""Excel workbooks."""

import re
import zipfile
from typing import Any

from python_calamine import CalamineWorkbook

from bayesbounds.errors import InputError
from bayesbounds.tables import limits
from bayesbounds.tables.cells import as_text, is_number, plain_name
from bayesbounds.tables.formats.byte_sources import ByteSource, damaged
from bayesbounds.tables.formats.header import find_header
from bayesbounds.tables.formats.records import RowsTable
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Table
from bayesbounds.tables.totals import FOOT_ROWS, labelled_foot
from bayesbounds.wording import listed, quoted

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def open_workbook(source: ByteSource, options: ReadOptions) -> Table:
    """The one sheet that holds a table, or the sheet that the user named."""
    name = source.name
    with damaged(name, "workbook"):
        _check_size(source)
        hides_percent = _has_percent_format(source)
        with source.path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=False)
            for title in book.sheet_names
        }
        cells = sheets[_chosen(name, sheets, options.sheet)].to_python(skip_empty_area=False)
    found = find_header(name, [[as_text(cell) for cell in row] for row in cells[:200]], options)
    at = found.last
    used = [p for p, cell in enumerate(found.cells) if cell or any(r[p] != "" for r in cells[at:])]
    header = [found.cells[place] for place in used]
    first, *rows = ([row[place] for place in used] for row in cells[at:])
    numbered = [(at + 2 + index, row) for index, row in enumerate(rows) if row != first]
    rows, places = [row for _, row in numbered], [place for place, _ in numbered]
    table = RowsTable.of(name, header, rows, places, options.decimal)
    last = [[as_text(cell) for cell in row] for row in rows[-FOOT_ROWS:]]
    if foot := labelled_foot(last, table.names, table.head):
        table.rows, table.totals = rows[: len(rows) - len(last) + foot[-1]], len(foot)
    if found.note:
        table.notes.append(f"{name}: {found.note}.")
    table.hides_percent, table.last_row = hides_percent, options.last_row
    table.metric_name, table.hand_made = found.shared, True
    return table


def _chosen(name: str, sheets: dict[str, Any], wanted: str | None) -> str:
    if wanted is None:
        filled = [title for title, sheet in sheets.items() if _holds_numbers(sheet)] or list(sheets)
        if len(filled) != 1:
            raise InputError(f"{name} has several sheets: {listed(filled)}. Pick one with --sheet.")
        return filled[0]
    for title in sheets:
        if plain_name(title) == plain_name(wanted):
            return title
    raise InputError(f"{name} has no sheet {quoted(wanted)}. Its sheets are: {listed(sheets)}.")


def _holds_numbers(sheet: Any) -> bool:
    rows = sheet.to_python(nrows=100)
    return sum(any(is_number(as_text(cell)) for cell in row) for row in rows) > min(
        len(rows) // 2, 5
    )


def _has_percent_format(source: ByteSource) -> bool:
    with zipfile.ZipFile(source.path) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    used = styles.partition(b"<cellXfs")[2].partition(b"</cellXfs")[0]
    return bool(re.search(rb'numFmtId="(9|10)"', used) or re.search(rb'formatCode="[^"]*%', styles))


def _check_size(source: ByteSource) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can make it huge."""
    with zipfile.ZipFile(source.path) as archive:
        limits.check_members(source.name, archive.infolist())
        for member in archive.namelist():
            if "worksheets/" in member and (cells := _FILLED_CELL.findall(archive.read(member))):
                letters = max({column for column, _ in cells}, key=lambda c: (len(c), c))
                width = sum((code - 64) * 26**power for power, code in enumerate(letters[::-1]))
                if width * max(int(row) for _, row in cells) > limits.MOST_SHEET_CELLS:
                    raise InputError(
                        f"{source.name} has a sheet that spans more than the limit of "
                        f"{limits.MOST_SHEET_CELLS:,} cells. Save it as CSV."
                    )
