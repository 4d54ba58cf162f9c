"""States and outputs lose nothing, and count nothing twice."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds import storage
from bayesbounds.errors import AmbiguousError
from bayesbounds.online.state import AggregatorState
from tests.online.test_quantiles import TASK, hub


@pytest.fixture
def frame(rng):
    y = rng.normal(size=200).round(3)
    return pd.DataFrame({"t": range(200), "y": y, "a": y + rng.normal(size=200), "b": y + 1})


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.json"


@pytest.mark.parametrize(
    "second",
    [
        lambda f: f[100:].assign(t=range(100)),  # The clock starts again.
        lambda f: pd.concat([f, f[50:51].assign(t=50.5)]),  # A late row, in the whole history.
        lambda f: pd.concat([f[80:], f[90:91].assign(t=90.5)]),  # And in a window.
        lambda f: f[100:].drop(columns="t"),
    ],
)
def test_new_rows_are_never_skipped_as_seen(frame, state, second):
    bb.aggregate(frame[:100], state=state)
    with pytest.raises(AmbiguousError, match="new_rows=True"):
        bb.aggregate(second(frame), state=state)
    assert bb.aggregate(second(frame), state=state, new_rows=True).rounds == 100 + len(
        second(frame)
    )


@pytest.mark.parametrize("columns", [["t", "y", "a", "b"], ["y", "a", "b"]])
def test_an_outcome_that_was_filled_in_is_named(frame, state, columns):
    bb.aggregate(frame[:100].assign(y=frame.y.where(frame.t % 10 != 3))[columns], state=state)
    for rows in (150, 200):
        result = bb.aggregate(frame[:rows][columns], state=state)
        assert "10 outcomes filled in" in result.notes[-1]
        assert "row 3." in result.notes[-1]
    assert result.rounds == 190


def test_a_series_that_the_state_does_not_know_is_named(frame, state):
    bb.aggregate(frame[:100].assign(unique_id="old"), state=state)
    assert "the series new." in bb.aggregate(frame.assign(unique_id="new"), state=state).notes[-1]


def test_a_revision_is_named(frame, state):
    bb.aggregate(frame[:100], state=state)
    result = bb.aggregate(frame.assign(y=frame.y + (frame.t == 5)), state=state)
    assert (result.rounds, "revised" in result.notes[-1]) == (200, True)


@pytest.mark.parametrize("ending", ["csv", "tsv", "parquet"])
@pytest.mark.parametrize("form", ["timed", "bare", "series", "pool"])
def test_output_grows_and_open_rows_are_replaced(cli, write, frame, state, ending, form):
    panel = frame.assign(unique_id=["=x", "007"] * 100, t=frame.t // 2)
    table = {"timed": frame, "bare": frame.drop(columns="t")}.get(form, panel)
    out, whole = (state.with_name(f"{name}.{ending}") for name in ("out", "whole"))
    pool = ["--pool"] if form == "pool" else []
    for rows in (50, 50, 120, 200):
        known = table[:rows].assign(y=table.y[: rows - 4 if rows < 200 else rows])
        path = write("f.csv", known.to_csv(index=False))
        assert cli("aggregate", path, *pool, "--state", state, "--output", out).status == 0
    cli("aggregate", path, *pool, "--output", whole)
    read = (
        pd.read_parquet
        if ending == "parquet"
        else lambda p: pd.read_csv(p, sep=None, engine="python")
    )
    pd.testing.assert_frame_equal(read(out), read(whole))


@pytest.mark.parametrize("pool", ["--pool", "--no-pool"])
def test_a_hub_resumes_week_by_week_though_outcomes_are_revised(cli, write, state, pool):
    table, out = hub(weeks=10), state.with_name("out.csv")
    for origin in table.origin_date.unique()[[3, 4, 7]]:
        known = table[table.origin_date <= origin]
        known = known.assign(y=known.y.where(known.target_end_date < origin))
        path = write("h.csv", known.to_csv(index=False))
        assert cli("aggregate", path, pool, "--state", state, "--output", out).status == 0
    whole = bb.aggregate(table, pool=pool == "--pool")
    revised = table.assign(y=table.y + (table.target_end_date == table.target_end_date.min()))
    path = write("h.csv", revised.to_csv(index=False))
    last = cli("aggregate", path, pool, "--state", state, "--output", out, "--json").json
    for name in ("rounds", "loss", "median_loss", "regret_bound"):
        assert last[name] == pytest.approx(getattr(whole, name))
    assert last["coverage"] == [interval._asdict() for interval in whole.coverage]
    whole.write(once := state.with_name("once.csv"))
    grown, expected = (pd.read_csv(p).set_index([*TASK, "output_type_id"]) for p in (out, once))
    assert grown.value.sort_index().tolist() == pytest.approx(expected.value.sort_index().tolist())


@pytest.mark.parametrize(
    "content",
    [
        "t,y,a,b\n1,2,3,4\n",
        "name,prediction,weight_kg\nx,1,70\n",
        "t,y,a,b,prediction,weight_a,weight_b\n1,2,3,4,3.5,0.5,0.5\n",
        "model_id,value\nbayesbounds,1\nmine,2\n",
        "ds,a-lo-80,a-hi-80,bayesbounds-lo-80,bayesbounds-hi-80\n1,1,2,1,2\n",
        "Some notes,\nand more\n",
        b"\xff\xfe\x00\x01",
    ],
)
def test_output_replaces_nothing_but_its_own_kind(cli, write, frame, content):
    out = write("out.csv", content)
    before = out.read_bytes()
    ran = cli("aggregate", write("f.csv", frame.to_csv(index=False)), "--output", out)
    assert (ran.status, out.read_bytes()) == (2, before)
    assert "left as it is" in ran.err


def test_a_state_too_large_to_open_is_not_saved(cli, write, frame, state, monkeypatch):
    monkeypatch.setattr("bayesbounds.storage.documents.MOST_DOCUMENT_BYTES", 1000)
    out = state.with_name("out.csv")
    ran = cli(
        "aggregate", write("f.csv", frame.to_csv(index=False)), "--state", state, "--output", out
    )
    assert (ran.status, state.exists(), out.exists()) == (2, False, False)


def test_a_damaged_state_is_refused(frame, state):
    bb.aggregate(frame[:100], state=state)
    stored = json.loads(state.read_text())
    stored["series"][""]["issued"] += 1
    state.write_text(json.dumps(stored))
    with pytest.raises(bb.InputError, match="damaged"):
        bb.aggregate(frame, state=state)


def test_states_of_version_1_resume_as_their_release_did(samples, write):
    stored = json.loads((samples / "aggregator_runs.v1.json").read_text(encoding="utf-8"))
    for run in stored["runs"]:
        state = write("state.json", json.dumps(run["state"], sort_keys=True))
        path = write("f.csv", stored["tables"][run["table"]])
        result = bb.aggregate(path, state=state, **run["options"])
        assert result.predictions == pytest.approx(run["predictions"], rel=1e-9)
        assert (result.rounds, result.regret_bound) == (24, pytest.approx(run["regret_bound"]))
        assert not len(bb.aggregate(path, state=state, **run["options"]).predictions)


def test_a_state_of_version_2_opens_whole_and_resumes(samples, tmp_path):
    path = samples / "aggregator.v2.json"
    stored = json.loads(path.read_text(encoding="utf-8"))
    assert json.loads(storage.load(path, AggregatorState).to_json()) == stored
    table = samples / "aggregator.csv"
    resumed = bb.aggregate(table, delay=2, state=shutil.copy(path, tmp_path))
    assert resumed.predictions == pytest.approx(bb.aggregate(table, delay=2).predictions[40:])
    assert np.isfinite(resumed.regret_bound)
