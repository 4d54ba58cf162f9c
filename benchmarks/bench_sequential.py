"""monitor and policy beside vw-estimators' confidence sequence."""

import json
from functools import partial

import numpy as np
import pandas as pd
from estimators.bandits import cs

import bayesbounds as bb
from benchmarks.harness import Row, command, first_run, in_python, process, seconds

ROWS = {"small": 1000, "large": 100_000, "10x": 10**6}
PEER_ROWS = 5000  # Reading its interval costs the same after every row, so longer runs are scaled.
STREAMS = {
    "bern0.5": lambda: np.random.default_rng(1).random(100_000) < 0.5,
    "bern0.02": lambda: np.random.default_rng(2).random(100_000) < 0.02,
    "beta10_30": lambda: np.random.default_rng(3).beta(10, 30, 100_000),
}
VW_SCRIPT = """
import csv, sys
from estimators.bandits import cs
interval = cs.Interval()
for row in csv.DictReader(open(sys.argv[1])):
    interval.add_example(*(float(row.get(name, 1)) for name in ("logged", "reward", "new")))
print(interval.get(0.05))
"""


def vw_after_each(values):
    interval = cs.Interval()
    for value in values:
        interval.add_example(1, value, 1)
        interval.get(0.05)


def vw_policy(log):
    interval = cs.Interval()
    for reward, logged, target in log:
        interval.add_example(logged, reward, target)
    return interval.get(0.05)


def row_by_row(values):
    watch = bb.Monitor()
    for value in values:
        watch.update(value)
        _ = watch.lower, watch.upper


def run(context):
    rng = np.random.default_rng(0)
    for size in context.sizes:
        yield from one_size(context, size, rng)
    if "10x" in context.sizes:
        yield flat_memory(context, rng)
    if context.data:
        yield from real_data(context.data / "bandits")


def one_size(context, size, rng):
    rows, large = ROWS[size], size == "large"
    values, case = rng.beta(2, 3, rows), f"{rows:,} rows"
    peer = seconds(partial(vw_after_each, values[:PEER_ROWS].tolist())) * max(1, rows / PEER_ROWS)
    yield Row(
        "monitor, every row",
        "Python",
        case,
        in_python(partial(bb.monitor, values)),
        "",
        "vw-estimators",
        peer,
        100 if large else None,
    )
    yield Row(
        "update and read",
        "Python",
        case,
        in_python(partial(row_by_row, values.tolist())),
        "",
        "vw-estimators",
        peer,
        25 if large else None,
    )
    first = rng.random(rows) < 0.2
    log = pd.DataFrame({"reward": values, "logged": np.where(first, 0.2, 0.8), "new": 0.5})
    cost = in_python(partial(bb.certify_policies, log.reward, log.logged, log[["new"]]))
    yield Row(
        "policy",
        "Python",
        case,
        cost,
        "",
        "vw-estimators",
        seconds(partial(vw_policy, log.to_numpy().tolist())),
    )
    for job, table in (("monitor", log[["reward"]]), ("policy", log)):
        table.to_csv(path := context.scratch / "rows.csv", index=False)
        peer = process("-c", VW_SCRIPT, path).seconds
        yield Row(job, "command", case, command(job, path), "", "vw-estimators", peer)
        if size == "small":
            yield Row(
                f"{job}, first run",
                "command",
                case,
                first_run(context, job, path),
                "",
                "vw-estimators",
                peer,
            )


def flat_memory(context, rng):
    path, lines = context.scratch / "long.csv", "".join(rng.choice(["0\n", "1\n"], 10**6))
    costs = []
    for millions in (10, 100):
        path.write_text("score\n" + lines * millions)
        costs.append(command("monitor", path, repeats=1))
    growth = costs[1].peak_mb / costs[0].peak_mb
    return Row(
        "monitor",
        "command",
        "100 million rows",
        costs[1],
        f"memory {growth:.2f} of that for 10 million",
        met=growth < 1.2,
    )


def real_data(folder):
    narrowest = json.loads((folder / "peer_widths.json").read_text())["narrowest_anytime_peer"]
    ratios = []
    for name, stream in STREAMS.items():
        band = bb.monitor(stream())
        ratios += [
            (band.upper - band.lower)[int(n) - 1] / width for n, width in narrowest[name].items()
        ]
    mean = np.exp(np.log(ratios).mean())
    found = (
        f"width {mean:.3f} of the narrowest peer's, at worst {max(ratios):.3f} (targets 0.93, 1.10)"
    )
    yield Row(
        "monitor",
        "Python",
        "3 streams × 4 lengths",
        None,
        found,
        met=mean <= 0.93 and max(ratios) <= 1.1,
    )
    for campaign, items in (("all", 80), ("men", 34), ("women", 46)):
        log, uniform = (
            pd.read_csv(folder / f"obd_{logger}_{campaign}.csv.gz") for logger in ("bts", "random")
        )
        bound = bb.certify_policies(
            log.click, log.propensity_score, np.full(len(log), 1 / items)
        ).bound
        found = f"bound {bound:.5f}; the uniform log's rate is {uniform.click.mean():.4f}"
        yield Row(
            "policy",
            "Python",
            f"obd_bts_{campaign}",
            None,
            found,
            met=0.0005 <= bound <= uniform.click.mean(),
        )
