"""The command with a program of the user's: what that gets, what it may print, and its failures."""

import json
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.racing import workers
from bayesbounds.racing.example_files import read_examples

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the scorers are shell scripts")

BOTH = ("--candidate", "good", "--candidate", "bad")
FAIR = """case "$request" in *'"good"'*) echo 1;; *) echo 0;; esac"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(workers, "_FIRST_PAUSE", 0)
    write("tasks.csv", "id,question\n" + "".join(f"{x},what is {x}?\n" for x in range(200)))


def scorer(body=FAIR):
    """A program that logs each request, and then runs this."""
    return "--", "sh", "-c", f"""read -r request; printf '%s\\n' "$request" >> calls; {body}"""


def requests():
    with open("calls", encoding="ascii") as calls:  # noqa: PTH123
        return [json.loads(line) for line in calls]


def test_a_race_is_run_saved_and_verified(cli):
    files = ("--state", "state.jsonl", "--output", "race.json", "--export", "cells.csv")
    ran = cli("race", "tasks.csv", *BOTH, "--workers", 3, "--json", *files, *scorer())
    assert (ran.status, ran.json["best"], ran.json["all_cells"]) == (0, "good", 400)
    asked = sorted((r["candidate"], r["example"]["id"]) for r in requests())
    cells = pd.read_csv("cells.csv")
    assert asked == sorted(zip(cells.candidate, cells.example, strict=True))
    assert len(set(asked)) == ran.json["cells"] < 100
    assert cli("verify", "race.json", "state.jsonl").status == 0
    refused = cli("certify", "cells.csv")
    assert (refused.status, "not a random sample" in refused.err) == (2, True)


def test_names_and_values_reach_the_program_as_they_are(cli, write):
    write("odd.csv", 'zip,n,text,empty\n007,1.5,"é, ""$(touch x)""\nand more",\n')
    names = ["a b; touch x", "模型"]
    cli("race", "odd.csv", *(f"--candidate={name}" for name in names), *scorer("echo 0.5"))
    example = {"zip": "007", "n": 1.5, "text": 'é, "$(touch x)"\nand more', "empty": ""}
    assert requests() == [{"candidate": name, "example": example} for name in names]
    assert not os.path.exists("x")  # noqa: PTH110


def test_words_after_the_dashes_belong_to_the_program(cli):
    program = scorer('test "$*" = "--json --help * -h" && echo 1')
    ran = cli(
        "race", "tasks.csv", *BOTH, "--budget", 1, *program, "sh", "--json", "--help", "*", "-h"
    )
    assert (ran.status, ran.out.startswith("Undecided: the budget ran out.")) == (3, True)


@pytest.mark.parametrize(
    "body",
    ["echo loading; echo 1e0; echo", "printf '1\\r\\n'", "echo True", """echo '{"score": 1}'"""],
)
def test_the_last_line_is_the_score(cli, body):
    assert (
        cli("race", "tasks.csv", *BOTH, "--budget", 2, "--json", *scorer(body)).json["estimate"]
        == 1
    )


@pytest.mark.parametrize(
    ("body", "status", "cause", "tries"),
    [
        ("echo 1; echo no such key >&2; exit 9", 4, "status 9: no such key", 3),
        ("kill -9 $$", 4, "signal 9", 3),
        ("echo Score: 1", 2, "printed 'Score: 1'", 3),
        ("echo nan", 2, "printed 'nan'", 3),
        ("true", 2, "printed nothing", 3),
        ("echo 85", 2, "--score-range", 1),
    ],
)
def test_a_failing_program_stops_the_race_with_the_cause(cli, body, status, cause, tries):
    race = ("race", "tasks.csv", *BOTH, "--state", "state.jsonl", "--json")
    cli(*race, "--budget", 5, *scorer())
    ran = cli(*race, *scorer(body))
    assert (ran.status, ran.out, len(requests())) == (status, "", 5 + tries)
    assert cause in ran.err
    resumed = cli(*race, *scorer())
    assert (resumed.status, resumed.json["cells"]) == (0, len(requests()) - tries)


def test_a_program_that_hangs_is_stopped(cli):
    ran = cli("race", "tasks.csv", *BOTH, "--timeout", 0.05, "--retries", 0, *scorer("sleep 600"))
    assert (ran.status, "timed out after 0.05 s" in ran.err) == (4, True)


def test_keeping_going_reports_the_failed_cells(cli):
    body = f"""case "$request" in *'"bad"'*'0?"'*) exit 1;; esac; {FAIR}"""
    ran = cli("race", "tasks.csv", *BOTH, "--keep-going", "--seed", 3, "--json", *scorer(body))
    assert (ran.status, ran.json["best"]) == (0, "good")
    assert ran.json["failed"] == (len(requests()) - ran.json["cells"]) / 2 > 0


@pytest.mark.parametrize(("name", "status"), [("INT", 130), ("KILL", -9)])
def test_a_signal_loses_only_the_cell_in_flight(cli, name, status):
    body = f'if [ "$(wc -l < calls)" -eq 8 ]; then kill -{name} $PPID; sleep 2; fi; {FAIR}'
    race = ("race", "tasks.csv", *BOTH, "--state", "state.jsonl")
    ran = subprocess.run(
        [sys.executable, "-m", "bayesbounds", *race, *scorer(body)],
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (ran.returncode, b"Traceback" in ran.stderr) == (status, False)
    assert (b"run again to resume" in ran.stderr) == (name == "INT")
    assert bb.Race.load("state.jsonl").cells == 7
    assert cli(*race, "--json", *scorer()).json["cells"] == len(requests()) - 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (BOTH, "after --"),
        (("--candidate", "good", *scorer()), "two candidates"),
        ((*BOTH, "--", "python score.py"), "No shell"),
        ((*BOTH, "--column", "a", *scorer()), "--replay"),
        ((*BOTH, "--state", "tasks.csv", *scorer()), "already an input"),
        ((*BOTH, "--output", "no/such.json", *scorer()), "folder"),
        ((*BOTH, "--export", "cells.docx", *scorer()), "csv"),
        ((*BOTH, "--plot", "race.docx", *scorer()), "png"),
    ],
)
def test_mistakes_are_refused_before_any_cell_is_paid_for(cli, tmp_path, arguments, cause):
    ran = cli("race", "tasks.csv", *arguments)
    assert (ran.status, cause in ran.err) == (2, True), ran.err
    assert not (tmp_path / "calls").exists()


def test_an_edited_file_of_examples_does_not_resume(cli, tmp_path):
    race = ("race", "tasks.csv", *BOTH, "--state", "state.jsonl", "--budget", 4, *scorer())
    cli(*race)
    tasks = tmp_path / "tasks.csv"
    tasks.write_text(tasks.read_text().replace("is 7?", "is seven?"))
    assert "other examples" in cli(*race).err


def test_a_population_needs_one_row_for_each_example(cli, write):
    write("twice.csv", "id,question\n" + "".join(f"{x // 2},q{x}\n" for x in range(40)))
    ran = cli("race", "twice.csv", *BOTH, "--population", *scorer())
    assert (ran.status, "--no-population" in ran.err) == (2, True)
    assert cli("race", "twice.csv", *BOTH, "--population", "--ignore", "id", *scorer()).status == 0


ROWS = [
    {"id": 1, "question": "Où, et quand?", "hint": 0.5},
    {"id": 2, "question": "b", "hint": 2.5},
]
SAVERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False, encoding="utf-8-sig"),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t", lineterminator="\r\n"),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


@pytest.mark.parametrize("suffix", SAVERS)
def test_every_format_gives_the_same_examples(suffix):
    SAVERS[suffix](pd.DataFrame(ROWS), f"rows.{suffix}")
    assert read_examples(f"rows.{suffix}", population=False) == ROWS


def test_nested_examples_stay_nested(write):
    rows = [{"messages": [{"role": "user", "content": "hi"}], "meta": {"n": x}} for x in range(3)]
    path = write("chats.jsonl", "\n".join(map(json.dumps, rows)))
    assert read_examples(path, population=False) == rows
