"""Each δ and each KL term, pinned to a value that can be worked out by hand."""

from math import e, exp, log, sqrt

import pytest

import bayesbounds as bb
from bayesbounds import core
from bayesbounds import inequalities as ineq

DELTA = exp(-3)


def close(value):
    return pytest.approx(value, rel=1e-9)


def test_the_lemma_charges_a_point_the_log_of_its_prior():
    assert core.compression_bound([2, 2], [1, 0], [0.25, 0.75]) == close(2 + log(4))


def test_a_gaussian_is_charged_half_its_squared_shift_and_for_narrowing():
    posterior, prior = bb.Gaussian([3, 4], 0.5), bb.Gaussian([0, 0])
    assert core.gaussian_kl(posterior, prior) == close(12.5 - 0.5 + log(2))


def test_the_recipe_adds_kl_the_moment_and_delta():
    assert core.recipe_budget(kl=5, log_moment=1, delta=DELTA) == close(9)
    assert core.recipe_bound(lambda q, p: 100 * (p - q), 0.1, 5, 1, DELTA) == close(0.19)


def test_chernoffs_method_on_a_gaussian():
    assert core.chernoff_deviation(lambda lam: lam**2 / 2, DELTA) == close(sqrt(6))


def test_kl_bounds_without_any_loss():
    """kl(0‖p) = −ln(1 − p), and Seeger's constant for 99 values is 100."""
    assert ineq.kl_bound(0, 99, DELTA, "seeger") == close(1 - exp(-(log(100) + 3) / 99))
    nats = (5 + log(100) + 3) / 99
    assert ineq.pac_bayes_kl(0, 99, 5, DELTA, "seeger") == close(1 - exp(-nats))
    assert ineq.pac_bayes_kl(1, 99, 5, DELTA, "seeger", side="lower") == close(exp(-nats))


def test_azuma():
    assert ineq.azuma(8, DELTA) == close(sqrt(12))
    assert ineq.azuma(8, 2 * DELTA, two_sided=True) == close(sqrt(12))
    assert ineq.pac_bayes_azuma(8, 5, DELTA, lam=2) == close(8 / 2 + 2)


@pytest.mark.parametrize("kl", [0, 5, 200])
def test_azumas_grid_halves_delta_at_each_rate(kl):
    rates = [2**i * sqrt(3) for i in range(20)]
    terms = [(kl + 3 + (i + 1) * log(2)) / lam + lam for i, lam in enumerate(rates)]
    assert ineq.pac_bayes_azuma(8, kl, DELTA, c=2) == close(min(terms))


def test_bernstein():
    """With 1,000 steps and c = 2, ν is 3.95: so T is 4 for one martingale, and 5 for many."""
    assert ineq.bernstein(0, 1000, DELTA, c=2) == close(2 * (3 + log(4)))
    assert ineq.bernstein(0, 1000, 2 * DELTA, c=2, two_sided=True) == close(2 * (3 + log(4)))
    many = ineq.pac_bayes_bernstein(100, 1000, 5, DELTA, c=2)
    assert many == close(3 * sqrt((e - 2) * 100 * (8 + log(5))))
    assert ineq.pac_bayes_bernstein(100, 1000, 5, DELTA, lam=0.5) == close(16 + 50 * (e - 2))


def test_a_posterior_pays_for_the_one_candidate_that_it_keeps():
    prior, nats = [0.25, 0.75], log(4) + 3
    best = ineq.best_kl_posterior([0, 1], 99, DELTA, "seeger", prior=prior)
    assert best.bound == close(1 - exp(-(nats + log(100)) / 99))
    best = ineq.best_azuma_posterior([0, 999], 8, DELTA, lam=2, prior=prior)
    assert best.bound == close(nats / 2 + 2)
    best = ineq.best_bernstein_posterior([0, 999], [0, 0], 1000, DELTA, lam=0.5, prior=prior)
    assert best.bound == close(2 * nats)


def test_the_survey_gives_each_bound_delta_and_the_kl():
    def bounds(**options):
        found = bb.survey(100, 0, confidence=1 - DELTA, **options).bounds
        return {entry.name: entry.bound for entry in found}

    assert bounds()["Hoeffding–Azuma"] == close(sqrt(3 / 200))
    assert bounds(two_sided=True)["Hoeffding–Azuma"] == close(sqrt((3 + log(2)) / 200))
    many = bounds(kl=5, variance=0.25)
    assert many["PAC-Bayes-kl, Maurer's 2√n"] == close(1 - exp(-(8 + log(20)) / 100))
    assert many["PAC-Bayes-kl, Pinsker"] == close(sqrt((8 + log(ineq.kl_constant(100))) / 200))
    assert many["PAC-Bayes-Azuma"] == close(ineq.pac_bayes_azuma(100, 5, DELTA) / 100)
    assert many["PAC-Bayes-Bernstein, fixed λ"] == close(2 * sqrt((e - 2) * 25 * 8) / 100)
