"""Rows that arrive over time: noticing a pause, and stopping only between batches."""

import queue
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

QUIET_SECONDS, PAUSE_SECONDS = 0.5, 1.0
_LONGEST_STEP = 0.25
_READ_AHEAD = 8
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Terminated(KeyboardInterrupt):
    """The process got SIGTERM."""


class Arrivals[Item]:
    """Items that a thread reads ahead, with None at each pause.

    There is a pause when the items stop coming, and about once a second while they do not.
    """

    def __init__(self, items: Iterator[Item]) -> None:
        self._queue: queue.Queue[tuple[Item] | Exception] = queue.Queue(_READ_AHEAD)
        self.is_quiet = False
        # A daemon, because a read from an open pipe cannot be cancelled.
        threading.Thread(target=self._read, args=(items,), daemon=True).start()

    def __iter__(self) -> Iterator[Item | None]:
        busy = None
        while True:
            started = time.monotonic()
            try:
                item = self._queue.get(timeout=None if busy is None else QUIET_SECONDS)
            except queue.Empty:
                busy, self.is_quiet = None, True
                yield None
                continue
            if isinstance(item, StopIteration):
                return
            if isinstance(item, Exception):
                raise item
            arrived, self.is_quiet = time.monotonic(), False
            yield item[0]
            # One slow batch, as when a kernel is compiled, must not cut a short input in two.
            step = min(time.monotonic() - arrived, _LONGEST_STEP)
            busy = step if busy is None else busy + arrived - started + step
            if busy >= PAUSE_SECONDS:
                busy = 0.0
                yield None

    def waiting(self) -> Iterator[Item]:
        """The items that were read ahead."""
        for _ in range(self._queue.qsize()):
            if isinstance(item := self._queue.get(), tuple):
                yield item[0]

    def _read(self, items: Iterator[Item]) -> None:
        try:
            for item in items:
                self._queue.put((item,))
            self._queue.put(StopIteration())
        except Exception as error:
            self._queue.put(error)


@contextmanager
def stopped_by_sigterm() -> Iterator[None]:
    """Take SIGTERM like Ctrl-C, so that the state is saved and temporary files are deleted."""

    def stop(*_: object) -> None:
        raise Terminated

    with _handled({signal.SIGTERM: stop}):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back until this is done."""
    held: list[int] = []
    with _handled(dict.fromkeys(_SIGNALS, lambda number, _: held.append(number))):
        yield
    for number in held[:1]:
        signal.raise_signal(number)


@contextmanager
def _handled(handlers: Mapping[signal.Signals, Any]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        handlers = {}
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
