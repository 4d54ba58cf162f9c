"""Copies of a row must not flatter a model, whether they are oversampling or observations."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from msgspec.structs import replace
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import bayesbounds as bb
from bayesbounds.models import (
    Certified,
    CertifiedForest,
    MarginClassifier,
    certify_forest,
    certify_linear,
)
from bayesbounds.models.rows import row_hashes


def own(make):
    def fit(X, y, **options):
        model = make(random_state=0, **options).fit(X, y)
        return model, model.certificate_

    return fit


def afterwards(model, certify):
    return lambda X, y, **options: (model.fit(X, y), certify(model, X, y, **options))


def wrapped(X, y, **options):
    model = Certified(DecisionTreeClassifier(random_state=0), random_state=0, **options).fit(X, y)
    return model, replace(model.certificate_, bound=1 - model.certificate_.bound)


FITS = {
    "wrapped": wrapped,
    "forest": own(lambda **options: CertifiedForest(8, **options)),
    "out of bag": afterwards(RandomForestClassifier(8, random_state=0), certify_forest),
    "margin": own(MarginClassifier),
    "held-out line": own(lambda **options: MarginClassifier(method="holdout", **options)),
    "fitted line": afterwards(LogisticRegression(), certify_linear),
}


@pytest.mark.parametrize("name", FITS)
def test_oversampled_coin_flips_are_not_certified(name, rng):
    X, y, again = rng.normal(size=(40, 60)), rng.integers(2, size=40), rng.integers(40, size=2000)
    certificate = FITS[name](X[again], y[again])[1]
    assert certificate.bound >= 0.5
    assert 'copies="independent"' in str(certificate)
    assert FITS[name](X[again], y[again], copies="independent")[1].bound < 0.4


@pytest.mark.parametrize("name", ["forest", "out of bag", "wrapped"])
def test_an_oversampled_class_does_not_drop_out_of_the_bound(name, rng):
    """The rare class lies in islands of one row each, so a model misses all its fresh rows."""
    X, y = rng.normal(size=(2000, 2)), rng.random(2000) < 0.2
    X[y, 0] = np.where(rng.random(y.sum()) < 0.5, 9.0, X[y, 0])
    again = np.concatenate([np.flatnonzero(~y), np.repeat(np.flatnonzero(y), 12)])
    model, certificate = FITS[name](X[again], y[again])
    hidden = model.predict(rng.normal(size=(4000, 2))).mean()
    assert certificate.bound >= 0.8 * hidden + 0.1 * (1 - hidden)
    assert certificate.n < 50


def test_a_common_row_keeps_its_weight(rng):
    X, common = rng.normal(size=(3000, 2)), rng.random(3000) < 0.3
    y = np.where(common, rng.integers(2, size=3000), X[:, 0] > 0)
    X[common] = 0
    certificate = FITS["forest"](X, y)[1]
    assert (certificate.bound > 0.15, certificate.n) == (True, 480)
    assert "copies" not in str(certificate)


@pytest.mark.parametrize("name", FITS)
def test_a_few_copies_cost_little_and_none_cost_nothing(name, rng):
    X = rng.normal(size=(1500, 3))
    y = X[:, 0] + 0.3 * rng.normal(size=1500) > 0
    assert FITS[name](X, y)[1] == FITS[name](X, y, copies="independent")[1]
    X[:10], y[:10] = X[10:20], y[10:20]
    stated = FITS[name](X, y, copies="independent")[1].bound
    assert stated <= FITS[name](X, y)[1].bound < 1.15 * stated


def test_another_word_for_copies_is_refused():
    with pytest.raises(bb.InputError, match="copies must be one of"):
        CertifiedForest(copies="yes").fit([[0], [1]], [0, 1])


NUMBERS = np.array([[1, np.nan], [0.0, 2], [1, np.nan], [-0.0, 2], [2, 0]])
WORDS = {"word": ["a", None, "a", None, "a"], "x": NUMBERS[:, 0]}


@pytest.mark.parametrize(
    "rows",
    [
        NUMBERS,
        np.asfortranarray(NUMBERS, np.float32),
        NUMBERS[:, :, None],
        sparse.coo_array(NUMBERS),
        pd.DataFrame(WORDS),
        pd.DataFrame(WORDS).astype({"word": "category", "x": "Float64"}),
        pl.DataFrame(WORDS),
        ["a b", "b", "a b", "b", "b a"],
        pd.Series(["a b", "b", "a b", "b", "b a"]),
        [{"a": 1}, {}, {"a": 1}, {}, {"a": 2}],
    ],
)
def test_copies_are_found_in_every_form_of_rows(rows):
    hashes = row_hashes(rows)
    assert (hashes[0], hashes[1], len(set(hashes))) == (hashes[2], hashes[3], 3)
