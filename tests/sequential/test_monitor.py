import signal
import subprocess
import sys

import mpmath as mp
import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
import tests.references  # noqa: F401
from bayesbounds.inequalities import betting


def ends(monitor):
    return pytest.approx(np.ravel([monitor.lower, monitor.upper]), abs=1e-10)


@pytest.mark.parametrize("n", [1, 20, 5000])
def test_the_bound_is_just_below_the_root_of_the_wealth(n, rng):
    values = rng.beta(4, 2, n)
    lower = bb.monitor(values, confidence=0.5).lower[-1]

    def wealth(m):
        terms = (
            mp.fprod(1 + rate * mp.mpf(x) for x in values) / (1 + rate * mp.mpf(m)) ** n
            for rate in betting.RATES
        )
        return mp.fdot(betting.anytime_weights(), terms)

    assert wealth(lower) >= 4 >= wealth(lower + 1e-4 * (values.mean() - lower))


@pytest.mark.parametrize("options", [{}, {"score_range": (-25, 3), "lower_is_better": True}])
def test_one_at_a_time_in_bulk_traced_and_merged_agree(rng, options):
    values = rng.random(300)
    single, bulk, first, second = (bb.Monitor(**options) for _ in range(4))
    for value in values.tolist():
        single.update(value)
    for monitor, part in ((bulk, values), (first, values[:100]), (second, values[100:])):
        monitor.update(part)
    band = bb.monitor(values, **options)
    assert type(single.lower) is type(bulk.upper) is float
    assert [single.lower, single.upper] == ends(bulk)
    assert [band.lower[-1], band.upper[-1]] == ends(first.merge(second))
    assert single.lower < single.estimate == pytest.approx(values.mean())


def test_candidates_come_by_name_in_any_order(rng):
    frame = pd.DataFrame(rng.random((50, 3)) * [1, 0.5, 0.2], columns=list("abc"))
    by_rows, at_once = bb.Monitor(baseline="c"), bb.Monitor(baseline="c")
    for place, row in enumerate(frame.to_dict("records")):
        by_rows.update(dict(reversed(row.items())) if place else row)
    at_once.update(frame)
    assert at_once.names == ("a", "b")
    assert np.ravel([by_rows.lower, by_rows.upper]) == ends(at_once)


@pytest.mark.parametrize("wrong", [np.nan, 1.5, -np.inf, "x", None, [0.5, np.nan], [[0.5, 0.5]]])
def test_a_refused_value_leaves_the_state_as_it_was(wrong):
    monitor = bb.Monitor()
    monitor.update([1, 0, 1] * 9)
    before = monitor.snapshot()
    with pytest.raises(bb.InputError):
        monitor.update(wrong)
    assert monitor.snapshot() == before


def test_edges_give_sound_intervals():
    assert (bb.Monitor().lower, bb.Monitor().upper) == (0, 1)
    zeros = bb.monitor(np.zeros(1000))
    assert not zeros.lower.any()
    assert 0 < zeros.upper[-1] < 0.01 < 0.9 < zeros.upper[0]
    gaps = bb.monitor([np.nan] * 100, missing="worst")
    assert (gaps.lower[-1], gaps.upper[-1]) == (0, 1)


def test_monitors_with_other_settings_do_not_merge():
    with pytest.raises(bb.InputError, match="score-range"):
        bb.Monitor().merge(bb.Monitor(score_range=(0, 2)))


def column(values, ids=None):
    return pd.DataFrame(
        ({} if ids is None else {"id": ids}) | {"score": np.asarray(values) * 1}
    ).to_csv(index=False)


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("--at-least 0.6", 0),
        ("--at-least 0.8", 1),
        ("--at-least 0.7", 3),
        ("--at-most 0.8", 0),
        ("", 0),
    ],
)
def test_a_gate_stops_at_the_first_row_that_settles_it(cli, write, gate, status):
    values = np.arange(2000) % 10 < 7
    ran = cli("monitor", write("s.csv", column(values)), "--order", "time", "--json", *gate.split())
    band, level = bb.monitor(values), float(gate.partition(" ")[2] or 0.7)
    settled = np.flatnonzero((band.lower >= level) | (band.upper <= level))
    assert (ran.status, ran.json["n"]) == (status, settled[0] + 1 if settled.size else 2000)


def test_a_sorted_file_is_replayed_in_a_random_order(cli, write):
    path = write("s.csv", column(np.arange(1000) < 300))
    ran = cli("monitor", path, "--at-least", 0.5)
    assert (ran.status, "random order" in ran.out) == (1, True)
    assert cli("monitor", path, "--at-least", 0.5, "--order", "time").status == 0


def test_arms_from_a_file(cli, write, rng, tmp_path):
    arms = rng.choice(["old", "new"], 4000)
    table = pd.DataFrame(
        {"group": arms, "bought": rng.random(4000) < np.where(arms == "new", 0.2, 0.1)}
    )
    ran = cli(
        "monitor",
        write("ab.csv", table.to_csv(index=False)),
        "--arm",
        "group",
        "--arms",
        "old=0.5,new=0.5",
        "--at-least",
        0,
        "--plot",
        tmp_path / "p.png",
    )
    assert (ran.status, "lead over old" in ran.out, (tmp_path / "p.png").exists()) == (
        0,
        True,
        True,
    )


def test_a_bad_row_is_named_and_leaves_the_state_file_alone(cli, write, tmp_path):
    state = tmp_path / "s.json"
    cli("monitor", write("a.csv", "score\n1\n0\n"), "--state", state)
    saved = state.read_bytes()
    ran = cli("monitor", write("b.csv", "score\n1\n1\nNaN\n"), "--state", state)
    assert (ran.status, "b.csv, row 4" in ran.err, state.read_bytes()) == (2, True, saved)


def test_repeated_ids_are_not_new_evidence(cli, write):
    assert (
        "repeats an earlier id" in cli("monitor", write("s.csv", column([1, 1, 1], [1, 2, 1]))).err
    )


@pytest.mark.parametrize(
    ("header", "row"), [("score\n", "1\n"), ("", "1\n"), ("", '{"score": 1}\n')]
)
def test_a_pipe_is_decided_while_it_is_still_open(header, row):
    command = [sys.executable, "-m", "bayesbounds", "monitor", "-", "--at-least", "0.5"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        process.stdin.write(header + row * 30)
        process.stdin.flush()
        assert process.wait(timeout=120) == 0
        assert "Met after" in process.stdout.read()


def test_a_kill_during_a_save_loses_no_earlier_state(tmp_path):
    path = tmp_path / "s.json"
    script = f"""
import os, time, bayesbounds as bb
watch = bb.Monitor(); watch.update([1, 0, 1]); watch.save({str(path)!r})
os.fsync = lambda _: (print(flush=True), time.sleep(60))
watch.update(1); watch.save({str(path)!r})"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGKILL)
    assert bb.Monitor.load(path).n == 3


def test_a_replayed_file_claims_only_one_look(cli, write):
    path = write("s.csv", column([1] * 50))
    assert "however often" not in cli("monitor", path, "--at-least", 0.5).out
    assert "however often" in cli("monitor", path, "--at-least", 0.5, "--order", "time").out
    assert cli("monitor", path, "--at-least", 70).status == 2


def test_a_labelled_row_is_matched_by_name():
    monitor = bb.Monitor(candidates=["a", "b"])
    monitor.update(pd.Series({"b": 0, "a": 1}))
    assert monitor.estimate.tolist() == [1, 0]


def test_arms_must_have_their_stated_probabilities(rng):
    with pytest.raises(bb.InputError, match="sum to 1"):
        bb.Monitor(arms=dict.fromkeys("abc", 0.33))
    arms = rng.choice(["a", "b"], 2000, p=[0.1, 0.9])
    band = bb.monitor(rng.random(2000) < 0.2, arm=arms, arms={"a": 0.5, "b": 0.5})
    assert set(band.lower[100:]) | set(band.upper[100:]) == {-1, 1}
    assert "do not fit" in str(band)
