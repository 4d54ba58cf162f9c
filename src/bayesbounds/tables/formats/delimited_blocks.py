"""One block of a CSV or TSV file, parsed by pyarrow."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from bayesbounds.errors import InputError
from bayesbounds.tables import limits
from bayesbounds.tables.arrow import from_numpy, matches, to_batch
from bayesbounds.tables.cells import is_name
from bayesbounds.tables.formats.header import unnamed
from bayesbounds.tables.table import Batch, Request
from bayesbounds.tables.totals import FOOT_ROWS, labelled_foot
from bayesbounds.wording import quoted

if TYPE_CHECKING:
    from bayesbounds.tables.formats.delimited import DelimitedTable

_NULLS = ["", "NA", "N/A", "NaN", "nan", "null", "NULL", "None"]
_PART_BYTES, _PART_BYTES_PER_COLUMN = 2**19, 2048
_COUNTED_BYTES = 2**18


@dataclass(frozen=True)
class Block:
    data: bytes
    line: int
    share: float


class Parser:
    """Parses blocks as plain numbers where it can, and otherwise a cell at a time."""

    def __init__(self, table: DelimitedTable, request: Request) -> None:
        self.table, self.request = table, request
        wanted = list(dict.fromkeys(request.numbers + request.text))
        as_text = dict.fromkeys(wanted, pa.string())
        as_numbers = dict.fromkeys(request.numbers, pa.float64()) | dict.fromkeys(
            request.text, pa.string()
        )
        convert = partial(pyarrow.csv.ConvertOptions, include_columns=wanted)
        self.as_text = partial(convert, column_types=as_text)
        self.as_numbers = convert(
            column_types=as_numbers, null_values=_NULLS, decimal_point=table.spelling.mark
        )
        mark = re.escape(table.separator.encode())
        filler = rb"[ \t]" if request.keep_empty else rb"[ \t%s]" % mark
        empty = (
            rb"(?:%s++|(?:\"\"%s)++\"\")" % (filler, mark) if not request.keep_empty else rb" ++"
        )
        self.empty_lines = re.compile(rb"(?m)^%s\r?$" % empty)

    def parse(self, block: Block, is_last: bool) -> Batch:
        table, totals = self.table, 0
        if is_last:
            block, totals = self._without_foot(block)
        columns = None
        if table.spelling.mark not in table.spelling.doubted:
            columns = self._read(block.data, self.as_numbers)
        if b'"' in block.data and (columns is None or columns.num_rows < count("\n", block.data)):
            self._check_quotes(block)
        origin = None
        if columns is None or self._may_hold_empty_rows(columns):
            cleaned = replace(block, data=self.empty_lines.sub(b"", block.data))
            if columns is None or len(cleaned.data) < len(block.data):
                block = cleaned
                columns, origin = self._read_as_text(block)
        if origin is None:
            origin = np.arange(columns.num_rows)
        locate = partial(self._locate, block)
        return to_batch(columns, self.request, table.spelling, locate, origin, totals, block.share)

    def _read(self, data: bytes, convert: Any) -> Any:
        """The block as an Arrow table, or None if it is not as `convert` expects."""
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.table.separator, newlines_in_values=b'"' in data
        )
        # Parts that stay in the processor's cache parse faster, but no row may span three.
        part = max(_PART_BYTES, _PART_BYTES_PER_COLUMN * len(self.table.names))
        sizes = [len(data) + 2]
        if part < len(data) and not parsing.newlines_in_values:
            sizes.insert(0, part)
        for size in sizes:
            reading = pyarrow.csv.ReadOptions(
                column_names=self.table.names, use_threads=False, block_size=size
            )
            with suppress(pa.ArrowInvalid):
                return pyarrow.csv.read_csv(pa.py_buffer(data or b"\n"), reading, parsing, convert)
        return None

    def _may_hold_empty_rows(self, columns: Any) -> bool:
        return all(
            name in self.request.text or columns[name].null_count for name in self.request.numbers
        )

    def _check_quotes(self, block: Block) -> None:
        """A quote that was never meant to open a cell would swallow the rows after it."""
        endings = (b"", b"\n", b"\n", b" ", self.table.separator.encode())
        for cell in self.table.quoted_cells.finditer(block.data):
            closed = cell[1] and block.data[cell.end() : cell.end() + 1] in endings
            if not closed and b"\n" in cell[0].rstrip():
                row = block.line + block.data.count(b"\n", 0, cell.start()) + 1
                raise InputError(
                    f"{self.table.name}, row {row}: a cell starts with a quote that is not closed "
                    'properly. Remove it, or quote the whole cell and double the quote: """text".'
                )

    def _read_as_text(self, block: Block) -> tuple[Any, Any]:
        """The block's cells as text, without the header where a file was pasted after another."""
        columns = self._read(block.data, self.as_text())
        if columns is None:
            raise self._fault(block)
        named = any(is_name(name, self.table.head.get(name, ())) for name in columns.schema.names)
        is_header = np.full(columns.num_rows, named)
        for name in columns.schema.names:
            if not is_header.any():
                break
            spelled = "" if name == unnamed(self.table.names.index(name)) else name
            literal = spelled.replace("\\E", "\\E\\\\E\\Q")
            is_header &= matches(
                columns[name].combine_chunks(), f"^[\\s\ufeff]*\\Q{literal}\\E\\s*$"
            )
        origin = np.flatnonzero(~is_header)
        return columns.take(from_numpy(origin)) if is_header.any() else columns, origin

    def _without_foot(self, block: Block) -> tuple[Block, int]:
        body, *lines = (b"\n" + block.data.rstrip(b"\r\n")).rsplit(b"\n", FOOT_ROWS)
        separator = self.table.separator
        starts = (line[:4096].decode(errors="ignore") for line in lines)
        rows = [next(records_of([start], separator), (0, 0, []))[2] for start in starts]
        if not (foot := labelled_foot(rows, self.table.names, self.table.head)):
            return block, 0
        return replace(block, data=b"\n".join([body, *lines[: foot[-1]]])[1:]), len(foot)

    def _rows(self, block: Block) -> Iterator[tuple[str, list[str]]]:
        for first, _, row in records_of([self.table.text.decode(block.data)], self.table.separator):
            if row:
                yield f"{self.table.name}, row {block.line + first}", row

    def _locate(self, block: Block, index: int) -> str:
        return next(islice(self._rows(block), index, None), (self.table.name, []))[0]

    def _fault(self, block: Block) -> InputError:
        width = len(self.table.names)
        for place, row in self._rows(block):
            if len(row) != width:
                return ragged(place, row, width, self.table.separator)
        return InputError(f"{self.table.name} is not valid CSV after row {block.line}.")


def ragged(place: str, row: list[str], width: int, separator: str) -> InputError:
    return InputError(
        f"{place} is ragged: it has {len(row)} cells where the header has {width}, starting "
        f"{quoted(row[0])}. Correct or delete the row; if the separator is not {separator!r}, pass "
        "--separator."
    )


def count(letter: str, data: bytes | memoryview) -> int:
    """How often a letter occurs, many times faster than `bytes.count` finds it."""
    letters = np.frombuffer(data, np.uint8)
    parts = (
        letters[start : start + _COUNTED_BYTES] for start in range(0, len(data), _COUNTED_BYTES)
    )
    return sum(int(np.count_nonzero(part == ord(letter))) for part in parts)


def records_of(texts: Iterable[str], separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each row with its first and last line numbers, from texts that hold whole lines."""
    csv.field_size_limit(max(csv.field_size_limit(), 8 * limits.MOST_ROW_BYTES))
    lines = (line for text in texts for line in io.StringIO(text, newline=""))
    reader, line = csv.reader(lines, delimiter=separator), 0
    for row in reader:
        yield line + 1, reader.line_num, row
        line = reader.line_num
