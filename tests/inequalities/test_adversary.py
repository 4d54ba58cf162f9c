"""Validity under dependence: the best that an adversary can do, by dynamic programming.

She picks each step's law from the past, among those that the theorem allows. For the PAC-Bayes
forms she runs two martingales with any joint law, and then picks the posterior.
"""

import inspect
import itertools
from functools import cache
from operator import add

import numpy as np
import pytest

from bayesbounds import core, inequalities
from tests.inequalities.theorems import REFERENCES

# Centred steps within ±1, in thirds: (up, down), each taken with the chance that centres it.
STEPS = [(0, 0), (1, 1), (3, 3), (3, 1), (1, 3)]
POSTERIORS = np.linspace([0, 1], [1, 0], 21)
PRIOR = [0.7, 0.3]
DIVERGENCES = core.kl_divergence(POSTERIORS, PRIOR)


def parameters(name):
    return inspect.signature(REFERENCES[name]).parameters


SUM_BOUNDS = [name for name in REFERENCES if "two_sided" in parameters(name)]
MEAN_BOUNDS = [name for name in REFERENCES if {"mean", "side"} <= parameters(name).keys()]


def worst_chance(moves, has_failed, n, start):
    """`moves` are the allowed laws, each a list of (chance, change of state)."""
    changes = sorted({change for law in moves for p, change in law if p})
    chances = np.array([[sum(p for p, c in law if c == each) for each in changes] for law in moves])

    @cache
    def value(state, left):
        if not left:
            return float(has_failed(state))
        following = (tuple(map(add, state, change, strict=True)) for change in changes)
        return (chances @ [value(each, left - 1) for each in following]).max()

    return value(start, n)


def coupled(first, second):
    """The two extreme joint laws of two two-point laws: together and opposed."""
    (p, a), (_, b) = first
    for (q, c), (_, d) in (second, second[::-1]):
        both = min(p, q)
        yield [(both, a + c), (p - both, a + d), (q - both, b + c), (1 - p - q + both, b + d)]


def sum_game(function, name, delta, **options):
    many, takes = "kl" in parameters(name), parameters(name)
    n, steps = (5, STEPS[2:4]) if many else (12, STEPS)
    laws = [
        [(down / (up + down), (up, up * down)), (up / (up + down), (-down, up * down))]
        if up
        else [(1, (0, 0)), (0, (0, 0))]
        for up, down in steps
    ]

    weights = POSTERIORS if many else np.ones((1, 1))

    @cache
    def bound(ninths):
        known = {
            "squared_ranges": 4 * n,
            "variance": np.minimum(weights @ ninths / 9, n),
            "n": n,
            "kl": DIVERGENCES,
        }
        return function(delta=delta, **{k: v for k, v in known.items() if k in takes}, **options)

    def has_failed(state):
        total = weights @ state[::2] / 3
        return np.any((np.abs(total) if options.get("two_sided") else total) > bound(state[1::2]))

    moves = (
        [law for pair in itertools.product(laws, laws) for law in coupled(*pair)] if many else laws
    )
    return worst_chance(moves, has_failed, n, (0, 0) * (1 + many))


def mean_game(function, name, delta, truth):
    """Values are 0, ½ or 1, with the conditional mean `truth`."""
    many = "kl" in parameters(name)
    n = 6 if many else 14
    pairs = [(low, high) for low, high in ((0, 1), (0, 2), (1, 2)) if low < 2 * truth < high]
    laws = [
        [((2 * truth - low) / (high - low), (high,)), ((high - 2 * truth) / (high - low), (low,))]
        for low, high in pairs
    ]

    def has_failed(state):
        means = np.clip((POSTERIORS if many else np.ones((1, 1))) @ state / (2 * n), 0, 1)
        given = {"mean": means, "n": n, "delta": delta} | ({"kl": DIVERGENCES} if many else {})
        return np.any((function(**given) < truth) | (function(**given, side="lower") > truth))

    moves = (
        [law for pair in itertools.product(laws, laws) for law in coupled(*pair)] if many else laws
    )
    return worst_chance(moves, has_failed, n, (0,) * (1 + many))


@pytest.mark.parametrize("name", SUM_BOUNDS)
@pytest.mark.parametrize("delta", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("two_sided", [False, True])
def test_no_adversary_breaks_a_bound_on_the_sum(name, delta, two_sided):
    function = getattr(inequalities, name)
    assert sum_game(function, name, delta, two_sided=two_sided) <= delta
    if "lam" in parameters(name):
        assert sum_game(function, name, delta, two_sided=two_sided, lam=0.6) <= delta


@pytest.mark.parametrize("name", MEAN_BOUNDS)
@pytest.mark.parametrize("delta", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("truth", [0.1, 0.45, 0.8])
def test_no_adversary_breaks_a_bound_on_the_mean(name, delta, truth):
    assert mean_game(getattr(inequalities, name), name, delta, truth) <= delta


@pytest.mark.parametrize("name", SUM_BOUNDS)
def test_the_adversary_breaks_a_bound_that_is_too_small(name):
    assert sum_game(lambda **given: getattr(inequalities, name)(**given) / 4, name, 0.1) > 0.1


def test_the_adversary_breaks_a_bound_that_forgets_the_divergence_and_the_constant():
    def forgetful(mean, n, kl, delta, side="upper"):
        return getattr(core, f"kl_{side}")(mean, -np.log(delta) / n)

    assert mean_game(forgetful, "pac_bayes_kl", 0.5, 0.45) > 0.5
