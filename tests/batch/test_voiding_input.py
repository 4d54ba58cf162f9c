"""Input that would void the guarantee if it were taken at face value."""

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb

CLEAN = "id,a,b\n" + "".join(f"q{i},{int(i % 5 > 0)},{i % 2}\n" for i in range(40))


def numbers(result):
    return result.n, result.candidates


@pytest.mark.parametrize("again", [CLEAN, CLEAN.partition("\n")[2], "q3,1,1\n"])
def test_pasted_rows_count_once(write, again):
    result = bb.certify(write("twice.csv", CLEAN + again))
    assert numbers(result) == numbers(bb.certify(write("once.csv", CLEAN)))
    assert "averaged" in str(result)


def test_a_repeat_far_from_its_first_row_is_noticed(rng):
    ids = np.arange(3000)
    ids[-1] = 0
    assert bb.certify({"id": ids, "a": np.ones(3000)}).n == 2999


def test_equal_scores_alone_are_not_repeats():
    assert bb.certify({"a": [1] * 50, "b": [0] * 50}).n == 50


def test_epochs_are_averaged(rng):
    attempts = rng.random((30, 4)) < 0.6
    table = {"example": np.repeat(range(30), 4), "epoch": [1, 2, 3, 4] * 30, "m": attempts.ravel()}
    assert numbers(bb.certify(table)) == numbers(bb.certify({"m": attempts.mean(axis=1)}))


def test_retrying_until_a_pass_is_refused_and_has_two_remedies():
    retries = {"id": [1, 2, 2, 3, 3], "attempt": [1, 2, 1, 1, 2], "m": [1, 1, 0, 0, 0]}
    with pytest.raises(bb.InputError, match=r"(?s)--repeats 'first'.*--repeats 'mean'"):
        bb.certify(retries)
    assert bb.certify(retries, repeats="first").estimate == pytest.approx(1 / 3)
    assert bb.certify(retries, repeats="mean").estimate == pytest.approx(1 / 2)


@pytest.mark.parametrize("ids", [{}, {"id": [1, 2, 3, 1]}])
def test_each_group_is_one_observation(ids):
    result = bb.certify({"talk": list("xxxy"), "m": [1, 1, 0.4, 0.2]} | ids, group="talk")
    assert result.n == 2
    assert result.bound == pytest.approx(bb.certify([0.8, 0.2]).bound)
    assert "mean of group means" in str(result)


@pytest.mark.parametrize("long", [False, True])
def test_a_missing_score_counts_against_the_claim(long):
    table = pd.DataFrame({"id": range(4), "a": [1, 1, None, 1], "b": [0, None, 0, 0]})
    table = table.melt("id", var_name="model", value_name="score").dropna() if long else table
    result = bb.certify(table, two_sided=True)
    assert (result.estimate, result.upper, result.missing) == (0.75, 1, {"a": 1, "b": 1})
    assert bb.certify(table, baseline="b").estimate == 0.5
    assert bb.certify(table, lower_is_better=True).estimate == 0.25


@pytest.mark.parametrize("text", ["id,a,b\n1,1,0\n2,,\n\n3,1,1\n", "a,b\n1,0\n,\n\n1,1\n"])
def test_an_unscored_example_counts_unless_skipped_and_a_blank_line_never_does(write, text):
    path = write("scores.csv", text)
    assert (bb.certify(path).n, bb.certify(path, skip_unscored=True).n) == (3, 2)


def test_descriptive_columns_cannot_win():
    described = {"Unnamed: 0": [0, 1], "question_id": [1, 0], "epoch": [1, 1], "label": [1, 1]}
    result = bb.certify(described | {"topic": ["x", "y"], "m": [0, 1]})
    assert [candidate.name for candidate in result.candidates] == ["m"]
    assert result.read.roles == {
        "attempt": ("epoch",),
        "id": ("question_id",),
        "candidates": ("m",),
        "not used": ("Unnamed: 0", "label", "topic"),
    }


@pytest.mark.parametrize(
    ("cell", "remedy"),
    [("1.2", "--score-range"), ("inf", "--score-range"), ("timeout", "--ignore")],
)
def test_a_bad_value_is_refused_by_place(write, cell, remedy):
    with pytest.raises(bb.InputError, match=rf"scores.csv, row 43, column 'b'.*{remedy}"):
        bb.certify(write("scores.csv", f"{CLEAN}\nq99,1,{cell}\n"))


@pytest.mark.parametrize("name", ["loss", "val_error", "Test Loss", "wordErrorRate"])
def test_a_loss_needs_a_direction(name):
    with pytest.raises(bb.InputError, match="--lower-is-better"):
        bb.certify({name: [0.1, 0.2]})
    assert bb.certify({name: [0.1, 0.2]}, lower_is_better=False).bound < 0.15


@pytest.mark.parametrize(
    "foot",
    [
        "Total,32,20\n",
        "mean,0.8,0.5\n",
        ",0.8,0.5\n",
        ",32,20\n",
        "All,0.8,0.5\n",
        "Accuracy,0.8,0.5\n",
        "\nSum,32,20\nAverage:,80%,50%\n\n",
    ],
)
def test_a_totals_row_is_no_example(write, foot):
    result = bb.certify(write("totals.csv", CLEAN + foot))
    assert numbers(result) == numbers(bb.certify(write("clean.csv", CLEAN)))
    assert "totals row" in str(result)


@pytest.mark.parametrize(
    ("content", "n"),
    [
        ("a\n0\n1\n1\n0\n0.5\n", 5),
        ("id,a\n1,0.5\n2,0.5\n3,0\n4,0\n5,1\n", 5),
        ("id,a\n1,0.1\n2,0.1\n3,0.2\n4,0.2\n5,0.6\n", 5),
        ("example,model,score\n1,a,0\n2,a,1\n3,a,1\n4,a,0\n5,a,0.5\n", 5),
        ("id,a,b\n1,1,0\n2,1,1\n3,0,1\nAccuracy,.667,.667\n", 3),
        ("id,a\n1,0.25\n2,0.52\n3,0.81\nScore,0.53\n", 3),
    ],
)
def test_a_last_row_that_fits_the_sum_or_mean_is_judged_by_its_id(write, content, n):
    assert bb.certify(write("short.csv", content)).n == n


def test_mean_is_a_candidate_unless_it_has_others_to_summarise():
    assert bb.certify({"mean": [1, 1], "median": [1, 0], "knn": [0, 0]}).best == "mean"
    assert bb.certify({"a": [1, 0], "b": [1, 1], "Total": [2, 1]}).best == "b"


def test_a_mean_row_is_noticed_without_ids_and_in_a_frame(write):
    bare = write("bare.csv", "a,b\n" + "1,0\n1,1\n0,1\n" * 5 + "0.67,0.67\n")
    with pytest.raises(bb.InputError, match="--last-row"):
        bb.certify(bare)
    assert bb.certify(bare, last_row="summary").n == 15
    frame = pd.DataFrame({"a": [1, 0, 1.0]})
    frame.loc["mean"] = frame.mean()
    assert bb.certify(frame).n == 3


@pytest.mark.parametrize(
    "table",
    [
        {"param_C": [1, 0.1], "split0_test_score": [0.9, 0.8], "mean_test_score": [0.9, 0.8]},
        {"number": [0, 1], "value": [0.9, 0.8], "datetime_start": ["x", "y"], "params_C": [1, 1]},
        {"fit_time": [0.1, 0.2], "test_score": [0.9, 0.8]},
        {"fold": [0, 1, 2], "svm": [0.9, 0.8, 0.85]},
        {"model": ["a", "b"], "accuracy": [0.9, 0.8]},
    ],
)
def test_summaries_are_refused(table):
    with pytest.raises(bb.InputError, match="example"):
        bb.certify(table)


def test_scores_of_unknown_owners_are_not_averaged(write):
    table = {"id": [1, 2, 1, 2], "engine": list("aabb"), "score": [1, 1, 0, 1]}
    with pytest.raises(bb.InputError, match="--model 'engine'"):
        bb.certify(table)
    assert bb.certify(table, model="engine").best == "a"
    files = [write("x.csv", "id,score\n1,0\n2,1\n"), write("y.csv", "id,score\n2,1\n1,1\n")]
    with pytest.raises(bb.InputError, match="--per-file"):
        bb.certify(files)
    assert bb.certify(files, per_file=True).best == "y"


def test_one_model_spelled_two_ways_is_refused():
    with pytest.raises(bb.InputError, match="letter case"):
        bb.certify({"id": [1, 2], "model": ["gpt", "GPT"], "score": [1, 0]})


def test_an_example_in_two_slices_is_refused_until_its_id_is_whole():
    table = {"task": list("xxyy"), "id": [1, 2, 1, 2], "m": [1, 0, 1, 1]}
    with pytest.raises(bb.InputError, match="several slices"):
        bb.certify(table, by="task")
    assert bb.certify(table, by="task", id=["task", "id"]).n == 4


def three_of_each(name, values):
    return {name: np.repeat(values, 3), "a": np.arange(3 * len(values)) % 2}


@pytest.mark.parametrize(
    "table",
    [
        three_of_each("questionId", range(100)),
        three_of_each("prompt", [f"p{i}" for i in range(100)]) | {"epoch": [1, 2, 3] * 100},
        three_of_each("task_id", range(100)) | {"run_id": ["r"] * 300},
    ],
)
def test_ids_are_found_under_other_names(table):
    assert bb.certify(table).n == 100


@pytest.mark.parametrize(
    "table",
    [
        three_of_each("sentence", [f"s{i}" for i in range(600)]),
        three_of_each("question_id", range(100)) | {"id": range(300)},
        three_of_each("task_id", range(100)) | {"sample": [0, 1, 2] * 100},
        {"epoch": [1, 2] * 5, "a": [1] * 10},
    ],
)
def test_doubt_about_the_id_is_a_question(table):
    with pytest.raises(bb.InputError, match="--id"):
        bb.certify(table)


@pytest.mark.parametrize("column", ["prompt", "task", "metric"])
@pytest.mark.parametrize("model", [{}, {"model": ["m"] * 8}])
def test_rows_that_another_column_tells_apart_are_not_repeats(column, model):
    table = {"id": [1, 2, 3, 4] * 2, column: list("xxxxyyyy"), "f1": [1] * 4 + [0] * 4} | model
    with pytest.raises(bb.InputError, match=f"--model '{column}'"):
        bb.certify(table)


def test_words_that_sound_like_totals_can_be_ids_and_an_index_can_be_a_candidate():
    ids = ["sum", "sort", "mean", "max", "min", "median"]
    result = bb.certify({"id": ids, "llama_index": [1, 1, 1, 1, 0, 1], "b": [0] * 6})
    assert (result.n, result.best) == (6, "llama_index")


def test_columns_with_keys_are_paired_by_key():
    scores = pd.Series([1, 0, 1, 0.5])
    for table in (
        {"a": scores, "b": scores.sort_values()},
        {"a": scores.to_dict(), "b": scores[::-1].to_dict()},
    ):
        assert (
            bb.certify(table, baseline="b").bound
            == bb.certify({"a": scores, "b": scores}, baseline="b").bound
        )


def test_candidates_that_share_no_id_are_refused(write):
    with pytest.raises(bb.InputError, match="ids alike"):
        bb.certify([write("a.csv", "id,a\n1,1\n2,1\n"), write("b.csv", "id,b\n1.0,1\n2.0,1\n")])


def test_a_long_table_with_several_metrics_asks_which():
    with pytest.raises(bb.InputError, match="--metric"):
        bb.certify({"id": [1], "model": ["m"], "f1": [0.2], "success": [True]})


@pytest.mark.parametrize("option", ["group", "by"])
def test_an_unscored_row_may_have_no_group_if_it_is_skipped(option):
    table = {"id": [1, 2, 3], "talk": ["x", "y", None], "m": [1, 0, None]}
    with pytest.raises(bb.InputError, match="--skip-unscored"):
        bb.certify(table, **{option: "talk"})
    assert bb.certify(table, skip_unscored=True, **{option: "talk"}).n == 2
