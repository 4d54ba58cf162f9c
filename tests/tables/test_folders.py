"""Partitioned folders and Dask frames, and the options that readers share."""

import json

import msgspec
import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.tables.opening import open_table, open_tables
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Request


def long_table():
    hits = {"org/a b": np.arange(50) < 45, "b": np.arange(50) < 25}
    ids = [f"q{i}" for i in range(50)]
    return pd.concat(
        pd.DataFrame({"id": ids, "model": model, "score": hit * 1.0}) for model, hit in hits.items()
    )


def test_parquet_partitions_give_the_frames_certificate(tmp_path):
    long_table().to_parquet(tmp_path / "scores", partition_cols=["model"], index=False)
    whole = bb.certify(long_table())
    for source in (tmp_path / "scores", sorted(tmp_path.glob("scores/*/*.parquet"))):
        result = bb.certify(source)
        assert (result.best, result.n, result.bound) == ("org/a b", 50, whole.bound)


def test_csv_partitions_give_their_keys(tmp_path):
    folder = tmp_path / "run=1/seed=7/lang=__HIVE_DEFAULT_PARTITION__/id=stored"
    folder.mkdir(parents=True)
    (folder / "part.csv").write_text("id,a\nx,1\ny,0\n")
    table = open_table(tmp_path / "run=1", "scores")
    assert table.columns == ("id", "a", "seed", "lang")
    assert not table.holds_numbers("seed")
    batch = table.read(Request(("seed", "a"), ("id", "lang")))
    assert batch.numbers.tolist() == [[7, 1], [7, 0]]
    assert [batch.text[name].to_pylist() for name in ("id", "lang")] == [["x", "y"], ["", ""]]
    assert open_table(folder / "part.csv", "scores").columns == ("id", "a")


def test_a_dask_frame_reads_as_its_pandas_frame():
    dd = pytest.importorskip("dask.dataframe")
    frame = long_table().reset_index(drop=True).assign(place=range(100))
    parts = dd.from_pandas(frame, npartitions=5)
    (lazy,) = open_tables(parts[parts.place >= 30], "scores")
    (eager,) = open_tables(frame[frame.place >= 30], "scores")
    assert lazy.head == eager.head
    request = Request(("score",), ("id",))
    assert lazy.read(request).numbers.tolist() == eager.read(request).numbers.tolist()


@pytest.mark.parametrize(
    ("given", "kept"),
    [(None, None), ([], None), ("a", "a"), (["a"], "a"), (["a", "b"], ("a", "b"))],
)
def test_metrics_have_one_stored_spelling(given, kept):
    options = ReadOptions(metric=given)
    assert options.metric == kept
    assert msgspec.json.decode(msgspec.json.encode(options), type=ReadOptions) == options


def test_a_table_takes_one_metric(cli, tmp_path):
    long_table().assign(other=0.0).to_csv(path := tmp_path / "in.csv", index=False)
    assert json.loads(cli("certify", path, "--metric", "score", "--json").out)["estimate"] == 0.9
    refused = cli("certify", path, "--metric", "score", "--metric", "other")
    assert refused.status == 2
    assert "score, other" in refused.err


def test_a_dask_series_reads_as_its_pandas_series():
    import dask.dataframe as dd

    scores = pd.Series([1.0, 0.0, 1.0, 1.0], name="a")
    assert bb.certify(dd.from_pandas(scores, 2)).bound == bb.certify(scores).bound


def test_tracked_tables_are_one_candidate_for_each_run(write, tmp_path):
    for run, data in (("first", "[[1, 0], [2, 1]]"), ("second", "[[2, 1], [1, 1]]")):
        write(f"{run}/artifacts/table.json", f'{{"columns": ["example", "score"], "data": {data}}}')
    found = [(each.name, each.estimate) for each in bb.certify(tmp_path).candidates]
    assert found == [("second", 1), ("first", 0.5)]
