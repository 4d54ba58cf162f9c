"""certify in memory and on real tables, with verify and plan."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import bayesbounds as bb
from bayesbounds.inequalities import best_kl_posterior
from benchmarks.harness import Row, command, first_run, in_python, process, seconds

SHAPES = {"small": (1000, 10), "large": (200_000, 200), "10x": (2_000_000, 200)}
PANDAS_SCRIPT = """
import sys, pandas, scipy.stats
scores = pandas.read_csv(sys.argv[1]).select_dtypes("number").iloc[:, 1:].fillna(0)
wins = scores.sum()
print(scipy.stats.beta.ppf(0.05 / scores.shape[1], wins, len(scores) - wins + 1).max())
"""
REAL_TABLES = {
    "mmlu_pro_wide.csv": ({}, 0.8),
    "digits_seed_sweep_wide.csv": ({}, 0.8),
    "wmt_mqm_ted_ende_long.csv": ({"score_range": (-25, 0), "skip_unscored": True}, 0.4),
    "cruxeval_repeats_long.csv": ({}, None),
}


def t_interval_gaps(scores):
    """Not a guarantee: the yardstick for tightness."""
    rows, count = scores.shape
    return stats.t.isf(0.05 / count, rows - 1) * scores.std(axis=0, ddof=1) / rows**0.5


def run(context):
    rng = np.random.default_rng(0)
    for size in context.sizes:
        scores = np.sqrt(rng.random(SHAPES[size]))
        result, case = bb.certify(scores), "{:,} × {:,} graded".format(*SHAPES[size])
        ratio = (result.estimate - result.bound) / t_interval_gaps(scores)[int(result.best)]
        cost, mean = in_python(partial(bb.certify, scores)), seconds(partial(scores.mean, axis=0))
        yield Row(
            "certify",
            "Python",
            case,
            cost,
            f"gap {ratio:.3f} of a t-interval's",
            "mean(axis=0)",
            mean,
            1 / 6 if size == "large" else None,
        )
        cost = in_python(partial(bb.certify, scores, mixture=True), 2)
        peer = seconds(partial(t_interval_gaps, scores))
        yield Row("certify, mixture", "Python", case, cost, "", "scipy t-interval", peer)
    yield from commands(context, rng)
    yield failure_rate(rng)
    for name, (options, most) in REAL_TABLES.items() if context.data else ():
        yield from real_table(context.data / "evals" / name, options, most)


def failure_rate(rng, n=1000, runs=400):
    """The worst rate of any false bound, with nine rivals from 0 to 10 standard errors behind."""
    rates = []
    for distance in range(11):
        behind = np.array([0, *[distance] * 9]) / 2 / n**0.5
        means = np.sin(np.arcsin(0.8**0.5) - behind) ** 2
        results = (bb.certify(rng.random((n, 10)) < means) for _ in range(runs))
        rates.append(
            np.mean([any(c.bound > means[int(c.name)] for c in r.candidates) for r in results])
        )
    found = f"fails {np.mean(rates):.1%} of the time, and {max(rates):.1%} at the worst distance"
    is_plausible = stats.binom.sf(round(max(rates) * runs) - 1, runs, 0.05) > 0.001
    return Row("certify", "Python", f"{n:,} × 10, 0/1, resampled", None, found, met=is_plausible)


def commands(context, rng):
    path, saved = context.scratch / "scores.csv", context.scratch / "certificate.json"
    pd.DataFrame(rng.integers(2, size=(1000, 10))).add_prefix("m").to_csv(path, index_label="id")
    peer = process("-c", PANDAS_SCRIPT, path).seconds
    costs = {
        "certify": command("certify", path, "--output", saved),
        "verify": command("verify", saved, path),
        "plan": command("plan", path, "--margin", 0.01),
        "certify --mixture": command("certify", path, "--mixture"),
        "certify --mixture, first run": first_run(context, "certify", path, "--mixture"),
    }
    for job, cost in costs.items():
        yield Row(job, "command", "1,000 × 10, 0/1", cost, "", "pandas and scipy.stats", peer)
    if context.data:
        path = context.data / "evals" / "mmlu_pro_wide.csv"
        peer = process("-c", PANDAS_SCRIPT, path).seconds
        yield Row(
            "certify",
            "command",
            path.name,
            command("certify", path),
            "",
            "pandas and scipy.stats",
            peer,
            1,
        )


def real_table(path, options, most):
    result = bb.certify(path, **options)
    plain = bb.certify(path, method="exact-tail", **options)
    found = (
        f"{result.best}: {result.estimate:.6f}, bound {result.bound:.6f}; "
        f"{plain.bound:.6f} by the exact tail alone"
    )
    yield Row(
        "certify", "Python", path.name, in_python(partial(bb.certify, path, **options)), found
    )
    if most:
        scale = result.settings.scale
        losses = 1 - scale.to_unit(
            np.array([candidate.estimate for candidate in result.candidates])
        )
        papers = best_kl_posterior(losses, result.n, 0.05, "seeger")
        gap = (result.estimate - bb.certify(path, mixture=True, **options).bound) / scale.span
        ratio = gap / (papers.bound - losses.min())
        yield Row(
            "certify, mixture",
            "Python",
            path.name,
            None,
            f"gap {ratio:.3f} of PAC-Bayes-kl's (target {most})",
            met=ratio <= most,
        )
