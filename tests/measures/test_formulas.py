"""Each bound against its formula, worked out in another way. A wrong share of α fails here."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import optimize, stats

from bayesbounds.claims.measures import measure_named
from bayesbounds.claims.measures.macro import Macro
from bayesbounds.claims.measures.percentile import safe_rank
from bayesbounds.claims.measures.rate import Rate
from bayesbounds.claims.measures.tails import clopper_pearson, tail_of_counts
from bayesbounds.claims.measures.weighted import Weighted
from bayesbounds.claims.quantities import View
from bayesbounds.core.scale import Scale
from bayesbounds.inequalities import exact_tail
from tests.measures.statistics import block_of, measured

ALPHA = 0.02
TRUTH = np.repeat([1, 0], [30, 70])
PLAIN, UPPER, LEAD = View(), View(None, True), View(0)


def bound(statistic, values, beside, view=PLAIN):
    """Of the last column."""
    statistic = measure_named(statistic) if isinstance(statistic, str) else statistic
    values = np.reshape(values, (len(beside), -1))
    alpha = ALPHA * np.eye(values.shape[1])[-1]
    return measured(statistic, block_of(statistic, values, beside), view).lower(alpha)[-1]


def all_right(n, alpha=ALPHA):
    return alpha ** (1 / n)


def f1_of(j):
    return 2 * j / (1 + j)


def assert_just_below(found, exact, observed):
    assert exact - 0.005 * abs(observed - exact) <= found <= exact + 1e-6 * abs(observed - exact)


@pytest.mark.parametrize(
    ("name", "exact"),
    [
        ("precision", all_right(30)),
        ("recall", all_right(30)),
        ("specificity", all_right(70)),
        ("f1", f1_of(all_right(30))),
        ("balanced-accuracy", (all_right(30, ALPHA / 2) + all_right(70, ALPHA / 2)) / 2),
        ("macro-f1", (f1_of(all_right(30, ALPHA / 2)) + f1_of(all_right(70, ALPHA / 2))) / 2),
        ("auc", all_right(30)),
    ],
)
def test_perfect_predictions_have_closed_forms(name, exact):
    assert exact - 1e-9 < bound(name, TRUTH, TRUTH) <= exact


def test_upper_ends_of_hopeless_predictions():
    j = 1 - all_right(100)
    assert 1 - bound("f1", 1 - TRUTH, TRUTH, UPPER) == pytest.approx(f1_of(j))
    assert 1 - bound("precision", 1 - TRUTH, TRUTH, UPPER) == pytest.approx(1 - all_right(70))
    assert 1 - bound("auc", 1 - TRUTH, TRUTH, UPPER) == pytest.approx(1 - all_right(30))


@pytest.mark.parametrize("small_class", [0, 1])
def test_auc_takes_two_steps_where_one_class_is_rare(small_class):
    truth = np.repeat([small_class, 1 - small_class], [16, 400])
    first = all_right(16, ALPHA * 20 / 24)

    def excess(p):
        return 400 * stats.entropy([first, 1 - first], [p, 1 - p]) - np.log(24 / 4 / ALPHA)

    assert bound("auc", truth, truth) == pytest.approx(optimize.brentq(excess, 0.1, first))


def test_an_unpaired_lead_gives_each_end_half():
    values = np.column_stack([1 - TRUTH, TRUTH])
    exact = all_right(30, ALPHA / 2) - (1 - all_right(70, ALPHA / 2))
    assert 2 * bound("precision", values, TRUTH, LEAD) - 1 == pytest.approx(exact)


def test_a_lead_in_recall_is_paired():
    values = np.column_stack([TRUTH, TRUTH])
    assert 2 * bound("recall", values, TRUTH, LEAD) - 1 == pytest.approx(all_right(30) - 1)


def test_a_paired_lead_in_f1(rng):
    y = rng.integers(0, 2, 200)
    b = np.where(rng.random(200) < 0.3, 1 - y, y)
    a = np.where(rng.random(200) < 0.5, y, b)  # Never wrong where b is right.
    tp, errors = (b * y).sum(), (b != y).sum()
    j = stats.beta.ppf([0.05 * ALPHA, 1 - 0.05 * ALPHA], [tp, tp + 1], [errors + 1, errors])
    edges = np.linspace(*f1_of(j), 17)
    kinds = np.array([*product([0, 1], repeat=3)]).T

    def s(a, b, y, d):
        at_edges = (a - b) * (2 * y - edges[:, None]) - d * (y + a)
        return np.minimum(at_edges[1:], at_edges[:-1]).T

    def room(d):
        floor = s(*kinds, d).min(axis=0)
        return (exact_tail(s(a, b, y, d) - floor, 0.9 * ALPHA) + floor).min()

    exact = optimize.brentq(room, -0.2, 0.3, xtol=1e-7)
    found = 2 * bound("f1", np.column_stack([b, a]), y, LEAD) - 1
    assert exact - 1e-4 < found <= exact + 1e-6


@pytest.mark.parametrize(("n", "q"), [(1, 0.5), (5, 0.5), (6, 0.5), (200, 0.05), (10**6, 0.95)])
def test_a_percentile_takes_the_last_safe_rank(n, q):
    for alpha in (1e-9, ALPHA, 0.6):
        (k,) = safe_rank(n, q, np.array([alpha]))
        assert stats.binom.cdf(k - 1, n, q) <= alpha < stats.binom.cdf(k, n, q)


def test_a_percentile_from_above_uses_the_other_tail():
    values, k = np.arange(1.0, 501), int(stats.binom.ppf(1 - ALPHA, 500, 0.9)) + 1
    assert -bound("p90", values, values, UPPER) == k
    assert bound("p90", values, values) == stats.binom.ppf(ALPHA, 500, 0.9)


def test_a_macro_average_is_where_its_bets_reach_one_over_alpha(rng):
    slices = np.repeat([0, 1, 2], [40, 100, 400])
    x, c = rng.random(540), 540 / (3 * np.bincount(slices)[slices])

    def wealth(mean):
        total = 0
        for a in (1 / 4, 3 / 4):
            rate = np.sqrt(2 * np.log(1 / ALPHA) / (a * (1 - a) * (c @ c)))
            rate = min(rate, 0.8 / (a * c.max()))
            u, b = rate * c * (x - a), rate * c * a
            logs = u - u**2 * (-b - np.log(1 - b)) / b**2
            assert np.all(logs <= np.log1p(u))
            total += np.exp(logs.sum() - rate * 540 * (mean - a)) / 2
        return total - 1 / ALPHA

    assert bound(Macro(), x, slices) == pytest.approx(optimize.brentq(wealth, 0.2, 0.6), abs=1e-7)


@pytest.mark.parametrize("n", [40, 40_000])
def test_a_weighted_mean_is_the_root_of_its_tail(n, rng):
    x, w = rng.random(n), 3 * rng.random(n) ** 2
    exact = optimize.brentq(lambda m: exact_tail(w * x + m * (4 - w), ALPHA) - 4 * m, 0, 1)
    found, observed = bound(Weighted(4.0), x, w), np.average(x, weights=w)
    assert found == pytest.approx(exact, abs=0.005 * (observed - exact))


def test_a_rate_is_the_root_of_its_tail_from_either_side(rng):
    w = rng.integers(0, 20, 80).astype(float)
    e = np.minimum(rng.poisson(0.3 * w + 0.5), 12)
    observed, rate = e.sum() / w.sum(), Rate(Scale(12, 0), 25.0)
    above = optimize.brentq(lambda m: exact_tail(12 - e + m * w, ALPHA) - 12, 0, 9)
    below = optimize.brentq(lambda m: exact_tail(e + m * (25 - w), ALPHA) - 25 * m, 0, 9)
    assert_just_below(bound(rate, 1 - e / 12, w), -above, -observed)
    assert_just_below(bound(Rate(Scale(12, 0), None), 1 - e / 12, w), -above, -observed)
    assert_just_below(bound(rate, 1 - e / 12, w, UPPER), below, observed)


def test_a_rate_over_nothing_has_no_upper_end():
    assert bound(Rate(Scale(1, 0), None), [0.5] * 9, [0] * 9) == -np.inf


def test_pass_at_k_counts_the_sets_of_tries_that_hold_a_pass():
    for c in range(8):
        exact = np.mean([min(tries) < c for tries in combinations(range(7), 3)])
        score = measure_named("pass@3").score(np.array([c], float), np.array([7.0]))
        assert score == pytest.approx(exact)


def test_tails_of_counts_agree_with_the_tail_of_the_values():
    values, counts = np.array([0, 0.5, 1]), np.array([[3, 40, 9], [0, 5, 0], [7, 0, 0]])
    exact = [exact_tail(np.repeat(values, row), ALPHA) for row in counts]
    assert tail_of_counts(values, counts.astype(float), ALPHA) == pytest.approx(exact, abs=1e-6)


def test_clopper_pearson_is_never_above_the_exact_value(rng):
    n = np.floor(10 ** rng.uniform(0, 9, 300))
    k, alpha = np.ceil(n * rng.random(300)), 10 ** rng.uniform(-12, -0.5, 300)
    chances = stats.binom.sf(k - 1, n, clopper_pearson(k, n, alpha))
    assert np.all((0.99 * alpha < chances) & (chances <= alpha))
