"""A program as a scoring function."""

import json
import math
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec

from bayesbounds.errors import InputError
from bayesbounds.racing.course import NoScoreError
from bayesbounds.racing.workers import CellError
from bayesbounds.wording import quoted

_TAIL_BYTES, _LONGEST_CAUSE = 2**16, 300
_ENCODER = msgspec.json.Encoder(enc_hook=str)


class Command:
    """Starts a program for each cell, with no shell.

    It gets {"candidate": …, "example": …} as a line on standard input. The last line that it prints
    is the score: a number, true or false, or an object with a "score".
    """

    def __init__(self, words: Sequence[str], timeout: float | None) -> None:
        if shutil.which(words[0]) is None:
            raise InputError(
                f"Cannot run {quoted(words[0])}: no such program, or it is not executable. No "
                "shell is used, so give the program and each argument as words of their own."
            )
        self._words, self._timeout = list(words), timeout
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock, self._is_closed = threading.Lock(), False

    def __call__(self, candidate: str, example: Any) -> float:
        # Files, unlike pipes, never fill up, and a child's own children cannot hold them open.
        with TemporaryFile() as given, TemporaryFile() as printed, TemporaryFile() as complaints:
            given.write(_request(candidate, example))
            given.seek(0)
            status = self._run(given, printed, complaints)
            if status:
                ending = f"exited with status {status}" if status > 0 else f"got signal {-status}"
                cause = (_last_line(complaints) or _last_line(printed))[-_LONGEST_CAUSE:]
                raise CellError(f"the command {ending}: {cause}")
            line = _last_line(printed)
        if math.isnan(score := _score_in(line)):
            raise NoScoreError(
                f"The command must print a number on its last line; for {quoted(candidate)} it "
                f"printed {quoted(line) if line else 'nothing'}."
            )
        return score

    def close(self) -> None:
        """Stop the programs that are still running, and start no more."""
        with self._lock:
            self._is_closed = True
            for process in self._running:
                _kill(process)

    def _run(self, given: IO[bytes], printed: IO[bytes], complaints: IO[bytes]) -> int:
        with self._lock:
            if self._is_closed:
                raise CellError("the race was stopped")
            process = subprocess.Popen(
                self._words, stdin=given, stdout=printed, stderr=complaints, start_new_session=True
            )
            self._running.add(process)
        try:
            return process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            raise CellError(f"the command timed out after {self._timeout:g} s") from None
        finally:
            with self._lock:
                self._running.discard(process)
                _kill(process)
            process.wait()


def _request(candidate: str, example: Any) -> bytes:
    """Pure ASCII, so that a program reads it rightly whatever its locale."""
    data = _ENCODER.encode({"candidate": candidate, "example": example})
    return (data if data.isascii() else json.dumps(json.loads(data)).encode()) + b"\n"


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Stop a program that is still running, with those that it started."""
    if process.poll() is None:
        with suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    return file.read().decode("utf-8-sig", errors="replace").strip().rpartition("\n")[2].strip()


class _Scored(msgspec.Struct):
    score: float | bool


def _score_in(line: str) -> float:
    """NaN if the line holds none."""
    if line.lower() in ("true", "false"):
        return float(line.lower() == "true")
    try:
        return float(msgspec.json.decode(line, type=_Scored).score if line[:1] == "{" else line)
    except ValueError, msgspec.DecodeError, RecursionError:
        return math.nan
