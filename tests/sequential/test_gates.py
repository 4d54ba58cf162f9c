"""A gate is judged on all the rows that are there."""

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb

STEADY = {"score": (np.arange(2000) % 10 < 7) * 1}


@pytest.mark.parametrize(
    ("gate", "status"),
    [("--at-least 60%", 0), ("--at-least 0.8", 1), ("--at-least 0.7", 3), ("--at-most 0.8", 0)],
)
def test_a_file_is_judged_whole_and_names_the_row_that_first_settled_it(cli, save, gate, status):
    ran = cli("monitor", save(STEADY), "--order", "time", "--json", *gate.split())
    result, band = ran.json, bb.monitor(STEADY)
    level = result["at_least"] or result["at_most"]
    settled = (np.flatnonzero((band.lower >= level) | (band.upper < level)) + 1).tolist()
    assert (ran.status, result["n"], result["gate"]["met"]) == (status, 2000, status == 0)
    assert [first["row"] for first in [result["first_settled"]] if first] == settled[:1]


@pytest.mark.parametrize("order", [[], ["--order", "time"]])
def test_a_good_start_does_not_pass_a_bad_file(cli, save, order):
    ran = cli("monitor", save({"score": np.arange(1000) < 300}), "--at-least", 0.5, *order)
    assert (ran.status, "Refuted after 1,000 rows" in ran.out) == (1, True)
    assert ("first met at row" in ran.out) == bool(order)


@pytest.mark.parametrize("order", [[], ["--order", "time"]])
def test_a_resumed_gate_reads_the_new_rows(feed, order):
    rows = pd.DataFrame({"score": np.arange(900) < 300})
    first, grown, again = (
        feed(part, "--at-least", 0.9, *order) for part in (rows[:300], rows, rows)
    )
    assert (first.status, grown.status, grown.json["n"]) == (0, 1, 900)
    assert first.json["first_settled"] == grown.json["first_settled"] == again.json["first_settled"]


def test_a_gate_is_met_only_by_the_candidate_named():
    scores = {"steady": np.full(120, 0.66), "noisy": (np.arange(120) % 10 < 7) * 1}
    final = bb.monitor(scores, at_least=0.6).final
    assert final.candidates[1].lower > 0.6
    assert (final.decision, "noisy" in final.gate.judged) == ("undecided", True)
    assert bb.monitor(scores, at_least=0.5).final.decision == "met"
    assert bb.monitor(scores, at_least=0.75).final.decision == "undecided"
    assert bb.monitor(scores, at_least=0.9).final.decision == "refuted"


def test_a_gate_on_costs_is_about_the_lowest():
    costs = {"a": np.full(300, 0.2), "b": np.full(300, 0.6)}
    decisions = [
        bb.monitor(costs, lower_is_better=True, **gate).final.decision
        for gate in ({"at_most": 0.3}, {"at_most": 0.1}, {"at_least": 0.1}, {"at_least": 0.3})
    ]
    assert decisions == ["met", "refuted", "met", "refuted"]


@pytest.mark.parametrize("options", ["--at-least 70", "--seed 1", "--order random"])
def test_a_level_out_of_range_and_the_random_replay_are_refused(cli, save, options):
    assert cli("monitor", save(STEADY), *options.split()).status == 2


def test_a_report_shows_the_reading_and_what_was_judged(cli, save):
    rows = {"id": range(50), "old": 0.2, "new": np.linspace(0.8, 1, 50), "note": "x"}
    rows["old"] = rows["new"] - 0.7
    out = cli("monitor", save(rows), "--baseline", "old", "--at-least", 0, "--markdown").out
    assert "the true lead of new over old is at least 0%" in out
    assert "Read 50 rows as 50 observations" in out
    assert "not used: note" in out


def test_a_gate_that_earlier_rows_had_settled_names_no_later_row(feed):
    rows, gate = {"id": range(400), "score": 1}, ("--at-least", 0.5, "--order", "time")
    feed({"id": range(300), "score": 1})
    first = feed(rows, *gate).json["first_settled"]
    assert (first["row"], first["or_earlier"]) == (300, True)
