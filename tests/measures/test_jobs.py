"""Every measure through certify and compare, with all that those offer."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.claims.measures import MEASURES
from bayesbounds.errors import InputError

OF_SCORES = {
    "p90": {"measure": "p90", "lower_is_better": True},
    "macro": {"macro": "w"},
    "weight": {"weight": "w", "max_weight": 3},
    "per": {"per": "w", "max_weight": 3, "lower_is_better": True},
    "clip": {"clip": True, "score_range": (0.1, 0.9)},
}
OPTIONS = OF_SCORES | {
    kind.name: {"truth": "y", "measure": kind.name} for kind in MEASURES if kind.reads != "scores"
}
each_measure = pytest.mark.parametrize("name", OPTIONS)


@pytest.fixture
def table(rng):
    y = rng.integers(0, 2, 240)
    chances = {
        name: (1 / (1 + np.exp(skill * (1 - 2 * y) - rng.normal(size=240)))).round(2)
        for name, skill in (("a", 2), ("b", 1), ("c", 0))
    }
    beside = {"y": y, "w": rng.integers(1, 4, 240), "part": rng.choice(["east", "west"], 240)}
    return pd.DataFrame({"id": range(240), **beside, **chances})


def options_for(name, **more):
    return {"column": ["a", "b", "c"], **OPTIONS[name], **more}


def flags(options):
    for option, value in options.items():
        flag = f"--{option.replace('_', '-')}"
        if isinstance(value, list):
            yield from (word for one in value for word in (flag, one))
        else:
            yield flag
            yield from () if value is True else value if isinstance(value, tuple) else [value]


def bounds(result):
    return {one.name: pytest.approx(one.bound, abs=1e-9) for one in result.candidates}


@each_measure
def test_the_command_saves_what_python_gives_and_it_verifies(name, table, tmp_path, cli):
    path, saved = tmp_path / "table.csv", tmp_path / "saved.json"
    table.to_csv(path, index=False)
    options = options_for(name, by="part", baseline="c", two_sided=True)
    ran = cli("certify", path, *flags(options), "--output", saved, "--markdown")
    result = bb.load_certificate(saved)
    assert (ran.status, result.settings.noun in ran.out) == (0, True)
    assert bounds(result) == bounds(bb.certify(table[::-1], **options))
    assert bb.verify(saved, path)
    table.loc[5, "a"] = 0.999
    assert not bb.verify(saved, table)


@each_measure
def test_the_choice_and_the_slices_are_paid_for(name, table):
    exact = {"method": "exact-tail"}
    result = bb.certify(table, **options_for(name, by="part", **exact))
    alone = options_for(name, column=["b"], **exact)
    assert bb.certify(table, **alone, confidence=1 - 0.05 / 6).bound == bounds(result)["b"]
    east = bb.certify(table[table.part == "east"], **alone, confidence=1 - 0.05 / 12)
    assert east.bound == bounds(result.slices[0])["b"]


@each_measure
def test_compare_and_ranks_bracket_the_observed_lead(name, table):
    result = bb.certify(table, **options_for(name, ranks=True, against_all=True))
    best, _, worst = result.candidates
    lead = bb.compare(table, old=worst.name, new=best.name, **options_for(name))
    assert lead.estimate == pytest.approx(abs(best.estimate - worst.estimate))
    assert (lead.old_estimate, lead.new_estimate) == pytest.approx((worst.estimate, best.estimate))
    assert lead.lower < lead.estimate < lead.upper
    assert (worst.best_rank > 1) >= (worst.name in result.beaten)
    assert result.settings.noun in str(lead)


def test_compare_reads_a_file_of_predictions_for_each_run(table, tmp_path, cli):
    for name in "ca":
        run = table[["id", "y"]].assign(prediction=table[name].round().astype(int))
        run.to_csv(tmp_path / f"{name}.csv", index=False)
    arguments = ("--truth", "y", "--measure", "macro-f1", "--json")
    result = cli("compare", tmp_path / "c.csv", tmp_path / "a.csv", *arguments).json
    right = table[["a", "c"]].round().eq(table.y, axis=0)
    assert (result["verdict"], result["fixed"]) == ("better", (right.a & ~right.c).sum())


def test_a_gate_judges_the_measure(table, tmp_path, cli):
    (table[["a", "b"]] * 900).to_csv(path := tmp_path / "latency.csv", index=False)
    arguments = ("certify", path, "--measure", "median", "--lower-is-better", "--at-most")
    assert (cli(*arguments, 800).status, cli(*arguments, 100).status) == (0, 1)
    assert "median" in cli(*arguments, 800, "--json").json["gate"]["judged"]


def test_a_bound_without_an_end_saves_prints_and_draws(tmp_path):
    latencies = {"a": [3, 9, 4], "b": [5, None, 8]}
    result = bb.certify(latencies, measure="p95", lower_is_better=True)
    result.save(tmp_path / "saved.json")
    assert (result.bound, result.vacuous, result.candidates[1].estimate) == (np.inf, True, np.inf)
    assert bb.verify(tmp_path / "saved.json", latencies)
    assert "says nothing" in str(result)
    lead = bb.compare(latencies, old="a", new="b", measure="p95", lower_is_better=True)
    assert (lead.verdict, "No margin would pass" in str(lead)) == ("undecided", True)
    assert all(one.plot().axes for one in (result, lead))


@pytest.mark.parametrize("name", ["f1", "macro-f1", "auc", "per", "macro"])
def test_partitions_merge(name, table):
    options = options_for(name, baseline="c")
    frame = dd.from_pandas(table.sort_values(["y", "w"], ignore_index=True), npartitions=5)
    assert bounds(bb.certify(frame, **options)) == bounds(bb.certify(table, **options))


@pytest.mark.xdist_group("cluster")
def test_counts_run_on_a_cluster(table, cluster):
    frame, options = dd.from_pandas(table, npartitions=3), options_for("f1")
    result = bb.certify(frame, scheduler=cluster.scheduler_address, **options)
    assert bounds(result) == bounds(bb.certify(table, **options))


def test_pass_at_k_scores_each_example_from_its_repeats():
    passes = np.resize(np.arange(5), 60)
    tries = pd.DataFrame(
        {"id": np.repeat(range(60), 4), "score": (np.arange(4) < passes[:, None]).ravel()}
    )
    result = bb.certify(tries, measure="pass@2")
    assert result.bound == pytest.approx(bb.certify(np.take([0, 3 / 6, 5 / 6, 1, 1], passes)).bound)
    with pytest.raises(InputError, match="at least 5 rows"):
        bb.certify(tries, measure="pass@5")
    with pytest.raises(InputError, match="at least 2 rows"):
        bb.certify(tries[::4], measure="pass@2")
    with pytest.raises(InputError, match="no pass or fail"):
        bb.certify(tries.assign(score=tries.score / 2), measure="pass@2")


def test_clip_says_what_it_bounds():
    result = bb.certify([3, 40, 7, -1], clip=True, score_range=(0, 10))
    assert "changed 2 values" in str(result)
    assert "true clipped score" in str(result)


def test_each_candidate_may_have_its_own_denominator(table):
    runs = [table[["id"]].assign(model=m, cost=table[m], solved=table[m] > 0.3) for m in "ab"]
    options = {"per": "solved", "lower_is_better": True}
    both = bb.certify(pd.concat(runs), **options)
    assert bb.certify(runs[1], confidence=0.975, **options).bound == bounds(both)["b"]


@pytest.mark.parametrize("name", ["f1", "auc", "p90"])
def test_repeats_that_differ_are_refused(name, table):
    twice = pd.concat([table, table.assign(a=1 - table.a)])
    with pytest.raises(InputError, match="independent"):
        bb.certify(twice, **options_for(name))
    expected = bounds(bb.certify(table, **options_for(name)))
    assert bounds(bb.certify(twice, **options_for(name, repeats="first"))) == expected
    assert bounds(bb.certify(pd.concat([table] * 3), **options_for(name))) == expected


def test_means_take_groups(table):
    table["user"], table["w"] = table.id // 4, table.id // 80
    means = table.groupby("user")[["a", "b", "c", "w"]].mean()
    grouped = bb.certify(table, **options_for("macro", group="user"))
    assert bounds(grouped) == bounds(bb.certify(means, **options_for("macro")))
    assert bb.certify(table, **options_for("brier", group="user")).n == 60
    with pytest.raises(InputError, match="different values of 'part'"):
        bb.certify(table, **options_for("macro", macro="part", group="user"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "f2"}, "must be one of"),
        ({"measure": "p100"}, "between p0 and p100"),
        ({"measure": "f1"}, "needs --truth"),
        ({"measure": "median", "truth": "y"}, "measure of scores"),
        ({"measure": "f1", "truth": "y", "group": "part"}, "independent rows"),
        ({"measure": "f1", "truth": "y", "lower_is_better": True}, "higher is better"),
        ({"measure": "f1", "truth": "y", "macro": "part"}, "has none"),
        ({"measure": "auc", "truth": "y", "mixture": True}, "own theorem"),
        ({"measure": "median", "method": "betting"}, "own theorem"),
        ({"weight": "w"}, "needs --max-weight"),
        ({"weight": "w", "max_weight": 2}, "3 is above 2"),
        ({"weight": "w", "max_weight": 3, "macro": "part"}, "only one"),
        ({"per": "w"}, "lower end for a rate needs --max-weight"),
        ({"per": "w", "lower_is_better": True, "two_sided": True}, "needs --max-weight"),
        ({"per": "w", "lower_is_better": True, "score_range": (0, 0.5)}, "outside the range"),
    ],
)
def test_what_no_theorem_covers_is_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        bb.certify(table, column=["a", "b"], **options)


def test_help_lists_every_measure(cli):
    shown = cli("certify", "--help").out
    assert all(kind.name.removesuffix("1") in shown for kind in MEASURES)


def test_compare_picks_two_models_from_a_long_table_of_words(table, tmp_path, cli):
    words = table[[*"yabc"]].map(lambda x: "spam" if x >= 0.5 else "ham").assign(id=table.id)
    long = words.melt(["id", "y"], var_name="model", value_name="prediction")
    long.to_csv(path := tmp_path / "long.csv", index=False)
    options = {"truth": "y", "measure": "f1", "old": "c", "new": "a"}
    saved = tmp_path / "saved.json"
    ran = cli("compare", path, *flags(options), "--positive", "spam", "--output", saved, "--json")
    assert ran.json["lower"] == pytest.approx(bb.compare(table, **options).lower)
    assert (ran.json["read"]["metric"], cli("verify", saved, path).status) == (None, 0)


def test_compare_takes_predictions_and_their_truth_as_arrays(table):
    expected = bb.compare(table, old="c", new="a", truth="y", measure="recall", by="part")
    old, new, truth = (["yes" if x >= 0.5 else "no" for x in table[name]] for name in "cay")
    as_lists = bb.compare(old, new, truth=truth, measure="recall", by=[*table.part])
    by_index = bb.compare(table.c, table.a[::-1], truth=table.y, measure="recall", by=table.part)
    assert as_lists.slices == by_index.slices == expected.slices
    assert bb.certify(new, truth=truth).estimate == np.equal(new, truth).mean()
    with pytest.raises(InputError, match="name one of their columns"):
        bb.compare(table[["id", "a"]], table[["id", "c"]], truth=table.y)


def test_runs_that_disagree_about_the_truth_are_refused(table):
    old, new = table[["id", "y", "a"]], table[["id", "y", "b"]].assign(y=table.y[::-1].to_numpy())
    with pytest.raises(InputError, match="different values of 'y'"):
        bb.compare(old, new, truth="y")


def test_changes_are_in_the_cells_own_units_and_auc_has_none(table):
    old, new = [30, 900, None, 40], [35, 20, 10, None]
    result = bb.compare(old, new, measure="median", lower_is_better=True)
    assert [(one.old, one.new, one.is_fixed) for one in result.changes] == [
        (30, 35, False),
        (900, 20, True),
    ]
    result = bb.compare(table, old="c", new="a", truth="y", measure="auc")
    assert (result.fixed, result.broken, "fixed)" in str(result)) == (None, None, False)
