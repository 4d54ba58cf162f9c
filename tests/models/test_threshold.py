import itertools
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import binom, multinomial
from sklearn import metrics

import bayesbounds as bb
from bayesbounds.batch.flagging import Flagging, shows_ratio
from bayesbounds.batch.targets import TARGETS
from bayesbounds.inequalities.fallback import last_to_pass
from tests.references import plausible

LEVELS = {"precision": 0.8, "recall": 0.8, "false_positive_rate": 0.2}


def calibrated(rng, n=2000):
    scores = rng.random(n).round(4)
    return scores, (rng.random(n) < scores).astype(int)


def found(name, scores, truth, delta, groups=None, level=None):
    rows = Flagging.of(np.asarray(scores, float), np.asarray(truth, bool), groups)
    return TARGETS[name](rows, delta, (0, 1)).threshold(level or LEVELS[name])


def is_false(name, threshold, scores, truth, chances):
    """Whether a threshold misses its target on a law with these points."""
    if threshold is None:
        return False
    flagged = scores >= threshold
    if name == "false_positive_rate":
        return chances[flagged & ~truth].sum() > LEVELS[name] * chances[~truth].sum()
    among = flagged if name == "precision" else truth
    return chances[flagged & truth].sum() < LEVELS[name] * chances[among].sum()


@pytest.mark.parametrize(
    ("name", "scores", "truth", "chances"),
    [
        ("precision", [0.9, 0.9, 0.7, 0.7], [1, 0, 1, 0], [0.395, 0.105, 0.399, 0.101]),
        ("recall", [0.9, 0.5, 0.2, 0.5], [1, 1, 1, 0], [0.7, 0.1, 0.1, 0.1]),
        ("false_positive_rate", [0.1, 0.6, 0.7, 0.6], [0, 0, 0, 1], [0.7, 0.1, 0.1, 0.1]),
    ],
)
def test_a_threshold_fails_at_most_delta_of_the_time_by_enumeration(name, scores, truth, chances):
    """Each law just misses its target, and has ties."""
    scores, truth, chances = np.array(scores), np.array(truth, bool), np.array(chances)
    n, delta = 19 if name == "precision" else 10, 0.45
    samples = [(*c, n - sum(c)) for c in itertools.product(range(n + 1), repeat=3) if sum(c) <= n]
    thresholds = (found(name, scores.repeat(c), truth.repeat(c), delta) for c in samples)
    wrong = [is_false(name, threshold, scores, truth, chances) for threshold in thresholds]
    assert 0 < multinomial.pmf(samples, n, chances) @ wrong <= delta


def test_the_fallback_hands_on_a_level_only_after_a_pass():
    levels, passing = [], (True, True, False, True, False)

    def passes(j, alpha):
        levels.append(alpha)
        return passing[j]

    assert last_to_pass(np.full(5, 0.2), 0.05, passes) == 3
    assert levels == pytest.approx([0.01, 0.02, 0.03, 0.01, 0.02])


@pytest.mark.parametrize("p", [0.5, 0.9])
def test_precision_needs_exactly_the_rows_that_its_weight_pays_for(p):
    """On positives alone, threshold j passes if pⁿ ≤ δ w_j. All the looser ones then follow."""
    weights = 1 / (1 + (np.arange(-140, 141) / 10 - logit(p)) ** 2)
    n = math.ceil(math.log(0.05 * weights.max() / weights.sum()) / math.log(p))
    enough, too_few = (bb.threshold([1.0] * rows, [1] * rows, precision=p) for rows in (n, n - 1))
    assert (enough.threshold, too_few.threshold) == (pytest.approx(expit(-14)), None)
    assert enough.shares == pytest.approx({"precision": 0.05})


@pytest.mark.parametrize("n", [28, 29, 300, 5000])
def test_recall_and_false_positives_take_the_exact_order_statistic(n, rng):
    scores, k = rng.random(n), int(np.sum(binom.cdf(np.arange(n), n, 0.1) <= 0.05))
    recall = bb.threshold(scores, np.ones(n), recall=0.9).threshold
    alarms = bb.threshold(scores, np.zeros(n), false_positive_rate=0.1).threshold
    expected = (np.sort(scores)[k - 1], np.nextafter(np.sort(scores)[-k], 2)) if k else (None, None)
    assert (recall, alarms) == expected


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_a_tie_is_never_flagged_in_any_float_type_or_when_printed(kind, rng, cli, tmp_path):
    scores = np.repeat([0.1, 0.7, 0.9], [500, 480, 20]).astype(kind)
    result = bb.threshold(scores, np.zeros(1000), false_positive_rate=0.1)
    assert np.sum(scores >= result.threshold) == 20
    pd.DataFrame({"p": scores.astype(np.float32), "y": 0}).to_csv(tmp_path / "a.csv", index=False)
    out = cli("threshold", tmp_path / "a.csv", "--truth", "y", "--false-positive-rate", "10%").out
    printed = float(out.splitlines()[0].split()[-1].rstrip("."))
    assert np.sum(scores.astype(np.float32) >= printed) == 20


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 10), st.booleans()), min_size=1, max_size=30),
    st.sampled_from(list(LEVELS)),
)
def test_observed_values_are_scikit_learns_whatever_the_order(rows, name):
    scores, truth = np.array(rows * 40).T * [[0.1], [1]]
    result = bb.threshold(scores, truth, **{name: 0.6})
    assert bb.threshold(scores[::-1], truth[::-1], **{name: 0.6}) == result
    if result.threshold is not None:
        flagged = scores >= result.threshold
        tn, fp, fn, tp = metrics.confusion_matrix(truth, flagged, labels=[0, 1]).ravel().tolist()
        for rate, part, rest in (
            (result.precision, tp, fp),
            (result.recall, tp, fn),
            (result.false_positive_rate, fp, tn),
        ):
            assert rate == (pytest.approx(Fraction(part, part + rest)) if part + rest else None)


@pytest.mark.parametrize("name", LEVELS)
def test_repeating_every_row_adds_no_evidence(name, rng):
    scores, truth = calibrated(rng, 400)
    once = bb.threshold(scores, truth, **{name: LEVELS[name]})
    table = pd.DataFrame({"p": scores, "y": truth, "id": range(400)})
    repeated = table.loc[table.index.repeat(rng.integers(1, 9, 400))].reset_index(drop=True)
    for result in (
        bb.threshold(repeated, "y", **{name: LEVELS[name]}),
        bb.threshold(repeated["p"], repeated["y"], group=repeated["id"], **{name: LEVELS[name]}),
    ):
        assert (result.n, result.threshold) == (400, once.threshold)
        assert result.estimate == pytest.approx(once.estimate)


@pytest.mark.parametrize("name", LEVELS)
def test_groups_of_alike_rows_do_not_void_it(name, rng):
    """A group's rows share a label and nearly a score. Taken as rows, they give false claims."""
    grid = (np.arange(2000) + 0.5) / 2000
    law = np.tile(grid, 2), np.arange(4000) < 2000, np.append(grid, 1 - grid)
    failures = np.zeros(2)
    for _ in range(20):
        groups = np.repeat(np.arange(150), rng.integers(1, 60, 150))
        scores, truth = (values[groups] for values in calibrated(rng, 150))
        scores = scores + rng.normal(0, 0.005, len(scores))
        failures += [
            is_false(name, found(name, scores, truth, 0.05, g), *law) for g in (groups, None)
        ]
    assert [plausible(int(count), 20, 0.05) for count in failures] == [True, False]


def test_the_shortcut_for_groups_passes_only_what_the_exact_tail_passes(rng):
    scores, truth = calibrated(rng, 600)
    rows = Flagging.of(scores, truth == 1, np.arange(600) // 2)
    cuts = np.linspace(0.2, 0.9, 15)
    passes, hits = rows.precision_test(cuts, 0.7), (scores >= cuts[:, None]) * truth
    a, b = (x.reshape(15, 300, 2).mean(axis=2) for x in (hits, scores >= cuts[:, None]))
    exact = [shows_ratio(a[j], b[j], 0.7, 0.01) for j in range(15)]
    assert [passes(j, 0.01) for j in range(15)] == exact
    assert 0 < sum(exact) < 15


def test_the_shortcut_for_groups_passes_just_at_its_closed_form(monkeypatch):
    """For n positive groups, (n + 1) kl(n/(n + 1) ‖ p) must reach ln(1/α)."""
    monkeypatch.setattr("bayesbounds.batch.flagging.shows_ratio", lambda *_: False)
    rows = Flagging.of(np.ones(80), np.ones(80, bool), np.arange(80) // 2)
    alpha = (0.8 * 41 / 40) ** 40 * (0.2 * 41)
    passes = rows.precision_test(np.array([0.5]), 0.8)
    assert (passes(0, 1.02 * alpha), passes(0, 0.98 * alpha)) == (True, False)


def test_a_missing_score_counts_against_and_a_missing_truth_is_refused(rng):
    scores, truth = calibrated(rng)
    gaps = np.arange(2000) < 60
    for name, level in LEVELS.items():
        result = bb.threshold(np.where(gaps, np.nan, scores), truth, **{name: level})
        worst = bb.threshold(np.where(gaps, 1.0 - truth, scores), truth, **{name: level})
        assert (result.threshold, result.estimate) == (worst.threshold, worst.estimate)
        assert "60 missing scores" in str(result)
    unlabelled = np.where(gaps, np.nan, truth)
    with pytest.raises(bb.InputError, match="skip_unscored=True"):
        bb.threshold(scores, unlabelled, recall=0.8)
    assert bb.threshold(scores, unlabelled, recall=0.8, skip_unscored=True).n == 1940


def test_an_arrays_last_score_is_never_taken_for_a_total():
    assert bb.threshold([0.1, 0.2, 0.1, 0.2, 0.6], [0, 1, 0, 0, 1], recall=0.1).n == 5


def test_series_are_matched_by_index(rng):
    scores, truth = map(pd.Series, calibrated(rng))
    expected = bb.threshold(scores.to_numpy(), truth.to_numpy(), precision=0.8).threshold
    assert bb.threshold(scores, truth.sort_values(), precision=0.8).threshold == expected
    frame = scores.to_frame("p").sort_values("p")
    assert bb.threshold(frame, truth, precision=0.8).threshold == expected
    with pytest.raises(bb.InputError, match="different indexes"):
        bb.threshold(scores, truth[1:], precision=0.8)


@pytest.mark.parametrize(
    ("score_range", "mapped"),
    [
        ((0, 100), lambda p: 100 * p),
        ((-np.inf, np.inf), logit),
        ((-np.inf, 0), np.log),
        ((0, np.inf), lambda p: p / (1 - p)),
    ],
)
def test_other_scales_need_their_range_and_then_flag_the_same_rows(score_range, mapped, rng):
    scores = rng.random(2000)
    truth = rng.random(2000) < scores
    with pytest.raises(bb.InputError, match="score_range"):
        bb.threshold(mapped(scores), truth, precision=0.8)
    result = bb.threshold(mapped(scores), truth, precision=0.8, score_range=score_range)
    assert result.flagged == bb.threshold(scores, truth, precision=0.8).flagged
    assert bb.threshold(mapped(scores), truth, recall=0.8).recall > 0.8


@pytest.fixture
def table(rng):
    scores, truth = calibrated(rng)
    return pd.DataFrame({"id": range(2000), "kind": np.where(truth, "spam", "ham"), "p": scores})


def test_the_command_and_frames_agree_and_the_certificate_verifies(cli, table, tmp_path):
    path, saved = tmp_path / "a.csv", tmp_path / "c.json"
    table.to_csv(path, index=False)
    command = ("threshold", path, "--truth", "kind", "--precision", 0.8)
    assert "--positive spam" in cli(*command).err
    ran = cli(
        *command, "--positive=spam", "--json", "--output", saved, "--plot", tmp_path / "a.png"
    )
    assert (ran.status, ran.json["gate"]["met"]) == (0, True)
    for frame in (table, pl.from_pandas(table)):
        result = bb.threshold(frame, "kind", precision=0.8, positive="spam")
        assert (result.threshold, result.digest) == (ran.json["threshold"], ran.json["digest"])
    assert result.to_frame().query("chosen")["recall"].tolist() == [result.recall]
    assert cli("verify", saved, path).status == 0
    table.assign(p=table["p"].to_numpy()[::-1]).to_csv(tmp_path / "b.csv", index=False)
    assert cli("verify", saved, tmp_path / "b.csv").status == 1
    saved.write_text(saved.read_text().replace(repr(result.threshold), "0.5", 1))
    assert cli("verify", saved, path).status == 1


@pytest.mark.parametrize(
    ("name", "level"), [("precision", 0.999), ("recall", 0.999), ("false_positive_rate", 0.001)]
)
def test_with_no_safe_threshold_it_exits_1_and_suggests_a_target(cli, table, tmp_path, name, level):
    table.to_csv(path := tmp_path / "a.csv", index=False)
    flag, saved = "--" + name.replace("_", "-"), tmp_path / "c.json"
    command = ("threshold", path, "--truth", "kind", "--positive", "spam", flag)
    ran = cli(*command, level, "--output", saved, "--plot", tmp_path / "a.svg")
    assert (ran.status, "fresh rows" in ran.out, bool(bb.verify(saved, path))) == (1, True, True)
    result = bb.load_certificate(saved)
    assert (result.threshold, result.gate.met) == (None, False)
    assert cli(*command, result.best_target).status == 0
    assert cli(*command, result.best_target + math.copysign(0.001, level - 0.5)).status == 1


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        (lambda t: t.assign(other=t["p"] ** 2), "column="),
        (lambda t: t.assign(logit_b=t["p"] * 9 - 4), "column="),
        (lambda t: pd.concat([t.assign(model="a"), t.assign(model="b")]), "several models"),
        (
            lambda t: pd.concat([t.assign(split="train"), t.assign(split="test", p=t["p"] / 2)]),
            "split",
        ),
        (
            lambda t: t.assign(patient=(t.index // 4) + 1000).assign(
                p=t["p"][t.index // 4].array, kind=t["kind"][t.index // 4].array
            ),
            "group=",
        ),
    ],
)
def test_a_table_with_another_reading_is_refused(table, more, reason):
    with pytest.raises(bb.InputError, match=reason):
        bb.threshold(more(table), "kind", recall=0.8, positive="spam")


def test_a_feature_does_not_stand_in_for_blank_scores(table, cli, tmp_path):
    path, options = tmp_path / "a.csv", ("--truth", "kind", "--positive", "spam", "--recall", 0.8)
    for changed, reason in (
        (table.assign(p=np.nan, age=table["p"] * 90), "has both a score and a truth"),
        (table.assign(kind=""), "missing in every row"),
        (table[:0], "no rows"),
    ):
        changed.to_csv(path, index=False)
        assert reason in cli("threshold", path, *options).err


def test_features_and_predicted_labels_beside_one_probability_are_not_scores(table, rng):
    wide = table.rename(columns={"p": "y_prob"}).assign(
        y_pred=(table["p"] > 0.5) * 1, amount=rng.normal(50, 9, 2000)
    )
    result = bb.threshold(wide, "kind", recall=0.8, positive="spam")
    assert result.read.roles["score"] == ("y_prob",)


@pytest.mark.parametrize(
    ("scores", "truth", "options", "reason"),
    [
        ([0.5], [1], {}, "one target"),
        ([0.5], [1], {"precision": 0.9, "recall": 0.9}, "one target"),
        ([0.5], [1], {"precision": 90}, "precision"),
        ([0.5], [1], {"recall": 1}, "recall"),
        ([0.5], [1], {"recall": 0.9, "confidence": 95}, "confidence"),
        ([0.5], [1], {"precision": 0.9, "score_range": (1, 0)}, "score_range"),
        ([0.5], [1, 0], {"recall": 0.9}, "length"),
        ([], [], {"recall": 0.9}, "no rows"),
        ([[0.4, 0.6]], [1], {"recall": 0.9}, r"\[:, 1\]"),
        (["high"], [1], {"recall": 0.9}, "not a number"),
        ([1, 0, 1], [0.9, 0.2, 0.7], {"recall": 0.9}, "scores come first"),
        ([0.5], "label", {"recall": 0.9}, "table"),
        ([0.5, 0.1], [1, 0], {"recall": 0.9, "id": [1, 1], "group": [1, 2]}, "two groups"),
    ],
)
def test_bad_input_is_refused(scores, truth, options, reason):
    with pytest.raises(bb.InputError, match=reason):
        bb.threshold(scores, truth, **options)


def test_the_stored_certificate_still_verifies(samples):
    assert bb.verify(samples / "threshold.v1.json", samples / "threshold.csv")
