"""What version 0.1 wrote still resumes and verifies. Never write these files again.

Each state counted the start of the table beside it, which has grown since.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import bayesbounds as bb

FOLDER = Path(__file__).parent / "version_1"
OPTIONS = {
    "bare": "",
    "ids": "--baseline b",
    "times": "",
    "arms": "--arm variant --arms control=0.5,new=0.5 --column converted",
    "constant": "--mixture",
    "stopped": "--lower-is-better",
    "two_ids": "--id doc --id part",
}


@pytest.mark.parametrize("name", OPTIONS)
def test_a_file_that_has_grown_resumes(cli, state, name):
    arguments = ["monitor", FOLDER / f"{name}.csv", "--json", *OPTIONS[name].split()]
    shutil.copy(FOLDER / f"{name}.json", state)
    counted = bb.Monitor.load(state).n
    resumed, again = (cli(*arguments, "--state", state).json for _ in range(2))
    named = ["--column=temperature", "--column=a", "--column=b"] if name == "constant" else []
    whole = cli(*arguments, *named).json
    assert (resumed["skipped"], again["skipped"]) == (counted, 120)
    for field in ("n", "lower", "upper"):
        assert resumed[field] == again[field] == pytest.approx(whole[field])


def test_units_that_return_resume_once_the_user_vouches_for_them(cli, state):
    arguments = ["monitor", FOLDER / "returning.csv", "--json", *OPTIONS["arms"].split()]
    shutil.copy(FOLDER / "returning.json", state)
    assert "--ignore userid" in cli(*arguments, "--state", state).err
    resumed = cli(*arguments, "--state", state, "--ignore", "userid").json
    assert (resumed["skipped"], resumed["n"]) == (80, 120)


def test_the_latest_of_several_files_resumes(feed, state):
    shutil.copy(FOLDER / "days.json", state)
    assert feed(pd.read_csv(FOLDER / "days.csv")).json["n"] == 120


def test_ids_are_learned_from_the_counted_rows(feed, state):
    rows = pd.read_csv(FOLDER / "ids.csv")
    shutil.copy(FOLDER / "ids.json", state)
    assert "--new-rows" in feed(rows[70:], "--baseline", "b").err
    feed(rows[:90], "--baseline", "b")
    assert feed(rows[70:], "--baseline", "b").json["n"] == 120


def test_a_state_from_python_goes_on():
    watch = bb.Monitor.load(FOLDER / "python.json")
    watch.update([1, 0])
    assert (watch.n, watch.lower < 0.5 < watch.upper) == (122, True)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("policy_*.json")), ids=lambda path: path.stem)
def test_a_policy_certificate_verifies_even_if_its_log_is_now_refused(path):
    rows = path.with_suffix(".csv")
    assert bb.verify(path, rows).differences == ()
    assert not bb.verify(path, pd.read_csv(rows)[1:])
    assert "true value" in str(bb.load_certificate(path))
