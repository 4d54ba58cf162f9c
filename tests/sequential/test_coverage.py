"""The chance of ever missing, for every kind of monitor and every policy method."""

import numpy as np
import pytest
from scipy.special import expit

import bayesbounds as bb
from bayesbounds.inequalities import betting
from bayesbounds.sequential.settings import POLICY_METHODS
from examples.bandit import play
from tests.references import plausible


def exact_chance_of_a_miss(truth, rows, delta):
    """For coin flips, stopping at the first miss: the state is just the number of ones."""
    alive, missed = np.ones(1), 0.0
    for n in range(1, rows + 1):
        alive = np.convolve(alive, [1 - truth, truth])
        flips = np.arange(n)[:, None] < np.arange(n + 1)
        stakes = betting.stakes(np.ones(n + 1), betting.anytime_weights(), delta / 2)
        lower = betting.candidate_bounds(betting.log_wealth(flips * 1.0), n, stakes)
        misses = (lower > truth) | (1 - lower[::-1] < truth)
        missed, alive = missed + alive[misses].sum(), np.where(misses, 0, alive)
    return missed


@pytest.mark.parametrize("truth", [0.02, 0.3, 0.5])
def test_hunting_for_a_miss_exactly(truth):
    assert 0.01 < exact_chance_of_a_miss(truth, 300, 0.2) <= 0.2


def drifting(rng):
    """Each mean depends on the last value, and on the time."""
    values, means = np.zeros(401), np.zeros(400)
    for t in range(400):
        means[t] = expit(3 * np.sin(t / 40) + 2 * values[t] - 1)
        values[t + 1] = rng.random() < means[t]
    return bb.monitor(10 * values[1:] - 3, confidence=0.8, score_range=(-3, 7)), 10 * means - 3


def tied(rng, **options):
    return bb.monitor(rng.random((400, 8)) < 0.3, confidence=0.8, **options)


def two_arms(rng):
    arm, lift = rng.random(400) < 0.2, np.linspace(-0.2, 0.4, 400)
    rewards = rng.random(400) < 0.3 + arm * lift
    return bb.monitor(
        rewards, arm=np.where(arm, "b", "a"), arms={"a": 0.8, "b": 0.2}, confidence=0.8
    ), lift


SCENARIOS = {
    "drift": drifting,
    "candidates": lambda rng: (tied(rng), np.full(400, 0.3)),
    "mixture": lambda rng: (tied(rng, mixture=True), np.full(400, 0.3)),
    "leads": lambda rng: (tied(rng, baseline=0, lower_is_better=True), np.zeros(400)),
    "arms": two_arms,
}


def misses(scenario, runs=200):
    rng, count = np.random.default_rng(0), 0
    for band, means in (SCENARIOS[scenario](rng) for _ in range(runs)):
        truth = np.cumsum(means) / band.n
        count += np.any((truth < band.lower.T) | (truth > band.upper.T))
    return count


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_monitor_seldom_ever_misses(scenario):
    assert plausible(misses(scenario), 200, 0.2)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_suite_catches_grid_weights_that_sum_to_more_than_one(scenario, monkeypatch):
    monkeypatch.setattr(betting, "anytime_weights", lambda: np.full(betting.GRID, 0.4))
    assert not plausible(misses(scenario, 100), 100, 0.2)


def test_any_mixture_that_is_returned_is_worth_its_bound(rng):
    truths, failures = np.linspace(0.4, 0.5, 10), 0
    for _ in range(150):
        now = bb.monitor(rng.random((300, 10)) < truths, mixture=True, confidence=0.6).final
        failures += now.lower > np.dot(list(now.weights.values()), truths)
    assert plausible(failures, 150, 0.2)


@pytest.mark.parametrize("method", POLICY_METHODS)
def test_a_policy_chosen_afterwards_is_worth_its_bound(method, rng):
    fixed, failures = method == "exact-tail", 0
    for run in range(100):
        floor = 0.2 if fixed else 0.02  # At 0.2 the logger is uniform; else it chases the leader.
        actions, rewards, logged = play(np.full(5, 0.5), 300, rng, floor)
        result = bb.certify_policies(
            rewards,
            logged,
            actions[:, None] == np.arange(5),
            confidence=0.7,
            method=method,
            two_sided=True,
            fixed_logger=fixed,
            least_probability=floor,
            mixture=not fixed and run % 2 == 0,
        )
        values_hold = all(c.lower <= 0.5 <= c.upper for c in (result, *result.candidates))
        failures += not values_hold or any(lead.bound > 0 for lead in (result.lead, *result.leads))
    assert plausible(failures, 100, 0.3)
