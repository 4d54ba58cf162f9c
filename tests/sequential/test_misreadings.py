"""Tables that could be misread are asked about, and the advice in a refusal works."""

import shlex

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb

RNG = np.random.default_rng(0)
ARM, ACTION = RNG.integers(2, size=600), RNG.integers(3, size=600)
WON = (RNG.random(600) < 0.1 + 0.3 * ARM) * 1
EVEN = {"arm": "variant", "arms": {"0": 0.5, "1": 0.5}}
TEST = pd.DataFrame({"user_id": range(1000, 1600), "variant": ARM, "converted": WON})
LOG = pd.DataFrame({"action": ACTION, "propensity": 1 / 3, "reward": WON})
ARMS = ["--arm", "variant", "--arms", "0=0.5,1=0.5"]


def commands(ran):
    return [shlex.split(line)[1:] for line in ran.err.splitlines() if line.startswith("    ")]


@pytest.mark.parametrize(("lower", "said"), [(None, "Higher is taken"), (True, "Lower is taken")])
def test_a_lead_or_a_choice_states_its_direction(lower, said):
    pair = {"a": WON, "b": ARM}
    results = [
        bb.monitor(TEST, **EVEN, lower_is_better=lower),
        bb.monitor(pair, lower_is_better=lower),
        bb.monitor(pair, baseline="a", lower_is_better=lower),
        bb.certify_policies(LOG, uniform=3, lower_is_better=lower),
    ]
    for result in results:
        assert said in result.to_markdown().partition("<details>")[0]


def test_the_name_of_a_loss_asks_for_the_direction_however_it_comes():
    rows = TEST.rename(columns={"converted": "error"})
    indexed = rows.set_index("user_id")
    calls = [
        lambda: bb.monitor(rows, **EVEN),
        lambda: bb.monitor(rows.error, arm=ARM, arms=EVEN["arms"]),
        lambda: bb.monitor(indexed.error, arm=indexed.variant, arms=EVEN["arms"]),
        lambda: bb.monitor(TEST.assign(metric="error"), **EVEN),
        lambda: bb.certify_policies(rows.error, 0.5, {"a": ARM}),
    ]
    for call in calls:
        with pytest.raises(bb.AmbiguousError, match="direction"):
            call()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("treatment", ARM),
        ("is_treated", ARM == 1),
        ("bucket", ARM),
        ("treated", np.array(["no", "yes"])[ARM]),
        ("arm", ARM + 1),
        ("variant", np.array(["old", "new"])[ARM]),
        ("group", np.array(["control", "b"])[ARM]),
    ],
)
def test_a_column_named_like_an_arm_is_a_question(cli, save, name, values):
    rows = pd.DataFrame({name: values, "converted": WON})
    as_arms, pooled, *_ = commands(cli("monitor", save(rows), "--json"))
    lead = WON[ARM == 1].mean() - WON[ARM == 0].mean()
    assert cli(*as_arms).json["estimate"] == pytest.approx(lead)
    assert cli(*pooled).json["estimate"] == pytest.approx(WON.mean())
    with pytest.raises(bb.AmbiguousError) as refusal:
        bb.monitor(rows)
    final = bb.monitor(rows, **refusal.value.readings[0].options).final
    assert final.estimate == pytest.approx(lead)


def test_scores_may_be_named_after_arms():
    for rows in (
        {"control": WON, "treatment": ARM},
        {"a": WON, "treatment": RNG.random(600)},
        {"treatment": ARM},
        {"group": np.array(["x", "y"])[ARM], "score": WON},
    ):
        assert bb.monitor(pd.DataFrame(rows)).final.n == 600


@pytest.mark.parametrize("options", [[], ["--ignore", "p_2"]])
@pytest.mark.parametrize(
    "chances",
    [[[0.1, 0.2, 0.7]] * 600, RNG.dirichlet([1, 1, 1], 600).round(2), np.eye(3)[ACTION[::-1]]],
    ids=["constant", "rounded", "one action"],
)
def test_one_policys_distribution_is_not_several_targets(cli, save, chances, options):
    log = LOG.join(pd.DataFrame(chances).add_prefix("p_"))
    ran = cli("policy", save(log), *options)
    assert (ran.status, "sum to 1" in ran.err) == (2, True)
    assert all("--target" in command for command in commands(ran))
    log["target"] = np.asarray(chances)[range(600), ACTION]
    assert cli("policy", save(log), "--target", "target").status == 0


def test_the_policies_that_each_take_one_action_may_sum_to_one():
    log = LOG.assign(action=ACTION + 5, **{f"always_{a}": (a == ACTION) * 1 for a in range(3)})
    assert len(bb.certify_policies(log).candidates) == 3


@pytest.mark.parametrize("arms", [{False: 0.5, True: 0.5}, {0: 0.5, 1: 0.5}])
@pytest.mark.parametrize("kind", [bool, int])
def test_an_arm_may_be_a_boolean(arms, kind):
    final = bb.monitor(TEST.astype({"variant": kind}), arm="variant", arms=arms).final
    assert final.lower == bb.monitor(TEST, **EVEN).final.lower


def test_a_boolean_action_is_its_number():
    log = pd.DataFrame({"action": ARM == 1, "logged": 0.5, "reward": WON, "new": 1})
    results = [
        bb.certify_policies(log, target_action="new"),
        bb.certify_policies(WON, 0.5, log[["new"]], actions=log.action),
        bb.certify_policies(WON, 0.5, log[["new"]] == 1, actions=log.action),
    ]
    assert [r.estimate for r in results] == pytest.approx([2 * (WON * ARM).mean()] * 3)
    with pytest.raises(bb.AmbiguousError, match="probabilities or actions"):
        bb.certify_policies(log)


@pytest.mark.parametrize(
    ("command", "rows", "column", "options", "advice"),
    [
        ("policy", LOG.assign(new=2), "new", ["--target-action", "new"], "Fill in the action"),
        ("policy", LOG.assign(new=0.3), "new", ["--target", "new"], "Write 0"),
        ("policy", LOG, "reward", ["--uniform", 3], "Write 0"),
        ("monitor", TEST, "converted", ARMS, 'Write 0 if it means "did not convert"'),
        ("monitor", TEST, "user_id", ARMS, "Fill it in"),
    ],
)
def test_an_empty_cell_gets_advice_that_applies(cli, save, command, rows, column, options, advice):
    rows = rows.assign(**{column: rows[column].where(rows.index != 7)})
    ran = cli(command, save(rows), *options)
    assert (advice in ran.err, "--s" in ran.err) == (True, False)


@pytest.mark.parametrize(("command", "advice"), [("monitor", "--state"), ("policy", "Join them")])
def test_a_second_file_is_told_where_to_go(cli, command, advice):
    ran = cli(command, "a.csv", "b.csv")
    assert (ran.status, advice in ran.err) == (2, True)


@pytest.mark.parametrize(("rows", "options"), [(TEST, ARMS), (TEST.assign(variant="a"), [])])
def test_a_resumed_run_reports_the_same_roles(feed, rows, options):
    first, second = (feed(part, *options).json["read"]["roles"] for part in (rows[:300], rows))
    assert list(first.items()) == list(second.items())


@pytest.mark.parametrize("start", [pd.Timestamp("2026-03-01"), 1_772_323_200_000])
def test_rows_may_share_a_time(cli, save, start):
    step = 1000 if isinstance(start, int) else pd.Timedelta(seconds=1)
    rows = TEST.drop(columns="user_id").assign(ts=[start + row // 2 * step for row in range(600)])
    result = cli("monitor", save(rows), "--json", *ARMS).json
    assert (result["n"], result["read"]["roles"]["time"]) == (600, ["ts"])


def test_markdown_states_the_verdict_once():
    comment = bb.monitor(TEST, **EVEN, at_least=0).final.to_markdown()
    assert (comment.count("Met after"), comment.count("Gate")) == (1, 0)
