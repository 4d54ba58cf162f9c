"""Every format shows the same first cells, since those decide the columns' roles."""

import pickle
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bayesbounds as bb
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.table import Request

ROWS = 600
FRAME = pd.DataFrame(
    {
        "id": [str(UUID(int=2**127 + i)) for i in range(ROWS)],
        "text": [f" {i} " + "long " * 400 for i in range(ROWS)],
        "day": pd.date_range("2024-01-01", periods=ROWS),
        "flag": [True, False] * (ROWS // 2),
        "whole": [1.0, None, 0.0] * (ROWS // 3),
        "single": pd.Series([0.1, 0.25] * (ROWS // 2), dtype="float32"),
    }
)
UUIDS = FRAME.assign(id=[*map(UUID, FRAME.id)])
SOURCES = {
    "pandas": lambda write: UUIDS,
    "polars": lambda write: pl.from_pandas(FRAME).with_columns(
        id=pl.Series(list(UUIDS.id), dtype=pl.Object)
    ),
    "parquet": lambda write: write("data", UUIDS.to_parquet(row_group_size=70)),
    "bytes": lambda write: write("data", FRAME.assign(id=[u.bytes for u in UUIDS.id]).to_parquet()),
    "dict": lambda write: dict(FRAME.items()),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_head_and_a_result_are_those_of_the_csv_file(write, source):
    text, other = write("a.csv", FRAME.to_csv(index=False)), SOURCES[source](write)
    head = open_table(text, "scores").head
    assert (len(head["id"]), head["whole"][:3]) == (500, ["1", "", "0"])
    assert pickle.loads(pickle.dumps(open_table(other, "scores"))).head == head
    found, expected = (bb.certify(each, ignore="single") for each in (other, text))
    assert (found.n, found.digest) == (ROWS, expected.digest)


def test_structs_give_columns_and_lists_are_text(tmp_path):
    scores = [{"a": 1, "deep": {"b": 0.5}}, None, {"a": 0, "deep": {"b": 0.25}}]
    frame = pa.table({"scores": scores, "tags": [[1], [2, 3], None], "image": [b"\xff"] * 3})
    pq.write_table(frame, tmp_path / "a.parquet")
    for source in (frame, frame.to_pandas(), pl.from_arrow(frame), tmp_path / "a.parquet"):
        table = open_table(source, "scores")
        assert [*filter(table.holds_numbers, table.columns)] == ["scores.a", "scores.deep.b"]
        batch = table.read(Request(("scores.deep.b",), ("tags", "image")))
        assert batch.numbers[::2, 0].tolist() == [0.5, 0.25]
        assert batch.text["tags"].to_pylist() == ["[1]", "[2, 3]", ""]
        with pytest.raises(bb.InputError, match="column 'tags'"):
            table.read(Request(("tags",)))


def test_a_percentage_is_worth_what_its_column_says(write):
    table = open_table(write("a.csv", "reward,chance\n90%,25%\n"), "log")
    request = Request(("reward", "chance"), percent_of={"reward": 100})
    assert table.read(request).numbers.tolist() == [[90, 0.25]]
