"""No row is dropped on arithmetic alone."""

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.errors import AmbiguousError
from bayesbounds.tables.last_rows import may_end_in_summary
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.table import Request

FRAME = pd.DataFrame({"id": [f"q{i}" for i in range(40)], "a": [1, 1, 1, 0] * 10, "b": [0, 1] * 20})


def ending(frame, *row):
    return pd.concat([frame, pd.DataFrame([row], columns=frame.columns)], ignore_index=True)


@pytest.fixture(params=["csv", "xlsx", "parquet", "frame"])
def saved(request, tmp_path):
    def save(frame):
        if request.param == "frame":
            return frame
        writer = getattr(frame, "to_" + request.param.replace("xlsx", "excel"))
        writer(tmp_path / f"a.{request.param}", index=False)
        return tmp_path / f"a.{request.param}"

    return save


@pytest.mark.parametrize(
    "frame",
    [
        ending(FRAME, "Schnitt", 0.75, 0.5),
        ending(FRAME.drop(columns="id"), 0.75, 0.5),
        ending(FRAME.assign(a=[1] + [0] * 39, b=0), "tricky", 1, 0),
    ],
)
def test_a_row_that_only_arithmetic_marks_is_asked_about(saved, frame):
    with pytest.raises(AmbiguousError, match="last row") as refusal:
        bb.certify(saved(frame))
    counts = [bb.certify(saved(frame), **reading.options).n for reading in refusal.value.readings]
    assert counts == [41, 40]


@pytest.mark.parametrize("last_row", [None, "summary"])
@pytest.mark.parametrize("foot", [("Total", 30, 20), ("", 30, 20), ("Accuracy", 0.75, 0.5)])
def test_a_labelled_summary_is_left_out_and_nothing_else(saved, foot, last_row):
    assert bb.certify(saved(ending(FRAME, *foot)), last_row=last_row).n == 40


def test_the_cut_into_batches_does_not_hide_a_summary(monkeypatch):
    monkeypatch.setattr("bayesbounds.tables.formats.columnar._batch_rows", lambda request: 20)
    with pytest.raises(AmbiguousError, match="row 40"):
        bb.certify(ending(FRAME, "Schnitt", 0.75, 0.5))


def test_ordinary_tables_are_not_asked_about(rng):
    draws = [
        lambda size: rng.random(size),
        lambda size: rng.random(size).round(2),
        lambda size: rng.random(size) * 1e-3,
        lambda size: rng.integers(5, size=size) / 4,
        lambda size: (rng.random(size) < 0.999) * 1.0,
        np.zeros,
    ]
    for draw in draws:
        for rows, width in zip(rng.integers(3, 300, 60), rng.integers(1, 5, 60), strict=True):
            frame = pd.DataFrame(draw((rows, width))).add_prefix("m")
            request = Request(tuple(frame.columns))
            assert len(open_table(frame, "scores").read(request)) == rows
    perfect = ending(FRAME.assign(a=1, b=0), "bonus", 1, 0)
    assert len(open_table(perfect, "scores").read(Request(("a", "b"), ("id",), "id"))) == 41


@pytest.mark.parametrize("summary", [None, "sum", "mean"])
def test_the_end_of_a_long_table_shows_whether_to_add_it_all_up(rng, summary):
    frame = pd.DataFrame(rng.random((5000, 3)), columns=[*"abc"])
    whole = ending(frame, *frame.agg(summary)) if summary else frame
    end = open_table(whole.tail(600), "scores")
    assert may_end_in_summary(end, Request(("a", "b", "c"))) == bool(summary)
