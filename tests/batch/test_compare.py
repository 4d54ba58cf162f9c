"""`compare`: its verdicts, their error rates, and what it says besides."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesbounds as bb
from bayesbounds.inequalities import exact_tail
from tests.references import multinomial, samples_of


def runs(fixed, broken, same):
    """Two 0/1 runs with these counts."""
    old = [0] * fixed + [1] * broken + [1] * same
    return np.array(old, float), np.array([1] * fixed + [0] * broken + [1] * same, float)


@pytest.fixture
def files(write):
    def call(fixed, broken, same):
        return [
            write(name, "id,score\n" + "".join(f"q{i},{x:g}\n" for i, x in enumerate(run)))
            for name, run in zip(("main.csv", "branch.csv"), runs(fixed, broken, same), strict=True)
        ]

    return call


@pytest.mark.parametrize(
    ("counts", "margin", "verdict", "status"),
    [
        ((30, 5, 165), "0", "better", 0),
        ((30, 5, 165), "5%", "better", 0),
        ((5, 5, 190), "5%", "no worse", 0),
        ((0, 12, 988), "0.05", "no worse", 0),
        ((5, 5, 190), "0", "undecided", 3),
        ((5, 15, 180), "5%", "undecided", 3),
        ((2, 40, 158), "5%", "worse", 1),
        ((0, 12, 988), "0", "worse", 1),
    ],
)
def test_each_verdict_has_its_words_and_its_exit_status(
    cli, files, counts, margin, verdict, status
):
    arguments = ["compare", *files(*counts), "--margin", margin]
    ran, found = cli(*arguments), cli(*arguments, "--json").json
    assert (ran.status, ran.out.partition(":")[0]) == (status, verdict.capitalize())
    assert (found["verdict"], found["gate"]["met"]) == (verdict, status == 0)
    assert (found["fixed"], found["broken"], found["n"]) == (*counts[:2], sum(counts))
    assert ("refute" in ran.out) == (verdict == "worse")
    assert cli(*arguments, "--markdown").out.splitlines()[1].startswith(f"**{verdict.capitalize()}")


def test_each_end_has_half_of_delta():
    result = bb.compare(np.full(50, 0.5), np.full(50, 0.5), confidence=0.9)
    assert result.lower == pytest.approx(0.05 ** (1 / 50) - 1, rel=1e-5)
    assert result.upper == pytest.approx(1 - 0.05 ** (1 / 50), rel=1e-5)
    assert result.shares == pytest.approx({"leads": 0.1})


def test_the_interval_is_the_exact_tail_on_paired_differences(rng):
    old, new = rng.random((2, 200)) * 20
    result = bb.compare(old, new, score_range=(0, 20), lower_is_better=True)
    gains = (old - new) / 40 + 0.5
    assert result.estimate == pytest.approx(np.mean(old - new))
    assert (result.old_estimate, result.new_estimate) == pytest.approx((old.mean(), new.mean()))
    assert result.lower == pytest.approx(40 * exact_tail(gains, 0.025) - 20, abs=1e-5)
    assert result.upper == pytest.approx(20 - 40 * exact_tail(1 - gains, 0.025), abs=1e-5)
    assert (result.fixed, result.broken) == ((new < old).sum(), (new > old).sum())


def test_a_change_that_is_worse_by_the_margin_passes_at_most_half_of_delta():
    n, margin = 11, 0.15
    fixed = np.linspace(0, (1 - margin) / 2, 60)
    laws = np.column_stack([fixed, fixed + margin, np.maximum(1 - 2 * fixed - margin, 0)])
    passes, fails = np.zeros((2, len(laws)))
    for counts, _ in samples_of([0, 1, 2], n):
        verdict = bb.compare(*runs(*counts), margin=margin, confidence=0.6).verdict
        passes += multinomial(counts, laws) * (verdict in ("better", "no worse"))
        fails += multinomial(counts, laws) * (verdict == "worse")
    assert 0.1 < passes.max() <= 0.2
    assert fails.max() <= 0.2


def test_at_the_planned_size_an_equal_run_passes_as_often_as_planned():
    n, rate = bb.plan(disagree=0.1, margin="5%").n, 0
    for differ in range(15, 62):
        fixed = np.arange(differ + 1)
        rows = np.arange(n)[:, None]
        leads = np.select([rows < fixed, rows < differ], [1, 0], 0.5)
        passes = 2 * exact_tail(leads, 0.025) - 1 >= -0.05
        rate += stats.binom.pmf(differ, n, 0.1) * stats.binom.pmf(fixed, differ, 0.5)[passes].sum()
    assert rate == pytest.approx(0.8, abs=0.04)


def test_an_undecided_result_gives_a_margin_that_passes_and_a_size_that_settles():
    result = bb.compare(*runs(12, 8, 180))
    assert bb.compare(*runs(12, 8, 180), margin=result.passing_margin).passed
    printed = str(result).partition("A margin of ")[2].split()[0]
    assert bb.compare(*runs(12, 8, 180), margin=printed).passed
    times = result.examples_to_settle // 200
    assert bb.compare(*runs(12 * times, 8 * times, 180 * times)).verdict == "better"
    assert bb.compare(*runs(4 * times, 3 * times, 60 * times)).verdict == "undecided"
    assert bb.compare(*runs(8, 12, 180)).examples_to_settle == result.examples_to_settle


def test_no_size_settles_a_lead_that_is_on_the_margin():
    result = bb.compare(*runs(5, 5, 90))
    assert (result.examples_to_settle, "would not settle" in str(result)) == (None, True)
    assert bb.compare(*runs(50, 5, 90)).passing_margin is None


def test_a_missing_score_counts_against_each_end():
    old, new = runs(10, 10, 80)
    new[-5:] = np.nan
    result = bb.compare(old, new)
    assert result.lower == bb.compare(old, np.nan_to_num(new)).lower
    assert result.upper == bb.compare(old, np.nan_to_num(new, nan=1)).upper
    assert (result.missing, result.broken) == ({"new": 5}, 10)
    assert "5 missing scores" in str(result)


def test_the_largest_changes_are_listed_by_id_whatever_the_order(rng):
    table = pd.DataFrame({"id": [f"q{i}" for i in range(300)], "a": rng.random(300) / 10 + 0.45})
    table["b"] = table.a + rng.uniform(-0.01, 0.01, 300)
    table.loc[[7, 250, 99], "b"] = [0.1, 0, 1]
    result = bb.compare(table, old="a", new="b", top=3)
    assert [(one.id, one.new, one.is_fixed) for one in result.changes] == [
        ("q250", 0, False),
        ("q7", 0.1, False),
        ("q99", 1, True),
    ]
    assert bb.compare(table[::-1], old="a", new="b", top=3) == result
    assert len(bb.compare(table, old="a", new="b").changes) == 10


@pytest.fixture
def sliced(write):
    """Better overall, but worse on law and too small to judge on art."""
    counts = {"math": (120, 0, 280), "law": (0, 40, 160), "art": (0, 0, 10)}
    rows = [(name, *pair) for name in counts for pair in zip(*runs(*counts[name]), strict=True)]
    lines = (f"{i},{name},{old:g},{new:g}\n" for i, (name, old, new) in enumerate(rows))
    path = write("both.csv", "id,topic,a,b\n" + "".join(lines))
    return ["compare", path, "--old", "a", "--new", "b", "--by", "topic", "--margin", "5%"]


def test_each_slice_has_a_verdict_and_can_be_made_to_count(cli, sliced):
    ran = cli(*sliced, "--json")
    verdicts = {one["name"]: one["verdict"] for one in ran.json["slices"]}
    assert verdicts == {"art": "undecided", "law": "worse", "math": "better"}
    assert (ran.status, ran.json["verdict"]) == (0, "better")
    assert ran.json["slices"][0]["lower"] == pytest.approx((0.05 / 2 / 3 / 2) ** 0.1 - 1, rel=1e-5)
    assert "surely worse where topic is law" in cli(*sliced).out
    ran = cli(*sliced, "--each-slice")
    assert (ran.status, ran.out.splitlines()[0].endswith("where topic is law.")) == (1, True)
    ran = cli(*sliced[:-1], "35%", "--each-slice", "--json")
    assert (ran.status, ran.json["passing_margin"]) == (3, -ran.json["slices"][0]["lower"])
    assert cli(*sliced[:-1], "50%", "--each-slice").status == 0


def test_slices_are_in_the_plot_and_the_frame(cli, sliced, tmp_path):
    cli(*sliced, "--output", tmp_path / "c.json", "--plot", tmp_path / "p.svg")
    assert "law" in (tmp_path / "p.svg").read_text(encoding="utf-8")
    frame = bb.load_certificate(tmp_path / "c.json").to_frame()
    assert frame.verdict.tolist() == ["better", "undecided", "worse", "better"]
    assert cli("verify", tmp_path / "c.json", sliced[1]).status == 0


def test_verify_checks_the_files_their_order_and_the_verdict(cli, files, write, tmp_path):
    paths, saved = files(5, 15, 180), tmp_path / "c.json"
    cli("compare", *paths, "--margin", "5%", "--output", saved)
    assert cli("verify", saved, *paths).status == 0
    assert cli("verify", saved, *paths[::-1]).status == 1
    edited = json.loads(saved.read_text(encoding="utf-8")) | {"verdict": "no worse"}
    ran = cli("verify", write("edited.json", json.dumps(edited)), *paths)
    assert (ran.status, "verdict" in ran.out) == (1, True)
    assert bb.verify(bb.compare(*runs(3, 4, 5)), runs(3, 4, 5))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"margin": -0.01}, "margin"),
        ({"margin": 2}, "2%"),
        ({"margin": "2%", "score_range": (0, 5)}, "own units"),
        ({"each_slice": True}, "--by"),
        ({"top": 0}, "top"),
        ({"baseline": "a"}, "no option"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(bb.InputError, match=cause):
        bb.compare(*runs(3, 4, 5), **options)
