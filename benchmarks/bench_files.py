"""certify on large files, beside a process that only loads them with pyarrow."""

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks.harness import Row, command, process

LOADERS = {
    "csv": "import sys; from pyarrow import csv; csv.read_csv(sys.argv[1], csv.ReadOptions({}))",
    "parquet": "import sys; from pyarrow import parquet; parquet.read_table(sys.argv[1])",
}
ROWS, COLUMNS = 200_000, 200
FLAT = 1.25  # The most that memory may grow, for ten times the rows.


def write(path, scores, copies=1, repeats=1):
    """The scores `copies` times over, each id appearing `repeats` times, far apart."""
    columns = {f"model {k}": column for k, column in enumerate(scores.T)}
    ids = np.arange(copies * len(scores)) % (copies * len(scores) // repeats)
    tables = [pa.table({"example": part, **columns}) for part in np.split(ids, copies)]
    writer = csv.CSVWriter if path.suffix == ".csv" else parquet.ParquetWriter
    with writer(path, tables[0].schema) as file:
        for table in tables:
            file.write_table(table)
    return path


def write_long(path, examples=100_000, models=10):
    """A row for each model and example, beside columns in which the resolver seeks evidence."""
    rng, rows = np.random.default_rng(0), examples * models
    example = np.arange(rows) % examples
    columns = {
        "example": np.char.add("q", example.astype(str)),
        "model": np.char.add("model ", (np.arange(rows) // examples).astype(str)),
        "score": rng.integers(2, size=rows),
        "subject": np.array(["maths", "law", "biology", "art"])[example % 4],
        "source": np.char.add("site ", rng.integers(3000, size=examples)[example].astype(str)),
        "comment": np.char.add("an answer with the number ", rng.permutation(rows).astype(str)),
        "tokens": rng.integers(10, 900, size=rows),
    }
    csv.write_csv(pa.table(columns), path)
    return path


def beside_loading(path, case, target=None, read_options=""):
    peer = process("-c", LOADERS[path.suffix[1:]].format(read_options), path).seconds
    return Row(
        "certify",
        "command",
        case,
        command("certify", path),
        "",
        "loading with pyarrow",
        peer,
        target,
    )


def growth(context, path, scores, repeats, label):
    """The large file, and the one with ten times the rows."""
    case = f"× {COLUMNS} {path.suffix[1:]}, {label}"
    target = 1 / 1.5 if repeats == 1 else None
    large = beside_loading(write(path, scores, 1, repeats), f"{ROWS:,} {case}", target)
    yield large
    if "10x" in context.sizes:
        cost = command("certify", write(path, scores, 10, repeats), repeats=2)
        ratio = cost.seconds / large.cost.seconds
        memory = cost.peak_mb / large.cost.peak_mb
        yield Row(
            "certify",
            "command",
            f"{10 * ROWS:,} {case}",
            cost,
            f"{ratio:.1f}× the time, {memory:.2f}× the memory (targets: 11×, {FLAT}×, 1 GB)",
            met=ratio <= 11 and memory <= FLAT and cost.peak_mb < 1000,
        )


def run(context):
    unrounded = np.sqrt(np.random.default_rng(0).random((COLUMNS, ROWS))).T
    scores = unrounded.round(4)
    for kind in LOADERS:
        path = context.scratch / f"scores.{kind}"
        if "small" in context.sizes:
            yield beside_loading(write(path, scores[:1000, :10]), f"1,000 × 10 {kind}")
        if "large" not in context.sizes:
            continue
        wide = scores[:50_000].reshape(500, 20_000)
        yield beside_loading(
            write(path, wide), f"500 × 20,000 {kind}", 1 / 2, "block_size=64 << 20"
        )
        yield from growth(context, path, scores, 1, "unique ids")
        yield from growth(context, path, scores, 4, "each id 4 times")
        if kind == "csv":
            yield beside_loading(write_long(path), "1,000,000 × 7 csv, long, with text columns")
        else:
            yield from growth(context, path, unrounded, 4, "each id 4 times, unrounded")
