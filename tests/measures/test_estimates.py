"""Observed values are scikit-learn's and numpy's own."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import metrics

import bayesbounds as bb

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
few = settings(max_examples=25)


def rows_of(*cells):
    return st.lists(st.tuples(*cells), min_size=1, max_size=12).map(
        lambda rows: [*zip(*rows, strict=True)]
    )


def estimate(values, **options):
    result = bb.certify({"a": list(values)}, two_sided=True, **options)
    assert result.lower <= result.upper
    return result.estimate


@few
@given(rows_of(st.integers(0, 3), st.integers(0, 4)), st.sampled_from([int, "c{}".format]))
def test_measures_of_labels(columns, spell):
    truth, predicted = ([*map(spell, column)] for column in columns)
    positive, classes = truth[0], sorted(set(truth))
    own = {"labels": [positive], "average": "macro", "zero_division": 0}
    expected = {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "precision": metrics.precision_score(truth, predicted, **own),
        "recall": metrics.recall_score(truth, predicted, **own),
        "f1": metrics.f1_score(truth, predicted, **own),
        "macro-f1": metrics.f1_score(truth, predicted, **own | {"labels": classes}),
        "balanced-accuracy": metrics.balanced_accuracy_score(truth, predicted),
    }
    for measure, value in expected.items():
        found = estimate(predicted, truth=truth, measure=measure, positive=positive)
        assert found == pytest.approx(value), measure


@few
@given(rows_of(st.integers(0, 1), st.sampled_from([0, 0.25, 0.5, 1])))
def test_measures_of_probabilities(columns):
    truth, chances = columns
    flags = [int(chance >= 0.5) for chance in chances]
    expected = {
        "brier": metrics.brier_score_loss(truth, chances, pos_label=1),
        "f1": metrics.f1_score(truth, flags, zero_division=0),
        "specificity": metrics.recall_score(truth, flags, pos_label=0, zero_division=0),
        "macro-f1": metrics.f1_score(truth, flags, labels=sorted(set(truth)), average="macro"),
    }
    if len(set(truth)) == 2:
        expected["auc"] = metrics.roc_auc_score(truth, chances)
    for measure, value in expected.items():
        assert estimate(chances, truth=truth, measure=measure) == pytest.approx(value), measure


@given(
    st.lists(st.sampled_from([-3e9, 0.1, 0.7, 2, 5, 80]), min_size=1, max_size=40),
    st.sampled_from([5, 10, 25, 28, 50, 55, 70, 90, 95, 99.9]),
    st.booleans(),
)
def test_a_percentile_is_the_same_whichever_way_is_good(values, percent, lower_is_better):
    found = estimate(values, measure=f"p{percent}", lower_is_better=lower_is_better)
    assert found == np.percentile(values, percent, method="inverted_cdf")


@few
@given(rows_of(st.sampled_from([0, 0.5, 3]), st.integers(0, 3)))
def test_averages(columns):
    values, beside = map(np.array, columns)
    assume(beside.any())
    means = [values[beside == key].mean() for key in set(beside)]
    capped = {"score_range": (0, 3), "max_weight": 4}
    assert estimate(values, macro=beside, score_range=(0, 3)) == pytest.approx(np.mean(means))
    assert estimate(values, weight=beside, **capped) == pytest.approx(
        values @ beside / beside.sum()
    )
    assert estimate(values, per=beside, **capped) == pytest.approx(values.sum() / beside.sum())
    assert estimate(values, clip=True) == pytest.approx(values.clip(0, 1).mean())
