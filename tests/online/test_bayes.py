import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

import bayesbounds as bb


@pytest.mark.parametrize("form", ["log", "density", "given"])
def test_bayes_is_an_equality_at_the_final_posterior(form, rng):
    chances, prior = rng.random((300, 3)), np.array([0.2, 0.3, 0.5])
    table = {"log": (chances, np.ones(300)), "density": (chances,), "given": (-np.log(chances),)}
    result = bb.aggregate(*table[form], loss=form, rule="bayes", prior=prior)
    assert result.total_loss == pytest.approx(-logsumexp(np.log(chances).sum(axis=0), b=prior))
    regret, bound = result.regret_against(result.series[""].next_weights)
    assert 0 <= bound - regret < 1e-9


@pytest.mark.parametrize("rule", ["bayes", "auto", "adahedge"])
def test_probabilities_of_zero_and_one(rule):
    forecasts = np.array([[1, 0.5, 0]] * 30 + [[0, 0.5, 1]] * 30)
    result = bb.aggregate(forecasts, np.ones(60), loss="log", rule=rule)
    assert result.best_expert == "1"
    assert result.series[""].expert_losses["0"] == np.inf
    assert result.regret <= result.regret_bound < np.inf
    with pytest.raises(bb.InputError, match=r"row 0.*infinite"):
        bb.aggregate([[0, 0]], [1], loss="log", rule=rule)


def test_regression_loss_is_the_marginal_likelihood_and_keeps_its_bound(rng):
    features, outcomes = rng.normal(size=(40, 3)), rng.standard_cauchy(40)
    prior = bb.Gaussian([1, 0, -1], [2, 1, 0.5])
    model = bb.BayesianLinearRegression(prior, noise=0.7)
    for x, y in zip(features, outcomes, strict=True):
        mean, variance = model.predict(x)
        expected = model.total_loss - stats.norm.logpdf(y, mean, variance**0.5)
        model.update(x, y)
        assert model.total_loss == pytest.approx(expected)
    joint = stats.multivariate_normal(
        features @ prior.mean, features * prior.variance @ features.T + 0.7 * np.eye(40)
    )
    assert model.total_loss == pytest.approx(-joint.logpdf(outcomes))
    regret, bound = model.regret_against(model.posterior)
    assert 0 <= bound - regret < 1e-7
    regret, bound = model.regret_against(bb.Gaussian(rng.normal(size=3), 0.1))
    assert regret < bound


def test_the_linear_rule_is_ridge_regression(rng):
    forecasts, outcomes = rng.normal(size=(50, 2)), rng.normal(size=50)
    result = bb.aggregate(forecasts, outcomes, rule="bayes-linear", noise=3, prior_variance=1)
    ridge = np.linalg.solve(forecasts.T @ forecasts + 3 * np.eye(2), forecasts.T @ outcomes + 1.5)
    assert list(result.series[""].next_weights.values()) == pytest.approx(ridge)
