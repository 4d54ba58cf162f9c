"""A race's state: a header line, then one line of JSON for each cell, in order of arrival.

Lines are only ever added, so a crash can cut short nothing but the last.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

import msgspec

from bayesbounds.errors import InputError, MachineError
from bayesbounds.racing.settings import RaceSettings
from bayesbounds.storage import PathLike, format_of, replacing

FORMAT, VERSION = "bayesbounds.race_state", 1
MOST_STATE_BYTES = 2**31

type Count = Annotated[int, msgspec.Meta(ge=0)]
# The candidate's index, the position in the random order, the example's index, and the score in
# the user's units. A failed cell has no score.
type Entry = tuple[Count, Count, Count, float | None]


class Header(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The first line.

    Attributes:
        examples: A hash of the examples; empty if they are a count.
        items: The examples themselves, where `Race.save` could store them.
        asked: The candidate and position of each cell that was in flight at `Race.save`.
    """

    format: Literal["bayesbounds.race_state"] = "bayesbounds.race_state"
    version: int = VERSION
    settings: RaceSettings
    candidates: tuple[str, ...]
    n: int
    examples: str
    items: list[Any] | None = None
    asked: tuple[tuple[Count, Count], ...] = ()


class _Versioned(msgspec.Struct):
    version: int


@dataclass(frozen=True)
class State:
    """What a file holds. Its first `size` bytes are sound."""

    header: Header
    entries: list[Entry]
    size: int


_ENCODER, _ENTRY = msgspec.json.Encoder(), msgspec.json.Decoder(Entry)


def write_state(path: PathLike, header: Header, entries: Iterable[Entry]) -> None:
    """Write a whole state atomically."""
    with replacing(path) as draft:
        draft.write_bytes(_ENCODER.encode_lines([header, *entries]))


def read_state(path: PathLike) -> State:
    """Read a state. A last line that was cut short is a cell that was still in flight."""
    try:
        if format_of(path) != FORMAT:
            raise InputError(f"{path} is not the state of a race.")
        if Path(path).stat().st_size > MOST_STATE_BYTES:
            raise InputError(f"{path} is over the limit of {MOST_STATE_BYTES >> 30} GiB.")
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    first, *lines = data.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    header, entries, size = _header(path, first), [], len(data)
    for place, line in enumerate(lines):
        try:
            if line.strip():
                entries.append(_ENTRY.decode(line))
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            if place < len(lines) - 1:
                raise InputError(
                    f"{path} is damaged at line {place + 2} ({error}). Delete that line, and the "
                    "race will score its cell again."
                ) from None
            size -= len(line)
    return State(header, entries, size)


def _header(path: PathLike, line: bytes) -> Header:
    try:
        if (version := msgspec.json.decode(line, type=_Versioned).version) != VERSION:
            raise InputError(
                f"{path} has format version {version}; this release reads {FORMAT} at version "
                f"{VERSION}. Upgrade bayesbounds."
            )
        return msgspec.json.decode(line, type=Header)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not a readable {FORMAT} file: {error}.") from None


class Journal:
    """Adds cells to a state. Hold its lock for as long as this is open."""

    def __init__(self, path: PathLike, file: BinaryIO) -> None:
        self._path, self._file = path, file

    def add(self, entries: list[Entry]) -> None:
        """Return only once these cells are on the disk."""
        with _writing(self._path):
            data = _ENCODER.encode_lines(entries)
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())


@contextmanager
def appending(path: PathLike, size: int) -> Iterator[Journal]:
    """Open a state after its first `size` bytes."""
    with _writing(path):
        file = Path(path).open("r+b", buffering=0)  # noqa: SIM115
    with file:
        with _writing(path):
            file.truncate(size)
            file.seek(size - 1)
            if file.read(1) != b"\n":
                file.write(b"\n")
        yield Journal(path, file)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = InputError if isinstance(error, PermissionError) else MachineError
        raise kind(f"Cannot write {path}: {error.strerror or error}.") from None
