import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context, metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import bayesbounds as bb
from bayesbounds.claims.measures import MEASURES
from bayesbounds.models import Certified
from tests.references import plausible

FROZEN = FrozenEstimator(SVC().fit([[0], [1]], [0, 1]))
REFERENCES = {
    "accuracy": lambda y, labels, p: metrics.accuracy_score(y, labels),
    "precision": lambda y, labels, p: metrics.precision_score(y == "b", labels == "b"),
    "recall": lambda y, labels, p: metrics.recall_score(y == "b", labels == "b"),
    "specificity": lambda y, labels, p: metrics.recall_score(y != "b", labels != "b"),
    "f1": lambda y, labels, p: metrics.f1_score(y == "b", labels == "b"),
    "macro-f1": lambda y, labels, p: metrics.f1_score(y, labels, average="macro"),
    "balanced-accuracy": lambda y, labels, p: metrics.balanced_accuracy_score(y, labels),
    "auc": lambda y, labels, p: metrics.roc_auc_score(y == "b", p),
    "brier": lambda y, labels, p: metrics.brier_score_loss(y == "b", p),
}


def problem(rng, n=600):
    classes = rng.integers(3, size=n)
    return 2 * np.eye(3)[classes] + rng.normal(size=(n, 3)), np.array(["a", "b", "c"])[classes]


def measured(name, model, X, y):
    return REFERENCES[name](y, model.predict(X), model.predict_proba(X)[:, 1])


@parametrize_with_checks(
    [
        Certified(LogisticRegression()),
        Certified(DecisionTreeClassifier(random_state=0), measure="balanced-accuracy"),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_every_measure_of_a_classifier_is_covered():
    assert {kind.name for kind in MEASURES if kind.reads != "scores"} == REFERENCES.keys()


@pytest.mark.parametrize("name", REFERENCES)
def test_the_estimate_is_scikit_learns_and_the_bound_is_on_its_safe_side(name, rng, tmp_path):
    X, y = problem(rng)
    model = Certified(LogisticRegression(), measure=name, positive="b", random_state=0).fit(X, y)
    result, rows = model.certificate_, model.reserved_
    assert result.estimate == pytest.approx(measured(name, model, X[rows], y[rows]))
    sign = -1 if name == "brier" else 1
    assert 0 < sign * (measured(name, model, *problem(rng, 20_000)) - result.bound) < 0.3
    assert ("at most" if name == "brier" else "at least") in str(result)
    assert sum(result.shares.values()) == pytest.approx(0.05)
    result.save(tmp_path / "c.json")
    assert bb.load_certificate(tmp_path / "c.json") == result


def test_a_perfect_model_spends_delta_once(rng):
    y = np.arange(500) % 2
    result = Certified(SVC()).fit(y[:, None] + rng.random((500, 1)) / 9, y).certificate_
    assert (result.n, result.bound) == (100, pytest.approx(0.05 ** (1 / 100)))


def test_selecting_features_inside_cannot_flatter_coin_flips(rng):
    pipeline, failures = make_pipeline(SelectKBest(k=20), RidgeClassifier()), 0
    for seed in range(40):
        X, y = rng.normal(size=(100, 1000)), rng.integers(2, size=100)
        failures += Certified(pipeline, 0.3, random_state=seed).fit(X, y).certificate_.bound > 0.5
    assert plausible(failures, 40, 0.05)


@pytest.mark.parametrize("measure", ["accuracy", "f1", "auc"])
def test_rows_of_one_group_stay_together_and_count_once(measure, rng):
    groups = np.repeat(np.arange(200), 5)
    X = rng.normal(size=(200, 3))[groups] + rng.normal(0, 1e-3, (1000, 3))
    y = rng.integers(2, size=200)[groups]
    model = Certified(KNeighborsClassifier(1), measure=measure, random_state=0)
    result = model.fit(X, y, groups=[f"p{group}" for group in groups]).certificate_
    assert (result.n, len(set(groups[model.reserved_])), len(model.reserved_)) == (40, 40, 200)
    assert result.bound < 0.5 < 0.8 < model.fit(X, y).certificate_.bound


def test_a_search_gets_its_groups_and_weights(rng):
    X, y = problem(rng)
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 3]}, cv=GroupKFold(2))
    model = Certified(search).fit(X, y, np.arange(600) // 2, sample_weight=(y != "c") * 1.0)
    assert set(model.predict(X)) == {"a", "b"}
    assert model.certificate_.n == 60
    for routes in (False, True):
        with config_context(enable_metadata_routing=routes):
            model = Certified(make_pipeline(SelectKBest(k=2), search))
            assert model.fit(X, y, groups=np.arange(600) // 2).certificate_.n == 60


def test_text_frames_and_kernels_are_passed_on(rng):
    X, y = problem(rng)
    columns = {"word": [f"is_{label}" for label in y], "x": X[:, 0]}
    encoder = make_column_transformer((OneHotEncoder(), ["word"]))
    for step, rows in (
        (encoder, pd.DataFrame(columns, index=rng.permutation(600))),
        (encoder, pl.DataFrame(columns)),
        (CountVectorizer(), [f"{word} {x}" for word, x in zip(*columns.values(), strict=True)]),
    ):
        model = Certified(make_pipeline(step, RidgeClassifier())).fit(rows, y)
        assert (model.certificate_.bound > 0.95, model.score(rows, y)) == (True, 1)
    kernel, line = (Certified(SVC(kernel=k), random_state=0) for k in ("precomputed", "linear"))
    assert kernel.fit(X @ X.T, y).certificate_ == line.fit(X, y).certificate_


def test_auc_takes_a_decision_function_for_either_label(rng):
    X, y = problem(rng)
    for positive in (True, False):
        model = Certified(RidgeClassifier(), measure="auc", positive=positive).fit(X, y == "a")
        assert model.certificate_.estimate > 0.8


def test_a_class_that_the_reserve_lacks_counts_as_zero(rng):
    y = np.append(np.arange(999) % 2, 2)
    X = y[:, None] + rng.random((1000, 1)) / 9
    model = Certified(SVC(), measure="balanced-accuracy", random_state=1).fit(X, y)
    result = model.certificate_
    sizes = np.bincount(y[model.reserved_])
    assert result.bound == pytest.approx(np.sum((0.05 / 3) ** (1 / sizes)) / 3)
    assert "lacks 1 class" in str(result)


class Unfittable(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise AssertionError("Bad options must be refused before any fitting.")


@pytest.mark.parametrize(
    ("options", "groups", "reason"),
    [
        ({"measure": "f1"}, None, "positive"),
        ({"measure": "f1", "positive": "z"}, None, "not among"),
        ({"measure": "p95"}, None, "not of a classifier"),
        ({"measure": "f2"}, None, "must be one of"),
        ({"reserve": 1}, None, "reserve"),
        ({"confidence": 95}, None, "confidence"),
        ({"estimator": LinearRegression()}, None, "needs a classifier"),
        ({"estimator": FROZEN}, None, "frozen"),
        ({"estimator": GridSearchCV(make_pipeline(SVC()), {"svc": [FROZEN]})}, None, "frozen"),
        ({"estimator": make_pipeline(FROZEN, SVC())}, None, "frozen"),
        (
            {"estimator": SVC(decision_function_shape="ovo"), "measure": "auc", "positive": "a"},
            None,
            "ovr",
        ),
        ({}, [np.nan, *range(599)], "missing"),
        ({}, [None, *["a"] * 599], "missing"),
    ],
)
def test_what_cannot_be_certified_is_refused(options, groups, reason, rng):
    with pytest.raises(bb.InputError, match=reason):
        Certified(**{"estimator": Unfittable()} | options).fit(*problem(rng), groups)
