"""A state counts each row once, and refuses an input whose overlap with it is not sure."""

import json
import os
import shlex
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesbounds as bb
from bayesbounds.storage import locks
from bayesbounds.storage.ids import IdSet
from bayesbounds.storage.resumption import Bookmark, Resumption

ROWS = pd.DataFrame({"id": range(400), "score": np.random.default_rng(0).permutation(400) % 2})
BARE = ROWS[["score"]]
TIMED = BARE.assign(date=pd.date_range("2025-01-01", periods=400))
WHOLE = pytest.approx(bb.monitor(ROWS.score).lower[-1])


@pytest.mark.parametrize(
    "inputs",
    [
        [BARE[:2], BARE[:100], BARE[:100], BARE],
        [TIMED[:100], TIMED[100:200], TIMED[100:200], TIMED[100:300], TIMED],
        [ROWS[99::-1], ROWS[50:150], ROWS[:5], pd.concat([ROWS[390:], ROWS[7:9]]), ROWS[::-1]],
    ],
    ids=["a file that grows", "times that go on", "ids in any order"],
)
def test_each_row_is_counted_once(feed, tmp_path, inputs):
    results = [feed(rows).json for rows in inputs]
    assert (results[-1]["n"], results[-1]["lower"]) == (400, WHOLE)
    bands = [bb.monitor(rows, state=tmp_path / "python.json") for rows in inputs]
    assert [band.final.n for band in bands] == [result["n"] for result in results]
    assert sum(len(band.n) for band in bands) == 400


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (BARE[:200], BARE[200:]),
        (BARE[:200], BARE[100:300]),
        (BARE[:200], BARE[:100]),
        (BARE[:200], BARE.assign(score=BARE.score.where(BARE.index != 150, 0.5))),
        (TIMED[:200], TIMED[199:]),
        (TIMED[200:], TIMED[:200]),
        (ROWS[:200], BARE),
        (BARE[:200], ROWS[200:]),
        (ROWS[:200], ROWS.assign(score=1 - ROWS.score)[:200]),
    ],
    ids=[
        "new rows",
        "a window",
        "cut short",
        "edited",
        "the last time again",
        "earlier times",
        "ids dropped",
        "ids added",
        "ids that start again",
    ],
)
def test_anything_else_is_refused_until_the_rows_are_said_to_be_new(feed, state, first, second):
    feed(first)
    saved, ran = state.read_bytes(), feed(second)
    assert (ran.status, "--new-rows" in ran.err, state.read_bytes()) == (2, True, saved)
    assert feed(second, "--new-rows").json["n"] == len(first) + len(second)


def test_the_latest_file_may_grow_but_not_by_the_earlier_one(feed):
    feed(BARE[:100])
    feed(BARE[100:200], "--new-rows")
    assert feed(pd.concat([BARE[100:200], BARE[:100]])).status == 2
    assert feed(BARE[100:]).json["lower"] == WHOLE


@given(st.lists(st.integers(0, 120), max_size=6), st.integers(1, 120), st.booleans())
def test_the_place_does_not_depend_on_the_batches(cuts, counted, is_edited):
    hashes = np.random.default_rng(0).integers(2**64, size=120, dtype=np.uint64)
    first = Resumption(Bookmark(), "rows")
    first.record(hashes[:counted], slice(None))
    hashes[counted // 2] += np.uint64(is_edited)
    second = Resumption(first.bookmark, "rows")
    try:
        seen = sum(map(second.seen, np.split(hashes, sorted(cuts))))
        second.finish()
    except bb.InputError:
        seen = None
    assert seen == (None if is_edited else counted)


def test_python_remembers_ids_through_saves_and_for_the_command(feed, state):
    watch = bb.Monitor()
    watch.update(ROWS.score[:100], id=ROWS.id[:100].astype(float))
    watch.update(ROWS[100:200])
    watch.update(ROWS.score[200], id="200")
    for again in ({"x": ROWS[150:250]}, {"x": 1, "id": 3}, {"x": [1, 1], "id": ["a", "a"]}):
        with pytest.raises(bb.InputError, match="repeats an earlier id"):
            watch.update(**again)
    watch.save(state)
    resumed = bb.Monitor.load(state)
    resumed.update(ROWS[:300])
    resumed.save(state)
    assert (watch.n, resumed.n, feed(ROWS).json["lower"]) == (201, 300, WHOLE)


def test_plain_values_leave_no_place_to_resume_from(feed, state):
    feed(BARE[:100])
    watch = bb.Monitor.load(state)
    watch.update(BARE.score[100:200].to_numpy())
    watch.save(state)
    assert feed(BARE).status == 2


def test_monitors_that_share_an_id_do_not_merge():
    first, second, third = (bb.Monitor() for _ in range(3))
    for watch, rows in ((first, ROWS[:200]), (second, ROWS[200:]), (third, ROWS[399:])):
        watch.update(rows)
    merged = first.merge(second)
    assert merged.lower == WHOLE
    with pytest.raises(bb.InputError, match="share an id"):
        merged.merge(third)


def test_a_set_of_ids_finds_exactly_its_own(rng, monkeypatch):
    monkeypatch.setattr("bayesbounds.storage.ids._SMALL_RUN", 64)
    words = rng.integers(2**64, size=6000, dtype=np.uint64)
    ids = IdSet.of(map(np.sort, np.split(words[:5000], np.sort(rng.integers(5000, size=300)))))
    known, same = ids.find(words ^ (np.arange(6000, dtype=np.uint64) & np.uint64(1)))
    assert np.array_equal(known, np.arange(6000) < 5000)
    assert np.array_equal(same, known & (np.arange(6000) % 2 == 0))
    assert len(ids.runs) < 25


def test_only_ids_make_a_state_grow(tmp_path):
    sizes = {}
    for name, ids in (("few", None), ("many", None), ("ids", np.arange(90_000))):
        watch = bb.Monitor()
        watch.update(np.full(10 if name == "few" else 90_000, 0.5), id=ids)
        watch.save(tmp_path / name)
        sizes[name] = (tmp_path / name).stat().st_size
    assert sizes["many"] < 1.05 * sizes["few"]
    assert sizes["ids"] - sizes["many"] < 11 * 90_000


def test_a_state_is_plain_json_and_damage_to_its_ids_is_noticed(feed, state):
    feed(ROWS[:200])
    fields = json.loads(state.read_text())
    state.write_text(json.dumps(fields, sort_keys=True))
    assert feed(ROWS[100:]).json["n"] == 400
    text = state.read_text()
    for damaged in (text[:-500], text[:-500] + "AAAA" + text[-496:]):
        state.write_text(damaged)
        assert "damaged" in feed(ROWS).err


@pytest.mark.parametrize(
    ("second", "options", "cause"),
    [(ROWS, ["--confidence", 0.9], "confidence"), (ROWS.add_suffix("_2"), [], "other columns")],
)
def test_a_state_keeps_to_its_claim(feed, second, options, cause):
    feed(ROWS[:9])
    assert cause in feed(second.rename(columns={"id_2": "id"}), *options).err


def test_two_runs_on_one_state_lose_nothing(state):
    runs = [
        threading.Thread(target=bb.monitor, args=[ROWS[start::4]], kwargs={"state": state})
        for start in range(4)
    ]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert (bb.Monitor.load(state).n, os.listdir(state.parent)) == (400, [state.name])  # noqa: PTH208


def test_a_state_that_stays_in_use_is_refused(feed, state, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0.05)
    with locks.locked(state):
        ran = feed(ROWS)
    assert (ran.status, "in use" in ran.err, feed(ROWS).status) == (2, True, 0)


def test_a_bad_row_is_named_and_leaves_the_state_alone(feed, state):
    feed(ROWS[:9])
    saved, ran = state.read_bytes(), feed(ROWS.assign(score=ROWS.score.where(ROWS.id != 20)))
    assert (ran.status, "rows.csv, row 22" in ran.err, state.read_bytes()) == (2, True, saved)


def test_a_stored_state_of_version_2_knows_its_ids_in_any_order(feed, samples, state):
    rows = pd.read_csv(samples / "monitor.csv")
    state.write_bytes((samples / "monitor.v2.json").read_bytes())
    resumed = feed(rows[::-1]).json
    assert (resumed["skipped"], resumed["n"]) == (40, len(rows))
    assert resumed["lower"] == pytest.approx(bb.monitor(rows).final.lower)


@pytest.mark.parametrize("first", [0, 10**10, 10**15])
def test_an_id_is_the_same_once_its_column_has_become_float(feed, state, first):
    rows = ROWS.assign(id=ROWS.id + first)
    floats = rows.astype({"id": float})
    feed(rows[:100])
    assert feed(floats[:200]).json["n"] == 200
    assert bb.monitor(floats[:300], state=state).final.n == 300
    assert bb.monitor(rows.score, id=floats.id, state=state).final.lower == WHOLE


def test_ids_keep_their_leading_zeros_and_need_all_their_digits(feed):
    feed({"id": ["7", "1.1"], "score": 1})
    assert feed({"id": ["007", "1.10", "7.0"], "score": 1}).json["n"] == 4
    assert "lost digits" in feed({"id": [2.0**60], "score": 1}).err


@pytest.mark.parametrize("name", ["id", "user_id", "row"])
@pytest.mark.parametrize("knows_all_ids", [True, False])
def test_revised_rows_are_offered_a_new_state_and_never_new_rows(
    cli, feed, state, name, knows_all_ids
):
    rows = ROWS.rename(columns={"id": name})
    feed(rows[:200])
    if not knows_all_ids:
        feed(BARE[:3], "--new-rows")
    state.with_stem("state-2").write_text("taken")
    ran = feed(rows.assign(score=rows.score.where(rows.index > 4, 1 - rows.score)))
    assert (ran.status, "--new-rows" in ran.err) == (2, False)
    assert cli(*shlex.split(ran.err.splitlines()[-1])[1:]).json["n"] == 400
    assert bb.Monitor.load(state.with_stem("state-3")).n == 400


def test_any_doubt_offers_a_new_state_where_there_is_a_file(feed, save, state):
    feed(BARE[:200])
    assert f"--state {state.with_stem('state-2')}" in feed(BARE[100:]).err
    with pytest.raises(bb.AmbiguousError) as refusal:
        bb.Monitor.load(state).update(save(BARE[100:]))
    assert [reading.options for reading in refusal.value.readings] == [{"new_rows": True}]
