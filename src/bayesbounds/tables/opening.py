"""From whatever the user passed to tables."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bayesbounds.errors import InputError
from bayesbounds.tables.formats.arrays import array_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Table

_ENDINGS = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".json", ".xlsx", ".eval")


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_frame(source: object) -> bool:
    return hasattr(type(source), "columns")


def is_dask_frame(source: object) -> bool:
    return hasattr(source, "to_delayed") and hasattr(source, "columns")


def open_tables(
    source: Any, name: str, options: ReadOptions | None = None, live: bool = False
) -> list[Table]:
    """Tables for a path, a folder, a list of those, a frame or an array called `name`.

    Evaluation logs become one long table. With `live`, a pipe is read as its rows arrive.
    """
    options = options or ReadOptions()
    if isinstance(source, Table):
        return [source]
    paths = [source] if is_path(source) else source
    if isinstance(paths, list | tuple) and paths and all(map(is_path, paths)):
        from bayesbounds.tables.formats.files import open_files

        return open_files(_expand([os.fspath(path) for path in paths]), options, live)
    if isinstance(source, list | tuple) and source and all(map(is_frame, source)):
        return [
            open_table(frame, f"{name}[{place}]", options) for place, frame in enumerate(source)
        ]
    if hasattr(source, "to_frame") and not hasattr(source, "columns"):
        source = source.to_frame()
    if is_frame(source) or isinstance(source, Mapping):
        from bayesbounds.tables.formats.columnar import FrameTable

        return [FrameTable.open(name, source, options)]
    return [array_table(name, source)]


def open_table(
    source: Any, name: str, options: ReadOptions | None = None, live: bool = False
) -> Table:
    """As `open_tables`, where one table is needed."""
    first, *others = open_tables(source, name, options, live)
    if others:
        raise InputError(f"One table is needed here; {source} holds {len(others) + 1}.")
    return first


def _expand(paths: list[str]) -> dict[str, bool]:
    """Each distinct file, and whether it was found in a folder rather than named."""
    files: dict[str, tuple[str, bool]] = {}
    for path in paths:
        found = [path]
        if is_folder := path != "-" and os.path.isdir(path):  # noqa: PTH112
            found = [
                str(file)
                for file in sorted(Path(path).rglob("*"))
                if file.name.lower().removesuffix(".gz").endswith(_ENDINGS)
                and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
                and file.is_file()
            ]
            if not found:
                raise InputError(
                    f"The folder {path} holds no file ending in {', '.join(_ENDINGS)}."
                )
        for file in found:
            files.setdefault(os.path.realpath(file), (file, is_folder))
    return dict(files.values())
