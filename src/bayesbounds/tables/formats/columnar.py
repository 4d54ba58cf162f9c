"""Parquet files and data frames."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bayesbounds.errors import InputError
from bayesbounds.tables.arrow import to_batch
from bayesbounds.tables.cells import Spelling, as_text
from bayesbounds.tables.formats.byte_sources import ByteSource, damaged
from bayesbounds.tables.formats.header import column_names
from bayesbounds.tables.names import is_descriptive
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Piece, Request, Table, head_size

_CELLS, _LEAST_ROWS = 2**20, 512
_PANDAS_INDEX = "__index_level_0__"


@dataclass(kw_only=True)
class _ColumnarTable(Table):
    """Typed columns. `stored` maps each name to the source's own spelling of it."""

    stored: dict[str, str]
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
        if wanted != columns.schema.names:
            columns = columns.select([self.stored[name] for name in wanted]).rename_columns(wanted)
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

    @classmethod
    def open(cls, source: ByteSource, options: ReadOptions) -> ParquetTable:
        with damaged(source.name, "Parquet file"):
            file = _parquet(source.path)
            schema = file.schema_arrow
            names = [
                name
                for name, kind in zip(schema.names, schema.types, strict=True)
                if _needs_a_look(name, kind)
            ]
            start = next(file.iter_batches(head_size(len(names)), columns=names), None)
            head, fields = _describe(source.name, schema, start, options)
            length = file.metadata.num_rows
        return cls(source.name, head, **fields, length=length, first_row=1, path=source.path)

    def pieces(self, request: Request) -> Iterator[Piece]:
        columns = [self.stored[name] for name in _wanted(request)]
        with damaged(self.name, "Parquet file"):
            batches = _parquet(self.path).iter_batches(_batch_rows(request), columns=columns)
            yield from self._pieces(request, batches)
        pa.default_memory_pool().release_unused()


@dataclass(kw_only=True)
class FrameTable(_ColumnarTable):
    frame: Any = field(repr=False)

    @classmethod
    def open(cls, name: str, source: Any, options: ReadOptions) -> FrameTable:
        frame = _as_arrow(name, source)
        start = frame.slice(0, head_size(frame.num_columns))
        head, fields = _describe(name, frame.schema, start, options)
        return cls(name, head, **fields, length=frame.num_rows, first_row=0, frame=frame)

    def pieces(self, request: Request) -> Iterator[Piece]:
        return self._pieces(request, iter(self.frame.to_batches(_batch_rows(request))))


def _parquet(path: Path) -> Any:
    from pyarrow.parquet import ParquetFile

    # Without a buffer a whole row group is loaded, which may be the whole file.
    return ParquetFile(path, buffer_size=2**16, pre_buffer=False)


def _wanted(request: Request) -> list[str]:
    return list(dict.fromkeys(request.text + request.numbers))


def _batch_rows(request: Request) -> int:
    return max(_LEAST_ROWS, _CELLS // max(len(request.numbers), 8))


def _is_numeric(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _needs_a_look(name: str, kind: Any) -> bool:
    """Whether a column's role depends on its first values, and not on its type alone."""
    return not _is_numeric(kind) or is_descriptive(name)


def _describe(
    name: str, schema: Any, start: Any, options: ReadOptions
) -> tuple[dict[str, list[str]], dict[str, Any]]:
    """The head of each column that its type does not settle, and how to find the columns."""
    head, stored = {}, {}
    names = column_names(name, ["" if n == _PANDAS_INDEX else n for n in schema.names])
    for column, own, kind in zip(names, schema.names, schema.types, strict=True):
        if own == _PANDAS_INDEX:
            if _is_numeric(kind):
                continue  # Row labels left over from filtering or joining frames are no ids.
            column = "(index)"
        stored[column] = own
        typed = start is None or not _needs_a_look(own, kind)
        head[column] = [] if typed else [as_text(value) for value in start[own].to_pylist()]
    cells = {cell for sample in head.values() for cell in sample}
    return head, {"stored": stored, "spelling": Spelling.infer(cells, ",", options.decimal)}


def _as_arrow(name: str, source: Any) -> Any:
    if isinstance(source, Mapping):
        return _from_columns(name, _aligned(name, source))
    import narwhals

    if narwhals.dependencies.is_pandas_dataframe(source):
        return _from_columns(name, [*source.items(), *_index_columns(source)])
    try:
        frame = narwhals.from_native(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot read {name} as a table: {error}") from None
    return frame.lazy().collect().to_arrow()


def _aligned(name: str, source: Mapping[Any, Any]) -> list[tuple[object, Any]]:
    """Columns that have keys of their own, as dicts and pandas series do, are joined by key."""
    if not source or not all(hasattr(column, "items") for column in source.values()):
        return list(source.items())
    first, *others = (list(column.keys()) for column in source.values())
    if all(keys == first for keys in others) and not any(
        isinstance(c, Mapping) for c in source.values()
    ):
        return list(source.items())
    by_key = {label: dict(column.items()) for label, column in source.items()}
    if any(len(by_key[label]) < len(column) for label, column in source.items()):
        raise InputError(f"The columns of {name} have different indexes, in which labels repeat.")
    keys = list({key: None for column in by_key.values() for key in column})
    columns = [(label, [column.get(key) for key in keys]) for label, column in by_key.items()]
    return [*columns, (_PANDAS_INDEX, [*map(str, keys)])]


def _index_columns(frame: Any) -> list[tuple[object, Any]]:
    """A pandas index may hold the ids."""
    return [
        (_PANDAS_INDEX if label is None else label, frame.index.get_level_values(level))
        for level, label in enumerate(frame.index.names)
        if label not in frame.columns and (label is not None or level == 0)
    ]


def _from_columns(name: str, columns: list[tuple[object, Any]]) -> Any:
    """A column at a time, since labels may be anything and text may be mixed with numbers."""
    lengths = {
        len(v) if hasattr(v, "__len__") and not isinstance(v, str) else -1 for _, v in columns
    }
    if len(lengths) != 1 or -1 in lengths:
        raise InputError(f"{name} must have columns that are sequences of one length.")
    arrays = []
    for _, values in columns:
        try:
            arrays.append(pa.array(values, from_pandas=True))
        except pa.ArrowException, OverflowError, TypeError:
            arrays.append(pa.array(map(as_text, values), pa.string()))
    return pa.Table.from_arrays(arrays, names=[str(label) for label, _ in columns])
