"""A result's table as a data frame."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import msgspec

from bayesbounds.core.checks import one_of
from bayesbounds.errors import InputError

type FrameColumns = Mapping[str, Any]


def as_frame(columns: FrameColumns, backend: str) -> Any:
    import narwhals

    if find_spec(one_of("backend", backend, ("pandas", "polars", "pyarrow"))) is None:
        raise InputError(f'{backend} is not installed. Install it, or pass backend="pyarrow".')
    return narwhals.from_dict(columns, backend=import_module(backend)).to_native()


def columns_of(rows: Sequence[msgspec.Struct]) -> dict[str, list[Any]]:
    """A column for each field of these rows."""
    return {name: [getattr(row, name) for row in rows] for name in rows[0].__struct_fields__}
