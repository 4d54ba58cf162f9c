import numpy as np
import pytest

from bayesbounds import core
from bayesbounds import inequalities as ineq

N, DELTA = 400, 0.05


def searches(means, variances, prior):
    """Each search's result, beside the bound that it minimises as a function of (ρ, KL)."""
    totals = N * means
    yield (
        ineq.best_kl_posterior(means, N, DELTA, prior=prior),
        lambda rho, kl: ineq.pac_bayes_kl(np.clip(rho @ means, 0, 1), N, kl, DELTA),
    )
    for lam in (None, 0.3):
        yield (
            ineq.best_azuma_posterior(totals, N, DELTA, lam=lam, prior=prior),
            lambda rho, kl, lam=lam: rho @ totals + ineq.pac_bayes_azuma(N, kl, DELTA, lam=lam),
        )
        yield (
            ineq.best_bernstein_posterior(totals, variances, N, DELTA, lam=lam, prior=prior),
            lambda rho, kl, lam=lam: (
                rho @ totals + ineq.pac_bayes_bernstein(rho @ variances, N, kl, DELTA, lam=lam)
            ),
        )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("spread", [3, 90])
def test_no_posterior_on_a_fine_grid_does_better(seed, spread):
    rng = np.random.default_rng(seed)
    means, prior = 0.3 * rng.random() + 0.03 * rng.random(3), rng.dirichlet([2] * 3)
    grid = np.array([(a, b, 80 - a - b) for a in range(81) for b in range(81 - a)]) / 80
    for best, bound in searches(means, spread * (1 + rng.random(3)), prior):
        assert isinstance(best, ineq.Posterior)
        assert best.bound == pytest.approx(
            bound(best.weights, core.kl_divergence(best.weights, prior))
        )
        assert best.bound <= bound(grid, core.kl_divergence(grid, prior)).min() * (1 + 1e-7)


def test_the_search_finds_the_deeper_of_two_valleys():
    means = np.array([0.0, 0.1])
    for rare in (1e-17, 1e-13, 1e-10, 1e-7):
        prior = np.array([rare, 1 - rare])
        corners = ineq.pac_bayes_kl(means, 100, -np.log(prior), DELTA)
        assert ineq.best_kl_posterior(means, 100, DELTA, prior=prior).bound <= corners.min() + 1e-9


def test_a_candidate_without_prior_mass_gets_no_weight():
    assert ineq.best_kl_posterior([0, 0.5], 100, DELTA, prior=[0, 1]).weights.tolist() == [0, 1]
