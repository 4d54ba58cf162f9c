"""Bytes from a file, a pipe or gzip, and text from bytes."""

import atexit
import codecs
import gzip
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from bayesbounds.errors import InputError, MachineError
from bayesbounds.tables import limits
from bayesbounds.wording import quoted

HEAD_BYTES = 2**16
STANDARD_INPUT = "standard input"
_PIPE_BYTES = 2**20
_GZIP_MAGIC = b"\x1f\x8b"


@dataclass
class ByteSource:
    """A file, gzipped or not, that can be read many times."""

    name: str
    path: Path

    @classmethod
    def open(cls, source: str, live: bool = False) -> ByteSource:
        """A file, or "-". A pipe is copied to a temporary file, unless it is to be read live."""
        name = STANDARD_INPUT if source == "-" else source
        with _reading(name):
            if source != "-" and Path(source).is_file():
                return cls(name, Path(source).resolve())
            stream = sys.stdin.buffer if source == "-" else Path(source).open("rb", 0)  # noqa: SIM115
        # Unbuffered, because Python cannot exit while a thread waits on a buffered stream.
        pipe = LiveSource(name, Path(source), getattr(stream, "raw", stream))
        return pipe if live and not stream.seekable() else pipe.finished()

    def chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        """The unpacked bytes, each chunk with the share of the file that it covers."""
        with _reading(self.name), self.path.open("rb") as raw:
            total, unpacked, done = max(self.path.stat().st_size, 1), 0, 0
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == _GZIP_MAGIC else raw
            while chunk := stream.read(_to_line_end(raw, size) if stream is raw else size):
                unpacked += len(chunk)
                if unpacked > max(limits.FREE_GZIP_BYTES, limits.MOST_GZIP_RATIO * raw.tell()):
                    raise InputError(
                        f"{self.name} unpacks to over {limits.MOST_GZIP_RATIO} times its size, "
                        f"the limit beyond {limits.FREE_GZIP_BYTES >> 20} MiB. Unpack it first."
                    )
                yield chunk, (raw.tell() - done) / total
                done = raw.tell()

    def head(self) -> bytes:
        return next(self.chunks(HEAD_BYTES), (b"", 0))[0][:HEAD_BYTES]


@dataclass
class LiveSource(ByteSource):
    """A pipe, read as bytes arrive. Only its start can be read twice."""

    stream: Any
    started: bool = False
    _start: list[bytes] = field(default_factory=list)

    def chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        for index, chunk in enumerate(chain(list(self._start), self._arriving(size))):
            if index >= len(self._start) and not self.started:
                self._start.append(chunk)
            yield chunk, 0.0

    def finished(self) -> ByteSource:
        """Wait for the pipe to close, and keep what it held in a temporary file."""
        try:
            with tempfile.NamedTemporaryFile(prefix="bayesbounds-", delete=False) as copy:
                atexit.register(Path(copy.name).unlink, missing_ok=True)
                copy.writelines(chain(self._start, self._arriving(_PIPE_BYTES)))
        except OSError as error:
            problem = error.strerror or error
            raise MachineError(f"Cannot keep a temporary copy of {self.name}: {problem}.") from None
        return ByteSource(self.name, Path(copy.name))

    def _arriving(self, size: int) -> Iterator[bytes]:
        with _reading(self.name):
            yield from iter(lambda: self.stream.read(min(size, _PIPE_BYTES)), b"")


@dataclass
class TextSource:
    """A source's text as UTF-8, in blocks of whole lines."""

    source: ByteSource
    encoding: str

    @classmethod
    def open(cls, source: ByteSource, encoding: str | None) -> TextSource:
        if encoding is None:
            from charset_normalizer import from_bytes

            # Whole lines, and whole pairs of bytes, so that no character is cut in two.
            head = source.head()
            if len(head) == HEAD_BYTES:
                head = head[: head.rfind(b"\n") // 2 * 2] or head
                head = head.rstrip(bytes(range(128, 256))) if b"\0" not in head else head
            found = from_bytes(
                head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10
            ).best()
            if found is None or (b"\0" in head and found.encoding != "utf_16"):
                raise InputError(
                    f"{source.name} is not text in UTF-8, UTF-16 or Windows-1252, nor another "
                    "known format. If it is text, pass --encoding."
                )
            encoding = found.encoding
        try:
            b"x".decode(encoding, errors="ignore")
        except LookupError, ValueError:
            raise InputError(f"--encoding {quoted(encoding)} is not a text encoding.") from None
        return cls(source, codecs.lookup(encoding).name)

    @property
    def name(self) -> str:
        return self.source.name

    def blocks(self, size: int, boundary: Any = None) -> Iterator[tuple[bytes, float]]:
        """Blocks that end at a line's end, or where `boundary(block)` says that a row does."""
        rest, share = b"", 0.0
        for chunk, part in self._utf8(size):
            block, share = rest + chunk, share + part
            end = block.rfind(b"\n") + 1 if boundary is None else boundary(block)
            limits.check_row(self.name, len(block) - end)
            rest = block[end:]
            if end:
                yield block[:end], share
                share = 0.0
        if rest:
            yield rest, share

    def read(self) -> str:
        """The whole text."""
        parts, size = [], 0
        for chunk, _ in self._utf8(2**24):
            parts.append(chunk)
            size += len(chunk)
            limits.check_document(self.name, size)
        return self.decode(b"".join(parts))

    def start(self) -> str:
        """The first characters, roughly."""
        return next(self._utf8(HEAD_BYTES), (b"", 0))[0].decode(errors="ignore")

    def decode(self, block: bytes) -> str:
        with self._decoding():
            return block.decode()

    def _utf8(self, size: int) -> Iterator[tuple[bytes, float]]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        old_mac = None
        with self._decoding():
            for raw, share in self.source.chunks(size):
                chunk = raw if self.encoding == "utf-8" else decoder.decode(raw).encode()
                if old_mac is None:
                    chunk = chunk.removeprefix(codecs.BOM_UTF8)
                    old_mac = b"\r" in chunk[:-1] and b"\n" not in chunk
                yield chunk.replace(b"\r", b"\n") if old_mac else chunk, share
            decoder.decode(b"", final=True)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {self.encoding} text throughout ({error}). Name its "
                "encoding with --encoding, such as --encoding cp1252."
            ) from None


def _to_line_end(file: BinaryIO, size: int) -> int:
    """A little more than `size`, so that a chunk is whole lines and need not be copied."""
    start = file.tell()
    file.seek(start + size)
    more = len(file.readline(size))
    file.seek(start)
    return size + more


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', 0) or error}.") from None


@contextmanager
def damaged(name: str, kind: str) -> Iterator[None]:
    """Report any failure of a library that parses a binary or nested format as bad input."""
    try:
        yield
    except InputError, MachineError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except BaseException as error:  # A parser written in Rust panics outside Exception.
        raise InputError(f"{name} is not a readable {kind}: {error!r}.") from None
