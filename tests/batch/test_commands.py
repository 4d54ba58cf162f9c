"""certify, verify and plan on the command line."""

import json

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

import bayesbounds as bb
from bayesbounds.inequalities import exact_tail

TABLE = "id,a,b\n" + "".join(f"{i},{int(i % 10 > 0)},{i % 4 / 4}\n" for i in range(100))


@pytest.fixture
def table(write):
    return write("scores.csv", TABLE)


def test_json_is_the_certificate_and_nothing_else(cli, table, tmp_path):
    ran = cli("certify", table, "--json", "--at-least", 0.5, "--output", tmp_path / "c.json")
    assert ran.json["bound"] == bb.certify(table).bound
    saved = bb.load_certificate(tmp_path / "c.json")
    assert saved.gate.met is ran.json["gate"]["met"] is True
    assert replace(saved, gate=None) == bb.certify(table)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("--at-least 0.8", 0),
        ("--at-least 0.89", 1),
        ("--at-most 0.99", 2),
        ("--at-most 0.99 --two-sided", 0),
        ("--lower-is-better --at-most 0.5", 0),
        ("--lower-is-better --at-most 0.38", 1),
        ("--baseline b --at-least 0", 0),
        ("--score-range -1 1 --prior a=0.5,b=0.5", 0),
        ("--at-least nan", 2),
        ("--lower-is-better --at-most 5", 2),
        ("--prior a", 2),
        ("--no-such-option", 2),
    ],
)
def test_exit_status(cli, table, arguments, status):
    ran = cli("certify", table, *arguments.split())
    assert ran.status == status
    assert ran.err.startswith("Error:") == (status == 2)


def test_the_printed_bound_is_rounded_toward_safety(cli, table):
    bound = bb.certify(table).bound
    assert f"at least {np.floor(bound * 1e4) / 100:.2f}%" in cli("certify", table).out
    upper = bb.certify(table, lower_is_better=True).bound
    assert (
        f"at most {np.ceil(upper * 1e4) / 100:.2f}%"
        in cli("certify", table, "--lower-is-better").out
    )


def test_an_input_is_never_overwritten(cli, table):
    assert cli("certify", table, "--output", table).status == 2
    assert table.read_text() == TABLE


@pytest.mark.parametrize("options", ["", "--mixture --two-sided", "--baseline b --against-all"])
def test_verify_accepts_the_same_data_in_any_order(cli, table, write, tmp_path, options):
    header, *rows = TABLE.splitlines(keepends=True)
    cli("certify", table, "--output", tmp_path / "c.json", *options.split())
    assert (
        cli("verify", tmp_path / "c.json", write("other.csv", header + "".join(rows[::-1]))).status
        == 0
    )


@pytest.mark.parametrize(
    ("old", "new"), [("\n1,1,0.25", "\n1,1,0.2500001"), ("\n0,0,0.0\n1,1,", "\n0,1,0.0\n1,0,")]
)
def test_verify_notices_a_changed_score(cli, table, write, tmp_path, old, new):
    cli("certify", table, "--output", tmp_path / "c.json")
    ran = cli("verify", tmp_path / "c.json", write("other.csv", TABLE.replace(old, new)))
    assert (ran.status, "not the certified data" in ran.out) == (1, True)


@pytest.mark.parametrize("field", ["bound", "estimate", "confidence"])
def test_verify_notices_an_edited_number(cli, table, write, field):
    edited = cli("certify", table, "--json").json
    edited[field] += 1e-6
    ran = cli("verify", write("c.json", json.dumps(edited)), table)
    assert (ran.status, field in ran.out) == (1, True)


def test_the_planned_number_of_examples_meets_the_margin_and_little_more(cli):
    ran = cli("plan", "--score", 0.8, "--margin", 0.02, "--candidates", 10, "--json")

    def margin(n):
        result = bb.certify(np.arange(n) < 0.8 * n, tried=10)
        return result.estimate - result.bound

    assert ran.json["is_estimate"]
    assert margin(ran.json["n"]) <= 0.02 < margin(int(0.97 * ran.json["n"]))


def test_a_two_sided_plan_covers_the_wider_side():
    low, high = (bb.plan(score=score, margin=0.02, two_sided=True).n for score in (0.02, 0.98))
    assert low == high > 300


def test_a_pilot_supplies_the_spread(rng):
    planned = bb.plan(rng.beta(30, 10, 500), margin=0.005)
    result = bb.certify(rng.beta(30, 10, planned.n))
    assert result.estimate - result.bound == pytest.approx(0.005, rel=0.1)
    assert "estimate, not a guarantee" in str(planned)


@pytest.mark.parametrize(
    ("score", "margin", "power", "count"),
    [(0.8, 0.02, 0.8, 1), (0.5, 0.05, 0.9, 10), (0.95, 0.03, 0.8, 3), (0.1, 0.05, 0.6, 1)],
)
def test_a_gate_passes_about_as_often_as_planned(score, margin, power, count):
    n = bb.plan(score=score, margin=margin, power=power, candidates=count).n
    passes = np.arange(1, n + 1)
    is_met = stats.beta.ppf(0.05 / count, passes, n - passes + 1) >= score - margin
    assert stats.binom.pmf(passes, n, score)[is_met].sum() == pytest.approx(power, abs=0.04)


def test_a_pilot_with_a_baseline_and_a_power_plans_for_compare(rng):
    old = rng.random(400)
    new = np.clip(old + (rng.random(400) < 0.3) * rng.normal(0, 0.2, 400), 0, 1)
    planned = bb.plan({"a": old, "b": new}, baseline="a", margin="2%", power=0.8)
    leads = rng.choice((new - old + 1) / 2, (planned.n, 600))
    rate = np.mean(2 * exact_tail(leads, 0.025) - 1 >= planned.estimate - 0.02)
    assert (planned.job, rate) == ("compare", pytest.approx(0.8, abs=0.05))


@pytest.mark.parametrize(
    "arguments",
    ["", "--score 0.5 --disagree 0.1", "--disagree 10", "--score 0.5 --power 80", "--score 2"],
)
def test_a_plan_needs_one_sensible_basis(cli, arguments):
    assert cli("plan", "--margin", "2%", *arguments.split()).status == 2
