"""Data frames and dicts of columns, as Arrow tables."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from bayesbounds.errors import InputError
from bayesbounds.tables.aligning import joined
from bayesbounds.tables.cells import as_text
from bayesbounds.tables.formats.stacked_headers import joined_levels

PANDAS_INDEX = "__index_level_{}__"
_FEWEST_COPIES = 40


def as_arrow(name: str, source: Any) -> Any:
    """The frame's columns, with an unnamed pandas index named as pandas names it in Parquet."""
    if isinstance(source, Mapping):
        columns, keys = joined(name, source)
        labels = [] if keys is None else [(PANDAS_INDEX.format(0), [*map(str, keys)])]
        return _from_columns(name, [*columns.items(), *labels])
    import narwhals

    if narwhals.dependencies.is_pandas_dataframe(source):
        own = zip(_names(source)[0], (column for _, column in source.items()), strict=True)
        return _from_columns(name, [*own, *_index_columns(source)])
    try:
        frame = narwhals.from_native(source).lazy().collect()
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot read {name} as a table: {error}") from None
    objects = [column for column, kind in frame.schema.items() if kind == narwhals.Object]
    if not objects:
        return frame.to_arrow()
    # For a column of Python objects, such as UUIDs, polars would hand over their addresses.
    values = [
        (column.name, column.to_list() if column.name in objects else column.to_arrow())
        for column in frame.iter_columns()
    ]
    return _from_columns(name, [*values])


def with_copies_labelled(source: Any) -> Any:
    """A pandas frame whose row numbers show pasted or resampled rows, with those as text ids.

    Parts that were merely joined repeat their row numbers too, but beside other values.
    """
    index: Any = getattr(source, "index", None)
    if getattr(index, "is_unique", True) or index.names != [None] or index.dtype.kind not in "iu":
        return source
    from pandas.util import hash_pandas_object

    numbers = source.select_dtypes(["number", "bool"])
    if numbers.empty:
        return source
    rows = hash_pandas_object(numbers, index=False)
    copied = rows[index.duplicated(keep=False)]
    if len(copied) < _FEWEST_COPIES or copied.nunique() < 2:
        return source
    if copied.groupby(level=0).nunique().max() > 1:
        return source
    return source.set_axis(index.astype(str))


def shared_level(source: Any) -> str | None:
    """What a pandas frame's levels of column names say of all columns, such as "score"."""
    return _names(source)[1] if hasattr(type(source), "droplevel") else None


def _names(frame: Any) -> tuple[list[Any], str | None]:
    if frame.columns.nlevels == 1:
        return list(frame.columns), None
    return joined_levels([[*map(str, label)] for label in frame.columns])


def _index_columns(frame: Any) -> list[tuple[object, Any]]:
    """A pandas index may hold the ids."""
    return [
        (PANDAS_INDEX.format(0) if label is None else label, frame.index.get_level_values(level))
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
    arrays = [_as_array(values) for _, values in columns]
    return pa.Table.from_arrays(arrays, names=[str(label) for label, _ in columns])


def _as_array(values: Any) -> Any:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    try:
        return pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError:
        return pa.array(map(as_text, values), pa.string())
