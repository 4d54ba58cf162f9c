"""Run the benchmarks and print a Markdown table for each: python -m benchmarks [DATA]."""

import argparse
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import SIZES, Context, Row

_PREFIX = "bench_"
_HEADER = [
    "job",
    "interface",
    "case",
    "time",
    "peak memory",
    "tightness",
    "peer",
    "speed against peer",
    "target",
]


def _duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def _cells(row: Row) -> list[str]:
    ratio = row.peer_seconds / row.cost.seconds if row.cost and row.peer_seconds else None
    verdicts = [] if row.met is None else ["met" if row.met else "MISSED"]
    if ratio and row.target:
        verdicts.append(f"{row.target:.3g}× {'met' if ratio >= row.target else 'MISSED'}")
    cost = [_duration(row.cost.seconds), f"{row.cost.peak_mb:,.0f} MB"] if row.cost else ["", ""]
    speed = "" if ratio is None else f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"
    return [
        row.job,
        row.interface,
        row.case,
        *cost,
        row.tightness,
        row.peer,
        speed,
        "; ".join(verdicts),
    ]


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    suites = [m.name.removeprefix(_PREFIX) for m in modules if m.name.startswith(_PREFIX)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a folder of real data (optional)")
    parser.add_argument("--only", nargs="+", choices=suites, default=suites)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    options = parser.parse_args()
    for suite in options.only:
        print(f"\n## {suite}\n\n| {' | '.join(_HEADER)} |\n|{'---|' * len(_HEADER)}")
        with tempfile.TemporaryDirectory() as scratch:
            context = Context(Path(scratch), tuple(options.sizes), options.data)
            for row in import_module(f"benchmarks.{_PREFIX}{suite}").run(context):
                print(f"| {' | '.join(_cells(row))} |", flush=True)


main()
