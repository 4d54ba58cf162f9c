"""A table's rows as examples to score. Unlike a table of scores, each value is kept as it is."""

import os
import re
from dataclasses import dataclass
from typing import Any

from bayesbounds.errors import InputError
from bayesbounds.tables.formats.byte_sources import ByteSource, TextSource, damaged
from bayesbounds.tables.formats.columnar import ParquetTable
from bayesbounds.tables.formats.delimited import DelimitedTable
from bayesbounds.tables.formats.delimited_blocks import records_of
from bayesbounds.tables.formats.json_files import JsonLinesTable, line_blocks, parse
from bayesbounds.tables.formats.records import RowsTable
from bayesbounds.tables.opening import is_path, open_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Request, Table

type Row = dict[str, Any]

_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?(e[-+]\d+)?")


@dataclass(frozen=True)
class ExampleFile:
    rows: list[Row]
    table: Table | None = None


def read_examples(source: Any, options: ReadOptions | None = None) -> ExampleFile:
    """The rows of a frame, or of a CSV, JSON, JSON Lines, Parquet or Excel file."""
    if not is_path(source):
        import narwhals

        frame = narwhals.from_native(source, pass_through=True)
        if isinstance(frame, narwhals.LazyFrame):
            frame = frame.collect()
        if not isinstance(frame, narwhals.DataFrame):
            raise InputError(f"Cannot read a {type(source).__name__}: pass its rows as a list.")
        return ExampleFile(frame.rows(named=True))
    options = options or ReadOptions()
    file = ByteSource.open(os.fspath(source))  # A pipe is set aside, so it can be read twice.
    table = open_table(file.path, "examples", options)
    table.name = file.name
    if not (rows := _rows(table, file, options)):
        raise InputError(f"{file.name} has no rows.")
    return ExampleFile(rows, table)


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
