"""Tables whose cells arrive as Python values: JSON, workbooks and evaluation logs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from bayesbounds.errors import InputError
from bayesbounds.tables.arrow import from_numpy, to_batch
from bayesbounds.tables.cells import Spelling, as_text
from bayesbounds.tables.formats.header import column_names
from bayesbounds.tables.head import head_of, head_size
from bayesbounds.tables.table import Batch, Piece, Request, Table

_CELLS = 2**19
_NUMBERS = {int, float, bool, type(None)}


def values_batch(
    columns: dict[str, Sequence[Any]],
    request: Request,
    spelling: Spelling,
    places: Callable[[int], str],
    progress: float,
    totals: int = 0,
) -> Batch:
    """A batch from lists of values. Numbers stay exact; text is read as in a CSV file."""
    arrays = {}
    for name, values in columns.items():
        if name in request.text:
            arrays[name] = pa.array(map(as_text, values), pa.string())
        elif set(map(type, values)) <= _NUMBERS and not _has_huge_integer(values):
            arrays[name] = from_numpy(np.array(values, dtype=float))
        else:
            arrays[name] = pa.array((_spelled(value, spelling) for value in values), pa.string())
    batch = pa.RecordBatch.from_pydict(arrays)
    return to_batch(batch, request, spelling, places, np.arange(len(batch)), totals, progress)


def spelling_of(values: Iterator[Any], stated: str | None) -> Spelling:
    """How numbers that were stored as text are written."""
    return Spelling.infer({value for value in values if isinstance(value, str)}, ",", stated)


@dataclass(kw_only=True)
class RowsTable(Table):
    """Rows held in memory. `places` has each row's number, or a phrase that says where it is."""

    rows: Sequence[Sequence[Any]] = field(repr=False)
    places: Sequence[int | str] = field(repr=False)
    names: tuple[str, ...]
    spelling: Spelling
    totals: int = 0
    hides_percent: bool = False

    @classmethod
    def of(
        cls,
        name: str,
        header: Sequence[object],
        rows: Sequence[Sequence[Any]],
        places: Sequence[int | str] | None = None,
        decimal: str | None = None,
    ) -> RowsTable:
        names = column_names(name, [as_text(cell) for cell in header])
        places = range(1, len(rows) + 1) if places is None else places
        for place, row in zip(places, rows, strict=True):
            if not isinstance(row, list | tuple) or len(row) != len(names):
                raise InputError(
                    f"{name}, row {place} is ragged: it is not a list of {len(names)} values."
                )
        start = rows[: head_size(len(names))]
        head = head_of(names, start)
        spelling = spelling_of((value for row in start for value in row), decimal)
        return cls(name, head, rows=rows, places=places, names=names, spelling=spelling)

    def pieces(self, request: Request) -> Iterator[Piece]:
        if self.hides_percent and any(request.percent_in(c) != 1 for c in request.numbers):
            raise InputError(
                f"{self.name} has cells shown as percentages, and stores 87% as 0.87. Use the "
                "range "
                "0 to 1, or format the cells as plain numbers."
            )
        size = max(8, _CELLS // max(len(self.names), 1))
        for start in range(0, len(self.rows), size):
            yield partial(self._batch, request, range(start, min(start + size, len(self.rows))))

    def _batch(self, request: Request, span: range) -> Batch:
        kept = [
            index
            for index in span
            if request.keep_empty or any(value not in ("", None) for value in self.rows[index])
        ]
        at = {name: place for place, name in enumerate(self.names)}
        columns: dict[str, Sequence[Any]] = {
            name: [self.rows[index][at[name]] for index in kept]
            for name in request.numbers + request.text
        }

        def locate(row: int) -> str:
            place = self.places[kept[row]]
            return place if isinstance(place, str) else f"{self.name}, row {place}"

        totals = self.totals if span.start == 0 else 0
        return values_batch(
            columns, request, self.spelling, locate, len(span) / len(self.rows), totals
        )


def _has_huge_integer(values: Sequence[Any]) -> bool:
    return any(type(value) is int and abs(value) > 2**1000 for value in values)


def _spelled(value: Any, spelling: Spelling) -> str:
    """A true number in a spelling that cannot be taken for thousands."""
    if isinstance(value, float):
        return f"{value:.17e}".replace(".", spelling.mark)
    return as_text(value)
