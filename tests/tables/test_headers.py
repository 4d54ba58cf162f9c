"""Headers as pandas and R write them, and cells that say who won."""

from itertools import product

import pandas as pd
import pytest

import bayesbounds as bb

IDS = [f"q{i:02}" for i in range(30)]
WIDE = pd.DataFrame({"a": [1, 0.5, 1] * 10, "b": [0, 1, 0.25] * 10}, pd.Index(IDS, name="id"))
LONG = WIDE.reset_index().melt("id", var_name="model", value_name="score").assign(seed=0)
PIVOTS = {
    "one level": LONG.pivot(index="id", columns="model", values="score"),
    "values left out": LONG.drop(columns="seed").pivot(index="id", columns="model"),
    "aggregated": LONG.pivot_table(["score"], "id", "model", aggfunc=["mean"]),
    "margins": LONG.pivot_table(["score"], "id", "model", margins=True),
    "two indexes": LONG.pivot(index=["id", "seed"], columns="model", values=["score"]),
    "numbered level": LONG.pivot(index="id", columns=["model", "seed"], values=["score"]),
}


def save(frame, form, folder, **options):
    if form != "frame":
        (frame.to_excel if form == "xlsx" else frame.to_csv)(folder / f"a.{form}", **options)
    return frame if form == "frame" else folder / f"a.{form}"


def assert_reads_as_wide(source, ids=True):
    found, expected = bb.certify(source), bb.certify(WIDE)
    assert (found.n, found.candidates) == (30, expected.candidates)
    assert not ids or found.digest == expected.digest


@pytest.mark.parametrize("form", ["csv", "xlsx", "frame"])
@pytest.mark.parametrize("pivot", PIVOTS)
def test_a_pivot_is_the_wide_table(tmp_path, pivot, form):
    assert_reads_as_wide(save(PIVOTS[pivot], form, tmp_path))


@pytest.mark.parametrize(("form", "index"), [("csv", False), ("csv", True), ("frame", True)])
def test_a_pivot_whose_index_was_reset_or_has_no_name(tmp_path, form, index):
    pivot = PIVOTS["values left out"]
    assert_reads_as_wide(save(pivot.reset_index(), form, tmp_path, index=index))
    assert_reads_as_wide(save(pivot.rename_axis(None), form, tmp_path), ids=False)


@pytest.mark.parametrize("form", ["csv", "xlsx", "frame"])
def test_levels_that_vary_stay_in_the_name(tmp_path, form):
    both = pd.concat([LONG, LONG.assign(seed=1)])
    pivot = both.pivot(index="id", columns=["model", "seed"], values="score")
    names = {each.name for each in bb.certify(save(pivot, form, tmp_path)).candidates}
    assert names == {"a/0", "a/1", "b/0", "b/1"}


@pytest.mark.parametrize(
    ("separator", "quoted", "decimal"),
    [*product(" \t,", [True, False], "."), (" ", True, ","), (";", True, ",")],
)
@pytest.mark.parametrize("row_names", ["ids", "numbers", "none"])
def test_write_table_leaves_row_names_without_a_heading(
    write, separator, quoted, decimal, row_names
):
    word = '"{}"'.format if quoted else str
    lines = [[*map(word, ["a", "b"] if row_names == "ids" else ["id", "a", "b"])]]
    for number, (name, *scores) in enumerate(WIDE.itertuples(), 1):
        labels = [number, name] if row_names == "numbers" else [name]
        lines.append([*map(word, labels), *(f"{x:g}".replace(".", decimal) for x in scores)])
    text = "".join(separator.join(line) + "\n" for line in lines)
    assert_reads_as_wide(write("a.txt", text), ids=row_names != "ids")


@pytest.mark.parametrize(
    ("content", "n", "estimate"),
    [
        ('"x"\n"1" 0.5\n"2" NA\n"3" 1\n', 3, 0.5),
        ("id,a\n1,1,\n2,0,\n", 2, 0.5),
        ("my score\n50 %\n100 %\n", 2, 0.75),
        (",a,b\nq1,1,1\nq2,,\nq3,1,0\nq4,0,0\n", 4, 0.5),
        ("name,a,b\napple,1,1\npear,,\nfig,1,0\nplum,0,0\n", 4, 0.5),
        (",0.1,0.01\n0,1,0\n1,1,0\n2,0,0\n3,1,1\n", 4, 0.75),
        (",1e-05\nfig,1\nplum,0\npear,1\nlime,1\n", 4, 0.75),
        ("id,new\n1,Win\n2,tie\n3,LOSS\n4,win\n", 4, 0.625),
        ("win\n1\n0\n", 2, 0.5),
        ("id,a\n-,-\n1,1\n2,0\n", 2, 0.5),
        ("| id | a |\n|:---|--:|\n| q1 | 1 |\n| q2 | 0 |\n", 2, 0.5),
        ("a,b\n-,-\n1,0\n", 2, 0.5),
        ("id,kind,os,winner,a\n1,loss,win,tie,1\n2,loss,mac,left,0\n", 2, 0.5),
    ],
)
def test_an_ordinary_table_keeps_its_rows(write, content, n, estimate):
    result = bb.certify(write("a.csv", content))
    assert (result.n, result.estimate) == (n, estimate)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,score\n1,87,5\n2,12,25\n3,40,5\n", "ragged"),
        ("id,name,score\n1,Doe, Jo,0.5\n2,Roe, Al,0.25\n", "ragged"),
        ("win\nloss\ntie\n", "no header"),
        (",0.5\n0.3,0.2\n0.1,0.7\n0.9,0.4\n", "no header"),
        ("id,a,b\nq0,error,error\n" + "".join(f"q{i},1,0\n" for i in range(1, 9)), "not a number"),
        ("id,a\n1,win\n2,loss\n3,forfeit\n", "'forfeit' is not a number"),
    ],
)
def test_what_only_resembles_them_is_refused(write, content, cause):
    with pytest.raises(bb.InputError, match=cause):
        bb.certify(write("a.csv", content), score_range=(0, 100))


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("index", ["id", "problem"])
def test_a_level_of_numbers_is_no_example(tmp_path, form, index):
    runs = LONG.assign(rate=LONG.model.map({"a": 0.1, "b": 0.5}))
    runs = runs.rename(columns={"model": "network", "id": index})
    pivot = runs.pivot(index=index, columns=["network", "rate"], values="score")
    result = bb.certify(save(pivot, form, tmp_path))
    assert (result.n, result.best) == (30, "a/0.1")


def test_write_table_quotes_names_that_are_numbers(write):
    result = bb.certify(write("a.txt", '"0.1" "0.5"\n"x" 1 0\n"y" 1 1\n"z" 0 0\n'))
    assert (result.n, result.best) == (3, "0.1")


def test_row_names_that_may_be_stray_commas_ask_for_a_heading(write):
    with pytest.raises(bb.InputError, match="add a heading"):
        bb.certify(write("a.csv", "a,b\nx,1,0\ny,1,1\n"))


def test_a_candidate_that_never_wins_still_counts(write):
    result = bb.certify(write("a.csv", "id,a,b,c\n1,win,loss,tie\n2,tie,loss,tie\n"))
    assert {each.name: each.estimate for each in result.candidates} == {"a": 0.75, "b": 0, "c": 0.5}
