"""What a program passes to a monitor in place of a table: values, with their arms and ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import as_floats, as_names
from bayesbounds.core.digest import Hashes
from bayesbounds.errors import InputError
from bayesbounds.sequential.keys import id_hashes
from bayesbounds.tables.cells import as_text
from bayesbounds.tables.opening import is_frame, is_path, open_table
from bayesbounds.tables.table import Batch, Request
from bayesbounds.wording import listed, quoted

type Names = tuple[str, ...]


@dataclass(frozen=True)
class Beside:
    """Arms and ids that come beside the values, and not in a table's columns.

    Attributes:
        arms: The distinct labels, and each row's index among them. One index stands for all rows.
        ids: The ids' hashes.
    """

    arms: tuple[list[str], Ints] | None = None
    ids: Hashes | None = None

    @classmethod
    def of(cls, arm: Any, id_columns: list[Any]) -> Beside:
        return cls(
            None if arm is None else _labels(arm), _hashes(id_columns) if id_columns else None
        )

    def __bool__(self) -> bool:
        return self.arms is not None or self.ids is not None

    def check_length(self, rows: int) -> None:
        if self.arms is not None and len(self.arms[1]) not in (1, rows):
            raise InputError(f"There are {rows:,} values but {len(self.arms[1]):,} arms.")
        if self.ids is not None and len(self.ids) != rows:
            raise InputError(f"There are {rows:,} values but {len(self.ids):,} ids.")


def is_table(x: Any) -> bool:
    """Whether its columns need roles. Arrays and dicts of columns are explicit."""
    is_records = isinstance(x, list) and bool(x) and isinstance(x[0], Mapping)
    return is_records or is_frame(x) or is_path(x)


def is_indexed_column(x: Any) -> bool:
    """Whether it is a Series to read as a table: Dask's, or one whose index may hold ids."""
    if getattr(x, "ndim", None) != 1 or not hasattr(x, "to_frame") or not hasattr(x, "index"):
        return False
    if hasattr(x, "to_delayed") or x.index.name is not None:
        return True
    return x.index.dtype.kind == "O" and len(x) > 1  # One label is a row's only column.


def is_labelled(x: Any, expected: Names) -> bool:
    """Whether it is a dict, or a Series whose labels are the candidates."""
    if isinstance(x, Mapping):
        return True
    return len(expected) > 1 and hasattr(x, "items") and expected[0] in as_names(x.keys())


def series_name(x: Any) -> Names:
    """A Series' name, which says what it measures. Other values have none."""
    name = getattr(x, "name", None) if hasattr(x, "to_frame") else None
    return (name,) if isinstance(name, str) else ()


def taken_from(values: dict[str, Any], name: str, option: str) -> Any:
    if name not in values:
        raise InputError(f"There is no key {quoted(name)} for {option} among {listed(values)}.")
    return values.pop(name)


def as_rows(x: Any, expected: Names | None, flat_is_row: bool) -> tuple[Names, Floats]:
    """The values with their columns' names, in the order of `expected` if those are known.

    A flat sequence is one row if `flat_is_row`, and otherwise a value for each of many rows.
    """
    names: Names = ()
    if isinstance(x, dict):
        names, values = tuple(x), as_floats("values", list(x.values())).T
    else:
        values = as_floats("values", x)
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


def as_batch(columns: Names, values: Floats, first_row: int) -> Batch:
    rows = np.arange(first_row, first_row + len(values))
    return Batch(columns, values, {}, "values, row {}".format, rows)


def _labels(arm: Any) -> tuple[list[str], Ints]:
    labels = np.asarray(arm).ravel()
    if labels.dtype.kind in "biuf":
        distinct, codes = np.unique(labels, return_inverse=True)
        return [*map(as_text, distinct.tolist())], codes
    places: dict[Any, int] = {}
    codes = np.array([places.setdefault(label, len(places)) for label in labels.tolist()], np.int64)
    return [as_text(label).strip() for label in places], codes


def _hashes(columns: list[Any]) -> Hashes:
    """As a table's ids are hashed, so that a state knows an id whichever way it comes."""
    by_name = {
        f"id {at + 1}" if at else "id": ids if np.ndim(ids) else [ids]
        for at, ids in enumerate(columns)
    }
    if not any(map(len, by_name.values())):
        return np.empty(0, np.uint64)
    table = open_table(by_name, "values")
    return id_hashes(table.read(Request((), tuple(by_name), keep_empty=True)), tuple(by_name))
