"""A table's rows as examples to score. Unlike a table of scores, each value is kept as it is."""

import os
import re
from typing import Any

import numpy as np

from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables.columns.ids import ID
from bayesbounds.tables.columns.resolver import Said, resolve
from bayesbounds.tables.formats.byte_sources import ByteSource, TextSource, damaged
from bayesbounds.tables.formats.columnar import ParquetTable
from bayesbounds.tables.formats.delimited import DelimitedTable
from bayesbounds.tables.formats.delimited_blocks import records_of
from bayesbounds.tables.formats.json_files import JsonLinesTable, line_blocks, parse
from bayesbounds.tables.formats.records import RowsTable
from bayesbounds.tables.opening import is_path, open_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Request, Table
from bayesbounds.wording import counted, listed

type Row = dict[str, Any]

_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?(e[-+]\d+)?")


def read_examples(
    source: Any, population: bool, options: ReadOptions | None = None, said: Said | None = None
) -> list[Row]:
    """The rows of a frame, or of a CSV, JSON, JSON Lines, Parquet or Excel file.

    `said` has the command's --id and --ignore, which matter only for a population.
    """
    options = options or ReadOptions()
    if is_path(source):
        file = ByteSource.open(os.fspath(source))  # A pipe is set aside, so it can be read twice.
        table = open_table(file.path, "examples", options)
        table.name = file.name
        if not (rows := _rows(table, file, options)):
            raise InputError(f"{file.name} has no rows.")
    else:
        rows = _frame_rows(source)
    if population and rows:
        _check_no_repeats(table if is_path(source) else open_table(source, "examples"), said)
    return rows


def _check_no_repeats(table: Table, said: Said | None) -> None:
    """Rows of one example are not independent draws."""
    columns = resolve(table, [ID], said or {})
    if not (ids := columns[ID]):
        return
    batch = table.read(Request((), ids))
    hashes = batch.hashes(ids, excused=True)
    if not (repeats := len(hashes) - len(np.unique(hashes))):
        return
    evidence = (
        f"In {table.name}, {counted(repeats, 'row')} repeat an earlier value of {listed(ids)}. A "
        "claim about a population needs independent examples, so keep one row for each."
    )
    if said is None:
        raise InputError(f"{evidence} If they are independent, pass the rows as a list.")
    raise AmbiguousError(
        evidence,
        Reading("the claim is about just these rows", {"population": False}),
        Reading("the rows are independent", {"id": None, "ignore": [*columns.ignored, *ids]}),
    )


def _frame_rows(source: Any) -> list[Row]:
    import narwhals

    frame = narwhals.from_native(source, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame):
        raise InputError(f"Cannot read a {type(source).__name__}: pass its rows as a list.")
    return frame.rows(named=True)


def _rows(table: Table, file: ByteSource, options: ReadOptions) -> list[Row]:
    if isinstance(table, DelimitedTable):
        return _delimited_rows(table)
    if isinstance(table, JsonLinesTable):
        return [record for block, _ in line_blocks(table.text) for _, record in block]
    if isinstance(table, ParquetTable):
        from pyarrow.parquet import ParquetFile

        with damaged(file.name, "Parquet file"):
            rows: list[Row] = ParquetFile(table.path).read().to_pylist()
        return rows
    if not isinstance(table, RowsTable):
        raise InputError(f"{file.name} is a log of scores, not a table of examples. Add --replay.")
    if not file.head().startswith(b"PK"):
        document = parse(file.name, TextSource.open(file, options.encoding).read())
        if isinstance(document, list):
            return document
    return [
        {name: _whole(value) for name, value in zip(table.names, row, strict=True)}
        for row in table.rows
        if any(value not in ("", None) for value in row)
    ]


def _delimited_rows(table: DelimitedTable) -> list[Row]:
    table.read(Request((), table.columns))  # It refuses ragged rows and open quotes.
    records = records_of([table.text.read()], table.separator)
    body = [row for first, _, row in records if first > table.header_lines and "".join(row).strip()]
    columns = {
        name: _typed([row[place] if place < len(row) else "" for row in body])
        for place, name in enumerate(table.names)
        if name in table.head
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _typed(cells: list[str]) -> list[Any]:
    """Numbers, if each would be written back as it stands: "007" and "1.10" stay text."""
    numbers: list[float | None] = []
    for cell in cells:
        if not cell:
            numbers.append(None)
            continue
        if not _NUMBER.fullmatch(cell):
            return cells
        numbers.append(int(cell) if cell.lstrip("-").isdigit() else float(cell))
        if repr(numbers[-1]) != cell:
            return cells
    return numbers if any(cells) else cells


def _whole(value: Any) -> Any:
    """A workbook stores every number as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
