"""The bettor's theorem by enumeration, and each share of δ against the manual's equations."""

import math
from collections import Counter
from itertools import combinations, permutations, product

import mpmath
import numpy as np
import pytest
from scipy import stats

from bayesbounds.racing import scoreboard
from bayesbounds.racing.bettor import Bettor, Strategy
from bayesbounds.racing.order import Order
from bayesbounds.racing.scoreboard import Scoreboard

STRATEGIES = {name: s for name, s in vars(scoreboard).items() if isinstance(s, Strategy)}
each_strategy = pytest.mark.parametrize("strategy", STRATEGIES.values(), ids=STRATEGIES)


def after(strategy, alpha, n, values):
    bettor = Bettor(strategy, alpha, n)
    bettor.bet_on(values)
    return bettor


def wealth(bettor, mean):
    return math.exp(bettor._g - mean * bettor._c)


@each_strategy
@pytest.mark.parametrize("values", [(0, 0, 0, 1, 1, 1), (0, 1, 1, 1, 1, 1), (0, 0, 0.1, 0.5, 1, 0)])
def test_no_step_without_replacement_gains_wealth_on_average(strategy, values):
    values = [strategy.lo + (1 - strategy.lo) * value for value in values]
    n, mean = len(values), np.mean(values)
    for order in set(permutations(values)):
        for t in range(n):
            now = wealth(after(strategy, 0.1, n, order[:t]), mean)
            later = [wealth(after(strategy, 0.1, n, (*order[:t], y)), mean) for y in order[t:]]
            assert sum(later) / len(later) <= now * (1 + 1e-12)


@each_strategy
@pytest.mark.parametrize("chance", [0.02, 0.5, 0.9])
def test_no_independent_draw_gains_wealth_on_average(strategy, chance):
    mean = strategy.lo + (1 - strategy.lo) * chance
    for past in product((strategy.lo, 1), repeat=7):
        low, high = (wealth(after(strategy, 0.1, None, (*past, y)), mean) for y in (strategy.lo, 1))
        now = wealth(after(strategy, 0.1, None, past), mean)
        assert (1 - chance) * low + chance * high <= now * (1 + 1e-12)


@each_strategy
@pytest.mark.parametrize(("n", "ones"), [(14, 7), (30, 3), (18, 14)])
def test_exact_coverage_at_all_times(strategy, n, ones):
    alpha, mean = 0.4, strategy.lo + (1 - strategy.lo) * ones / n
    wrong = [
        after(strategy, alpha, n, [1 if t in places else strategy.lo for t in range(n)]).bound
        > mean
        for places in combinations(range(n), ones)
    ]
    assert 0 < np.mean(wrong) <= alpha


def by_the_manual(values, alpha, n, lo, m0, v0, kappa, is_lead=False):
    """Equations (2) and (3) of docs/theory/race.md, to 15 digits."""
    ell, best = -mpmath.log(alpha), lo
    G, C, S, Q = (mpmath.mpf(0) for _ in range(4))
    for t, y in enumerate(values):
        r, o = (1, 0) if n is None else (mpmath.mpf(n) / (n - t), S / (n - t))
        m, v = (S + m0) / (t + 1), (Q + v0) / (t + 1)
        w = kappa * mpmath.sqrt(ell * v * r / (t + 1))
        w = max(w, r * m) if is_lead else w
        a = min(max(r * m - o - w, lo + 0.001), 1)
        lam = min(w / (v + w**2), 0.8 / (a - lo))
        G, C = G + mpmath.log(1 + lam * (y - a)) + lam * (a + o), C + lam * r
        S, Q = S + y, Q + (y - m) ** 2
        best = max(best, (G - ell) / C)
    return pytest.approx(float(best), abs=1e-11)


def filled(table, n, population, confidence=0.9):
    board = Scoreboard(table.shape[1], n, population, confidence)
    for (position, h), score in np.ndenumerate(table):
        board.record(h, position, float(score))
    return board


@pytest.mark.parametrize("population", [False, True])
class TestShares:
    """δ is 0.1, and there are 5 candidates."""

    @pytest.fixture(params=["all ones against all zeros", "graded", "failed cells"])
    def table(self, request, rng):
        table = rng.random((80, 5)) ** np.array([0.2, 1, 1, 1, 1])
        if request.param == "failed cells":
            table[[3, 40, 41], 0] = table[[0, 40, 60], 1] = math.nan
        return np.tile([1.0, 0, 0, 0, 0], (80, 1)) if request.param.startswith("all") else table

    def test_each_score_gets_a_tenth_over_k(self, table, population):
        values, n = np.nan_to_num(table[:, 0], nan=0), None if population else 500
        expected = by_the_manual(values, 0.1 * 0.1 / 5, n, lo=0, m0=0.5, v0=0.25, kappa=1)
        assert filled(table, 500, population).lower(0) == expected

    def test_the_best_from_above_gets_nine_twentieths(self, table, population):
        values, n = 1 - np.nan_to_num(table[:, 1], nan=1), None if population else 500
        expected = by_the_manual(values, 0.45 * 0.1, n, lo=0, m0=0.25, v0=0.1, kappa=1.2)
        assert 1 - filled(table, 500, population).upper(1) == expected

    def test_each_lead_gets_nine_twentieths_over_k_less_one(self, table, population):
        values = np.nan_to_num(table[:, 0], nan=0) - np.nan_to_num(table[:, 1], nan=1)
        n = None if population else 500
        expected = by_the_manual(values, 0.45 * 0.1 / 4, n, -1, 0, 0.25, 0.6, is_lead=True)
        assert filled(table, 500, population).lead(0, 1) == expected


def test_the_listed_shares_are_all_of_delta():
    shares = Scoreboard(5, 10, False, 0.9).shares
    assert sorted(shares.values()) == pytest.approx([0.01, 0.045, 0.045])


@pytest.mark.parametrize("t", [20, 200, 2000])
def test_a_run_of_ones_proves_no_more_than_its_chance_allows(t):
    """A mean of α^(1/t) gives t ones with chance α, so no valid bound is above it."""
    limit = (0.1 * 0.1 / 2) ** (1 / t)
    assert limit**4 < filled(np.ones((t, 2)), t, population=True).lower(0) <= limit


@pytest.mark.parametrize("population", [False, True])
def test_the_shortfall_is_the_worst_rivals_lesser_excess(rng, population):
    for rows in (5, 30, 100):
        board = filled(rng.random((rows, 6)) ** rng.uniform(0.5, 2, 6), 120, population)
        shortfalls = [
            max(
                0,
                *(
                    min(-board.lead(p, h), board.upper(h) - board.lower(p))
                    for h in range(6)
                    if h != p
                ),
            )
            for p in range(6)
        ]
        pick, shortfall = board.surest()
        assert shortfall == shortfalls[pick] == min(shortfalls)


def test_scores_beyond_a_gap_count_only_in_the_sure_bounds():
    for population, (lower, upper) in {False: (0.3, 0.5), True: (0, 1)}.items():
        board = Scoreboard(2, 100, population, 0.95)
        for position in range(1, 81):
            board.record(0, position, float(position <= 30))
            board.record(1, position, 0.0)
        assert (board.lower(0), board.upper(0)) == pytest.approx((lower, upper))
        assert board.lead(0, 1) == pytest.approx(-1)


def test_a_complete_column_is_exact_unless_a_cell_failed():
    board = filled(np.array([[1, 1], [0, math.nan], [0.5, 0], [0.5, 1]]), 4, population=False)
    assert (board.lower(0), board.upper(0)) == (0.5, 0.5)
    assert (board.lower(1), board.upper(1)) == (0.5, 0.75)


@pytest.mark.parametrize("population", [False, True])
def test_bounds_do_not_depend_on_when_scores_came(rng, population):
    table = rng.random((60, 3))
    board, cells = Scoreboard(3, 90, population, 0.9), list(np.ndindex(table.shape))
    for position, h in rng.permutation(cells).tolist():
        board.record(h, position, float(table[position, h]))
        board.surest()
    in_order = filled(table, 90, population)
    assert board.surest() == in_order.surest()
    assert [board.lower(h) for h in range(3)] == [in_order.lower(h) for h in range(3)]


def test_every_order_is_equally_likely():
    orders = Counter(tuple(map(Order(4, seed).__getitem__, range(4))) for seed in range(6000))
    assert set(orders) == set(permutations(range(4)))
    assert stats.chisquare(list(orders.values())).pvalue > 0.001
