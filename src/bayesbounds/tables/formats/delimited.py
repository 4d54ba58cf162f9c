"""CSV and TSV files: their separator, their header, and their blocks of whole rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

from bayesbounds.errors import InputError
from bayesbounds.tables import limits
from bayesbounds.tables.cells import Spelling, is_missing, is_name, is_number
from bayesbounds.tables.formats.byte_sources import (
    HEAD_BYTES,
    STANDARD_INPUT,
    LiveSource,
    TextSource,
)
from bayesbounds.tables.formats.delimited_blocks import (
    Block,
    Parser,
    count,
    ragged,
    records_of,
)
from bayesbounds.tables.formats.header import column_names, find_header, unnamed
from bayesbounds.tables.formats.stacked_headers import header_without_row_names
from bayesbounds.tables.head import head_of, head_size
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Piece, Request, Table
from bayesbounds.wording import quoted

_SEPARATORS = [",", ";", "\t", "|"]
_QUOTED_NAMES = re.compile(r'(?:"[^"]*" )*(?:"[^"]*"?)?')  # The line may have been cut short.
_QUOTED_START = re.compile(r'"[^"]*" ')
_LEAST_BLOCK, _MOST_BLOCK, _BYTES_PER_COLUMN = 2**22, 2**25, 2048
_TITLE_ROWS, _MOST_HEAD_LETTERS = 100, 2**25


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
    def open(cls, text: TextSource, options: ReadOptions) -> DelimitedTable:
        live = isinstance(text.source, LiveSource)
        separator, records = _first_records(text, options.separator, live)
        rows = [row for _, _, row in records]
        limits.check_columns(text.name, max(map(len, rows), default=0))
        first, *rest = [row for row in rows if row] or [[]]
        below = (row[0] for row in rest)
        if text.name == STANDARD_INPUT and len(first) == 1 and not is_name(first[0], below):
            records.insert(0, (0, 0, ["value"]))  # Bare numbers from a pipe need no header.
            rows.insert(0, ["value"])
        is_quoted = text.start().lstrip().startswith('"')
        header = header_without_row_names(rows, separator, is_quoted)
        header = header or find_header(text.name, rows, options)
        at, names = header.last, column_names(text.name, header.cells)
        body = [row for row in rows[at + 1 :] if any(map(str.strip, row))]
        start = [row for row in body[: head_size(len(names))] if len(row) == len(names)]
        if len(body) > 1 and not start:  # With no head, the columns' roles would be guesses.
            line = records[rows.index(body[0], at + 1)][0]
            error = ragged(f"{text.name}, row {line}", body[0], len(names), separator)
            if all(len(row) == len(names) + 1 for row in body):
                raise InputError(f"{error} If each row starts with its name, add a heading for it.")
            raise error
        spelling = Spelling.infer(set().union(*start), separator, options.decimal)
        kept = [
            name if name != unnamed(place) or any(row[place].strip() for row in start) else None
            for place, name in enumerate(names)
        ]
        table = cls(
            text.name,
            head_of(kept, body),
            [f"{text.name}: {header.note}."] if header.note else [],
            metric_name=header.shared,
            last_row=options.last_row,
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
        parser = Parser(self, request)
        held, line, skip = None, self.header_lines, self.header_lines
        for block, share in self.text.blocks(size, self._row_boundary):
            if skip:
                *above, block = block.split(b"\n", skip)
                skip -= len(above)
                if skip:
                    continue
            current = Block(block, line, share)
            line += count("\n", block)
            if self.live:
                yield partial(parser.parse, current, is_last=True)
            elif held is None or len(block) < HEAD_BYTES:
                held = (
                    current
                    if held is None
                    else Block(held.data + block, held.line, held.share + share)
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
        if b'"' not in block or count('"', memoryview(block)[:end]) % 2 == 0:
            return end
        for cell in reversed(list(self.quoted_cells.finditer(block, 0, end))):
            if not cell[1] or cell.start() < end <= cell.end():
                end = block.rfind(b"\n", 0, cell.start()) + 1
        return end


def _first_records(
    text: TextSource, stated: str | None, live: bool
) -> tuple[str, list[tuple[int, int, list[str]]]]:
    """The separator, and enough rows to hold a title, the header and the head."""
    blocks = (block for block, _ in text.blocks(HEAD_BYTES * 4))
    start = b""
    for block in blocks:
        start += block
        limits.check_row(text.name, len(start) // 8)
        if len(start.strip().split(b"\n", 12)) > (1 if live else 11):
            break
    sample = text.decode(start)
    separator = _separator(text.name, sample, stated)
    lines = chain([sample], () if live else map(text.decode, blocks))
    records, width = [], 0
    for record in records_of(_up_to(_MOST_HEAD_LETTERS, lines), separator):
        records.append(record)
        width = max(width, len(record[2]))
        if len(records) >= head_size(width) + min(_TITLE_ROWS, 4 * head_size(width)):
            break
    return separator, records


def _up_to(letters: int, texts: Iterator[str]) -> Iterator[str]:
    for text in texts:
        yield text
        if (letters := letters - len(text)) < 0:
            return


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
    if _is_spaced(lines):
        return " "
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    if len(present) == 1 and all(present[0] in line for line in lines):
        return present[0]  # Nothing to choose between, and the detector is slow to import.
    if present == [","] and _is_one_column_with_decimal_commas(lines):
        return ";"
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines), delimiters=_SEPARATORS)
    if dialect is None:
        raise InputError(f"Cannot tell what separates the cells of {name}. Pass --separator.")
    return str(dialect.delimiter) or "\x1f"


def _is_spaced(lines: list[str]) -> bool:
    """Whether single spaces separate the cells, as R's `write.table` has it by default."""
    if len(lines) < 2 or not all(" " in line.strip() for line in lines[1:]):
        return False
    if lines[0].startswith('"') and _QUOTED_NAMES.fullmatch(lines[0]):
        return '" "' in lines[0] or all(map(_QUOTED_START.match, lines[1:]))
    return not any(mark in line for mark in _SEPARATORS for line in lines) and not all(
        is_number(line) for line in lines[1:] if not is_missing(line)
    )


def _is_one_column_with_decimal_commas(lines: list[str]) -> bool:
    """One name above numbers, which are not just pairs of 0 and 1 under a title."""
    name, *cells = lines
    return (
        "," not in name
        and is_name(name, cells)
        and all(is_number(cell) or is_missing(cell) for cell in cells)
        and any(re.search(r",(?![01]\s*$)", cell) for cell in cells)
    )
