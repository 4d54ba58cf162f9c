"""Paid scores are never lost, a state belongs to one race, and a certificate replays from it."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from msgspec.structs import replace

import bayesbounds as bb
from tests.racing.tables import finish, raced, tell_all, with_means

NAMES = ["a", "b", "c"]
QUESTIONS = [f"q{number}" for number in range(300)]
KILLED = """
import os, signal, sys, threading
import bayesbounds as bb

lock, calls = threading.Lock(), []

def score(name, question):
    with lock:
        if len(calls) == 40:
            os.kill(os.getpid(), signal.SIGKILL)
        calls.append(name)
        return 0.5

bb.race(score, ["a", "b", "c"], 300, state=sys.argv[1], workers=int(sys.argv[2]))
"""


def score(name, question):
    return int(question[1:]) % 10 < {"a": 3, "b": 9, "c": 5}[name]


@pytest.fixture
def state(tmp_path):
    return tmp_path / "race.jsonl"


@pytest.fixture
def begun(state):
    """A race that stopped after 30 cells."""
    return bb.race(score, NAMES, QUESTIONS, state=state, budget=30, seed=0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("workers", [1, 4])
def test_kill_9_loses_only_the_cells_in_flight(state, workers):
    ran = subprocess.run([sys.executable, "-c", KILLED, state, str(workers)])
    assert ran.returncode == -signal.SIGKILL
    kept, calls = bb.Race.load(state).cells, []
    assert 41 - workers <= kept <= 40
    result = bb.race(lambda *cell: calls.append(cell) or 0.5, NAMES, 300, state=state, budget=60)
    assert (result.cells, len(calls)) == (60, 60 - kept)
    assert [path.name for path in state.parent.iterdir()] == [state.name]


def test_each_score_is_on_disk_before_the_next_cell_and_survives_ctrl_c(state):
    on_disk = []

    def watching(*cell):
        on_disk.append(state.read_bytes().count(b"\n") - 1)
        if len(on_disk) == 25:
            raise KeyboardInterrupt
        return score(*cell)

    with pytest.raises(KeyboardInterrupt):
        bb.race(watching, NAMES, QUESTIONS, state=state, seed=0)
    assert on_disk == list(range(25))
    assert bb.Race.load(state).cells == 24


def test_a_last_line_that_is_cut_anywhere_costs_that_cell_alone(state, begun):
    whole = state.read_bytes()
    for end in range(whole.rindex(b"["), len(whole)):
        state.write_bytes(whole[:end])
        assert bb.Race.load(state).cells == (30 if end == len(whole) - 1 else 29)
        assert bb.race(score, NAMES, QUESTIONS, state=state, budget=32).cells == 32
        assert bb.Race.load(state).cells == 32


def test_a_damaged_line_is_named_and_deleting_it_mends_the_state(state, begun):
    lines = state.read_text().splitlines(keepends=True)
    state.write_text("".join([*lines[:4], "[0,\n", *lines[5:]]))
    with pytest.raises(bb.InputError, match="line 5"):
        bb.race(score, NAMES, QUESTIONS, state=state)
    state.write_text("".join(lines[:4] + lines[5:]))
    assert bb.race(score, NAMES, QUESTIONS, state=state).best == "b"


def test_a_finished_race_costs_nothing_to_run_again(state):
    first = bb.race(score, NAMES, QUESTIONS, state=state)
    again = bb.race(lambda *cell: pytest.fail("paid twice"), NAMES[::-1], QUESTIONS, state=state)
    assert again == first


def test_the_budget_and_the_tolerance_may_change(state, begun):
    loose = bb.race(score, NAMES, QUESTIONS, state=state, tolerance=0.3)
    strict = bb.race(score, NAMES, QUESTIONS, state=state)
    assert begun.cells < loose.cells <= strict.cells
    assert all(bb.verify(result, state) for result in (begun, loose, strict))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"candidates": ["a", "b"]}, "same candidates"),
        ({"candidates": ["a", "b", "d"]}, "same candidates"),
        ({"examples": QUESTIONS[1:]}, "300 examples, not 299"),
        ({"examples": QUESTIONS[::-1]}, "other examples"),
        ({"examples": [*QUESTIONS[:-1], "q7"]}, "other examples"),
        ({"examples": 300}, "other examples"),
        ({"seed": 1}, "seed"),
        ({"confidence": 0.9}, "confidence"),
        ({"population": True}, "population"),
        ({"score_range": (0, 2)}, "score-range"),
        ({"lower_is_better": True}, "lower-is-better"),
    ],
)
def test_another_race_is_refused_and_the_state_is_untouched(state, begun, change, cause):
    before = state.read_bytes()
    with pytest.raises(bb.InputError, match=cause):
        bb.race(score, **{"candidates": NAMES, "examples": QUESTIONS} | change, state=state)
    assert state.read_bytes() == before


def test_no_other_file_is_taken_for_a_state(write):
    table = write("scores.csv", "a,b\n1,0\n")
    with pytest.raises(bb.InputError, match="not the state"):
        bb.race(score, NAMES, QUESTIONS, state=table)
    with pytest.raises(bb.InputError, match="left as it is"):
        bb.Race(NAMES, 5).save(table)
    assert table.read_text() == "a,b\n1,0\n"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace('"version":1', '"version":2'), "version 2"),
        (lambda text: text.replace('"n":', '"colour":1,"n":'), "colour"),
        (lambda text: text.replace('"seed":0', '"seed":1'), "damaged"),
        (lambda text: text.replace('"confidence":0.95', '"confidence":2'), "confidence|damaged"),
        (lambda text: text + text.splitlines()[-1] + "\n", "damaged"),
        (lambda text: text + "[3,0,0,1]\n", "damaged"),
        (lambda text: text.replace("1.0]\n", "5.0]\n"), "range|damaged"),
    ],
)
def test_an_edited_state_is_refused(state, begun, edit, cause):
    state.write_text(edit(state.read_text()))
    with pytest.raises(bb.InputError, match=cause):
        bb.Race.load(state)


@pytest.mark.parametrize("asks_again", [False, True])
def test_cells_in_flight_survive_save_and_load(rng, state, asks_again):
    table, race = with_means(rng, 400, [0.5, 0.8, 0.6]), bb.Race(range(3), 400, seed=0)
    cells = race.ask(18)
    tell_all(race, table, cells[5:])
    race.save(state)
    loaded = bb.Race.load(state, range(3))
    assert loaded.certificate() == race.certificate()
    if not asks_again:
        tell_all(loaded, table, cells[:5])
    later = finish(loaded, table)
    assert set(later) & set(cells) == (set(cells[:5]) if asks_again else set())
    assert loaded.certificate().best == "1"


def test_a_race_that_is_saved_and_loaded_at_every_step_still_ends(rng, state):
    hard = rng.random((200, 1)) < 0.2
    table = 1.0 - (hard & (rng.random((200, 5)) < 0.6))
    race, asked = bb.Race(range(5), 200, seed=0), []
    while not race.done:
        asked += (cells := race.ask(32))
        tell_all(race, table, cells)
        race.save(state)
        race = bb.Race.load(state, range(5))
    assert len(set(asked)) == len(asked) < 1.3 * raced(table).cells
    assert table[:, int(race.certificate().best)].mean() == table.mean(axis=0).max()


def test_a_state_holds_plain_examples_and_asks_for_others(state):
    bb.Race(NAMES, QUESTIONS).save(state)
    assert bb.Race.load(state).ask()[0][1] in QUESTIONS
    pairs = [(x, x) for x in range(9)]
    bb.Race(NAMES, pairs).save(state)
    with pytest.raises(bb.InputError, match="pass them"):
        bb.Race.load(state).ask()
    assert bb.Race.load(state, examples=pairs).ask()[0][1] in pairs


def test_verify_notices_an_edited_certificate_or_score(state, tmp_path):
    result = bb.race(score, NAMES, QUESTIONS, state=state, workers=4, seed=0)
    result.save(tmp_path / "race.json")
    assert bb.load_certificate(tmp_path / "race.json") == result
    assert bb.verify(tmp_path / "race.json", state)
    for change in ({"best": "a"}, {"bound": result.bound + 0.01}, {"cells": result.cells - 9}):
        assert not bb.verify(replace(result, **change), state)
    state.write_text(state.read_text().replace("1.0]\n", "0.0]\n", 1))
    assert not bb.verify(result, state)


def test_the_stored_samples_verify_and_resume(samples, state):
    stored = samples / "race_state.v1.json"
    assert bb.verify(samples / "race.v1.json", stored)
    before = json.loads((samples / "race.v1.json").read_text(encoding="utf-8"))
    assert (before["cells"], before["failed"], before["decided"]) == (60, 1, False)
    result = bb.race(score, NAMES, QUESTIONS, state=shutil.copy(stored, state))
    assert (result.best, result.decided) == ("b", True)
    assert state.read_bytes().startswith(stored.read_bytes())
