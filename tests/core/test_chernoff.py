import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from bayesbounds import InputError, core, inequalities
from tests.references import kl


@pytest.mark.parametrize("variance", [1e-6, 0.3, 50, 1e12])
@pytest.mark.parametrize("t", [1e-3, 2, 1e5])
def test_conjugates_are_just_below_their_closed_forms(variance, t):
    v, u = mp.mpf(variance), mp.mpf(t) / variance
    parabola = t**2 / (4 * (mp.e - 2) * v) if u <= 2 * (mp.e - 2) else t - (mp.e - 2) * v
    forms = {
        core.hoeffding: 2 * mp.mpf(t) ** 2 / v,
        core.bennett: v * ((1 + u) * mp.log1p(u) - u),
        core.e_minus_two: parabola,
    }
    for cgf, exact in forms.items():
        assert 0 <= exact - core.conjugate(cgf(variance), t) <= 1e-10 * exact


def test_tails_bound_a_binomials():
    n, p, t = 60, 0.1, np.arange(1, 30)
    true_tail = stats.binom.sf(n * p + t - 1, n, p)
    for cgf in (
        core.hoeffding(n),
        core.bennett(n * p * (1 - p)),
        core.e_minus_two(n * p * (1 - p)),
    ):
        assert np.all(core.chernoff_tail(cgf, t) >= true_tail)


def test_a_users_own_cumulant_gives_the_kl_tail():
    rate = core.conjugate(lambda lam: np.log1p(0.2 * np.expm1(lam)), 0.5)
    assert rate == pytest.approx(float(kl(0.5, 0.2)))


def test_deviation_inverts_the_tail_and_gives_azuma():
    deltas = np.array([1e-300, 0.05, 0.99])
    reach = core.chernoff_deviation(core.bennett(7), deltas)
    assert core.chernoff_tail(core.bennett(7), reach) == pytest.approx(deltas, rel=1e-9, abs=0)
    azuma = inequalities.azuma(9, deltas)
    assert core.chernoff_deviation(core.hoeffding(9), deltas) == pytest.approx(azuma, rel=1e-12)


def test_the_recipe_with_kl_is_pac_bayes_kl():
    means, moment = np.array([0, 0.3, 0.9, 1]), np.log(inequalities.kl_constant(50))
    found = core.recipe_bound(lambda q, p: 50 * core.binary_kl(q, p), means, 2, moment, 0.05)
    assert found == pytest.approx(inequalities.pac_bayes_kl(means, 50, 2, 0.05), abs=1e-12)


def test_a_function_that_gives_nan_is_refused():
    with pytest.raises(InputError, match="NaN"):
        core.conjugate(lambda lam: lam * np.nan, 1)
    with pytest.raises(InputError, match="NaN"):
        core.recipe_bound(lambda q, p: q * np.nan, 0.5, 0, 0, 0.05)
