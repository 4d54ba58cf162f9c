"""`compare` pairs two runs by id, however they are stored, and never guesses which is which."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bayesbounds as bb


@pytest.fixture
def wide(rng):
    scores = (rng.random((120, 3)) < [0.6, 0.8, 0.5]).astype(int)
    return pd.DataFrame(scores, columns=[*"abc"]).assign(id=[f"q{i}" for i in range(120)])


def run(wide, name, **more):
    return wide[["id", name]].rename(columns={name: "score"}).assign(**more)


def figures(result):
    return result.n, result.fixed, result.broken, round(result.lower, 6), round(result.upper, 6)


def saved(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    elif path.suffix == ".parquet":
        frame.to_parquet(path, index=False)
    else:
        frame.to_csv(path, index=False)
    return path


def test_every_way_of_holding_two_runs_agrees(wide, tmp_path):
    import dask.dataframe as dd

    old, new = run(wide, "a"), run(wide, "b")[::-1]
    long = wide.melt("id", var_name="model", value_name="score")
    indexed = wide.set_index("id")
    for number in range(3):
        saved(old[number::3], tmp_path / "before" / f"part{number}.csv")
        saved(new[number::3], tmp_path / "after" / f"part{number}.csv")
    named = {"old": "a", "new": "b"}
    ways = [
        (wide, None, named),
        (long, None, named),
        (wide.assign(latency=900), None, named),
        (wide[["id", "a", "b"]], None, {"new": "b"}),
        (wide[[*"abc"]].to_numpy(), None, {"old": 0, "new": 1}),
        ({"old": wide.a, "new": wide.b}, None, {}),
        (old, new, {}),
        (pl.from_pandas(old), new, {}),
        (dd.from_pandas(old, 3), dd.from_pandas(new, 2), {}),
        (indexed.a, indexed.b[::-1], {}),
        (indexed.a.to_dict(), indexed.b[::-1].to_dict(), {}),
        (wide.a.tolist(), wide.b.to_numpy(), {}),
        (wide, wide, named),
        (long, long, named),
        (wide[["id", "a"]], wide[["id", "b"]], {}),
        (old.assign(model="gpt"), new.assign(model="gpt"), {}),
        (old.assign(model="v1"), new.assign(model="v2"), {}),
        (old.assign(tokens=300), new.assign(tokens=200), {}),
        (saved(old, tmp_path / "a.jsonl"), saved(new, tmp_path / "b.parquet"), {}),
        (saved(old, tmp_path / "a/r.csv"), saved(new, tmp_path / "b/r.csv"), {}),
        (tmp_path / "before", tmp_path / "after", {}),
    ]
    expected = bb.compare(wide.a.to_numpy(), wide.b.to_numpy())
    assert expected.verdict == "better"
    for place, (first, second, options) in enumerate(ways):
        assert figures(bb.compare(first, second, **options)) == figures(expected), place


def test_the_runs_are_named_by_what_tells_their_paths_apart(wide, tmp_path):
    paths = [saved(run(wide, name), tmp_path / name / "scores.csv") for name in "ba"]
    result = bb.compare(*paths)
    assert (result.old, result.new, result.verdict) == ("b", "a", "worse")
    assert bb.compare(paths[0], paths[0]).estimate == 0


def test_which_run_is_the_old_one_is_never_guessed(cli, wide, tmp_path):
    ran = cli("compare", saved(wide[["id", "a", "b"]], tmp_path / "two.csv"))
    assert ran.status == 2
    assert "--old a --new b" in ran.err
    assert "--old b --new a" in ran.err
    for options, cause in [
        ({}, "--old"),
        ({"old": "a"}, "--new"),
        ({"old": "a", "new": "a"}, "same"),
        ({"old": "a", "new": "z"}, "'z'"),
    ]:
        with pytest.raises(bb.InputError, match=cause):
            bb.compare(wide, **options)


def test_runs_with_different_examples_are_refused_with_the_counts(cli, wide, tmp_path):
    old, new = run(wide, "a")[:113], run(wide, "b")[3:]
    paths = saved(old, tmp_path / "x.csv"), saved(new, tmp_path / "y.csv")
    ran = cli("compare", *paths)
    assert ran.status == 2
    assert all(words in ran.err for words in ("3 ", "7 ", "110 ", "--common"))
    expected = figures(bb.compare(wide[3:113], old="a", new="b"))
    assert figures(bb.compare(*paths, common=True)) == expected
    assert "10 examples" in cli("compare", *paths, "--common").out

    long = pd.concat([old.assign(model="a"), new.assign(model="b"), run(wide, "c", model="c")])
    series = old.set_index("id").score, new.set_index("id").score
    for sources, options in [((long,), {"old": "a", "new": "b"}), (series, {})]:
        with pytest.raises(bb.InputError, match="common"):
            bb.compare(*sources, **options)
        assert figures(bb.compare(*sources, common=True, **options)) == expected


def test_a_blank_score_is_missing_and_not_absent(wide):
    new = run(wide, "b").astype({"score": float})
    new.loc[:3, "score"] = np.nan
    for common in (False, True):
        result = bb.compare(run(wide, "a"), new, common=common)
        assert (result.n, result.missing) == (120, {"new": 4})


def test_runs_without_ids_or_shared_examples_are_refused(write, wide):
    with pytest.raises(bb.InputError, match="--id"):
        bb.compare(write("a.csv", "score\n1\n0\n"), write("b.csv", "score\n1\n1\n"))
    with pytest.raises(bb.InputError, match="3 and 2"):
        bb.compare([1, 0, 1], [1, 1])
    with pytest.raises(bb.InputError, match="alike"):
        bb.compare(run(wide, "a")[:50], run(wide, "b")[50:], common=True)


def test_repeats_are_averaged_and_groups_count_once(wide):
    repeated = pd.concat([run(wide, "b", epoch=1), run(wide, "c", epoch=2)])
    result = bb.compare(run(wide, "a", epoch=1), repeated)
    assert figures(result) == figures(bb.compare(wide.a, (wide.b + wide.c) / 2))

    docs = [f"doc{i // 4}" for i in range(120)]
    result = bb.compare(run(wide, "a", doc=docs), run(wide, "b", doc=docs), group="doc")
    means = wide.groupby(docs)[["a", "b"]].mean()
    assert figures(result) == figures(bb.compare(means.a, means.b))
    assert all(one.new == means.b[one.id] for one in result.changes)


def test_two_logs_of_one_model(wide, write):
    def log(folder, scores):
        rows = (
            {
                "doc_id": i,
                "doc": {},
                "doc_hash": str(i),
                "filter": "none",
                "metrics": ["acc"],
                "acc": x,
            }
            for i, x in enumerate(scores)
        )
        name = f"{folder}/model/samples_task_2025-01-01T00-00-00.000000.jsonl"
        return write(name, "\n".join(map(json.dumps, rows))).parents[1]

    result = bb.compare(log("z", wide.a.tolist()), log("y", wide.b.tolist()))
    assert figures(result) == figures(bb.compare(wide.a, wide.b))
