"""Tables of predictions as people have them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bayesbounds as bb
from bayesbounds.errors import AmbiguousError, InputError


@pytest.fixture
def table(rng):
    truth = rng.integers(0, 2, 120)
    guesses = {
        name: np.where(rng.random(120) < p, truth, 1 - truth)
        for name, p in (("a", 0.9), ("b", 0.7))
    }
    return pd.DataFrame({"id": range(120), "gold": truth, **guesses})


def figures(result):
    return [(c.name, pytest.approx(c.estimate), pytest.approx(c.bound)) for c in result.candidates]


def f1(scores, **options):
    return figures(bb.certify(scores, **{"truth": "gold", "measure": "f1"} | options))


@pytest.mark.parametrize(
    ("truth", "predicted", "positive"),
    [
        (("0", "1"), ("0.0", "1.0"), None),
        (("False", "True"), ("false", "TRUE"), None),
        (("no", "Yes"), ("0", "1"), None),
        (("ham", "spam"), ("Ham", " SPAM "), "Spam"),
        (("none", "severe"), ("none", "severe"), "severe"),
        (("-1", "1"), ("-1", "+1"), "1"),
        (("1", "2"), ("1", "2"), "2.0"),
        (("1", "0"), ("1", "0"), "0"),
        (("0", "1"), ("0.49", "0.5"), None),
        (("1", "2"), ("0.2", "1"), "2"),
        (("ham", "spam"), ("0", "0.9"), "spam"),
        (("ham", "spam"), ("0", "1"), "spam"),
    ],
)
def test_labels_match_as_people_type_them(table, tmp_path, truth, predicted, positive):
    typed = table.assign(gold=np.take(truth, table.gold))
    typed[["a", "b"]] = np.take(predicted, table[["a", "b"]])
    typed.to_csv(tmp_path / "typed.csv", index=False)
    for measure in ("f1", "accuracy", "macro-f1"):
        found = f1(tmp_path / "typed.csv", positive=positive, measure=measure)
        assert found == f1(table, measure=measure)


def test_classes_that_differ_only_in_case_stay_apart():
    assert bb.certify({"m": [*"aaaa"]}, truth=[*"aAaA"]).estimate == 0.5


def test_the_positive_label_is_asked_for(table):
    with pytest.raises(AmbiguousError, match="positive='2'"):
        f1(table + 1)
    with pytest.raises(InputError, match="not among the truth's labels: 1, 2"):
        f1(table + 1, positive=3)


def test_a_prediction_in_no_class_is_wrong_and_counted(write, cli):
    rows = [f"{row},{row % 2},{row % 2}" for row in range(700)] + ["700,0,refused", "701,1,7"]
    path = write("late.csv", "\n".join(["id,y,model", *rows]))
    for measure, expected in (("accuracy", 700 / 702), ("specificity", 350 / 351)):
        ran = cli("certify", path, "--truth", "y", "--measure", measure, "--json")
        assert ran.json["estimate"] == pytest.approx(expected)
        assert any("counted as wrong: 2 predictions" in note for note in ran.json["notes"])
    found = bb.certify(path, truth="y", measure="precision")
    assert (found.estimate, "counted as not flagged: 2" in str(found)) == (1, True)


def test_a_late_fraction_makes_a_column_probabilities():
    truth = np.tile([1, 2], 400)
    sure = np.append((truth == 2)[:-1], 0.8)
    assert bb.certify({"m": sure}, truth=truth, positive=2).estimate == 1


def test_an_abstention_is_no_probability():
    assert bb.certify({"m": [0, 0, 1, -1]}, truth=[-1, -1, 1, -1], positive=1).estimate == 0.5


def test_a_missing_truth_is_refused_and_a_missing_prediction_is_never_skipped(table):
    table = table.drop(columns="b").astype({"gold": float, "a": float})
    wrong = table.copy()
    wrong.loc[:9, "a"], table.loc[:9, "a"] = 1 - table.gold[:10], np.nan
    table.loc[115:, "gold"] = np.nan
    with pytest.raises(InputError, match="row 115, column 'gold': the truth is missing, in 5 rows"):
        f1(table)
    assert f1(table, skip_unscored=True) == f1(wrong[:115])


@pytest.mark.parametrize("measure", ["accuracy", "f1", "macro-f1", "auc"])
def test_every_layout_gives_one_result(table, tmp_path, measure):
    table = table.assign(a=table.a.where(table.id % 17 > 0))
    long = table.melt(["id", "gold"], var_name="model", value_name="prediction").dropna()
    for name, run in long.groupby("model"):
        run.drop(columns="model").to_csv(tmp_path / f"{name}.csv", index=False)
    expected = f1(table, measure=measure)
    assert f1(long.sample(frac=1, random_state=0), measure=measure) == expected
    assert f1(tmp_path, per_file=True, measure=measure) == expected
    assert f1(pl.from_pandas(table), measure=measure) == expected
    assert f1(table[["a", "b"]], truth=table.gold[::-1], measure=measure) == expected
    assert f1(table, truth=table.gold, measure=measure) == expected
    by_place = f1(table[["a", "b"]].to_numpy(), truth=[*table.gold], measure=measure)
    assert [found[1:] for found in by_place] == [one[1:] for one in expected]


def test_columns_that_are_no_predictions_are_left_out():
    kinds = np.resize(["cat", "dog", "owl"], 60)
    frame = pd.DataFrame({"label": kinds, "text": [f"a photo {i}" for i in range(60)]})
    frame = frame.assign(prediction=np.roll(kinds, 3), confidence=np.linspace(0.4, 1, 60))
    assert [c.name for c in bb.certify(frame, truth="label").candidates] == ["prediction"]


@pytest.mark.parametrize("spell", [int, ["ham", "spam"].__getitem__])
@pytest.mark.parametrize("extra", ["confidence", "Score", "is_correct", "latency_s", "age"])
def test_what_only_goes_with_a_prediction_cannot_win(table, rng, spell, extra):
    frame = pd.DataFrame({"gold": table.gold.map(spell), "prediction": table.b.map(spell)})
    values = {"is_correct": table.b == table.gold, "age": rng.integers(18, 80, 120)}
    frame[extra] = values.get(extra, rng.uniform(0.5, 1, 120))
    result = bb.certify(frame, truth="gold", measure="recall", positive=spell(1))
    assert [one.name for one in result.candidates] == ["prediction"]
    assert extra in result.read.roles["not used"]


def test_a_lone_score_is_a_probability_and_is_what_auc_ranks(table, rng):
    frame = table[["gold"]].assign(score=rng.random(120))
    assert bb.certify(frame, truth="gold").best == "score"
    assert bb.certify(frame.assign(prediction=table.a), truth="gold", measure="auc").tried == 2


@pytest.mark.parametrize("extra", ["b_correct", "b_latency", "age"])
def test_a_column_that_may_be_a_grade_or_a_feature_is_asked_about(table, rng, extra):
    values = {"b_correct": table.b == table.gold, "age": rng.integers(18, 80, 120)}
    frame = table.assign(**{extra: values.get(extra, rng.random(120))})
    with pytest.raises(AmbiguousError, match=extra) as raised:
        f1(frame, measure="auc")
    without, with_all = (f1(frame, measure="auc", **r.options) for r in raised.value.readings)
    assert (without, len(with_all)) == (f1(table, measure="auc"), 3)


def test_a_copy_of_the_truth_cannot_win(table):
    with pytest.raises(AmbiguousError, match="copy of the truth"):
        bb.certify(table, truth=table.gold.to_numpy())


def test_runs_must_agree_on_the_truth(table):
    long = table.melt(["id", "gold"], var_name="model", value_name="prediction")
    long.loc[0, "gold"] = 1 - long.gold[0]
    with pytest.raises(InputError, match="different values of 'gold'"):
        bb.certify(long, truth="gold")


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([0.2, -1.5], {"measure": "f1"}, "neither a label nor a probability"),
        ([0.2, 1.5], {"measure": "brier"}, "no probability"),
        ([0.2, np.inf], {"measure": "auc"}, "not finite"),
        ([0.2, 2], {"truth": [1, 2], "positive": 2}, "holds probabilities too"),
        ([0.2, 0.7, 0.1], {"truth": [0, 1, 2]}, "needs the predicted label"),
        ([*range(50)], {"truth": np.arange(50) + 0.25}, "holds a quantity"),
        ([0, 1], {"truth": [0, 1, 1]}, "one value for each of the 2 rows"),
        ([0, 1], {"truth": [None, None]}, "no row with a truth"),
    ],
)
def test_what_cannot_be_read_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        bb.certify({"m": values}, **{"truth": [0, 1]} | options)
