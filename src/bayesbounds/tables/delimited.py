"""CSV and TSV files, parsed by pyarrow a block at a time."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from bayesbounds.errors import InputError
from bayesbounds.tables import limits
from bayesbounds.tables.arrow import from_numpy, matches, to_batch
from bayesbounds.tables.cells import Spelling, is_number
from bayesbounds.tables.header import column_names, find_header, unnamed
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.streams import HEAD_BYTES, STANDARD_INPUT, LiveSource, TextSource
from bayesbounds.tables.table import HEAD_ROWS, Batch, Piece, Request, Table, head_of
from bayesbounds.tables.totals import FOOT_ROWS, labelled_foot
from bayesbounds.wording import quoted

_SEPARATORS = [",", ";", "\t", "|"]
_LEAST_BLOCK, _MOST_BLOCK, _BYTES_PER_COLUMN = 2**22, 2**25, 2048
_NULLS = ["", "NA", "N/A", "NaN", "nan", "null", "NULL", "None"]


@dataclass(kw_only=True)
class DelimitedTable(Table):
    """A text file with a header. `names` has every column; `head` leaves out empty padding."""

    text: TextSource
    separator: str
    spelling: Spelling
    names: tuple[str, ...]
    header_lines: int

    hand_made = True

    @classmethod
    def open(cls, text: TextSource, options: ReadOptions) -> "DelimitedTable":
        live = isinstance(text.source, LiveSource)
        start = b""
        for block, _ in text.blocks(HEAD_BYTES * 4):
            start += block
            limits.check_row(text.name, len(start) // 8)
            if len(start.strip().split(b"\n", 12)) > (1 if live else 11):
                break
        sample = text.decode(start)
        separator = _separator(text.name, sample, options.separator)
        records = list(islice(_records(sample, separator), HEAD_ROWS + 100))
        rows = [row for _, _, row in records]
        limits.check_columns(text.name, max(map(len, rows), default=0))
        first = next(filter(None, rows), [])
        if text.name == STANDARD_INPUT and len(first) == 1 and is_number(first[0]):
            records.insert(0, (0, 0, ["value"]))  # Bare numbers from a pipe need no header.
            rows.insert(0, ["value"])
        at = find_header(text.name, rows)
        names = column_names(text.name, rows[at])
        body = [row for row in rows[at + 1 :] if any(map(str.strip, row))]
        head = head_of(names, body)
        spelling = Spelling.infer(
            {cell for cells in head.values() for cell in cells}, separator, options.decimal
        )
        for place, name in enumerate(names):
            if name == unnamed(place) and not any(map(str.strip, head[name])):
                del head[name]
        titled = any(cell.strip() for row in rows[:at] for cell in row)
        table = cls(
            text.name,
            head,
            [f"{text.name}: the header is row {at + 1}; what is above it was skipped."] * titled,
            text=text,
            separator=separator,
            spelling=spelling,
            names=names,
            header_lines=records[at][1],
        )
        table.live = live
        return table

    def pieces(self, request: Request) -> Iterator[Piece]:
        if isinstance(self.text.source, LiveSource):
            self.text.source.started = True
        size = min(max(_LEAST_BLOCK, _BYTES_PER_COLUMN * len(self.names)), _MOST_BLOCK)
        parser = _Parser(self, request)
        held, line, skip = None, self.header_lines, self.header_lines
        for block, share in self.text.blocks(size, self._row_boundary):
            if skip:
                *above, block = block.split(b"\n", skip)
                skip -= len(above)
                if skip:
                    continue
            current = _Block(block, line, share)
            line += _lines(block)
            if self.live:
                yield partial(parser.parse, current, is_last=True)
            elif held is None or len(block) < HEAD_BYTES:
                held = (
                    current
                    if held is None
                    else _Block(held.data + block, held.line, held.share + share)
                )
            else:
                yield partial(parser.parse, held, is_last=False)
                held = current
        if held is not None:
            yield partial(parser.parse, held, is_last=True)

    @property
    def quoted_cells(self) -> re.Pattern[bytes]:
        """Matches a cell that starts with a quote. Its group is the closing quote, if any."""
        return re.compile(
            rb'"(?<![^\n%s]")(?:[^"]++|"")*+("?)' % re.escape(self.separator.encode())
        )

    def _row_boundary(self, block: bytes) -> int:
        """The end of the last line that is not inside a quoted cell."""
        end = block.rfind(b"\n") + 1
        if b'"' not in block or block.count(b'"', 0, end) % 2 == 0:
            return end
        for cell in reversed(list(self.quoted_cells.finditer(block, 0, end))):
            if not cell[1] or cell.start() < end <= cell.end():
                end = block.rfind(b"\n", 0, cell.start()) + 1
        return end


@dataclass(frozen=True)
class _Block:
    data: bytes
    line: int
    share: float


class _Parser:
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

    def parse(self, block: _Block, is_last: bool) -> Batch:
        table, totals = self.table, 0
        if is_last:
            block, totals = self._without_foot(block)
        columns = None
        if table.spelling.mark not in table.spelling.doubted:
            columns = self._read(block.data, self.as_numbers)
        if b'"' in block.data and (columns is None or columns.num_rows < _lines(block.data)):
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
        reading = pyarrow.csv.ReadOptions(
            column_names=self.table.names, use_threads=False, block_size=len(data) + 2
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.table.separator, newlines_in_values=b'"' in data
        )
        try:
            parsed = pyarrow.csv.read_csv(pa.py_buffer(data or b"\n"), reading, parsing, convert)
        except pa.ArrowInvalid:
            return None
        batches = parsed.to_batches()
        if len(batches) == 1:
            return batches[0]
        arrays = [column.combine_chunks() for column in parsed.columns]
        return pa.RecordBatch.from_arrays(arrays, schema=parsed.schema)

    def _may_hold_empty_rows(self, columns: Any) -> bool:
        return all(
            name in self.request.text or columns[name].null_count for name in self.request.numbers
        )

    def _check_quotes(self, block: _Block) -> None:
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

    def _read_as_text(self, block: _Block) -> tuple[Any, Any]:
        """The block's cells as text, without the header where a file was pasted after another."""
        columns = self._read(block.data, self.as_text())
        if columns is None:
            raise self._fault(block)
        is_header = np.full(columns.num_rows, not all(map(is_number, columns.schema.names)))
        for name in columns.schema.names:
            if not is_header.any():
                break
            spelled = "" if name == unnamed(self.table.names.index(name)) else name
            literal = spelled.replace("\\E", "\\E\\\\E\\Q")
            is_header &= matches(columns[name], f"^[\\s\ufeff]*\\Q{literal}\\E\\s*$")
        origin = np.flatnonzero(~is_header)
        return columns.take(from_numpy(origin)) if is_header.any() else columns, origin

    def _without_foot(self, block: _Block) -> tuple[_Block, int]:
        body, *lines = (b"\n" + block.data.rstrip(b"\r\n")).rsplit(b"\n", FOOT_ROWS)
        separator = self.table.separator
        starts = (line[:4096].decode(errors="ignore") for line in lines)
        rows = [next(_records(start, separator), (0, 0, []))[2] for start in starts]
        head = {name: self.table.head.get(name, []) for name in self.table.names}
        if not (foot := labelled_foot(rows, head)):
            return block, 0
        return replace(block, data=b"\n".join([body, *lines[: foot[-1]]])[1:]), len(foot)

    def _rows(self, block: _Block) -> Iterator[tuple[str, list[str]]]:
        for first, _, row in _records(self.table.text.decode(block.data), self.table.separator):
            if row:
                yield f"{self.table.name}, row {block.line + first}", row

    def _locate(self, block: _Block, index: int) -> str:
        return next(islice(self._rows(block), index, None), (self.table.name, []))[0]

    def _fault(self, block: _Block) -> InputError:
        width = len(self.table.names)
        for place, row in self._rows(block):
            if len(row) != width:
                return InputError(
                    f"{place} is ragged: it has {len(row)} cells where the header has {width}, "
                    f"starting {quoted(row[0])}. Correct or delete the row; if the separator is "
                    f"not {self.table.separator!r}, pass --separator."
                )
        return InputError(f"{self.table.name} is not valid CSV after row {block.line}.")


def _lines(data: bytes) -> int:
    """The number of line ends, many times faster than `bytes.count` finds it."""
    letters = np.frombuffer(data, np.uint8)
    parts = (letters[start : start + HEAD_BYTES] for start in range(0, len(data), HEAD_BYTES))
    return sum(int(np.count_nonzero(part == ord("\n"))) for part in parts)


def _records(text: str, separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each row with its first and last line numbers."""
    csv.field_size_limit(max(csv.field_size_limit(), 8 * limits.MOST_ROW_BYTES))
    reader, line = csv.reader(io.StringIO(text, newline=""), delimiter=separator), 0
    for row in reader:
        yield line + 1, reader.line_num, row
        line = reader.line_num


def _separator(name: str, sample: str, stated: str | None) -> str:
    if stated is None and (declared := re.match(r"sep=(.)\r?\n", sample)):
        stated = declared[1]
    if stated is not None:
        separator = "\t" if stated in ("tab", "\\t") else stated
        if (
            len(separator.encode(errors="replace")) != 1
            or not separator.isascii()
            or separator in '"\r\n\0'
        ):
            raise InputError(f"--separator must be one plain character; got {quoted(stated)}.")
        return separator
    lines = [line[:600] for line in sample.replace("\0", "").splitlines()[:40] if line.strip()]
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    if len(present) == 1 and all(present[0] in line for line in lines):
        return present[0]  # Nothing to choose between, and the detector is slow to import.
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines), delimiters=_SEPARATORS)
    if dialect is None:
        raise InputError(f"Cannot tell what separates the cells of {name}. Pass --separator.")
    return str(dialect.delimiter) or "\x1f"
