from functools import partial

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from scipy import sparse
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import bayesbounds as bb
from bayesbounds import models
from bayesbounds.models import CertifiedForest, MarginClassifier
from tests.references import plausible

# The cube has few corners, so its rows repeat.
certify_forest = partial(models.certify_forest, copies="independent")
certify_linear = partial(models.certify_linear, copies="independent")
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
    return estimator.set_params(copies="independent"), lambda model, X, y: model.certificate_


def as_error(model, X, y):
    return replace(model.certificate_, bound=1 - model.certificate_.bound)


CERTIFIERS = {
    "Certified": (models.Certified(DecisionTreeClassifier(), copies="independent"), as_error),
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
        RandomForestClassifier(8, monotonic_cst=[1, 0, 0, 0, 0], min_samples_leaf=0.01),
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
        (RandomForestClassifier(4, monotonic_cst=[1, 0, 0]), {}, np.flipud, "in their order"),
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
    estimator.set_params(copies="independent")
    bounds = [
        estimator.fit(rows, y).certificate_.bound
        for rows in (X, sparse.csr_array(X), pd.DataFrame(X).add_prefix("x"))
    ]
    assert bounds == pytest.approx([bounds[0]] * 3, rel=1e-3)
    assert bounds[0] < 0.05


def test_the_stochastic_classifiers_bound_holds_and_training_lowers_it(rng):
    X, y = problem(rng, 0.05, 2000)
    model = MarginClassifier(reserve=1, copies="independent").fit(X, y)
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


@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        (int, str),
        (str, int),
        (str, lambda label: "yes" if label else "no"),
        (int, lambda label: "1" if label else 0),
    ],
)
def test_labels_of_another_type_are_named(rng, fitted, given):
    X, y = problem(rng, 0.1)
    model = LogisticRegression().fit(X, [fitted(int(label)) for label in y])
    labels = pd.Series([given(int(label)) for label in y])
    with pytest.raises(bb.InputError, match=r"do not match: y has .* predicts"):
        models.score_table([model], X, labels)
    with pytest.raises(bb.InputError, match="do not match"):
        certify_linear(model, X, labels)


def test_labels_that_are_equal_or_new_are_scored_and_missing_ones_refused(rng):
    X, y = problem(rng, 0.1)
    model = {"m": LogisticRegression().fit(X, y)}
    right = models.score_table(model, X, y)["m"]
    assert (models.score_table(model, X, y * 1.0)["m"] == right).all()
    assert models.score_table(model, X, [7, *y[1:]])["m"][0] == 0
    for missing in (np.nan, None, pd.NA):
        with pytest.raises(bb.InputError, match="missing label"):
            models.score_table(model, X, pd.Series([missing, *y[1:]]))


def test_labels_in_another_order_than_their_rows_are_refused(rng):
    X, y = problem(rng, 0.1)
    X, y = pd.DataFrame(X), pd.Series(y)
    with pytest.raises(bb.InputError, match=r"y\.loc\[X\.index\]"):
        models.score_table([LogisticRegression().fit(X, y)], X, y.sort_values())
    for model in (CertifiedForest(), MarginClassifier(), models.Certified(SVC())):
        with pytest.raises(bb.InputError, match="different orders"):
            model.fit(X, y.sort_values())


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(4),
        RandomForestClassifier(4, monotonic_cst=[1, 0, 0]),
        ExtraTreesClassifier(4, bootstrap=True),
        BaggingClassifier(n_estimators=4, max_features=2),
        BaggingClassifier(RandomForestClassifier(2), 2),
    ],
)
def test_missing_features_are_accepted_where_the_model_accepts_them(forest, rng):
    X = rng.normal(size=(600, 1)) + rng.normal(0, 0.1, (600, 3))
    y = X[:, 0] > 0
    X[rng.random(X.shape) < 0.1] = np.nan
    assert models.certify_forest(forest.set_params(random_state=0).fit(X, y), X, y).bound < 0.7
    assert CertifiedForest(4, random_state=0).fit(X, y).certificate_.bound < 0.2


def test_a_forest_that_encodes_categories_is_refused(rng):
    X, y = rng.integers(4, size=(100, 2)), np.arange(100) % 2
    forest = RandomForestClassifier(2, categorical_features=[0]).fit(X, y)
    with pytest.raises(bb.InputError, match="encodes categories"):
        certify_forest(forest, X, y)


@pytest.mark.parametrize("name", ["certify_linear", "MarginClassifier, plain", "CertifiedForest"])
def test_a_sparse_rows_repeated_indices_are_summed(name, rng):
    words = np.repeat(rng.integers(3000, size=(200, 2)), 50, axis=1).ravel()
    X = sparse.csr_matrix((np.ones(words.size), words, np.arange(201) * 100), shape=(200, 3000))
    y, (model, certify) = rng.integers(2, size=200), CERTIFIERS[name]
    model.set_params(random_state=0)
    bound = certify(model.fit(X, y), X, y).bound
    assert X.nnz == words.size  # The user's matrix is left as it was.
    assert 0.5 < bound == pytest.approx(certify(model.fit(X.toarray(), y), X.toarray(), y).bound)
