"""The cells that a race scores beside two valid peers, its false claims, and its own work."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayesbounds as bb
from benchmarks.harness import Row, first_run, in_python
from benchmarks.race_peers import hoeffding_race, lucb

SEEDS, BATCH, MOST_SECONDS_A_CELL = 30, 32, 25e-6
EXAMPLE = Path(__file__).parents[1] / "examples" / "digits_scores.csv"
MODES = {
    "these examples": {},
    "tolerance 0.02": {"tolerance": 0.02},
    "population": {"population": True},
}
# The greatest percentage of cells in each mode, and the greatest shortfall for a population.
TARGETS = {
    "MMLU-Pro": ((1.9, 1.3, 2.2), 0.005),
    "digits": ((27, 19, 53), 0.026),
    "WMT": ((39, 31, 57), 0.018),
}


def raced(score, count, n, most=BATCH, **options):
    race = bb.Race(range(count), n, **options)
    while not race.done:
        for h, row in race.ask(most):
            race.tell(h, row, score(row, h))
    return race.certificate()


def on_table(scores, **options):
    return raced(scores.item, scores.shape[1], len(scores), **options)


def real_tables(folder):
    """On [0, 1]. A model's missing answer is a wrong one, and unrated segments are left out."""
    mmlu = pd.read_csv(folder / "mmlu_pro_wide.csv").iloc[:, 2:].fillna(0)
    digits = pd.read_csv(folder / "digits_seed_sweep_wide.csv").iloc[:, 1:]
    wmt = pd.read_csv(folder / "wmt_mqm_ted_ende_long.csv").pivot_table("score", "example", "model")
    tables = {"MMLU-Pro": mmlu, "digits": digits, "WMT": 1 + wmt / 25}
    return {name: table.to_numpy(float) for name, table in tables.items()}


def made_up_tables(rng):
    """The schedule was not tuned on these."""
    skill, difficulty = rng.normal(0.8, 0.4, 24), rng.normal(0, 1.5, (4000, 1))
    marks = rng.normal(3.8, 0.15, 8) + rng.normal(0, 0.7, (1000, 1)) + rng.normal(0, 0.5, (1000, 8))
    return {
        "simulated prompts": 1.0 * (rng.logistic(size=(4000, 24)) < skill - difficulty),
        "simulated ratings": (marks.round().clip(1, 5) - 1) / 4,
    }


def run(context):
    rng = np.random.default_rng(0)
    if "small" in context.sizes:
        tables = real_tables(context.data / "evals") if context.data else {}
        for name, scores in (tables | made_up_tables(rng)).items():
            yield from cells(name, scores)
        yield from false_claims(rng)
        yield first_replay(context)
        yield from own_work(np.linspace(0.6, 0.7, 10), 2000, "spread", rng)
    if "large" in context.sizes:
        yield from own_work(np.linspace(0.3, 0.7, 100), 100_000, "spread", rng)
        yield from own_work(np.linspace(0.69, 0.7, 100), 100_000, "near ties", rng, budget=200_000)
        yield memory()


def cells(name, scores):
    case, means = "{}, {:,} × {:,}".format(name, *scores.shape), scores.mean(axis=0)
    limits, most_shortfall = TARGETS.get(name, ((None,) * len(MODES), None))
    seeds = SEEDS if name in TARGETS else SEEDS // 2
    for (mode, options), limit in zip(MODES.items(), limits, strict=True):
        results = [on_table(scores, seed=seed, **options) for seed in range(seeds)]
        share = 100 * np.mean([result.cells for result in results]) / scores.size
        shortfall = np.mean([result.shortfall for result in results])
        false = sum(means.max() > means[int(r.best)] + r.shortfall + 1e-12 for r in results)
        found = f"{share:.2f}% of cells; mean shortfall {shortfall:.4f}; {false} of {seeds} false"
        met = None if limit is None else share <= limit
        if limit is not None and mode == "population":
            found += f" (at most {limit}% and {most_shortfall})"
            met = met and shortfall <= most_shortfall
        elif limit is not None:
            found += f" (at most {limit}%)"
        yield Row("race", "Python", f"{case}, {mode}", None, found, met=met)
        if not options:
            yield from peers(case, scores, share, seeds)


def peers(case, scores, share, seeds):
    for name, peer in (("LUCB with betting", lucb), ("Hoeffding race", hoeffding_race)):
        theirs = 100 * np.mean([peer(scores, seed) for seed in range(seeds)]) / scores.size
        found = f"the peer scores {theirs:.2f}%; the race {share / theirs:.2f} of that (aim: 0.5)"
        yield Row("race", "Python", case, None, found, name, met=share <= theirs / 2)


def false_claims(rng, runs=200, n=150):
    """A run is false if any certificate on its way is."""
    close, rare = np.array([0.5, 0.5, 0.52]), np.array([0.97, 0.96, 0.96])
    for case in ("near ties", "rare losses", "sorted table", "out of order", "outage"):
        false = 0
        for seed in range(runs):
            scores, means = 1.0 * (rng.random((n, 3)) < close), close
            if case == "rare losses":
                scores, means = np.where([1, 0, 0], rare, rng.random((n, 3)) < rare), rare
            if case == "sorted table":
                scores = np.sort(scores * [-1, -1, 1], axis=0) * [-1, -1, 1]
            population = bool(seed % 2)
            race = bb.Race(range(3), n, population=population, seed=seed)
            false += is_ever_false(race, scores, means if population else scores.mean(axis=0), case)
        found = f"{false} of {runs} runs ever claim falsely (at most 5%)"
        yield Row("race", "Python", case, None, found, met=false <= 0.05 * runs)


def is_ever_false(race, scores, means, case):
    best, waiting = means.argmax(), []
    while not race.done:
        waiting += race.ask(2 * BATCH if case == "out of order" else BATCH)
        if case == "out of order":  # What flatters a wrong winner comes back first.
            waiting.sort(key=lambda cell: scores[cell[::-1]] * (1 if cell[0] == best else -1))
        for h, row in waiting[:BATCH]:
            is_down = case == "outage" and h == best and race.cells < 100
            race.tell(h, row, None if is_down else scores[row, h])
        del waiting[:BATCH]
        result = race.certificate()
        if means[best] > means[int(result.best)] + result.shortfall + 1e-12:
            return True
        if any(c.bound > means[int(c.name)] + 1e-12 for c in result.candidates):
            return True
    return False


def first_replay(context):
    lines = {"race": ("race", EXAMPLE, "--replay"), "certify": ("certify", EXAMPLE)}
    rounds = [{job: first_run(context, *line) for job, line in lines.items()} for _ in range(3)]
    cost, peer = (min((r[job] for r in rounds), key=lambda c: c.seconds) for job in lines)
    return Row("race --replay", "command", "first run", cost, "", "certify", peer.seconds, 0.5)


def own_work(means, n, kind, rng, budget=None):
    """Processor time, with the look-up of each score and the final certificate."""
    score, count = (rng.random((n, len(means))) < means).item, len(means)
    options = {"seed": 0, "budget": budget}
    calls = {
        f"ask({BATCH})": partial(raced, score, count, n, **options),
        "ask(1)": partial(raced, score, count, n, most=1, **options),
        "bb.race": partial(bb.race, lambda h, row: score(row, h), range(count), n, **options),
    }
    for name, call in calls.items():
        start = time.process_time()
        result = call()
        each = (time.process_time() - start) / result.cells
        found = f"{each * 1e6:.1f} µs a cell, over {result.cells:,} (at most 25)"
        case = f"{n:,} × {count}, {kind}, {name}"
        yield Row("race", "Python", case, None, found, met=each < MOST_SECONDS_A_CELL)


def memory():
    """Scores are drawn as they are asked for, so each size of table meets the same ones."""

    def drawn(n, budget):
        draw = np.random.default_rng(0).random
        return raced(lambda row, h: draw() < 0.5, 100, n, budget=budget, seed=0, population=True)

    def cost(n, budget):
        return in_python(partial(drawn, n, budget), 1)

    base, wider, longer = cost(10**5, 4000), cost(10**9, 4000), cost(10**5, 40_000)
    found = (
        f"{base.peak_mb:.1f} MB for 4,000 cells, and {wider.peak_mb:.1f} MB with 10⁹ examples; "
        f"{longer.peak_mb:.1f} MB for 40,000 cells"
    )
    met = wider.peak_mb < 1.5 * base.peak_mb and longer.peak_mb < 10 * base.peak_mb
    return Row("race", "Python", "memory, 100,000 × 100", None, found, met=met)
