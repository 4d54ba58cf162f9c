import numpy as np
import pytest
from scipy import stats

import bayesbounds as bb
from bayesbounds.inequalities import exact_tail
from tests.references import dirichlet_tail

SHAPES = {
    "uniform": lambda rng, n: rng.random(n),
    "all ones": lambda rng, n: np.ones(n),
    "constant": lambda rng, n: np.full(n, 0.7),
    "a single one": lambda rng, n: np.eye(1, n)[0],
    "a single fraction": lambda rng, n: np.append(np.eye(1, n - 1)[0] * 0.3, 1e-4),
    "rare disagreements": lambda rng, n: rng.choice([0, 0.5, 1], n, p=[0.02, 0.95, 0.03]),
    "many scales": lambda rng, n: 10 ** rng.uniform(-9, 0, n),
    "nearly constant": lambda rng, n: 0.7 + 1e-6 * rng.random(n),
    "piled at the top": lambda rng, n: 1 - rng.random(n) ** 20,
    "one outlier": lambda rng, n: np.append(1e-3 * rng.random(n - 1), 1),
}


def assert_just_below_the_quantile(values, bound, alpha):
    assert bound == 0 or dirichlet_tail(values, bound) <= alpha
    assert dirichlet_tail(values, bound + 0.01 * (values.mean() - bound)) >= alpha


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [1, 2, 3, 10, 60, 400])
@pytest.mark.parametrize("copies", [1, 100])
def test_never_above_the_exact_value_and_within_a_hundredth_of_the_gap(shape, n, copies, rng):
    values, alphas = SHAPES[shape](rng, n), np.array([0.4, 0.05, 1e-4, 1e-12])
    bounds = exact_tail(np.tile(values[:, None], 4 * copies), np.tile(alphas, copies))
    for bound, alpha in zip(bounds, alphas, strict=False):
        assert_just_below_the_quantile(values, bound, alpha)


@pytest.mark.parametrize("shape", SHAPES)
def test_streamed_power_sums_are_as_good(shape, rng, monkeypatch):
    monkeypatch.setattr("bayesbounds.batch.summary._ALWAYS_KEPT", 0)
    monkeypatch.setattr("bayesbounds.batch.summary._MOST_KEPT", 0)
    values = SHAPES[shape](rng, 3000)
    bound = bb.certify(np.tile(values[:, None], 50)).bound
    assert_just_below_the_quantile(values, bound, 0.05 / 50)


@pytest.mark.parametrize("n", [1, 30, 200_000])
def test_two_values_follow_the_beta_law(n):
    ones = max(1, n // 3)
    values = np.arange(n) < ones
    exact = stats.beta.ppf(1e-3, ones, n - ones + 1)
    assert exact * (1 - 1e-9) <= exact_tail(values, 1e-3) <= exact
    shifted = exact_tail(np.column_stack([0.25 * values, values]), 1e-3)[0]
    assert shifted == pytest.approx(0.25 * exact, rel=1e-9)


def test_the_reference_is_the_dirichlet_law(rng):
    values = np.array([0.2, 0.9, 0.5, 0.5])
    sampled = rng.dirichlet(np.ones(5), 200_000)[:, 1:] @ values
    assert dirichlet_tail(values, 0.3) == pytest.approx(np.mean(sampled <= 0.3), abs=0.004)


def test_zeros_give_zero_and_units_do_not_matter(rng):
    values = rng.random(50)
    assert exact_tail(np.zeros(5), 0.05) == 0
    for unit in (1e-200, 1e200):
        assert exact_tail(values * unit, 0.05) / unit == pytest.approx(exact_tail(values, 0.05))
