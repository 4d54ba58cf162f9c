"""A JSON document that ends in a set of ids, read and written without a second copy of them."""

import binascii
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from bayesbounds.errors import InputError
from bayesbounds.storage.atomic import PathLike, replacing
from bayesbounds.storage.documents import MOST_DOCUMENT_BYTES, Document, load, restoring
from bayesbounds.storage.ids import IdSet

_OPENING = b'  "ids": [\n'
_WORD = np.dtype("<u8")
_BUFFER = 2**20


class StoredIds(msgspec.Struct, frozen=True, kw_only=True):
    """The lengths of an `IdSet`'s runs, and the sum of its words modulo 2⁵³."""

    runs: tuple[int, ...] = ()
    total: int = 0

    @classmethod
    def of(cls, ids: IdSet) -> StoredIds:
        total = sum(int(run.sum()) for run in ids.runs) % 2**53
        return cls(runs=tuple(map(len, ids.runs)), total=total)


class DocumentWithIds(Document, frozen=True, kw_only=True):
    """`ids` holds little-endian 64-bit words in base64, a string to a line, last in the file."""

    id_index: StoredIds = StoredIds()
    ids: tuple[bytes, ...] | msgspec.UnsetType = msgspec.UNSET


def save_with_ids(path: PathLike, document: DocumentWithIds, ids: IdSet) -> None:
    fields = msgspec.structs.replace(document, id_index=StoredIds.of(ids)).to_json()
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(fields.removesuffix("\n}").encode() + b",\n" + _OPENING)
        separator = b""
        for part in ids.parts():
            words = part.astype(_WORD, copy=False).data
            file.writelines([separator, b"    ", msgspec.json.encode(words)])
            separator = b",\n"
        file.write(b"\n  ]\n}\n")


def load_with_ids[Stored: DocumentWithIds](
    path: PathLike, kind: type[Stored]
) -> tuple[Stored, IdSet]:
    try:
        with Path(path).open("rb", buffering=_BUFFER) as file:
            document = load(path, kind, text=_up_to_ids(file))
            with restoring(path):
                if sum(document.id_index.runs) > Path(path).stat().st_size:
                    raise ValueError("it is shorter than its ids")
                ids = _filled(document.id_index.runs, document.ids or _lines(file))
                if StoredIds.of(ids) != document.id_index:
                    raise ValueError("its ids' checksum does not match")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return document, IdSet.of(ids.runs)


def _up_to_ids(file: BinaryIO) -> str | None:
    """The document without its ids, unless it is laid out in another way."""
    lines: list[bytes] = []
    while line := file.readline(max(MOST_DOCUMENT_BYTES - file.tell(), 0)):
        if line == _OPENING:
            return b"".join([*lines, line, b"]}"]).decode("utf-8-sig", "replace")
        lines.append(line)
    return None


def _lines(file: BinaryIO) -> Iterator[bytes]:
    for line in file:
        yield binascii.a2b_base64(line)  # It passes over the quotes and the comma.


def _filled(lengths: Iterable[int], parts: Iterable[bytes]) -> IdSet:
    runs, remaining = [np.zeros(length, np.uint64) for length in lengths], iter(parts)
    for run in runs:
        done = 0
        while done < len(run) and (part := next(remaining, None)):
            words = np.frombuffer(part, _WORD)
            run[done : done + len(words)] = words
            done += len(words)
    return IdSet(tuple(runs))
