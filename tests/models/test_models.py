import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import bayesbounds as bb
from bayesbounds import models
from bayesbounds.models import CertifiedForest, MarginClassifier, certify_forest, certify_linear
from tests.references import plausible

CORNERS = np.array(np.meshgrid(*[[-1.0, 1.0]] * 5)).reshape(5, -1).T


def problem(rng, noise, n=300):
    """Rows are corners of a cube, so a model's true error is a finite sum."""
    X = CORNERS[rng.integers(32, size=n)]
    return X, (X[:, :3].sum(axis=1) > 0) ^ (rng.random(n) < noise)


def true_error(model, noise):
    return np.where(
        model.predict(CORNERS) == (CORNERS[:, :3].sum(axis=1) > 0), noise, 1 - noise
    ).mean()


def own(estimator):
    return estimator, lambda model, X, y: model.certificate_


CERTIFIERS = {
    "CertifiedForest": own(CertifiedForest(5)),
    "CertifiedForest, out of bag": own(CertifiedForest(5, reserve=0)),
    "MarginClassifier": own(MarginClassifier()),
    "MarginClassifier, plain": own(MarginClassifier(reserve=1)),
    "MarginClassifier, held out": own(MarginClassifier(method="holdout")),
    "certify_forest": (BaggingClassifier(n_estimators=5, max_features=4), certify_forest),
    "certify_linear": (LogisticRegression(), certify_linear),
}


def failures(name, noise, runs=40):
    (model, certify), rng, count = CERTIFIERS[name], np.random.default_rng(0), 0
    for seed in range(runs):
        X, y = problem(rng, noise)
        count += certify(model.set_params(random_state=seed).fit(X, y), X, y).bound < true_error(
            model, noise
        )
    return count


def test_every_public_certifier_is_covered():
    assert {name.partition(",")[0] for name in CERTIFIERS} == set(models.__all__) - {"score_table"}


@pytest.mark.parametrize("name", CERTIFIERS)
@pytest.mark.parametrize("noise", [0.02, 0.25])
def test_a_certificate_fails_in_at_most_delta_of_the_runs(name, noise):
    assert plausible(failures(name, noise), 40, 0.05)


def test_the_suite_catches_a_bound_that_is_only_the_observed_error(monkeypatch):
    monkeypatch.setattr("bayesbounds.models.holdout.exact_tail", lambda right, delta: right.mean())
    assert not plausible(failures("CertifiedForest", 0.25), 40, 0.05)


@parametrize_with_checks([CertifiedForest(5), MarginClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(8, min_samples_leaf=9),
        ExtraTreesClassifier(8, bootstrap=True, max_samples=0.5),
        BaggingClassifier(KNeighborsClassifier(), 8, bootstrap=False, max_samples=0.5),
    ],
)
def test_a_forests_bound_is_that_of_its_members_probabilities(forest, rng):
    X, y = problem(rng, 0.05, 1500)
    forest.set_params(random_state=0).fit(X, np.where(y, "yes", "no"))
    chances = np.stack([member.predict_proba(X) for member in forest.estimators_], axis=1)
    unseen = np.column_stack(
        [~np.isin(np.arange(1500), drawn) for drawn in forest.estimators_samples_]
    )
    expected = bb.certify_vote(chances, y, out_of_bag=unseen).bound
    assert (
        expected - 1e-12
        <= certify_forest(forest, X, np.where(y, "yes", "no")).bound
        <= expected + 1e-3
        < 0.5
    )


def swapped(array):
    return array[[1, 0, *range(2, len(array))]]


@pytest.mark.parametrize(
    ("forest", "fit", "alter", "reason"),
    [
        (ExtraTreesClassifier(), {}, None, "bootstrap"),
        (BaggingClassifier(bootstrap=False), {}, None, "every row"),
        (RandomForestClassifier(class_weight="balanced"), {}, None, "class weights"),
        (RandomForestClassifier(), {"sample_weight": np.arange(1, 201)}, None, "sample weights"),
        (RandomForestClassifier(), {}, swapped, "in their order"),
        (RandomForestClassifier(), {}, lambda array: array[1:], "in their order"),
        (BaggingClassifier(KNeighborsClassifier()), {}, np.flipud, "in their order"),
        (BaggingClassifier(SVC(), 2), {}, np.flipud, "did not draw"),
        (make_pipeline(RandomForestClassifier()), {}, None, "pipeline"),
    ],
)
def test_what_voids_a_forests_bound_is_refused(forest, fit, alter, reason, rng):
    X, y = rng.normal(size=(200, 3)), np.arange(200) % 2
    forest.fit(X, y, **fit)
    with pytest.raises(bb.InputError, match=reason):
        certify_forest(forest, *((X, y) if alter is None else (alter(X), alter(y))))


@pytest.mark.parametrize(
    "estimator", [CertifiedForest(5, random_state=1), MarginClassifier(random_state=1)]
)
def test_frames_sparse_rows_and_seeds(estimator, rng):
    X, y = problem(rng, 0.0, 1000)
    bounds = [
        estimator.fit(rows, y).certificate_.bound
        for rows in (X, sparse.csr_array(X), pd.DataFrame(X).add_prefix("x"))
    ]
    assert bounds == pytest.approx([bounds[0]] * 3, rel=1e-3)
    assert bounds[0] < 0.05


def test_the_stochastic_classifiers_bound_holds_and_training_lowers_it(rng):
    X, y = problem(rng, 0.05, 2000)
    model = MarginClassifier(reserve=1).fit(X, y)
    fresh, labels = problem(rng, 0.05, 100_000)
    drawn = np.append(model.coef_, model.intercept_) + rng.normal(size=(100_000, 6))
    error = np.mean(((fresh * drawn[:, :5]).sum(axis=1) + drawn[:, 5] > 0) != labels)
    assert error < model.certificate_.stochastic_bound == model.certificate_.bound / 2
    assert model.certificate_.bound <= certify_linear(LogisticRegression().fit(X, y), X, y).bound


def test_a_score_table_holds_each_models_right_answers(rng):
    X, y = problem(rng, 0.1)
    model, line = LogisticRegression().fit(X, y), LinearRegression().fit(X, y)
    assert bb.certify(models.score_table([model], X, y)).estimate == pytest.approx(
        model.score(X, y)
    )
    with pytest.raises(bb.InputError, match="pass score"):
        models.score_table([line], X, y)
    assert models.score_table({"line": line}, X, y, lambda y, p: np.abs(y - p) < 9)["line"].all()
