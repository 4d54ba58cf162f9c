"""Python's arguments that say what is measured. Those that name a column may be arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesbounds.claims.measures import measure_named
from bayesbounds.core.checks import number
from bayesbounds.errors import InputError
from bayesbounds.tables.aligning import aligned
from bayesbounds.tables.cells import as_text
from bayesbounds.tables.opening import is_dask_frame, is_frame, is_path


def measure_fields(
    scores: Any,
    measure: str | None,
    positive: object,
    max_weight: float | None,
    clip: bool,
    **columns: Any,
) -> tuple[Any, dict[str, Any]]:
    """The scores to read, and the fields of `MeasureSettings`, from Python's arguments."""
    scores, names = _with_given_columns(scores, **columns)
    return scores, names | {
        "measure": None if measure is None else measure_named(measure).name,
        "positive": None if positive is None else as_text(positive),
        "max_weight": None if max_weight is None else number("max_weight", max_weight, 0, np.inf),
        "clip": bool(clip),
    }


def _with_given_columns(scores: Any, **options: Any) -> tuple[Any, dict[str, str | None]]:
    """The scores with each array among `options` as a column, and each option's column name."""
    arrays = {option: value for option, value in options.items() if has_rows(value)}
    names = {o: None if v is None or o in arrays else str(v) for o, v in options.items()}
    if not arrays:
        return scores, names
    first = scores[0] if isinstance(scores, list | tuple) and scores else None
    if isinstance(first, str) and len(scores) == len(next(iter(arrays.values()))):
        first = None  # One word for each row: these are labels, and not the names of files.
    if is_path(scores) or is_dask_frame(scores) or is_path(first) or is_frame(first):
        raise InputError(
            f"With files or several frames, {next(iter(arrays))} must name one of their columns."
        )
    scores, *given = aligned(scores=scores, **arrays)
    columns = _columns_of(scores)
    for option, values in zip(arrays, given, strict=True):
        names[option] = name = _name_for(option, values, columns)
        columns[name] = _one_column(option, values, len(next(iter(columns.values()), ())))
    if not is_frame(scores):
        return columns, names
    from bayesbounds.tables.formats.frames import as_arrow

    return as_arrow("scores", columns), names


def has_rows(value: object) -> bool:
    """Whether an option holds a column's values, and not its name."""
    return hasattr(value, "__len__") and not isinstance(value, str)


def _columns_of(scores: Any) -> dict[str, Any]:
    if isinstance(scores, Mapping):
        return {str(name): column for name, column in scores.items()}
    if hasattr(scores, "to_frame") and not is_frame(scores):
        scores = scores.to_frame()
    if is_frame(scores):
        from bayesbounds.tables.formats.frames import as_arrow

        frame = as_arrow("scores", scores)
        return dict(zip(frame.column_names, frame.columns, strict=True))
    if isinstance(scores, list) and scores and isinstance(scores[0], Mapping):
        return {str(key): [row.get(key) for row in scores] for row in scores[:1] for key in row}
    values = np.array(scores, dtype=object) if isinstance(scores, list | tuple) else scores
    values = np.asanyarray(values)
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"scores must have rows and columns; got shape {values.shape}.")
    by_column = np.asanyarray(values.reshape(len(values), -1), order="F").T
    return {str(place): column for place, column in enumerate(by_column)}


def _name_for(option: str, values: Any, columns: Mapping[str, Any]) -> str:
    """A Series that was taken from the frame is that column, and must not stay a candidate."""
    own = str(getattr(values, "name", None))
    if len(columns) > 1 and own in columns and _is_same(columns[own], values):
        return own
    name = option
    while name in columns:
        name = f"({name})"
    return name


def _is_same(column: Any, values: Any) -> bool:
    from bayesbounds.tables.formats.frames import as_arrow

    first, second = (as_arrow("scores", {"": one}).column(0) for one in (column, values))
    return bool(first.type == second.type and first.equals(second))


def _one_column(option: str, values: Any, rows: int) -> Any:
    shape = getattr(values, "shape", (len(values),))
    if shape == (rows, 1):
        return np.asarray(values)[:, 0]
    if shape != (rows,):
        raise InputError(
            f"{option} needs one value for each of the {rows:,} rows; got shape {shape}."
        )
    return values
