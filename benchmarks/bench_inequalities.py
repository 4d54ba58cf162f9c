"""The kl inverse, the named bounds and the best posterior."""

from functools import partial

import numpy as np
from scipy.special import logsumexp

import bayesbounds as bb
from bayesbounds import inequalities as ineq
from benchmarks.harness import Row, command, in_python, process, seconds

COUNTS = {"small": 1000, "large": 10**6, "10x": 10**7}


def bisection(q, budget):
    low, high = q, np.ones_like(q)
    for _ in range(60):
        p = (low + high) / 2
        past = q * np.log(q / p) + (1 - q) * np.log((1 - q) / (1 - p)) > budget
        low, high = np.where(past, low, p), np.where(past, p, high)
    return high


def run(context):
    rng = np.random.default_rng(0)
    for size in context.sizes:
        count = COUNTS[size]
        q, budget = rng.uniform(0.001, 0.9, count), 10 ** rng.uniform(-6, -1, count)
        cost, case = in_python(partial(bb.kl_upper, q, budget)), f"{count:,} values"
        peer = seconds(partial(bisection, q, budget))
        yield Row(
            "kl_upper", "Python", case, cost, "", "60 bisection steps", peer, 15 * (size == "large")
        )
        if size == "large":
            yield from named_bounds(q, rng, case, cost.seconds)
        peer = seconds(partial(logsumexp, q))
        cost = in_python(partial(ineq.best_kl_posterior, q, 10_000, 0.05))
        yield Row(
            "best_kl_posterior",
            "Python",
            case,
            cost,
            "",
            "one logsumexp",
            peer,
            0.01 * (size == "large"),
        )
    peer = process("-c", "import scipy.stats").seconds
    yield Row(
        "bounds",
        "command",
        "one case",
        command("bounds", "--n", 1000, "--mean", 0.1),
        "",
        "importing scipy.stats",
        peer,
    )


def named_bounds(means, rng, case, inverse_seconds):
    n = np.floor(10 ** rng.uniform(0, 9, len(means)))
    kl, delta = 100 * rng.random(len(means)), 10 ** rng.uniform(-9, -1, len(means))
    calls = {
        "azuma": (n, delta),
        "bernstein": (n * means, n, delta),
        "kl_bound": (means, n, delta),
        "pac_bayes_azuma": (n, kl, delta),
        "pac_bayes_bernstein": (n * means, n, kl, delta),
        "pac_bayes_kl": (means, n, kl, delta),
    }
    for name, arguments in calls.items():
        cost = in_python(partial(getattr(ineq, name), *arguments))
        yield Row(name, "Python", case, cost, "", "kl_upper", inverse_seconds, 1 / 3)
