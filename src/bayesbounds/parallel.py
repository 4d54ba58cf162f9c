"""Run independent tasks on this machine's cores or on a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice
from typing import Any

from bayesbounds.errors import InputError, import_extra

_CONNECT_SECONDS = 10
_thread = threading.local()


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_threads[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task]
) -> Iterator[Result]:
    """Yield `work(task)` for each task, in order, taking only a few tasks ahead."""
    remaining = iter(tasks)
    first = list(islice(remaining, 2))
    if len(first) < 2 or getattr(_thread, "is_worker", False):
        yield from map(work, chain(first, remaining))
        return
    with ThreadPoolExecutor(
        cores(), initializer=setattr, initargs=(_thread, "is_worker", True)
    ) as pool:
        running = deque([pool.submit(work, first.pop(0)), pool.submit(work, first.pop(0))])
        for task in remaining:
            running.append(pool.submit(work, task))
            if len(running) > cores():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def map_tasks[Task, Result](
    work: Callable[[Task], Result], tasks: Sequence[Task], scheduler: str | None = None
) -> Iterator[Result]:
    """Yield `work(task)` for each task, in order: on threads, or on the cluster at `scheduler`.

    A cluster runs a task again if its worker dies, so `work` must be safe to repeat.
    """
    if scheduler is None:
        yield from on_threads(work, tasks)
        return
    with _connect(scheduler) as client:
        futures = deque(client.submit(_run, _Call(work, task), pure=False) for task in tasks)
        while futures:
            yield futures.popleft().result()


def map_partitions[Result](
    work: Callable[[int, Any], Result], frame: Any, scheduler: str | None = None
) -> Sequence[Result]:
    """`work(number, partition)` for each partition of a Dask frame, where Dask would run it."""
    dask = import_extra("dask", "cluster")
    task = dask.delayed(partial(work), pure=False)
    results = [task(number, part) for number, part in enumerate(frame.to_delayed())]
    with nullcontext() if scheduler is None else _connect(scheduler) as client:
        return list(dask.compute(*results, scheduler=client))


class _Call:
    """Keeps Dask from searching a task's arguments for keys and collections."""

    def __init__(self, work: Callable[[Any], Any], task: object) -> None:
        self.work, self.task = work, task


def _run(call: _Call) -> Any:
    return call.work(call.task)


def _connect(address: str) -> Any:
    distributed = import_extra("distributed", "cluster")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Check --scheduler."
        ) from None
