"""What a monitor's ids cost, and what a killed run leaves behind."""

import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.csv

import bayesbounds as bb
from benchmarks.harness import Row, command, in_python, seconds

IDS = {"small": 10**4, "large": 10**7}
NEW_ROWS, KILLS, KILLED_ROWS = 1000, 8, 2_000_000
MONITOR = [sys.executable, "-m", "bayesbounds", "monitor"]


def write_rows(path, first, count, with_ids=True):
    scores = {"score": np.random.default_rng(first).integers(2, size=count)}
    ids = {"id": np.arange(first, first + count)} if with_ids else {}
    pyarrow.csv.write_csv(pa.table(ids | scores), path)
    return path


def run(context):
    for size in filter(IDS.get, context.sizes):
        yield from cost_of_ids(context.scratch, IDS[size], size == "large")
    if "large" in context.sizes:
        yield killed_runs(context.scratch)


def cost_of_ids(scratch, count, has_targets):
    case, state = f"{count:,} ids", scratch / f"{count}.json"
    rows, new = (
        write_rows(scratch / "a.csv", 0, count),
        write_rows(scratch / "b.csv", count, NEW_ROWS),
    )
    built = command("monitor", rows, "--state", state, repeats=1)
    yield Row("monitor --state", "command", case, built)

    loaded = in_python(lambda: bb.Monitor.load(state))
    disk, memory = state.stat().st_size / count, loaded.peak_mb * 1e6 / count
    said = f"{disk:.1f} bytes an id on disk, {memory:.1f} at the peak of loading (target 16)"
    met = max(disk, memory) <= 16 if has_targets else None
    yield Row("Monitor.load", "Python", case, loaded, said, met=met)

    def fed(feed):
        shutil.copy(state, copy := scratch / "copy.json")
        return feed(copy)

    def in_process(copy):
        return seconds(lambda: bb.monitor(new, state=copy), repeats=1)

    def as_command(copy):
        return command("monitor", new, "--state", copy, repeats=1).seconds

    load = "import sys, bayesbounds as bb; bb.Monitor.load(sys.argv[1])"
    reading = seconds(lambda: subprocess.run([sys.executable, "-c", load, state], check=True), 3)
    for interface, feed, base in (
        ("Python", in_process, loaded.seconds),
        ("command", as_command, reading),
    ):
        taken = min(fed(feed) for _ in range(3))
        said = f"{taken:.2f} s, {taken / base:.1f}× the time of loading the state (target 3×)"
        met = taken < 3 * base if has_targets else None
        yield Row(f"{NEW_ROWS:,} new rows", interface, case, None, said, met=met)


def killed_runs(scratch):
    """Kill the command at several moments, on a file and on a pipe, and run it again."""
    rows, state, agreed = scratch / "killed.csv", scratch / "killed.json", 0

    def start(is_piped):
        source = subprocess.Popen(["cat", rows], stdout=subprocess.PIPE) if is_piped else None
        line = [*MONITOR, "-" if is_piped else rows, "--json", "--state", state]
        process = subprocess.Popen(line, stdin=source and source.stdout, stdout=subprocess.PIPE)
        if source is not None:
            source.stdout.close()
        return process

    def result(is_piped):
        found = json.loads(start(is_piped).communicate()[0])
        return found["n"], round(found["lower"], 9)

    for is_piped in (False, True):
        write_rows(rows, 0, KILLED_ROWS, with_ids=is_piped)
        state.unlink(missing_ok=True)
        began = time.perf_counter()
        wanted, duration = result(is_piped), time.perf_counter() - began
        for share in np.linspace(0.4, 1, KILLS):
            state.unlink()
            process = start(is_piped)
            time.sleep(share * duration)
            process.kill()
            process.communicate()
            agreed += result(is_piped) == wanted and not [*scratch.glob(f".{state.name}*")]
    said = f"{agreed} of {2 * KILLS} reruns gave the uninterrupted result and left no other file"
    return Row("kill -9", "command", f"{KILLED_ROWS:,} rows", None, said, met=agreed == 2 * KILLS)
