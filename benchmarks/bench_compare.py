"""compare beside a pandas and SciPy script, its error rate and power, and ranks."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import bayesbounds as bb
from bayesbounds.inequalities import exact_tail
from benchmarks.harness import Row, command, in_python, process, seconds

ROWS = {"small": 1000, "large": 100_000, "10x": 1_000_000}
PEER = "pandas and a paired t-interval"
PANDAS_SCRIPT = """
import sys, pandas, scipy.stats
runs = pandas.read_csv(sys.argv[1]).merge(pandas.read_csv(sys.argv[2]), on="id")
print(scipy.stats.ttest_rel(runs.score_y, runs.score_x).confidence_interval())
"""
DRAWS = 2000


def paired_t_interval(old, new):
    """Not a guarantee: the yardstick for speed and tightness."""
    runs = pd.read_csv(old).merge(pd.read_csv(new), on="id")
    return stats.ttest_rel(runs.score_y, runs.score_x).confidence_interval()


def max_t_bootstrap(scores):
    """How many pairs a bootstrap of the largest t separates at 95%. It guarantees nothing."""
    rng, (n, count) = np.random.default_rng(0), scores.shape
    weights = np.array([np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(DRAWS)])
    means, covariance = scores.mean(axis=0), np.cov(scores.T)
    noise, (a, b) = weights.astype(float) @ scores / n - means, np.triu_indices(count, 1)
    errors = np.sqrt((covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]) / n)
    largest = (np.abs(noise[:, a] - noise[:, b]) / errors).max(axis=1)
    return int((np.abs(means[a] - means[b]) > np.quantile(largest, 0.95) * errors).sum())


def separated(result):
    return sum(candidate.best_rank - 1 for candidate in result.candidates)


def run(context):
    rng = np.random.default_rng(0)
    for size in context.sizes:
        yield from two_files(context.scratch, ROWS[size], rng)
    yield from rates(rng)
    yield from ranks(context, rng)


def two_files(scratch, rows, rng):
    old, new = scratch / "old.csv", scratch / "new.csv"
    ids, before = [f"q{number}" for number in range(rows)], rng.beta(4, 1, rows)
    after = np.clip(before + (rng.random(rows) < 0.3) * rng.normal(0, 0.2, rows), 0, 1)
    for kind, scored in (("0/1", lambda x: (x > 0.7).astype(int)), ("graded", lambda x: x)):
        pd.DataFrame({"id": ids, "score": scored(before)}).to_csv(old, index=False)
        shuffled = pd.DataFrame({"id": ids, "score": scored(after)}).sample(frac=1, random_state=0)
        shuffled.to_csv(new, index=False)
        result, interval = bb.compare(old, new), paired_t_interval(old, new)
        width = (result.upper - result.lower) / (interval.high - interval.low)
        case, margin = f"2 files of {rows:,}, {kind}", max(-result.upper, 0) + 1e-4
        cost = in_python(partial(bb.compare, old, new, margin=margin))
        peer = seconds(partial(paired_t_interval, old, new))
        yield Row("compare", "Python", case, cost, f"width {width:.3f} of the peer's", PEER, peer)
        cost = command("compare", old, new, "--margin", margin)
        peer = process("-c", PANDAS_SCRIPT, old, new).seconds
        yield Row("compare", "command", case, cost, "", PEER, peer, 1)


def pass_rate(n, broken, fixed, margin, rng):
    """Of `compare` on 0/1 runs, from the bound that it uses, on many tables at once."""
    leads = rng.choice([0, 0.5, 1], (n, DRAWS), p=[broken, 1 - broken - fixed, fixed])
    return np.mean(2 * exact_tail(leads, 0.025) - 1 >= -margin)


def rates(rng):
    for disagree, margin in ((0.05, 0.03), (0.1, 0.02), (0.3, 0.05)):
        n = bb.plan(disagree=disagree, margin=margin, power=0.8).n
        case = f"{n:,} examples, {disagree:.0%} differ, margin {margin:.0%}"
        rate = pass_rate(n, disagree / 2, disagree / 2, margin, rng)
        found = f"an equal run passes {rate:.1%} (planned 80%)"
        yield Row("plan --power", "Python", case, None, found, met=abs(rate - 0.8) <= 0.04)
        rate = pass_rate(n, (disagree + margin) / 2, (disagree - margin) / 2, margin, rng)
        found = f"a run worse by the margin passes {rate:.1%} (at most 2.5%)"
        is_plausible = stats.binom.sf(round(rate * DRAWS) - 1, DRAWS, 0.025) > 0.001
        yield Row("compare", "Python", case, None, found, met=is_plausible)


def ranks(context, rng):
    for size, shape in {"small": (1000, 10), "large": (12_000, 100)}.items():
        if size not in context.sizes:
            continue
        skill = np.linspace(0.5, 1, shape[1])
        tables = {
            "0/1": (rng.random(shape) < 0.9 * skill) * 1.0,
            "graded": rng.random(shape) ** skill,
        }
        for kind, scores in tables.items():
            call = partial(bb.certify, scores, ranks=True, confidence=0.9)
            yield Row(
                "certify --ranks",
                "Python",
                "{:,} × {:,}, {}".format(*shape, kind),
                in_python(call),
                f"{separated(call()):,} pairs separated; the peer {max_t_bootstrap(scores):,}",
                "bootstrap of max-t",
                seconds(partial(max_t_bootstrap, scores), 2),
                1 if size == "large" else None,
            )
    if context.data:
        path = context.data / "evals" / "mmlu_pro_wide.csv"
        # At a confidence of 0.9, the ranks' half of δ is 0.05.
        as_zero = separated(bb.certify(pd.read_csv(path).fillna(0), ranks=True, confidence=0.9))
        as_unknown = separated(bb.certify(path, ranks=True, confidence=0.9))
        found = f"{as_zero} of 406 pairs with missing scores as 0; {as_unknown} with them unknown"
        cost = command("certify", path, "--ranks")
        yield Row("certify --ranks", "command", path.name, cost, found, met=as_zero >= 385)
