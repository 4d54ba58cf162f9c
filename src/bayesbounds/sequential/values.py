"""What users pass to a monitor, as rows × candidates."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import as_floats, as_names
from bayesbounds.errors import InputError
from bayesbounds.tables.columns.layout import score_layout
from bayesbounds.tables.opening import is_frame, open_table
from bayesbounds.tables.table import Request
from bayesbounds.wording import listed

type Names = tuple[str, ...]


def as_rows(x: Any, expected: Names | None, flat_is_row: bool) -> tuple[Names, Floats]:
    """The values with their columns' names, in the order of `expected` if those are known.

    A flat sequence is one row if `flat_is_row`, and otherwise a value for each of many rows.
    """
    names, values = _labelled(x, expected or ())
    if values.ndim < 2:
        values = values.reshape((1, -1) if flat_is_row or names else (-1, 1))
    width = len(expected) if expected else values.shape[-1]
    if values.ndim > 2 or not width or values.shape[1] != width:
        raise InputError(
            f"Expected {width or 'some'} values in each row; got shape {values.shape}."
        )
    if expected and names and width > 1:
        if set(names) != set(expected):
            raise InputError(f"Expected the candidates {listed(expected)}; got {listed(names)}.")
        values = values[:, [*map(names.index, expected)]]
    return expected or names or as_names(range(width)), values


def _labelled(x: Any, expected: Names) -> tuple[Names, Floats]:
    x = list(x) if isinstance(x, Iterator) else x
    is_records = isinstance(x, list) and x and isinstance(x[0], Mapping)
    if is_frame(x) or is_records or isinstance(x, os.PathLike):
        table = open_table(x, "values")
        layout = score_layout(table)
        if layout.model is not None:
            raise InputError("A monitor needs a column for each candidate; pivot this long table.")
        return layout.scores, table.read(Request(layout.scores, keep_empty=True)).numbers
    is_labelled_row = (
        len(expected) > 1 and hasattr(x, "items") and expected[0] in as_names(x.keys())
    )
    if isinstance(x, Mapping) or is_labelled_row:
        return as_names(x.keys()), as_floats("values", [value for _, value in x.items()]).T
    return (), as_floats("values", x)
