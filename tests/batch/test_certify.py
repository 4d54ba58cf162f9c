import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import bayesbounds as bb
from bayesbounds import inequalities


@pytest.fixture
def scores(rng):
    return pd.DataFrame(rng.random((300, 3)) < [0.8, 0.7, 0.5], columns=list("abc")).astype(float)


def clopper_pearson(column, alpha):
    return pytest.approx(stats.beta.ppf(alpha, column.sum(), len(column) - column.sum() + 1))


def test_the_exact_tail_is_clopper_pearson_with_bonferronis_correction(scores):
    result = bb.certify(scores, method="exact-tail")
    assert (result.best, result.n, result.weights) == ("a", 300, {"a": 1})
    assert result.kl == pytest.approx(np.log(3))
    for candidate in result.candidates:
        assert candidate.estimate == scores[candidate.name].mean()
        assert candidate.bound == clopper_pearson(scores[candidate.name], 0.05 / 3)


@pytest.mark.parametrize(
    ("options", "alpha"),
    [
        ({"confidence": 0.99}, 0.01 / 3),
        ({"two_sided": True}, 0.05 / 6),
        ({"tried": 40}, 0.05 / 40),
        ({"exclude": "c"}, 0.05 / 3),
        ({"ignore": "c"}, 0.05 / 2),
        ({"prior": {"a": 6, "b": 1, "c": 1}}, 0.05 * 0.75),
        ({"prior": [0.2, 0.1, 0.1]}, 0.05 * 0.2),
        ({"against_all": True}, 0.05 / 6),
    ],
)
def test_each_option_spends_its_share_of_delta(scores, options, alpha):
    assert bb.certify(scores, method="exact-tail", **options).bound == clopper_pearson(
        scores.a, alpha
    )


@pytest.mark.parametrize(
    ("options", "claims"), [({}, 2), ({"tried": 11}, 10), ({"against_all": True}, 6)]
)
def test_a_lead_is_the_bound_on_paired_differences(scores, options, claims):
    result = bb.certify(scores, baseline="c", method="exact-tail", **options)
    expected = 2 * inequalities.exact_tail((scores.a - scores.c + 1) / 2, 0.05 / claims) - 1
    assert result.estimate == pytest.approx((scores.a - scores.c).mean())
    assert result.bound == pytest.approx(expected, abs=1e-7)
    assert [candidate.name for candidate in result.candidates] == ["a", "b"]


def test_against_all_lists_who_is_surely_beaten(scores):
    result = bb.certify(scores.assign(twin=scores.a), against_all=True)
    assert "c" in result.beaten
    assert "twin" not in result.beaten


def test_slices_share_half_of_delta(scores):
    result = bb.certify(scores.assign(topic=["x", "y", "z"] * 100), by="topic", method="exact-tail")
    assert result.bound == clopper_pearson(scores.a, 0.025 / 3)
    assert [(s.name, s.n) for s in result.slices] == [("x", 100), ("y", 100), ("z", 100)]
    own = next(c for c in result.slices[1].candidates if c.name == "a")
    assert own.bound == clopper_pearson(scores.a[1::3], 0.025 / 9)


def test_direction_and_units_only_relabel_the_result(scores):
    plain = bb.certify(scores, two_sided=True)
    flipped = bb.certify(
        5 - 25 * scores, score_range=(-20, 5), lower_is_better=True, two_sided=True
    )
    assert flipped.best == "a"
    assert (flipped.bound, flipped.lower) == pytest.approx(
        (5 - 25 * plain.bound, 5 - 25 * plain.upper)
    )
    lead = bb.certify(5 - 25 * scores, score_range=(-20, 5), lower_is_better=True, baseline="c")
    assert lead.bound == pytest.approx(25 * bb.certify(scores, baseline="c").bound)


@pytest.mark.parametrize("options", [{}, {"mixture": True}, {"baseline": "b", "two_sided": True}])
def test_row_and_column_order_change_nothing(rng, options):
    table = pd.DataFrame(rng.random((200, 4)), columns=list("abcd"))
    shuffled = table.sample(frac=1, random_state=0)[list("cadb")]
    assert bb.certify(shuffled, **options) == bb.certify(table, **options)


def test_ties_go_to_the_better_bound_and_then_the_name():
    steady, jumpy = [0.5] * 40, [0, 1] * 20
    assert bb.certify({"a": jumpy, "z": steady}).best == "z"
    assert bb.certify({"z": steady, "m": steady}).best == "m"


def test_every_kind_of_table_agrees(scores):
    expected = bb.certify(scores)
    long = scores.reset_index(names="example").melt("example", var_name="model", value_name="score")
    tables = [pl.from_pandas(scores), pl.from_pandas(scores).lazy(), pa.table(scores), scores > 0]
    for table in [*tables, scores.to_dict("list"), scores.to_dict("records"), long]:
        assert bb.certify(table).candidates == expected.candidates
    for array in (scores.to_numpy(), scores.to_numpy(np.int8), scores.to_numpy().tolist()):
        assert (bb.certify(array).best, bb.certify(array).bound) == ("0", expected.bound)


def test_the_mixture_beats_every_single_bound_and_the_papers_bound(rng):
    table = rng.random((1500, 60)) < 0.9
    result = bb.certify(table, mixture=True)
    papers = inequalities.best_kl_posterior(1 - table.mean(axis=0), 1500, 0.05, "seeger")
    assert result.bound >= max(candidate.bound for candidate in result.candidates)
    assert result.estimate - result.bound < 0.8 * (papers.bound - papers.loss)
    assert sum(result.weights.values()) == pytest.approx(1)
    assert "not a vote" in str(result)
    assert bb.certify(table, mixture=True, baseline=0).kl < np.log(59)


def test_a_bound_that_says_nothing_says_so():
    result = bb.certify([0, 0, 0])
    assert (result.bound, result.vacuous) == (0, True)
    assert "says nothing" in str(result)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"confidence": 95}, "fraction"),
        ({"score_range": (1, 0)}, "lower first"),
        ({"method": "t"}, "exact-tail"),
        ({"method": "exact-tail", "mixture": True}, "single candidates"),
        ({"method": "pac-bayes-bernstein"}, "sample variance"),
        ({"method": "pac-bayes-bernstein", "variance_bound": 1e-4}, "vary far more"),
        ({"baseline": "z"}, "not among"),
        ({"exclude": ["a", "b", "c"]}, "No candidate"),
        ({"tried": 2}, "at least the 3"),
        ({"prior": {"a": 1}}, "no weight"),
        ({"prior": [1, 1]}, "one weight for each"),
        ({"group": "z"}, "no column"),
    ],
)
def test_bad_options_are_named(scores, options, cause):
    with pytest.raises(bb.InputError, match=cause):
        bb.certify(scores, **options)


@pytest.mark.parametrize(
    "table", [[], [[1], [1, 0]], np.zeros((2, 2, 2)), [np.nan], {"a": 1}, None, [1j]]
)
def test_what_is_no_table_is_refused(table):
    with pytest.raises(bb.InputError):
        bb.certify(table)


@pytest.mark.parametrize("option", ["baseline", "exclude"])
def test_a_rival_is_read_without_being_named_twice(cli, write, tmp_path, option):
    path = write("s.csv", "id,a,B,c\n1,1,0,0\n2,1,1,0\n3,0,0,1\n")
    twice = bb.certify(path, column=["a", "B"], **{option: "b"})
    saved = tmp_path / "saved.json"
    cli("certify", path, "--column", "a", f"--{option}", "b", "--output", saved)
    once = bb.load_certificate(saved)
    assert (once.candidates, once.tried, once.digest) == (twice.candidates, 2, twice.digest)
    assert bb.verify(saved, path)
