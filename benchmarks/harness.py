"""Timing and memory measurement shared by the benchmarks."""

import math
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SIZES = ("small", "large", "10x")

# A small parent reports the child's peak memory: a child inherits its parent's high-water mark.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status)
"""


@dataclass(frozen=True)
class Context:
    """What a benchmark may use: a scratch folder, the sizes asked for, and real data if given."""

    scratch: Path
    sizes: tuple[str, ...]
    data: Path | None


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Row:
    """One line of results. `target` is the least speed-up over the peer that is wanted."""

    job: str
    interface: str
    case: str
    cost: Cost | None = None
    tightness: str = ""
    peer: str = ""
    peer_seconds: float | None = None
    target: float | None = None
    met: bool | None = None  # For a target on tightness or memory.


def seconds(call: Callable[[], object], repeats: int = 5, patience: float = 3.0) -> float:
    """The least wall time of up to `repeats` calls; it stops repeating after `patience` seconds."""
    best, began = math.inf, time.perf_counter()
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() - began > patience:
            break
    return best


def in_python(call: Callable[[], object], repeats: int = 5) -> Cost:
    """Warm time of a call, and the peak of the memory that it allocates."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Cost(seconds(call, repeats), peak / 1e6)


def process(*arguments: object, repeats: int = 3, env: dict[str, str] | None = None) -> Cost:
    """Wall time and peak resident memory of a Python process, start-up included."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    costs = []
    while len(costs) < repeats and sum(cost.seconds for cost in costs) < 10:
        ran = subprocess.run(line, capture_output=True, text=True, env=os.environ | (env or {}))
        elapsed, peak, status = ran.stdout.split()
        if int(status) not in (0, 3) or "Traceback" in ran.stderr:
            raise RuntimeError(f"{arguments} failed: {ran.stderr}")
        costs.append(Cost(float(elapsed), int(peak) / (1e6 if sys.platform == "darwin" else 1e3)))
    return min(costs, key=lambda cost: cost.seconds)


def command(*arguments: object, repeats: int = 3) -> Cost:
    """The cost of `bayesbounds ARGUMENTS`."""
    return process("-m", "bayesbounds", *arguments, repeats=repeats)


def first_run(context: Context, *arguments: object) -> Cost:
    """The cost of `bayesbounds ARGUMENTS` with no compiled kernel in the cache."""
    empty = context.scratch / f"kernels-{time.monotonic_ns()}"
    return process("-m", "bayesbounds", *arguments, repeats=1, env={"NUMBA_CACHE_DIR": str(empty)})
