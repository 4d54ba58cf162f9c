"""Versioned JSON documents, written atomically."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.errors import InputError
from bayesbounds.storage import migrations
from bayesbounds.storage.atomic import PathLike, replacing
from bayesbounds.wording import listed, quoted

MOST_DOCUMENT_BYTES = 512 * 2**20
_FORMAT = re.compile(rb'\A\W*\{[^{}]*?"format":\s*"(bayesbounds\.\w+)"')


class Document(msgspec.Struct, frozen=True, kw_only=True, tag_field="format"):
    """What users store. A subclass names its format with `tag` and states its `version`."""

    version: int = 1

    def to_json(self) -> str:
        """The document as JSON."""
        return to_json(self)

    def save(self, path: PathLike) -> None:
        """Write the document to a file, atomically."""
        with replacing(path) as draft:
            draft.write_text(self.to_json() + "\n", encoding="utf-8")


class _Header(msgspec.Struct):
    format: str
    version: int


def to_json(value: object) -> str:
    """JSON for structs, arrays and plain values. Infinity is "Infinity"; NaN is null."""
    plain = _spell_infinity(msgspec.to_builtins(value, enc_hook=_from_numpy))
    return msgspec.json.format(msgspec.json.encode(plain), indent=2).decode()


def load[Stored: Document](path: PathLike, *kinds: type[Stored], text: str | None = None) -> Stored:
    """Read a document of one of these kinds, from the file or from `text` that was read from it."""
    formats = {str(kind.__struct_config__.tag): kind for kind in kinds}
    try:
        text = _text_of(path) if text is None else text
        header = msgspec.json.decode(text, type=_Header)
        if header.format not in formats:
            raise InputError(f"{path} holds {quoted(header.format)}; expected {listed(formats)}.")
        kind = formats[header.format]
        newest = next(f.default for f in msgspec.structs.fields(kind) if f.name == "version")
        if not 1 <= header.version <= newest:
            raise InputError(
                f"{path} has format version {header.version}; this release reads "
                f"{header.format} from version 1 to {newest}. Upgrade bayesbounds."
            )
        fields = migrations.migrated(msgspec.json.decode(text), newest)
        document = msgspec.convert(fields, kind, strict=False)
        del fields["format"]
        for name in _unknown_fields(fields, document):
            raise InputError(
                f"{path} has the field {quoted(name)}, which this release does not know. If a "
                "later release wrote it, upgrade bayesbounds."
            )
        return document
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError, migrations.MigrationError) as error:
        raise InputError(f"{path} is not a readable {listed(formats)} file: {error}.") from None


def format_of(path: PathLike) -> str | None:
    """The format of the document in this file, or None if it holds something else."""
    with Path(path).open("rb") as file:
        found = _FORMAT.search(file.read(4096))
    return found[1].decode() if found else None


def check_same_settings(path: PathLike, saved: msgspec.Struct, wanted: msgspec.Struct) -> None:
    """Refuse to resume a state under options other than those that it was saved with."""
    for name, value in msgspec.structs.asdict(saved).items():
        if value != getattr(wanted, name):
            raise InputError(
                f"{path} has {name.replace('_', '-')} = {value}, not "
                f"{getattr(wanted, name)}. Give the same options, or start a new state."
            )


def checksum(*arrays: ArrayLike) -> str:
    """A hash of a state's numbers, to notice a file that was damaged or edited by accident."""
    numbers = (
        np.nan_to_num(np.concatenate([np.ravel(array) for array in arrays], dtype=float)) + 0.0
    )
    return blake2b(numbers.astype("<f8").tobytes(), digest_size=8).hexdigest()


@contextmanager
def restoring(path: PathLike) -> Iterator[None]:
    """Report a state whose parts do not fit together as damaged."""
    try:
        yield
    except (LookupError, ValueError, TypeError, ArithmeticError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it from a backup, or start a new state."
        ) from None


def _text_of(path: PathLike) -> str:
    if Path(path).stat().st_size > MOST_DOCUMENT_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_DOCUMENT_BYTES >> 20} MiB.")
    return Path(path).read_text(encoding="utf-8-sig")


def _unknown_fields(stored: Any, opened: Any, place: str = "") -> Iterator[str]:
    """What the file holds that opening it dropped. Lists of plain values are not searched."""
    if isinstance(stored, dict) and _is_record(opened):
        names = getattr(opened, "__struct_fields__", None) or opened.__dataclass_fields__
        for name, value in stored.items():
            if name not in names:
                yield place + name
            elif isinstance(value, dict | list):
                yield from _unknown_fields(value, getattr(opened, name), f"{place}{name}.")
    elif stored and isinstance(stored, dict | list) and isinstance(opened, dict | list | tuple):
        inner, items = (c.values() if isinstance(c, dict) else c for c in (stored, opened))
        if _is_record(next(iter(items), None)):
            for value, item in zip(inner, items, strict=True):
                yield from _unknown_fields(value, item, place)


def _is_record(value: object) -> bool:
    return isinstance(value, msgspec.Struct) or is_dataclass(value)


def _from_numpy(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(f"cannot store {type(value).__name__}")


def _spell_infinity(value: Any) -> Any:
    if isinstance(value, float):
        return ("Infinity" if value > 0 else "-Infinity") if math.isinf(value) else value
    if isinstance(value, dict):
        return {key: _spell_infinity(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spell_infinity(item) for item in value]
    return value
