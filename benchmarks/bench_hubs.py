"""aggregate on quantiles: its loss beside the plain median's, and its time and memory."""

from functools import partial
from statistics import NormalDist

import numpy as np
import pandas as pd

import bayesbounds as bb
from benchmarks.harness import Row, command, in_python, seconds

LEVELS = np.arange(1, 10) / 10
SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
ROUNDS, EXPERTS, SERIES = 50, 10, 2000
POOLED, UNPOOLED, SUBSETS = 1.02, 1.35, 40
POOLING = {True: "pooled", False: "--no-pool"}


def made_up(series, rounds, experts):
    """A wide table. The first model is clearly the best, and the rest share a bias."""
    rng, rows = np.random.default_rng(0), np.arange(series * rounds)
    size = 10 ** rng.uniform(0, 3, series)[rows // rounds]
    level = rng.uniform(20, 30, len(rows))
    table = {"unique_id": rows // rounds, "ds": rows % rounds}
    table["y"] = size * (level + rng.normal(0, 0.5, len(rows)))
    for k in range(experts):
        centre, spread = (level + rng.normal(1.3, 0.5, len(rows)), 0.7) if k else (level, 0.5)
        for quantile, score in zip(LEVELS, SCORES, strict=True):
            table[f"m{k}-q-{100 * quantile:.0f}"] = size * (centre + spread * score)
    return pd.DataFrame(table).copy()


def as_hub(wide):
    names = [column.split("-q-") for column in wide.columns[3:]]
    models, levels = zip(*names, strict=True)
    long = wide.iloc[np.repeat(np.arange(len(wide)), len(names)), :3].reset_index(drop=True)
    return long.assign(
        model_id=pd.Categorical(models)[np.tile(np.arange(len(names)), len(wide))],
        output_type_id=np.tile(np.array(levels, float) / 100, len(wide)),
        value=wide.iloc[:, 3:].to_numpy().ravel(),
    )


def share_of_median(table, **options):
    result = bb.aggregate(table, **options)
    return result.loss / result.median_loss


def run(context):
    if "small" in context.sizes:
        share = share_of_median(as_hub(made_up(12, 30, 8)))
        found = f"loss {share:.3f} of the median's (target 0.5)"
        yield Row(
            "auto, pooled", "Python", "one best model of eight", None, found, met=share <= 0.5
        )
        if context.data:
            yield from real_hub(context.data / "forecasts" / "flu_hub_quantiles.csv.gz")
    if "large" in context.sizes:
        yield from many_series()


def real_hub(path):
    table, rng = pd.read_csv(path), np.random.default_rng(1)
    for pool, target in ((True, POOLED), (False, UNPOOLED)):
        job, share = f"auto, {POOLING[pool]}", share_of_median(table, pool=pool)
        cost = command("aggregate", path, "--pool" if pool else "--no-pool")
        found = f"loss {share:.3f} of the median's (target {target})"
        yield Row(job, "command", path.name, cost, found, met=share <= target)
        places = table.location.unique()
        halves = (rng.choice(places, len(places) // 2, replace=False) for _ in range(SUBSETS))
        shares = np.array(
            [share_of_median(table[table.location.isin(h)], pool=pool) for h in halves]
        )
        found = (
            f"median {np.median(shares):.3f}, worst {shares.max():.3f}; "
            f"{(shares > target).sum()} above {target}"
        )
        yield Row(job, "Python", f"{SUBSETS} random halves of its places", None, found)


def many_series():
    table, rng = made_up(SERIES, ROUNDS, EXPERTS), np.random.default_rng(0)
    outcomes = rng.random(len(table) * len(LEVELS))
    points = outcomes[:, None] + rng.normal(0, 0.2, (len(outcomes), EXPERTS))
    case = f"{SERIES:,} series × {ROUNDS} × {EXPERTS} × {len(LEVELS)} levels"
    peer = "one series of as many cells", seconds(partial(bb.aggregate, points, outcomes))
    for pool, words in POOLING.items():
        combine = partial(bb.aggregate, loss="pinball", pool=pool)
        cost = in_python(partial(combine, table))
        yield Row(f"auto, {words}", "Python, wide frame", case, cost, "", *peer, 1 / 3)
        growth = cost.peak_mb / in_python(partial(combine, table[: len(table) // 4]), 1).peak_mb
        found = f"{growth:.1f}× the memory"
        yield Row(
            f"auto, {words}", "Python", "four times the series", None, found, met=growth <= 4.2
        )
    cost = in_python(partial(bb.aggregate, as_hub(table)), 2)
    yield Row("auto, pooled", "Python, long frame, with its reading", case, cost, "", *peer)
