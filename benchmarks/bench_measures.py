"""Measures with their bounds, beside scikit-learn's bare estimates; and their tightness."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

import bayesbounds as bb
from benchmarks.harness import Row, command, in_python, process, seconds

ROWS = {"small": 1000, "large": 1_000_000, "10x": 10_000_000}
MODELS, RESAMPLES = 10, 200
# For each measure, what it is given and scikit-learn's function.
PEERS = {
    "accuracy": ("flags", metrics.accuracy_score),
    "precision": ("flags", metrics.precision_score),
    "recall": ("flags", metrics.recall_score),
    "specificity": ("flags", partial(metrics.recall_score, pos_label=0)),
    "f1": ("flags", metrics.f1_score),
    "macro-f1": ("classes", partial(metrics.f1_score, average="macro")),
    "balanced-accuracy": ("classes", metrics.balanced_accuracy_score),
    "auc": ("probabilities", metrics.roc_auc_score),
    "brier": ("probabilities", metrics.brier_score_loss),
}
SCRIPT = """
import sys, pandas, sklearn.metrics
table = pandas.read_csv(sys.argv[1], index_col="id")
truth = table.pop("y")
print(max(sklearn.metrics.f1_score(truth, table[name]) for name in table))
"""


def run(context):
    rng = np.random.default_rng(0)
    for size in context.sizes:
        if size != "10x":
            yield from speeds(rng, ROWS[size], target=size == "large")
    yield from commands(context, rng)
    yield paired_f1(rng)
    if context.data:
        yield macro_average(context.data)
        yield auc_beside_delong(context.data)
        yield from resampled(context.data, rng)


def frame(values, **more):
    return pd.DataFrame(values).add_prefix("m").assign(**more)


def predictions(rng, rows):
    truth, digits = (rng.random(rows) < 0.3).astype(int), rng.integers(10, size=rows)
    probabilities = 1 / (1 + np.exp(1.5 - 2.5 * truth[:, None] - rng.normal(size=(rows, MODELS))))
    guesses = rng.integers(10, size=(rows, MODELS))
    return {
        "probabilities": frame(probabilities, y=truth),
        "flags": frame((probabilities >= 0.5).astype(int), y=truth),
        "classes": frame(np.where(probabilities < 0.8, digits[:, None], guesses), y=digits),
    }


def each_model(function, table):
    return [function(table["y"], table[name]) for name in table if name != "y"]


def speeds(rng, rows, target):
    tables, case = predictions(rng, rows), f"{rows:,} × {MODELS}"
    for measure, (kind, function) in PEERS.items():
        cost = in_python(partial(bb.certify, tables[kind], truth="y", measure=measure))
        peer = seconds(partial(each_model, function, tables[kind]), 2)
        yield Row(measure, "Python", case, cost, "", "scikit-learn", peer, 3 if target else None)
    latencies = rng.lognormal(size=(rows, MODELS))
    cost = in_python(partial(bb.certify, latencies, measure="p95", lower_is_better=True))
    peer = seconds(partial(np.percentile, latencies, 95, axis=0, method="inverted_cdf"))
    yield Row("p95", "Python", case, cost, "", "np.percentile", peer, 1 if target else None)

    scores = tables["probabilities"].drop(columns="y")
    beside = scores.assign(w=rng.integers(1, 30, rows))
    for job, options, bare in (
        ("macro", {"macro": "w"}, lambda: beside.groupby("w").mean().mean()),
        ("weight", {"weight": "w", "max_weight": 30}, lambda: beside.w @ scores / beside.w.sum()),
        ("per", {"per": "w", "lower_is_better": True}, lambda: scores.sum() / beside.w.sum()),
    ):
        cost = in_python(partial(bb.certify, beside, **options), 2)
        yield Row(f"--{job}", "Python", case, cost, "", "pandas, no bound", seconds(bare))


def commands(context, rng):
    peaks = {}
    for size in context.sizes:
        path = context.scratch / f"{size}.csv"
        rows = min(ROWS[size], ROWS["large"])
        table = predictions(rng, rows)["flags"]
        for start in range(0, ROWS[size], rows):
            table.index = pd.RangeIndex(start, start + rows, name="id")
            table.to_csv(path, mode="a", header=not start)
        cost = peaks[size] = command("certify", path, "--truth", "y", "--measure", "f1")
        peer = process("-c", SCRIPT, path, repeats=1).seconds
        case = f"{ROWS[size]:,} × {MODELS} CSV"
        yield Row("f1", "command", case, cost, "", "pandas and scikit-learn", peer)
    if {"large", "10x"} <= peaks.keys():
        growth = (peaks["10x"].peak_mb - peaks["large"].peak_mb) * 1e6 / (9 * ROWS["large"])
        yield Row("f1", "command", "ten times the rows", None, f"{growth:.0f} bytes more a row")


def paired_f1(rng, rows=5000):
    truth = (rng.random(rows) < 0.3).astype(int)
    shared = 2.5 * truth - 1.5 + rng.normal(size=rows)
    table = {name: (shared + 0.4 * rng.normal(size=rows) > 0).astype(int) for name in "ab"}
    lead = bb.certify(table, truth=truth, measure="f1", baseline="b")
    a, b = (bb.certify(table[name], truth=truth, measure="f1", two_sided=True) for name in "ab")
    ratio = (lead.estimate - lead.bound) / (a.estimate - a.lower + b.upper - b.estimate)
    tightness = f"gap {ratio:.2f} of two separate bounds' (at most 0.7)"
    return Row("lead in f1", "Python", f"{rows:,} × 2", None, tightness, met=ratio <= 0.7)


def macro_average(data):
    result = bb.certify(data / "evals" / "mmlu_pro_wide.csv", macro="category")
    tightness = f"observed {result.estimate:.5f}, at least {result.bound:.5f} (0.697 or more)"
    return Row("--macro", "Python", "MMLU-Pro", None, tightness, met=result.bound >= 0.697)


def auc_beside_delong(data):
    """DeLong's interval is not a guarantee: it is the yardstick for tightness."""
    forest = np.load(data / "forests" / "adult.npz")
    votes, truth = (forest["test_pred"] == 1).mean(axis=0), forest["test_y"] == 1
    among_all = stats.rankdata(votes)
    variance = sum(
        np.var((among_all[own] - stats.rankdata(votes[own])) / (~own).sum(), ddof=1) / own.sum()
        for own in (truth, ~truth)
    )
    result = bb.certify(votes, truth=truth, measure="auc")
    ratio = (result.estimate - result.bound) / (stats.norm.isf(0.05) * variance**0.5)
    return Row("auc", "Python", "adult", None, f"gap {ratio:.1f} times DeLong's")


def populations(data):
    """Real tables, each with options, to draw samples of a few hundred rows from."""
    for name, positive in (("adult", 1), ("letter", 0)):
        forest = np.load(data / "forests" / f"{name}.npz")
        flags = forest["test_pred"] == positive
        votes = frame(np.c_[flags[:10].mean(axis=0), flags[10:15].mean(axis=0)])
        votes["y"] = forest["test_y"] == positive
        for measure in ("auc", "brier"):
            yield (
                f"{name}, {votes.y.mean():.0%} positive",
                votes,
                {"truth": "y", "measure": measure},
            )
        lead = {"truth": "y", "measure": "f1", "baseline": "m1"}
        yield f"{name}, lead", votes, lead
    ratings = pd.read_csv(data / "evals" / "wmt_mqm_ted_ende_long.csv").dropna(subset="score")
    rng = np.random.default_rng(1)
    errors = frame(-ratings[["score"]].to_numpy(), w=rng.geometric(0.1, len(ratings)).clip(0, 60))
    costs = {"lower_is_better": True, "score_range": (0, 25)}
    yield "WMT errors", errors[["m0"]], {"measure": "p90", "lower_is_better": True}
    yield "WMT errors", errors, {"weight": "w", "max_weight": 60, **costs}
    yield "WMT errors", errors, {"per": "w", "max_weight": 60, **costs}
    answers = pd.read_csv(data / "evals" / "mmlu_pro_wide.csv").fillna(0)
    yield "MMLU-Pro", answers[["category", answers.columns[-1]]], {"macro": "category"}


def resampled(data, rng, rows=400, delta=0.2):
    """A large δ, so that few resamples show a bound that fails too often."""
    for case, table, options in populations(data):
        certify = partial(bb.certify, confidence=1 - delta, two_sided=True, **options)
        true = {one.name: one.estimate for one in certify(table.to_dict("series")).candidates}
        failures = 0
        for _ in range(RESAMPLES):
            drawn = rng.integers(len(table), size=rows)
            result = certify({name: column.to_numpy()[drawn] for name, column in table.items()})
            failures += any(not c.lower <= true[c.name] <= c.upper for c in result.candidates)
        job = options.get("measure") or next(iter(options))
        tightness = f"false in {failures / RESAMPLES:.1%} of resamples (at most {delta:.0%})"
        met = stats.binomtest(failures, RESAMPLES, delta, "greater").pvalue > 0.01
        yield Row(job, "Python", case, None, tightness, met=bool(met))
