"""The scored cells as a table, marked so that no job takes them for a random sample."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bayesbounds.errors import InputError
from bayesbounds.racing.course import Course
from bayesbounds.storage import PathLike
from bayesbounds.tables.names import RACE_MARK


def scored_cells(course: Course) -> dict[str, Any]:
    """`example` counts from 0, in the user's order. A failed cell's score is missing."""
    candidates, examples, scores = course.columns()
    return {
        "example": examples if course.examples.rows is None else course.examples.rows[examples],
        "candidate": [course.candidates.names[h] for h in candidates.tolist()],
        "score": scores,
        RACE_MARK: ["not a random sample"] * len(scores),
    }


def export(course: Course, path: PathLike) -> None:
    import pyarrow as pa

    from bayesbounds.tables.writing import as_written, write_table

    check_export_path(path)
    columns = {
        name: values if isinstance(values, np.ndarray) else pa.array(values, pa.string())
        for name, values in scored_cells(course).items()
    }
    write_table(path, as_written(path, columns))


def check_export_path(path: PathLike) -> None:
    """Refuse a path that could not be written, before any cell is paid for."""
    from bayesbounds.tables.writing import check_table_path

    check_table_path(path)
    check_replaceable(path, "a race's cells", is_export)


def is_export(path: Path) -> bool:
    """Whether a file's header has the mark. Parquet keeps its header at the end."""
    with path.open("rb") as file:
        start = file.readline(2**12)
        if start.startswith(b"PAR1"):
            file.seek(max(path.stat().st_size - 2**16, 0))
            start = file.read()
    return RACE_MARK.encode() in start


def check_replaceable(path: PathLike, kind: str, is_own: Callable[[Path], bool]) -> None:
    file = Path(path)
    if not file.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist.")
    if file.exists() and not (file.is_file() and (not file.stat().st_size or is_own(file))):
        raise InputError(
            f"{path} holds something other than {kind}, so it is left as it is. Choose another "
            "name, or delete it first."
        )
