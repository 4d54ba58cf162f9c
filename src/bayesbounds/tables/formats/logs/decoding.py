"""JSON to typed records. Fields that a record does not name, such as transcripts, are skipped."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from bayesbounds.errors import InputError
from bayesbounds.tables import limits
from bayesbounds.tables.formats.byte_sources import ByteSource, TextSource

type Fields = dict[str, msgspec.Raw]

_BLOCK = 2**22


def decode[Record](place: str, text: str | bytes | msgspec.Raw, kind: type[Record]) -> Record:
    """One JSON value. NaN and Infinity, which Python's tools write, become None."""
    try:
        try:
            return msgspec.json.decode(text, type=kind)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            return msgspec.json.decode(_standard(text), type=kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{place} is not as its tool writes it: {error}.") from None
    except RecursionError:
        raise limits.too_deep(place) from None
    except ValueError as error:
        raise InputError(f"{place} is not valid JSON: {error}.") from None


def decode_fields(place: str, text: str | bytes | msgspec.Raw) -> Fields:
    """An object's values, each still to be decoded."""
    return decode(place, text, dict[str, msgspec.Raw])


def field_of[Record](place: str, fields: Fields, key: str, kind: type[Record]) -> Record | None:
    """One of those values, or None if it is absent or null."""
    if key not in fields or fields[key] == msgspec.Raw(b"null"):
        return None
    return decode(f"{place}, {key!r}", fields[key], kind)


def opens(value: msgspec.Raw | None, bracket: bytes) -> bool:
    """Whether a value that is still to be decoded is an object, or a list."""
    return value is not None and bytes(memoryview(value)[:1]) == bracket


def decode_lines[Record](text: TextSource, kind: type[Record]) -> list[Record]:
    """Every line of a JSON Lines file."""
    decoder = msgspec.json.Decoder(kind)
    try:
        return [row for block, _ in text.blocks(_BLOCK) for row in decoder.decode_lines(block)]
    except msgspec.DecodeError, RecursionError, UnicodeError:
        return [decode(place, line, kind) for place, line in lines_of(text)]


def lines_of(text: TextSource, block_size: int = _BLOCK) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, with its place."""
    number = 0
    for block, _ in text.blocks(block_size):
        for line in text.decode(block).removesuffix("\n").split("\n"):
            number += 1
            if line.strip():
                yield f"{text.name}, row {number}", line.lstrip("\ufeff")


def read_beside[Record](path: Path, kind: type[Record], known: dict[Path, Any]) -> Record:
    """A file of results, which many files of samples share. `known` keeps those already read."""
    if path not in known:
        text = TextSource.open(ByteSource.open(str(path)), None)
        known[path] = decode(str(path), text.read(), kind)
    record: Record = known[path]
    return record


def _standard(text: str | bytes | msgspec.Raw) -> bytes:
    """The same value without NaN, Infinity or half of a surrogate pair."""
    value = json.loads(
        text if isinstance(text, str) else bytes(text), parse_constant=lambda _: None
    )
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
