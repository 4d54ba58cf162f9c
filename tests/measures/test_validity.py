"""Each measure's chance of a false bound, summed over every sample of a small population."""

from collections import Counter
from itertools import combinations_with_replacement, product
from math import factorial, prod

import numpy as np
import pytest

from bayesbounds.claims.measures import MEASURES
from bayesbounds.claims.measures.balanced_accuracy import BalancedAccuracy
from bayesbounds.claims.measures.base import Measure, Statistic
from bayesbounds.claims.measures.macro import Macro
from bayesbounds.claims.measures.percentile import Percentile
from bayesbounds.claims.measures.rate import Rate
from bayesbounds.claims.measures.weighted import Weighted
from bayesbounds.claims.quantities import View
from bayesbounds.core.scale import Scale
from tests.measures.statistics import block_of, defined, measured

ALPHA = 0.3  # So large that a few rows give bounds that can be false.
ARGUMENTS = {
    Weighted: [(1.0,)],
    Rate: [(Scale(1, 0), 1.0)],
    Percentile: [(), ("p80", "p80", 0.8)],
}
STATISTICS = [kind(*given) for kind in defined(Statistic) for given in ARGUMENTS.get(kind, [()])]
each_statistic = pytest.mark.parametrize("statistic", STATISTICS, ids=lambda s: type(s).__name__)

# Each population gives the frequency of (truth or weight, the rival's value, the candidate's).
POPULATIONS = {
    "balanced": {(1, 0, 1): 7, (1, 0, 0): 3, (0, 0, 1): 4, (0, 0, 0): 6},
    "rare class": {(1, 0, 1): 2, (1, 0, 0.2): 1, (0, 0, 0.6): 2, (0, 0, 0.2): 15},
}
RIVALLED = {(1, 0, 1): 5, (1, 0, 0): 1, (1, 1, 0): 1, (1, 1, 1): 3, (0, 1, 0): 6, (0, 1, 1): 4}


def multisets(frequencies, size):
    """Each multiset of this size, with its chance."""
    total = sum(frequencies.values())
    for drawn in combinations_with_replacement(frequencies, size):
        orders = factorial(size) / prod(map(factorial, Counter(drawn).values()))
        yield drawn, orders * prod(frequencies[kind] / total for kind in drawn)


def samples(population, n):
    """Tables whose columns are the rival and every sample of n rows, with their chances."""
    given = {}
    for (*shared, own), frequency in population.items():
        given.setdefault(tuple(shared), {})[own] = frequency
    for rows, chance in multisets({key: sum(own.values()) for key, own in given.items()}, n):
        choices = [multisets(given[key], count) for key, count in Counter(rows).items()]
        columns = [
            (sum((c for c, _ in one), ()), prod(p for _, p in one)) for one in product(*choices)
        ]
        beside, rival = np.array(rows).T
        table = np.column_stack([rival, *(column for column, _ in columns)])
        yield table, beside, chance * np.array([p for _, p in columns])


def true_value(statistic, population, view, classes):
    """On the classes or slices that a sample holds, where the claim is about those alone."""
    rows = np.array([kind for kind, frequency in population.items() for _ in range(frequency)])
    if type(statistic) in (Macro, BalancedAccuracy):
        rows = rows[np.isin(rows[:, 0], classes)]
    return measured(statistic, block_of(statistic, rows[:, 1:], rows[:, 0]), view).means[1]


def failure_rate(statistic, population, n, view):
    if type(statistic) in (Weighted, Rate):
        population = {(max(w, 0.25), *values): f for (w, *values), f in population.items()}
    rate = total = 0
    for table, beside, chances in samples(population, n):
        result = measured(statistic, block_of(statistic, table, beside), view)
        alpha = np.full(table.shape[1], ALPHA)
        if view.rival is None or statistic.is_paired:
            bounds = result.lower(alpha)[1:]
        else:  # The rival's bound takes the shares of all columns, so each goes alone.
            bounds = [result.lower(alpha * one) @ one for one in np.eye(len(alpha))[1:]]
        rate += chances @ (bounds > true_value(statistic, population, view, beside))
        total += chances.sum()
    assert total == pytest.approx(1)
    return rate


def test_every_measure_can_be_named():
    assert set(defined(Measure)) == set(MEASURES)


@each_statistic
@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_bound_fails_at_most_alpha(statistic, population, mirrored):
    assert failure_rate(statistic, POPULATIONS[population], 7, View(None, mirrored)) <= ALPHA


@pytest.mark.parametrize(
    "statistic", [s for s in STATISTICS if s.is_paired], ids=lambda s: type(s).__name__
)
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_paired_lead_fails_at_most_alpha(statistic, mirrored):
    assert failure_rate(statistic, RIVALLED, 4, View(0, mirrored)) <= ALPHA


def test_the_enumeration_sees_failures():
    precision = next(s for s in STATISTICS if getattr(s, "name", "") == "precision")
    assert ALPHA / 3 < failure_rate(precision, POPULATIONS["balanced"], 12, View()) <= ALPHA


@each_statistic
@pytest.mark.parametrize("view", [View(), View(None, True), View(0), View(0, True)], ids=str)
def test_a_missing_value_counts_against_the_claim(statistic, view, rng):
    beside = rng.choice([0.25, 1] if type(statistic) in (Weighted, Rate) else [0, 1], 60)
    whole = np.clip(beside[:, None] / 2 + rng.choice([0, 0.2, 0.6], (60, 2)), 0, 1)
    gaps = np.where(rng.random(whole.shape) < 0.15, np.nan, whole)
    alpha = np.array([0, 0.05])
    known, unknown = (
        measured(statistic, block_of(statistic, v, beside), view) for v in (whole, gaps)
    )
    assert unknown.means[1] <= known.means[1]
    assert unknown.lower(alpha)[1] <= known.lower(alpha)[1] <= known.means[1]
