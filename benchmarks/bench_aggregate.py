"""aggregate on point forecasts: its time beside river's EWARegressor, its loss beside opera's."""

import json
from functools import partial

import numpy as np
import pandas as pd
from river import datasets

import bayesbounds as bb
from benchmarks.harness import Row, command, first_run, in_python, process, seconds
from benchmarks.river_peer import with_river

SHAPES = {
    "small": [(500, 10)],
    "large": [(100_000, 10), (10_000, 100), (1000, 1000)],
    "10x": [(10**6, 10)],
}
TARGETS = {"ml-poly": 150, "auto": 25}  # Times the speed of river, on large tables.
RIVER_SCRIPT = """
import sys, pandas
from benchmarks.river_peer import with_river
table = pandas.read_csv(sys.argv[1])
with_river(table.drop(columns="y").to_numpy().tolist(), table.y.tolist())
"""


def round_by_round(rows, outcomes):
    live = bb.Aggregator()
    for row, outcome in zip(rows, outcomes, strict=True):
        live.predict(row)
        live.update(outcome)


def run(context):
    rng = np.random.default_rng(0)
    for size in context.sizes:
        for rounds, experts in SHAPES[size]:
            outcomes = rng.random(rounds)
            forecasts = outcomes[:, None] + rng.normal(
                0, np.linspace(0.1, 0.3, experts), (rounds, experts)
            )
            yield from one_table(context, size, forecasts, outcomes)
    if "large" in context.sizes:
        frame = pd.DataFrame(rng.random((10**6, 11)), columns=["y", *"abcdefghij"])
        many = frame.assign(unique_id=np.arange(10**6) // 10_000)
        cost, peer = in_python(partial(bb.aggregate, many)), seconds(partial(bb.aggregate, frame))
        yield Row(
            "auto", "Python", "100 series of 10,000 × 10", cost, "", "one series as long", peer
        )
    yield from other_series()
    if context.data:
        yield from against_opera(context.data / "forecasts")


def one_table(context, size, forecasts, outcomes):
    case, lists = "{:,} × {:,}".format(*forecasts.shape), (forecasts.tolist(), outcomes.tolist())
    river = seconds(partial(with_river, *lists))
    for rule, target in TARGETS.items():
        cost = in_python(partial(bb.aggregate, forecasts, outcomes, rule=rule), 9)
        yield Row(
            rule,
            "Python",
            case,
            cost,
            "",
            "river",
            river,
            target if size == "large" else None,
        )
    if forecasts.shape[1] == 10:
        cost = in_python(partial(round_by_round, *lists))
        yield Row(
            "auto, a round at a time",
            "Python",
            case,
            cost,
            "",
            "river",
            river,
            2 if size == "large" else None,
        )
        path = context.scratch / "forecasts.csv"
        pd.DataFrame(forecasts).add_prefix("e").assign(y=outcomes).round(6).to_csv(
            path, index=False
        )
        peer = process("-c", RIVER_SCRIPT, path).seconds
        yield Row("auto", "command", case, command("aggregate", path), "", "pandas and river", peer)
        if size == "small":
            yield Row(
                "auto, first run",
                "command",
                case,
                first_run(context, "aggregate", path),
                "",
                "pandas and river",
                peer,
            )


def other_series():
    """Textbook forecasts of series that river ships."""
    for source, season in ((datasets.AirlinePassengers(), 12), (datasets.WaterFlow(), 24)):
        y = pd.Series([float(value) for _, value in source])
        last, cycle = y.shift(1), y.shift(season)
        experts = [
            last,
            cycle,
            last + cycle - y.shift(season + 1),
            last.ewm(alpha=0.3).mean(),
            last.expanding().mean(),
        ]
        table = np.column_stack(experts)[season + 1 :], y[season + 1 :]
        ratio = bb.aggregate(*table).loss / bb.aggregate(*table, rule="ml-poly").loss
        yield Row("auto", "Python", type(source).__name__, None, f"loss {ratio:.3f} of ml-poly's")


def against_opera(folder):
    ratios = []
    for name, peers in json.loads((folder / "peer_losses.json").read_text()).items():
        loss = "log" if "log" in peers["loss"] else "square"
        auto, poly = (
            bb.aggregate(folder / name, loss=loss, rule=rule) for rule in ("auto", "ml-poly")
        )
        operas = next(
            value
            for key, value in peers["peers"].items()
            if key.startswith("R ") and key.endswith("MLpol")
        )
        ratios.append(auto.loss / peers["best_opera"])
        share = auto.regret_bound / auto.total_loss
        found = f"loss {ratios[-1]:.3f} of opera's best; bound {share:.2g} of the total loss"
        yield Row(
            "auto",
            "Python",
            name,
            None,
            found,
            met=ratios[-1] <= 1.02 and auto.regret <= auto.regret_bound < auto.total_loss,
        )
        yield Row(
            "ml-poly",
            "Python",
            name,
            None,
            f"loss {poly.loss / operas:.6f} of opera's ML-Poly",
            met=abs(poly.loss / operas - 1) < 0.01,
        )
    mean = np.exp(np.log(ratios).mean())
    yield Row(
        "auto",
        "Python",
        "all four",
        None,
        f"geometric mean {mean:.3f} (target 0.97, aim 0.90)",
        met=mean <= 0.97,
    )
