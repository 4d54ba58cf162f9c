import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesbounds as bb


@pytest.fixture
def log(rng):
    action = rng.choice(3, 3000, p=[0.5, 0.25, 0.25])
    reward = (rng.random(3000) < np.array([0.2, 0.4, 0.7])[action]) * 1
    return pd.DataFrame({"action": action, "reward": reward, "logged": np.where(action, 0.25, 0.5)})


def always(log):
    return {f"always {arm}": log.action == arm for arm in range(3)}


def test_the_best_policy_its_lead_and_its_effective_size(log):
    result = bb.certify_policies(log.reward, log.logged, always(log))
    assert result.best == "always 2"
    assert 0.55 < result.bound < 0.7
    assert 0.2 < result.lead.bound < 0.7 - 0.375
    assert result.effective_sample_size["always 2"] == pytest.approx((log.action == 2).sum())


def test_a_fixed_logger_gets_the_exact_tail_which_is_tighter(log):
    fixed = bb.certify_policies(log.reward, log.logged, always(log), fixed_logger=True)
    wins = log.reward[log.action == 2].sum()
    assert fixed.bound == pytest.approx(4 * stats.beta.ppf(0.025 / 3, wins, 3001 - wins), rel=1e-5)
    assert fixed.bound > bb.certify_policies(log.reward, log.logged, always(log)).bound


def test_costs_on_another_range_only_relabel_the_result(log):
    costs = bb.certify_policies(
        5 - 10 * log.reward, log.logged, always(log), score_range=(-5, 5), lower_is_better=True
    )
    assert costs.bound == pytest.approx(
        5 - 10 * bb.certify_policies(log.reward, log.logged, always(log)).bound
    )


def test_chosen_actions_equal_their_probabilities(log, cli, write):
    expected = bb.certify_policies(log.reward, log.logged, {"p": log.action == 2}).bound
    assert (
        bb.certify_policies(log.reward, log.logged, np.full(3000, 2), actions=log.action).bound
        == expected
    )
    for table in (log.assign(p=2), log.assign(action=log.action.map("xyz".__getitem__), p="z")):
        assert (
            cli("policy", write("log.csv", table.to_csv(index=False)), "--json").json["bound"]
            == expected
        )


def test_the_open_bandit_datasets_columns_and_verify(log, cli, write, tmp_path):
    renamed = log.set_axis(["item_id", "click", "propensity_score"], axis=1)
    table = renamed.assign(position=1, user_feature_0="ab", **{"user-item_affinity_0": 0.0})
    path = write("obd.csv", table.to_csv())
    assert "--uniform" in cli("policy", path).err
    assert "fewer than" in cli("policy", path, "--uniform", 2).err
    ran = cli("policy", path, "--uniform", 3, "--json", "--output", tmp_path / "c.json")
    assert (
        ran.json["bound"] == bb.certify_policies(log.reward, log.logged, np.full(3000, 1 / 3)).bound
    )
    assert cli("verify", tmp_path / "c.json", path).status == 0
    assert cli("verify", tmp_path / "c.json", write("other.csv", table[1:].to_csv())).status == 1


@pytest.mark.parametrize(
    ("column", "value"),
    [(0, np.nan), (0, 2), (1, 0), (1, -0.5), (1, 50), (1, np.nan), (2, 1.5), (2, np.nan)],
)
def test_a_bad_value_is_refused_by_row(column, value):
    table = np.full((3, 9), 0.5)
    table[column, 7] = value
    with pytest.raises(bb.InputError, match="row 7"):
        bb.certify_policies(*table)


@pytest.mark.parametrize("fixed", [False, True])
def test_edges_give_sound_intervals(fixed):
    def interval(rewards, logged):
        result = bb.certify_policies(
            rewards, logged, np.full(len(logged), 0.5), two_sided=True, fixed_logger=fixed
        )
        return result.lower, result.upper

    assert interval([0] * 500, [0.5] * 500) == (0, pytest.approx(0.01, abs=0.01))
    assert interval([1], [1e-9]) == (0, 1)
    lower, upper = interval([1, 0] * 500, [1e-9] + [0.5] * 999)
    assert 0.4 < lower < 0.5 < upper < 0.6


def test_a_stated_least_probability_is_checked(log):
    with pytest.raises(bb.InputError, match="below --least-probability"):
        bb.certify_policies(log.reward, log.logged, always(log), least_probability=0.3)


def test_a_column_that_cannot_be_a_policy_is_refused(log):
    with pytest.raises(bb.InputError, match="'feature' cannot be a policy"):
        bb.certify_policies(log.reward, log.logged, {"feature": np.full(3000, 0.75)})
