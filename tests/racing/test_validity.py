"""False claims stay at or below δ, at any time, on tables and callers that invite them."""

import numpy as np
import pytest
from scipy import stats

import bayesbounds as bb
from tests.racing.tables import raced, with_means

DELTA, RUNS, N = 0.3, 50, 100


def near_ties(rng):
    return rng.random((N, 4)) < [0.5, 0.5, 0.5, 0.52], [0.5, 0.5, 0.5, 0.52]


def rare_losses(rng):
    """The steady candidate is the best, but the others beat it on nearly every row."""
    table = np.column_stack([np.full(N, 0.97), rng.random((N, 2)) > 0.04])
    return table, [0.97, 0.96, 0.96]


def copies(rng):
    """Rivals that differ from the best on a few rows, mostly in their own favour by a little."""
    base = rng.uniform(0.5, 0.9, (N, 1))
    return base + np.where(rng.random((N, 3)) < 0.05, -0.5, 0.02) * [0, 1, 1], [0.7, 0.694, 0.694]


def sorted_rows(rng):
    """The best candidate's worst rows come first, as do its rivals' best."""
    means = [0.55, 0.5, 0.5]
    table = np.sort(rng.random((N, 3)) < means, axis=0)
    return np.column_stack([table[:, 0], table[::-1, 1:]]), means


def promptly(race, table, best):
    for h, row in race.ask(24):
        race.tell(h, row, table[row, h])


class Slowly:
    """What flatters a wrong winner comes back first; the rest waits as long as it can."""

    def __init__(self):
        self.waiting = []

    def __call__(self, race, table, best):
        self.waiting += race.ask(48)
        self.waiting.sort(key=lambda cell: table[cell[::-1]] * (1 if cell[0] == best else -1))
        for h, row in self.waiting[:24]:
            race.tell(h, row, table[row, h])
        del self.waiting[:24]


def with_an_outage(race, table, best):
    """The best candidate's service is down at first."""
    for h, row in race.ask(24):
        race.tell(h, row, None if h == best and race.cells < 100 else table[row, h])


def failing_on_bad_rows(race, table, best):
    """Rivals fail where they would have scored badly, and the best where it would not."""
    for h, row in race.ask(24):
        fails = (table[row, h] > 0.5) == (h == best) and row % 3 == 0
        race.tell(h, row, None if fails else table[row, h])


def is_false(result, means):
    bounds_fail = any(c.bound > means[int(c.name)] + 1e-12 for c in result.candidates)
    return bounds_fail or max(means) > means[int(result.best)] + result.shortfall + 1e-12


CASES = [
    *((make, promptly) for make in (near_ties, rare_losses, copies, sorted_rows)),
    *((near_ties, caller) for caller in (Slowly, with_an_outage, failing_on_bad_rows)),
]


@pytest.mark.parametrize("population", [False, True], ids=["these examples", "population"])
@pytest.mark.parametrize(("make", "caller"), CASES)
def test_false_claims_are_rare(rng, make, caller, population):
    false = 0
    for seed in range(RUNS):
        table, means = make(rng)
        table, step = table * 1.0, Slowly() if caller is Slowly else caller
        means = means if population else table.mean(axis=0)
        race = bb.Race(range(len(means)), N, population=population, confidence=1 - DELTA, seed=seed)
        wrong = False
        while not (race.done or wrong):
            step(race, table, np.argmax(means))
            wrong = is_false(race.certificate(), means)
        false += wrong
    assert stats.binom.sf(false - 1, RUNS, DELTA) > 0.01


def test_an_early_outage_does_not_put_the_best_out(rng):
    table = with_means(rng, 2000, [0.7, 0.6, 0.6])
    for seed in range(5):
        race = bb.Race(range(3), 2000, seed=seed)
        while not race.done:
            with_an_outage(race, table, best=0)
        assert race.certificate().best == "0"
        assert race.certificate().failed > 0


def test_a_table_that_is_raced_to_its_end_gives_the_exact_answer(rng):
    table = with_means(rng, 50, [0.5, 0.52, 0.5])
    assert {raced(table, seed=seed).certificate().best for seed in range(20)} == {"1"}


def test_hard_rows_do_not_enter_an_estimate(rng):
    hard = rng.random((1500, 1)) < 0.1
    table = 1.0 - (hard & (rng.random((1500, 12)) < np.linspace(0.5, 0.6, 12)))
    others = raced(table).certificate().candidates[1:]
    assert sum(c.cells - c.n for c in others) > 100
    assert np.mean([c.estimate - table[:, int(c.name)].mean() for c in others]) > -0.015
