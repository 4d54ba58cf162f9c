"""Call a user's scoring function, plain or async, with retries and several at a time."""

import asyncio
import contextvars
import math
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import cache
from inspect import CORO_CREATED, getcoroutinestate, isawaitable, iscoroutine
from queue import Empty, SimpleQueue
from typing import Any

from bayesbounds.racing.course import Course, NoScoreError
from bayesbounds.racing.schedule import Cell

type Score = Callable[[Any, Any], Any]
type Outcome = tuple[Cell, float | BaseException]

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 30.0
_STARTING = threading.Lock()


class CellError(RuntimeError):
    """A cell could not be scored, however often it was tried."""


class Scorer:
    """Scores one cell, on whichever thread calls it. Coroutines share one event loop."""

    def __init__(self, score: Score, course: Course, retries: int, timeout: float | None) -> None:
        self._score, self._course, self._retries, self._timeout = score, course, retries, timeout
        self._closed = threading.Event()
        self._awaited: set[Future[Any]] = set()

    def __call__(self, cell: Cell, example: Any) -> float:
        """The cell's score. A score outside the range is not tried again: that would bias it."""
        candidate, pause = self._course.candidates.items[cell[0]], 0.0
        for tried in range(self._retries + 1):
            if tried and self._closed.wait(pause):
                break
            if tried:
                pause = min(max(4 * pause, _FIRST_PAUSE), _LONGEST_PAUSE)
            try:
                answer = self._call(candidate, example)
            except Exception as error:
                cause = error
                continue
            try:
                if not math.isnan(value := self._course.checked(cell, answer)):
                    return value
                cause = NoScoreError(f"The score of {self._course.place(cell)} is {answer}.")
            except NoScoreError as error:
                cause = error
        if isinstance(cause, NoScoreError):
            raise cause
        why = str(cause) if isinstance(cause, CellError) else f"{type(cause).__name__}: {cause}"
        tries = "once" if not self._retries else f"{self._retries + 1} times"
        message = f"Scoring {self._course.place(cell)} failed {tries}: {why.rstrip('.: ')}."
        raise CellError(message) from cause

    def close(self) -> None:
        """Stop retrying, and cancel the coroutines that are still running."""
        self._closed.set()
        for future in self._awaited.copy():
            future.cancel()

    def _call(self, candidate: Any, example: Any) -> Any:
        if self._timeout is None:
            answer = self._score(candidate, example)
        else:  # A plain function cannot be stopped, so it is left behind.
            answer = self._within_time(_on_a_thread(self._score, candidate, example))
        if type(answer) is float or not isawaitable(answer):
            return answer
        return self._result_of(answer)

    def _result_of(self, awaitable: Awaitable[Any]) -> Any:
        with _STARTING:
            loop = _shared_loop(os.getpid())
        future = asyncio.run_coroutine_threadsafe(_await(awaitable), loop)
        self._awaited.add(future)
        if self._closed.is_set():
            future.cancel()
        try:
            answer = self._within_time(future)
        finally:
            self._awaited.discard(future)
            if future.cancelled():
                loop.call_soon_threadsafe(_drop_if_unstarted, awaitable)
        if isinstance(answer, SystemExit | KeyboardInterrupt):
            raise answer
        return answer

    def _within_time(self, future: Future[Any]) -> Any:
        try:
            return future.result(self._timeout)
        except TimeoutError:
            if future.done():
                return future.result()
            future.cancel()
            raise CellError(f"it timed out after {self._timeout:g} s") from None


class Pool:
    """Up to `size` cells in flight. With a size of 1, the caller's own thread does the work."""

    def __init__(self, scorer: Scorer, size: int) -> None:
        self._scorer, self.size = scorer, size
        self.busy = self._threads = 0
        self._jobs: SimpleQueue[tuple[Cell, Any] | None] = SimpleQueue()
        self._outcomes: SimpleQueue[Outcome] = SimpleQueue()

    def submit(self, cell: Cell, example: Any) -> None:
        self.busy += 1
        if self.size == 1:
            self._run(cell, example)
            return
        if self._threads < self.busy:
            self._threads += 1
            _on_a_thread(self._work)
        self._jobs.put((cell, example))

    def finished(self, wait: bool) -> list[Outcome]:
        """The cells that have come back. With `wait`, there is at least one."""
        outcomes: list[Outcome] = []
        while wait and not outcomes:
            try:
                outcomes.append(self._outcomes.get(timeout=0.25))  # Windows needs it for Ctrl-C.
            except Empty:
                continue
        while not self._outcomes.empty():
            outcomes.append(self._outcomes.get())
        self.busy -= len(outcomes)
        return outcomes

    def close(self) -> None:
        self._scorer.close()
        for _ in range(self._threads):
            self._jobs.put(None)

    def _work(self) -> None:
        while (job := self._jobs.get()) is not None:
            self._run(*job)

    def _run(self, cell: Cell, example: Any) -> None:
        try:
            self._outcomes.put((cell, self._scorer(cell, example)))
        except BaseException as error:
            self._outcomes.put((cell, error))


@cache
def _shared_loop(process: int) -> asyncio.AbstractEventLoop:
    """A loop on a thread of its own, so that a race also runs where one is already running.

    It outlives the race, because a user's client or semaphore stays bound to its first loop.
    """
    loop = asyncio.new_event_loop()
    _on_a_thread(loop.run_forever)
    return loop


async def _await(answer: Awaitable[Any]) -> Any:
    try:
        return await answer
    except (SystemExit, KeyboardInterrupt) as error:  # In a task, these would stop the loop.
        return error


def _drop_if_unstarted(answer: Awaitable[Any]) -> None:
    """Python would warn that it was never awaited."""
    if iscoroutine(answer) and getcoroutinestate(answer) == CORO_CREATED:
        answer.close()


def _on_a_thread(call: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Unlike an executor's threads, this one does not keep Python from exiting after Ctrl-C."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True, context=contextvars.copy_context()).start()
    return future
