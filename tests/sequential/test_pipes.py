"""Pipes that pause, runs that are stopped, and machines that fail."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time
from unittest.mock import Mock

import pytest

import bayesbounds as bb
from bayesbounds.cli import app
from bayesbounds.sequential.feeding import Feeding

COMMAND = [sys.executable, "-m", "bayesbounds", "monitor", "-", "--json"]
FLIPS = "".join(f"{i * i % 7 % 2}\n" for i in range(300))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("header", "row"), [("score\n", "1\n"), ("", "1\n"), ("", '{"score": 1}\n')]
)
def test_a_quiet_pipe_is_judged_on_all_its_rows_while_it_is_open(piped, header, row):
    done = threading.Event()
    ran = piped(lambda send: (send(header + row * 300), done.wait(60)), "--at-least", 0.5)
    done.set()
    assert (ran.status, ran.json["n"]) == (0, 300)


def test_a_sorted_file_through_a_pipe_is_not_judged_on_its_start(piped):
    ran = piped(lambda send: send("score\n" + "1\n" * 60_000 + "0\n" * 90_000), "--at-least", 0.5)
    assert (ran.status, ran.json["n"]) == (1, 150_000)


def test_a_pipe_that_never_pauses_is_judged_too(piped, monkeypatch):
    monkeypatch.setattr("bayesbounds.sequential.pipes.PAUSE_SECONDS", 0.1)
    done = threading.Event()

    def chatter(send):
        while not done.wait(0.005):
            send("1\n" * 5)

    ran = piped(chatter, "--at-least", 0.5)
    done.set()
    assert ran.status == 0


def test_a_quiet_pipe_is_saved_and_a_later_repeat_loses_none_of_it(piped, state, saved_rows):
    def script(send):
        send("id,score\n" + "".join(f"u{i},1\n" for i in range(50)))
        wait_until(saved_rows)
        send("u7,1\n")

    ran = piped(script, "--state", state)
    assert (ran.status, "row 52, column 'id' repeats" in ran.err, saved_rows()) == (2, True, 50)


def test_a_pipe_resumes_while_it_is_open(piped, state, saved_rows):
    piped(lambda send: send(FLIPS), "--state", state)

    def script(send):
        send(FLIPS + "1\n" * 5)
        wait_until(lambda: saved_rows() == 305)
        send("0\n")

    assert piped(script, "--state", state).json["n"] == 306


def test_a_resumed_gate_waits_until_the_counted_rows_have_passed(piped, state, monkeypatch):
    old = [f"u{i},1\n" for i in range(60)]
    piped(lambda send: send("id,score\n" + "".join(old)), "--state", state)
    monkeypatch.setattr("bayesbounds.sequential.pipes.PAUSE_SECONDS", 0.05)
    monkeypatch.setattr("bayesbounds.sequential.pipes.QUIET_SECONDS", 30)

    def script(send):
        for row in ["id,score\n", *old, "".join(f"new{i},0\n" for i in range(300))]:
            send(row)
            time.sleep(0.005)

    assert piped(script, "--state", state, "--at-least", 0.5).status == 1


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_loses_nothing_and_leaves_nothing(piped, state, saved_rows, stop):
    options = ["--state", str(state), "--new-rows"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *options], **pipes) as process:
        process.stdin.write(FLIPS)
        process.stdin.flush()
        wait_until(saved_rows)
        process.send_signal(stop)
        process.wait(60)
        if stop == signal.SIGTERM:
            assert (process.returncode, json.load(process.stdout)["n"]) == (0, 300)
        else:
            assert piped(lambda send: send(FLIPS + "1\n"), *options).json["n"] == 301
    assert list(state.parent.iterdir()) == [state]


def test_an_interrupted_file_is_not_judged_and_the_same_command_finishes_it(
    feed, saved_rows, monkeypatch
):
    rows, add = {"score": [1] * 40_000 + [0] * 80_000}, Feeding.add
    monkeypatch.setattr("bayesbounds.tables.formats.delimited._LEAST_BLOCK", 2**16)
    with monkeypatch.context() as patch:
        patch.setattr(Feeding, "add", lambda *a: (add(*a), signal.raise_signal(signal.SIGTERM)))
        ran = feed(rows, "--at-least", 0.5, "--new-rows")
    assert (ran.status, ran.out, 0 < saved_rows() < 120_000) == (143, "", True)
    ran = feed(rows, "--at-least", 0.5, "--new-rows")
    assert (ran.status, ran.json["n"]) == (1, 120_000)


def test_a_kill_during_a_save_loses_no_earlier_state(state):
    script = f"""
import os, time, bayesbounds as bb
watch = bb.Monitor(); watch.update([1, 0, 1]); watch.save({str(state)!r})
os.fsync = lambda _: (print(flush=True), time.sleep(60))
watch.update(1); watch.save({str(state)!r})"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    assert bb.monitor([1], state=state, new_rows=True).final.n == 4
    assert list(state.parent.iterdir()) == [state]


@pytest.mark.parametrize(
    ("broken", "error"),
    [
        ("os.fsync", OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))),
        ("bayesbounds.inequalities.betting.log_wealth", ZeroDivisionError("a bug")),
        ("bayesbounds.inequalities.betting.log_wealth", MemoryError()),
    ],
)
def test_a_failure_is_not_a_verdict(save, state, monkeypatch, capfd, broken, error):
    path = save({"score": [1] * 50})
    monkeypatch.setattr(broken, Mock(side_effect=error))
    monkeypatch.setattr(app, "gc", Mock())
    monkeypatch.setattr(app, "_discard_output", lambda: None)
    monkeypatch.setattr(
        sys, "argv", ["", "monitor", str(path), "--at-least=0.5", f"--state={state}"]
    )
    with pytest.raises(SystemExit) as stopped:
        app.main()
    out, err = capfd.readouterr()
    assert (stopped.value.code, out, len(err.splitlines())) == (4, "", 1)
    assert list(state.parent.iterdir()) == [path]
