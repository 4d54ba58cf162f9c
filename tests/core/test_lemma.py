import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import tests.references  # noqa: F401
from bayesbounds import InputError, core


@st.composite
def problems(draw):
    size = draw(st.integers(1, 6))

    def vector(elements):
        return np.array(draw(st.lists(elements, min_size=size, max_size=size)))

    masses = st.floats(-40, 0).map(np.exp)
    posterior, prior = vector(masses), vector(masses)
    return vector(st.floats(-200, 200)), posterior / posterior.sum(), prior / prior.sum()


def exactly(weights):
    return [mp.mpf(w) / mp.fsum(weights) for w in weights]


@given(problems())
def test_the_lemma_holds_and_its_slack_is_the_difference(problem):
    phi, posterior, prior = problem
    bound = core.compression_bound(phi, posterior, prior)
    assert mp.fdot(exactly(posterior), phi) <= bound
    assert core.slack(phi, posterior, prior) == pytest.approx(bound - posterior @ phi, abs=1e-9)


@given(problems())
def test_the_gibbs_posterior_gives_equality(problem):
    phi, _, prior = problem
    gibbs = core.gibbs_posterior(phi, prior)
    assert core.compression_bound(phi, gibbs, prior) == pytest.approx(gibbs @ phi, abs=1e-9)


@given(problems())
def test_divergence_and_cumulant_are_just_above_mpmath(problem):
    phi, posterior, prior = problem
    rho, pi = exactly(posterior), exactly(prior)
    divergence = mp.fsum(r * mp.log(r / p) for r, p in zip(rho, pi, strict=True))
    assert 0 <= core.kl_divergence(posterior, prior) - divergence < 1e-11
    assert 0 <= core.cumulant(phi, prior) - mp.log(mp.fdot(pi, map(mp.exp, phi))) < 1e-11


@given(problems())
def test_fenchels_supremum_is_attained(problem):
    _, posterior, prior = problem
    phi = core.fenchel_potential(posterior, prior)
    attained = posterior @ phi - core.cumulant(phi, prior)
    assert attained == pytest.approx(core.kl_divergence(posterior, prior), abs=1e-9)


@given(problems())
def test_no_posterior_with_the_same_loss_is_nearer_the_prior(problem):
    losses, rival, prior = problem
    target = np.clip(rival @ losses, losses.min(), losses.max())
    best = core.max_entropy_posterior(losses, target, prior)
    assert best @ losses == pytest.approx(target, abs=1e-8)
    assert core.kl_divergence(best, prior) <= core.kl_divergence(rival, prior) + 1e-6


def test_extreme_values_stay_in_log_space():
    assert core.gibbs_posterior([1e300, -1e300, 1e300]).tolist() == [0.5, 0, 0.5]
    assert core.gibbs_posterior([9e9, 0], [0, 1]).tolist() == [0, 1]
    assert core.kl_divergence([0.5, 0.5], [1, 0]) == np.inf
    assert core.slack([0, -5000], [0.5, 0.5]) == pytest.approx(2500 - np.log(2))
    assert core.cumulant([-np.inf, 0]) == pytest.approx(np.log(0.5))


@pytest.mark.parametrize(
    ("call", "condition"),
    [
        (lambda: core.kl_divergence([0.5, 0.6]), "sum to 1"),
        (lambda: core.kl_divergence([1, 0], [1]), "weights for 2"),
        (lambda: core.cumulant([np.nan]), "phi"),
        (lambda: core.max_entropy_posterior([0, 1], 2), "expected_loss"),
        (lambda: core.Gaussian([0], -1), "positive"),
        (lambda: core.Gaussian([0, 0], [[1, 2], [0, 1]]), "symmetric"),
        (lambda: core.gaussian_kl(core.Gaussian([0]), core.Gaussian([0, 0])), "dimensions"),
        (lambda: core.gaussian_gibbs(core.Quadratic([0], -2), core.Gaussian([0])), "finite"),
    ],
)
def test_a_broken_condition_is_named(call, condition):
    with pytest.raises(InputError, match=condition):
        call()


def random_gaussian(rng, full):
    root = rng.normal(size=(3, 3))
    return core.Gaussian(rng.normal(size=3), root @ root.T + np.eye(3) if full else rng.random(3))


@pytest.mark.parametrize("full", [(False, False), (True, False), (True, True)])
def test_gaussian_divergence_is_just_above_mpmath(rng, full):
    for _ in range(20):
        rho, pi = (random_gaussian(rng, each) for each in full)
        a, b = (
            mp.matrix(g.variance.tolist()) if g.variance.ndim == 2 else mp.diag(g.variance.tolist())
            for g in (rho, pi)
        )
        shift = mp.matrix(rho.mean.tolist()) - mp.matrix(pi.mean.tolist())
        trace = mp.fsum((b**-1 * a)[i, i] for i in range(3))
        exact = (trace + (shift.T * b**-1 * shift)[0] - 3 + mp.log(mp.det(b) / mp.det(a))) / 2
        assert 0 <= core.gaussian_kl(rho, pi) - exact < 1e-9 * (1 + exact)


def test_gaussian_cumulant_matches_integration():
    phi, prior = core.Quadratic([0.7], 0.4), core.Gaussian([1.5], 2.0)
    density = stats.norm(1.5, 2**0.5).pdf
    mean, _ = integrate.quad(lambda h: density(h) * np.exp(0.7 * h - 0.2 * h * h), -30, 30)
    assert core.gaussian_cumulant(phi, prior) == pytest.approx(np.log(mean), abs=1e-9)


def test_gaussian_slack_closes_the_lemma(rng):
    rho, pi = random_gaussian(rng, True), random_gaussian(rng, True)
    phi = core.Quadratic(rng.normal(size=3), rng.random(3))
    gap = core.gaussian_kl(rho, pi) + core.gaussian_cumulant(phi, pi) - phi.expectation(rho)
    assert core.gaussian_slack(phi, rho, pi) == pytest.approx(gap)
    assert core.gaussian_slack(phi, core.gaussian_gibbs(phi, pi), pi) < 1e-10
