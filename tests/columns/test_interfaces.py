"""The command, pandas, polars and Dask give the same certificate, or the same refusal."""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import bayesbounds as bb
from bayesbounds.cli.app import run

KINDS = {
    "ones": lambda rng, rows: np.ones(len(rows)),
    "passes": lambda rng, rows: rng.integers(2, size=len(rows)),
    "flags": lambda rng, rows: rng.random(len(rows)) < 0.5,
    "graded": lambda rng, rows: rng.random(len(rows)).round(3),
    "sparse": lambda rng, rows: np.where(rng.random(len(rows)) < 0.7, np.nan, 1 - rows % 2),
    "halves": lambda rng, rows: np.where(rows < len(rows) // 2, "early", "late"),
    "groups": lambda rng, rows: [f"g{row // 4}" for row in rows],
    "counter": lambda rng, rows: rows % 2,
}
NAMES = ["net", "tree", "score", "label", "passage", "model", "epoch", "split", "loss", "question"]


@st.composite
def tables(draw):
    rng, rows = (
        np.random.default_rng(draw(st.integers(0, 99))),
        np.arange(draw(st.sampled_from([12, 120, 700]))),
    )
    ids = draw(st.sampled_from([None, rows, rows // 2, rows % (len(rows) // 2)]))
    table = {} if ids is None else {"id": [f"q{i}" for i in ids]}
    table["first"] = rng.integers(2, size=len(rows))[rows // draw(st.sampled_from([1, 4]))]
    for name in draw(st.lists(st.sampled_from(NAMES), max_size=3, unique=True)):
        table[name] = KINDS[draw(st.sampled_from(sorted(KINDS)))](rng, rows)
    return pd.DataFrame(table)


def refusal(message, table_name):
    """The message's first line, without the place, which each source names in its own way."""
    said = message.removeprefix("Error: ").splitlines()[0].replace(table_name, "scores")
    return said.partition(", column ")[2] or said


def in_python(table):
    try:
        return json.loads(bb.certify(table).to_json())
    except bb.InputError as error:
        return refusal(str(error), "scores")


def by_command(table):
    out, err = io.StringIO(), io.StringIO()
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "t.csv"))
        table.to_csv(path, index=False)
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = run(["certify", path, "--json"])
    return refusal(err.getvalue(), path) if status else json.loads(out.getvalue())


@settings(max_examples=80)
@given(tables(), st.integers(1, 5))
def test_every_interface_reads_a_table_alike(table, partitions):
    expected = by_command(table)
    assert in_python(table) == expected
    assert in_python(pl.from_pandas(table)) == expected
    assert in_python(dd.from_pandas(table, npartitions=partitions)) == expected
