"""NumPy arrays, and what converts to one, as tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from bayesbounds.core.checks import as_floats
from bayesbounds.errors import InputError
from bayesbounds.tables.aligning import aligned
from bayesbounds.tables.head import Head, head_size
from bayesbounds.tables.limits import check_columns
from bayesbounds.tables.table import Batch, Piece, Request, Table

_CELLS, _LEAST_ROWS = 2**21, 256


@dataclass(kw_only=True)
class ArrayTable(Table):
    values: Any = field(repr=False)

    is_array = True

    def pieces(self, request: Request) -> Iterator[Piece]:
        if request.text:
            raise InputError(f"{self.name} is a plain array; use a data frame to name columns.")
        size = max(_LEAST_ROWS, _CELLS // self.values.shape[1])
        for start in range(0, len(self.values), size):
            yield partial(self._batch, request, start, size)

    def _batch(self, request: Request, start: int, size: int) -> Batch:
        block = self.values[start : start + size]
        if request.numbers != self.columns:
            block = block[:, [*map(self.columns.index, request.numbers)]]
        return Batch(
            request.numbers,
            block.astype(float, copy=False),
            {},
            lambda row: f"{self.name}, row {row}",
            np.arange(start, start + len(block)),
            progress=len(block) / len(self.values),
        )


def array_table(name: str, source: Any) -> Table:
    """A table from an array, a list of rows or a list of records."""
    if isinstance(source, list) and source and isinstance(source[0], Mapping):
        header = list({key: None for record in source for key in record})
        return _rows(name, header, ([record.get(key) for key in header] for record in source))
    rows = aligned(**{name: source})[0] if _starts_with_series(source) else source
    try:
        values = np.asanyarray(rows)
    except ValueError:
        raise InputError(f"{name} is ragged: its rows differ in length.") from None
    if values.dtype.names:
        return _rows(name, values.dtype.names, values.tolist())
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"{name} must have rows and columns; got shape {values.shape}.")
    values = values.reshape(len(values), -1)
    check_columns(name, values.shape[1])
    header = [str(place) for place in range(values.shape[1])]
    if values.dtype.kind in "OUS":
        return _rows(name, header, values.tolist())
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers; got {values.dtype}.")
    if type(values) is not np.ndarray:
        values = as_floats(name, values)
    values = np.asarray(values)
    start = partial(_column, values[: head_size(len(header))])
    head = Head({column: place for place, column in enumerate(header)}, start)
    return ArrayTable(name, head, numeric=frozenset(header), values=values)


def _starts_with_series(source: Any) -> bool:
    return isinstance(source, list | tuple) and any(hasattr(row, "iloc") for row in source[:1])


def _column(values: Any, place: int) -> Any:
    return values[:, place].tolist()


def _rows(name: str, header: Any, rows: Any) -> Table:
    from bayesbounds.tables.formats.records import RowsTable

    listed = list(rows)
    return RowsTable.of(name, header, listed, range(len(listed)))
