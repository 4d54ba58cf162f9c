"""JSON Lines, and JSON documents that hold a table."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from bayesbounds.errors import InputError
from bayesbounds.tables import limits
from bayesbounds.tables.cells import Spelling, as_text, is_missing, is_number
from bayesbounds.tables.formats.byte_sources import LiveSource, TextSource
from bayesbounds.tables.formats.header import column_names
from bayesbounds.tables.formats.records import RowsTable, spelling_of, values_batch
from bayesbounds.tables.head import HEAD_ROWS, head_of, head_size
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Piece, Request, Table
from bayesbounds.wording import listed

_BLOCK = 2**21


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]
        raise ValueError(f"an object has the repeated key {listed(repeated)}")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def parse(place: str, text: str) -> Any:
    """One JSON value. NaN and Infinity are accepted, since Python's tools write them."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise limits.too_deep(place) from None
    except ValueError as error:
        raise InputError(f"{place} is not valid JSON: {error}.") from None


def line_blocks(text: TextSource) -> Iterator[tuple[list[tuple[int, dict[str, Any]]], float]]:
    """Blocks of a JSON Lines file's objects, each with its line number."""
    number = 0
    for block, share in text.blocks(_BLOCK):
        records = []
        for line in text.decode(block).removesuffix("\n").split("\n"):
            number += 1
            if line.strip():
                place = f"{text.name}, row {number}"
                records.append((number, _record(place, parse(place, line.lstrip("\ufeff")))))
        yield records, share


def document_table(name: str, document: Any, options: ReadOptions) -> Table | None:
    """A list of objects, or the `columns` and `data` that MLflow and W&B write."""
    if isinstance(document, list) and document and all(isinstance(r, dict) for r in document):
        records = [_flat(name, record) for record in document]
        header = list({key: None for record in records for key in record})
        limits.check_columns(name, len(header))
        rows = [[record.get(key) for key in header] for record in records]
        table = RowsTable.of(name, header, rows, decimal=options.decimal)
    elif isinstance(document, dict) and all(
        isinstance(document.get(key), list) for key in ("columns", "data")
    ):
        table = RowsTable.of(name, document["columns"], document["data"], decimal=options.decimal)
        table.is_run = True
    else:
        return None
    table.last_row = options.last_row
    return table


@dataclass(kw_only=True)
class JsonLinesTable(Table):
    """One object to a line. Nested objects give columns such as "scores.a"."""

    text: TextSource
    spelling: Spelling
    keys: dict[str, str]
    firsts: dict[str, str]

    @classmethod
    def open(cls, text: TextSource, options: ReadOptions) -> JsonLinesTable:
        live = isinstance(text.source, LiveSource)
        start: list[dict[str, Any]] = []
        firsts: dict[str, Any] = {}
        for records, _ in line_blocks(text):  # All of it: a key may first appear on the last line.
            for _, nested in records:
                record = _flat(text.name, nested)
                if len(start) < HEAD_ROWS:
                    start.append(record)
                if not record.keys() <= firsts.keys():
                    firsts |= {key: value for key, value in record.items() if key not in firsts}
                    limits.check_columns(text.name, len(firsts))
            if live and start:
                break
        keys = dict(zip(column_names(text.name, [*map(as_text, firsts)]), firsts, strict=True))
        rows = [[record.get(key) for key in firsts] for record in start[: head_size(len(keys))]]
        values = (value for row in [*rows, firsts.values()] for value in row)
        table = cls(
            text.name,
            head_of(tuple(keys), rows),
            last_row=options.last_row,
            text=text,
            spelling=spelling_of(values, options.decimal),
            keys=keys,
            firsts={name: as_text(firsts[key]) for name, key in keys.items()},
        )
        table.live = live
        return table

    def holds_numbers(self, column: str) -> bool:
        """A key that first appears below the head is judged by its first value."""
        first = self.firsts[column]
        if any(self.head[column]) or is_missing(first):
            return super().holds_numbers(column)
        return is_number(first)

    def pieces(self, request: Request) -> Iterator[Piece]:
        if isinstance(self.text.source, LiveSource):
            self.text.source.started = True
        for records, share in line_blocks(self.text):
            yield partial(self._batch, request, records, share)

    def _batch(
        self, request: Request, records: list[tuple[int, dict[str, Any]]], share: float
    ) -> Batch:
        flat = [_flat(self.name, record) for _, record in records]
        numbers = [number for number, _ in records]
        return values_batch(
            {n: [row.get(self.keys[n]) for row in flat] for n in request.numbers + request.text},
            request,
            self.spelling,
            lambda row: f"{self.name}, row {numbers[row]}",
            share,
        )


def _record(place: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f'{place} must be a JSON object, such as {{"id": 1, "score": 0.5}}.')
    return value


def _flat(name: str, record: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    if depth > limits.MOST_NESTING:
        raise limits.too_deep(name)
    if not {dict, list} & set(map(type, record.values())):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{k}": item for k, item in _flat(name, value, depth + 1).items()}
        elif isinstance(value, list):
            items = _flat(name, {str(i): item for i, item in enumerate(value)}, depth + 1)
            flat[key] = str(list(items.values()))
        else:
            flat[key] = value
    return flat
