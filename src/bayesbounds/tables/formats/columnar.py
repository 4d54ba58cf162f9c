"""Parquet files and data frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesbounds.tables import limits
from bayesbounds.tables.arrow import is_numeric, is_opaque, python_values, to_batch
from bayesbounds.tables.cells import Spelling
from bayesbounds.tables.formats.byte_sources import ByteSource, damaged
from bayesbounds.tables.formats.frames import PANDAS_INDEX, as_arrow, shared_level
from bayesbounds.tables.formats.header import column_names
from bayesbounds.tables.head import Head, head_size
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Piece, Request, Table

_CELLS, _LEAST_ROWS = 2**20, 512
_COLUMNS_AT_ONCE = 32

type Route = tuple[str, ...]  # A stored column's name, and then the fields that lead into it.
_DASK_INDEX = "__null_dask_index__"  # What Dask calls an unnamed index in Parquet.


@dataclass(kw_only=True)
class _ColumnarTable(Table):
    """Typed columns. A struct gives a column for each field, such as "scores.a"."""

    routes: dict[str, Route]
    spelling: Spelling
    length: int
    first_row: int

    def _pieces(self, request: Request, batches: Iterator[Any]) -> Iterator[Piece]:
        start = 0
        for columns in batches:
            yield partial(self._batch, request, columns, start)
            start += columns.num_rows

    def _batch(self, request: Request, columns: Any, start: int) -> Batch:
        wanted = _wanted(request)
        if wanted and wanted != columns.schema.names:
            routes = [self.routes[name] for name in wanted]
            if max(map(len, routes)) == 1:
                columns = columns.select([stored for (stored,) in routes]).rename_columns(wanted)
            else:
                columns = pa.record_batch([_follow(columns, route) for route in routes], wanted)
        return to_batch(
            columns,
            request,
            self.spelling,
            lambda row: f"{self.name}, row {row + self.first_row}",
            np.arange(start, start + columns.num_rows),
            progress=columns.num_rows / max(self.length, 1),
        )


@dataclass(kw_only=True)
class ParquetTable(_ColumnarTable):
    path: Path
    metadata: Any = field(repr=False)  # Parsing it takes long for a wide file.

    @classmethod
    def open(cls, source: ByteSource, options: ReadOptions) -> ParquetTable:
        with damaged(source.name, "Parquet file"):
            file = _parquet(source.path)
            columns = _columns_of(source.name, file.schema_arrow)
        start = _ParquetStart(source.name, source.path, file.metadata, columns)
        fields = _describe(columns, start.values, options)
        length = file.metadata.num_rows
        fields |= {"path": source.path, "metadata": file.metadata}
        return cls(source.name, **fields, length=length, first_row=1)

    def pieces(self, request: Request) -> Iterator[Piece]:
        columns = list(dict.fromkeys(self.routes[name][0] for name in _wanted(request)))
        pa.default_memory_pool().release_unused()  # The first rows took a buffer for each column.
        with damaged(self.name, "Parquet file"):
            file = _parquet(self.path, self.metadata)
            batches = file.iter_batches(_batch_rows(request), columns=columns)
            yield from self._pieces(request, batches)
        pa.default_memory_pool().release_unused()


@dataclass(kw_only=True)
class FrameTable(_ColumnarTable):
    frame: Any = field(repr=False)

    @classmethod
    def open(cls, name: str, source: Any, options: ReadOptions) -> FrameTable:
        frame = as_arrow(name, source)
        columns = _columns_of(name, frame.schema)
        fields = _describe(columns, partial(_first_values, frame, head_size(len(columns))), options)
        fields |= {"metric_name": shared_level(source), "length": frame.num_rows}
        return cls(name, **fields, first_row=0, frame=frame)

    def pieces(self, request: Request) -> Iterator[Piece]:
        return self._pieces(request, iter(self.frame.to_batches(_batch_rows(request))))


class _ParquetStart:
    """A Parquet file's first rows. A column is read on demand, with its neighbours of its kind."""

    def __init__(
        self, name: str, path: Path, metadata: Any, columns: dict[str, tuple[Route, Any]]
    ) -> None:
        self.name, self.path, self.metadata = name, path, metadata
        self.rows = head_size(len(columns))
        groups: dict[object, list[str]] = {}
        self.group_of: dict[str, list[str]] = {}
        for place, (route, kind) in enumerate(columns.values()):
            key = route if is_opaque(kind) else (is_numeric(kind), place // _COLUMNS_AT_ONCE)
            if route[0] not in self.group_of:
                self.group_of[route[0]] = groups.setdefault(key, [])
                groups[key].append(route[0])
        self.loaded: dict[str, Any] = {}

    def values(self, route: Route) -> list[Any]:
        if route[0] not in self.loaded:
            group = self.group_of[route[0]]
            self.loaded |= dict.fromkeys(group, self._read(group))
        start = self.loaded[route[0]]
        return [] if start is None else _first_values(start, self.rows, route)

    def _read(self, columns: list[str]) -> Any:
        batches = []
        with damaged(self.name, "Parquet file"):
            for batch in _parquet(self.path, self.metadata).iter_batches(
                self.rows, columns=columns
            ):
                batches.append(batch)
                if sum(map(len, batches)) >= self.rows:
                    break
        return pa.Table.from_batches(batches) if batches else None


def _parquet(path: Path, metadata: Any = None) -> Any:
    from pyarrow.parquet import ParquetFile

    # Without a buffer a whole row group is loaded, which may be the whole file.
    return ParquetFile(path, metadata=metadata, buffer_size=2**16, pre_buffer=False)


def _wanted(request: Request) -> list[str]:
    return list(dict.fromkeys(request.text + request.numbers))


def _batch_rows(request: Request) -> int:
    return max(_LEAST_ROWS, _CELLS // max(len(request.numbers), 8))


def _follow(columns: Any, route: Route) -> Any:
    array = columns[route[0]]
    for name in route[1:]:
        array = pc.struct_field(array, [array.type.get_field_index(name)])
    return array


def _first_values(columns: Any, rows: int, route: Route) -> list[Any]:
    return python_values(_follow(columns, route)[:rows])


def _leaves(name: str, fields: Iterable[Any], above: Route = ()) -> Iterator[tuple[Route, Any]]:
    if len(above) >= limits.MOST_NESTING:
        raise limits.too_deep(name)
    for each in fields:
        route, kind = (*above, each.name), each.type
        if pa.types.is_struct(kind):
            yield from _leaves(name, kind, route)
        else:
            yield route, kind


def _columns_of(name: str, schema: Any) -> dict[str, tuple[Route, Any]]:
    """Each column's name, with where it is stored and its type."""
    index = (_DASK_INDEX if _DASK_INDEX in schema.names else PANDAS_INDEX.format(0),)
    # Row labels left over from filtering or joining frames are no ids.
    leaves = [leaf for leaf in _leaves(name, schema) if leaf[0] != index or not is_numeric(leaf[1])]
    names = column_names(name, ["(index)" if r == index else ".".join(r) for r, _ in leaves])
    return dict(zip(names, leaves, strict=True))


def _describe(
    columns: dict[str, tuple[Route, Any]],
    first_values: Callable[[Route], Sequence[Any]],
    options: ReadOptions,
) -> dict[str, Any]:
    """The fields of a table that its types and its first values settle."""
    routes = {name: route for name, (route, _) in columns.items()}
    numeric = frozenset(name for name, (_, kind) in columns.items() if is_numeric(kind))
    opaque = frozenset(name for name in columns.keys() - numeric if is_opaque(columns[name][1]))
    texts = (first_values(routes[name]) for name in columns.keys() - numeric - opaque)
    cells = {value for values in texts for value in values if isinstance(value, str)}
    return {
        "head": Head(routes, first_values),
        "last_row": options.last_row,
        "numeric": numeric,
        "opaque": opaque,
        "routes": routes,
        "spelling": Spelling.infer(cells, ",", options.decimal),
    }
