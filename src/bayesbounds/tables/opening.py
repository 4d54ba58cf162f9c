"""From whatever the user passed to tables."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from bayesbounds.errors import InputError
from bayesbounds.tables.formats.arrays import array_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Table


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_frame(source: object) -> bool:
    return hasattr(type(source), "columns")


def is_dask_frame(source: object) -> bool:
    return hasattr(source, "to_delayed") and hasattr(source, "columns")


def open_tables(
    source: Any,
    name: str,
    options: ReadOptions | None = None,
    live: bool = False,
    progress: Callable[[float], None] | None = None,
    every_attempt: bool = False,
) -> list[Table]:
    """Tables for a path, a folder, a list of those, a frame or an array called `name`.

    Evaluation logs become one long table. With `live`, a pipe is read as its rows arrive.
    Logs are parsed here and not later, so `progress` gets each one's share of all the files.
    With `every_attempt`, a log gives each attempt's pass or fail, whatever its tool made of them.
    """
    options = options or ReadOptions()
    if isinstance(source, Table):
        return [source]
    if isinstance(source, list) and source and all(isinstance(each, Table) for each in source):
        return source
    paths = [source] if is_path(source) else source
    if isinstance(paths, list | tuple) and paths and all(map(is_path, paths)):
        from bayesbounds.tables.formats.files import open_files

        return open_files([*map(os.fspath, paths)], options, live, progress, every_attempt)
    options.check_one_metric(name)
    if hasattr(type(source), "to_frame"):
        source = source.to_frame()
    if is_dask_frame(source):
        from bayesbounds.tables.formats.dask_frames import DaskTable

        return [DaskTable.open(name, source, options)]
    if isinstance(source, list | tuple) and source and all(map(is_frame, source)):
        return [
            open_table(frame, f"{name}[{place}]", options) for place, frame in enumerate(source)
        ]
    if is_frame(source) or isinstance(source, Mapping):
        from bayesbounds.tables.formats.columnar import FrameTable
        from bayesbounds.tables.formats.frames import with_copies_labelled

        return [FrameTable.open(name, with_copies_labelled(source), options)]
    return [array_table(name, source)]


def open_table(
    source: Any, name: str, options: ReadOptions | None = None, live: bool = False
) -> Table:
    """As `open_tables`, where one table is needed."""
    first, *others = open_tables(source, name, options, live)
    if others:
        raise InputError(f"One table is needed here; {source} holds {len(others) + 1}.")
    return first
