"""The files in folders, and the columns that folders named `key=value` add to them."""

import os
from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from bayesbounds.errors import InputError
from bayesbounds.tables.table import Batch, Piece, Request, Table
from bayesbounds.wording import quoted

_ENDINGS = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".json", ".xlsx", ".eval", ".xml")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    """A file to read.

    Attributes:
        given: The path that the user gave: this file, or a folder above it.
        keys: What the names of its folders say of every row.
    """

    path: str
    given: str
    keys: dict[str, str]

    @property
    def in_folder(self) -> bool:
        return self.path != self.given


def find_files(paths: Sequence[str]) -> list[File]:
    """Each distinct file among these files and folders."""
    found: dict[str, tuple[str, str]] = {}
    for given in paths:
        is_folder = given != "-" and Path(given).is_dir()
        for path in _files_in(given) if is_folder else [given]:
            found.setdefault(os.path.realpath(path), (path, given))
    # A folder above all that was given tells no rows apart, whatever it is called.
    shared = shared_parts([Path(given).absolute().parts for given in paths])
    return [
        File(path, given, _keys(Path(path).absolute().parts[shared:-1]))
        for path, given in found.values()
    ]


def with_keys(table: Table, keys: dict[str, str]) -> Table:
    """The table, with a column for each key that it does not store itself."""
    keys = {key: value for key, value in keys.items() if key not in table.head}
    if not keys:
        return table
    own = {field.name: getattr(table, field.name) for field in fields(Table)}
    length = max(1, len(table.head[table.columns[0]]))
    own["head"] = ChainMap({key: [value] * length for key, value in keys.items()}, own["head"])
    return PartitionTable(**own, stored=table, keys=keys)


@dataclass(kw_only=True)
class PartitionTable(Table):
    """One file of a table that is partitioned as Hive, Spark, pandas and DuckDB do it."""

    stored: Table
    keys: dict[str, str]

    def holds_numbers(self, column: str) -> bool:
        """A key labels rows even where it is a number, as in seed=1."""
        return column not in self.keys and self.stored.holds_numbers(column)

    def pieces(self, request: Request) -> Iterator[Piece]:
        numbers = tuple(name for name in request.numbers if name not in self.keys)
        text = tuple(name for name in request.text if name not in self.keys)
        inner = replace(
            request,
            numbers=numbers,
            text=text if numbers or text else self.stored.columns[:1],
            label=None if request.label in self.keys else request.label,
        )
        for piece in self.stored.pieces(inner):
            yield partial(self._batch, request, piece)

    def _batch(self, request: Request, piece: Piece) -> Batch:
        import pyarrow as pa

        batch = piece()
        numbers = batch.numbers
        for place, name in enumerate(request.numbers):
            if name in self.keys:
                numbers = np.insert(numbers, place, self._number(name), axis=1)
        text = {
            name: pa.repeat(self.keys[name], len(batch)) if name in self.keys else batch.text[name]
            for name in request.text
        }
        return replace(batch, columns=request.numbers, numbers=numbers, text=text)

    def _number(self, key: str) -> float:
        try:
            return float(self.keys[key] or "nan")
        except ValueError:
            raise InputError(
                f"{self.name}: its folder gives {quoted(key)} the value "
                f"{quoted(self.keys[key])}, which is not a number."
            ) from None


def shared_parts(paths: Sequence[tuple[str, ...]]) -> int:
    """How many leading parts all these paths have in common."""
    return sum(1 for _ in takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False)))


def _files_in(folder: str) -> list[str]:
    found = [
        str(file)
        for file in sorted(Path(folder).rglob("*"))
        if file.name.lower().removesuffix(".gz").endswith(_ENDINGS)
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
        and file.is_file()
    ]
    if not found:
        raise InputError(f"The folder {folder} holds no file ending in {', '.join(_ENDINGS)}.")
    return found


def _keys(folders: Sequence[str]) -> dict[str, str]:
    """Writers percent-encode both sides of the sign."""
    pairs = (folder.partition("=") for folder in folders)
    return {
        unquote(key): "" if value == _NO_VALUE else unquote(value).strip()
        for key, sign, value in pairs
        if key and sign
    }
