"""Each share of δ and each KL term, pinned to a closed form.

With no loss on n rows, PAC-Bayes-kl gives 1 − exp(−(KL + ln(C/δ))/n).
"""

import json
import math

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import bayesbounds as bb
from bayesbounds.inequalities import kl_constant, sampled_loss_bound
from bayesbounds.models import CertifiedForest, MarginClassifier, certify_forest, certify_linear
from tests.references import kl_inverse


def close(value):
    return pytest.approx(value, rel=1e-8)


def pac_bayes(loss, n, kl, delta):
    return float(kl_inverse(loss, (kl + math.log(kl_constant(n) / delta)) / n, 1))


@pytest.fixture
def separated(rng):
    y = np.arange(600) % 2
    return (2 * y - 1)[:, None] * rng.uniform(1, 2, (600, 2)), y


@pytest.mark.parametrize(
    ("method", "shares"),
    [
        (None, {"first-order": 0.025, "tandem": 0.025}),
        ("first-order", {"first-order": 0.05}),
        ("tandem", {"tandem": 0.05}),
    ],
)
def test_a_votes_shares_and_divergences(method, shares):
    result = bb.certify_vote(np.ones((500, 4)), np.ones(500), weights=[1, 0, 0, 0], method=method)
    assert (result.shares, result.kl) == (close(shares), close(math.log(4)))
    for name, delta in shares.items():
        factor, kl = (4, 2 * math.log(4)) if name == "tandem" else (2, math.log(4))
        expected = factor * -math.expm1(-(kl + math.log(kl_constant(500) / delta)) / 500)
        assert result.bounds[name] == close(expected)


def test_a_forest_pays_for_its_least_count_of_unseen_rows(separated):
    forest = RandomForestClassifier(3, random_state=0).fit(*separated)
    n = min(600 - len(set(drawn)) for drawn in forest.estimators_samples_)
    bound = certify_forest(forest, *separated).bounds["first-order"]
    assert bound == close(2 * pac_bayes(0, n, 0, 0.025))


@pytest.mark.parametrize(
    ("model", "n"), [(CertifiedForest(3), 96), (MarginClassifier(method="holdout"), 120)]
)
def test_a_hold_out_spends_delta_once(separated, model, n):
    result = model.fit(*separated).certificate_
    assert (result.n, result.shares) == (n, close({"hold-out": 0.05}))
    assert result.bound == close(1 - 0.05 ** (1 / n))


def test_the_margin_pays_half_the_squared_length(separated):
    X, y = separated
    model = LogisticRegression().fit(X, y)
    result, w = certify_linear(model, X, y), np.append(model.coef_, model.intercept_)
    rows = np.column_stack([X, np.ones(600)])
    cosines = (2 * y - 1) * (rows @ w) / np.linalg.norm(rows, axis=1) / np.linalg.norm(w)
    loss = norm.cdf(-result.scale * cosines).mean()
    assert result.bound == close(2 * pac_bayes(loss, 600, result.scale**2 / 2, 0.05))
    assert result.shares == close({"margin": 0.05})


def test_the_margin_pays_for_each_of_its_priors(separated):
    result = MarginClassifier(random_state=0).fit(*separated).certificate_
    assert result.bound == close(2 * pac_bayes(0, 300, 0, 0.05 / 4))


def test_the_sampled_loss_pays_for_its_draws_its_rows_and_its_divergence():
    result = bb.certify_sampled(np.zeros(200), 1000, bb.Gaussian([3, 4]), bb.Gaussian([0, 0]))
    expected = close(pac_bayes(1 - 0.01 ** (1 / 200), 1000, 12.5, 0.04))
    assert (result.bound, result.shares) == (expected, close({"draws": 0.01, "rows": 0.04}))
    assert sampled_loss_bound(0, 200, 1000, 12.5, 0.05) == expected


@pytest.mark.parametrize(
    ("name", "shares"),
    [
        ("vote", {"first-order": 0.025, "tandem": 0.025}),
        ("model", {"margin": 0.05}),
        ("sampled", {"draws": 0.01, "rows": 0.04}),
    ],
)
def test_a_first_version_opens_with_its_shares(samples, name, shares):
    path = samples / f"{name}.v1.json"
    result = bb.load_certificate(path)
    assert result.shares == close(shares)
    assert result.bound == json.loads(path.read_text(encoding="utf-8"))["bound"]
    assert "95% confidence" in str(result)
    assert set(result.to_frame()["bound"]) == {result.bound}
