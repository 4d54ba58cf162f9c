import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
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


@pytest.mark.parametrize("said", [0.215, 0.2])
def test_wrong_probabilities_are_refused(log, said):
    with pytest.raises(bb.InputError, match=r"'always [12]' cannot be a policy.*wrong or rounded"):
        bb.certify_policies(log.reward, np.where(log.action, said, 0.5), always(log))


def test_rounded_probabilities_are_refused(rng):
    with pytest.raises(bb.InputError, match=r"1\.010 times"):
        bb.certify_policies(rng.random(2000), 0.33, np.full(2000, 1 / 3))


def test_the_report_shows_mean_weights_and_what_the_lead_is_over(log):
    result = bb.certify_policies(log.assign(p=2))
    weight = 4 * (log.action == 2).mean()
    assert result.to_frame().mean_weight.tolist() == pytest.approx([weight])
    assert f"{weight:.3f}" in str(result)
    assert "not the logger's final policy" in str(result)
    assert "Read 3,000 rows as 3,000 rounds" in str(result)


def test_every_interface_reads_a_log_alike(log, cli, save):
    table = log.assign(id=range(3000), greedy=2, soft=np.where(log.action == 2, 0.6, 0.2), step=1)
    for options in ({}, {"column": "soft"}, {"column": "greedy"}, {"ignore": "greedy"}):
        flags = [f"--{name}={value}" for name, value in options.items()]
        wanted = cli("policy", path := save(table), "--json", *flags).json
        for source in (path, table, pl.from_pandas(table), dd.from_pandas(table, npartitions=3)):
            result = bb.certify_policies(source, **options)
            assert (result.digest, result.bound) == (
                wanted["digest"],
                pytest.approx(wanted["bound"]),
            )
        assert len(result.candidates) == (1 if options else 2)


def test_series_are_matched_by_their_index(log):
    wanted = bb.certify_policies(log.reward, log.logged, always(log)).digest
    other = log.sort_values("action")
    assert bb.certify_policies(log.reward, other.logged, always(other)).digest == wanted
    chosen = {name: pd.Series(arm, other.index) for arm, name in enumerate(always(log))}
    assert (
        bb.certify_policies(log.reward, log.logged, chosen, actions=other.action).digest == wanted
    )


@pytest.mark.parametrize("name", ["id", "request_id", "impression"])
def test_a_pasted_log_is_refused_or_counted_once(log, cli, save, name):
    once = log.assign(p=2, **{name: [f"r{i}" for i in range(3000)]})
    pasted = save(pd.concat([once] * 3))
    ran = cli("policy", pasted)
    assert (ran.status, f"--group {name}" in ran.err) == (2, True)
    assert cli("policy", pasted, "--group", name, "--json").json["bound"] == pytest.approx(
        bb.certify_policies(once).bound
    )


@pytest.mark.parametrize("name", ["slate", "page_view", "timestamp"])
def test_the_rows_of_a_slate_are_one_round(cli, save, rng, tmp_path, name):
    slate, shown = np.repeat(np.arange(400), 6), np.repeat(rng.random(400) < 0.25, 6)
    rows = pd.DataFrame({name: slate, "click": rng.integers(2, size=2400), "t": shown * 1})
    rows = rows.assign(propensity=np.where(shown, 0.25, 0.75)).sample(frac=1, random_state=0)
    assert f"--group {name}" in cli("policy", save(rows), "--target", "t").err
    saved = tmp_path / "c.json"
    ran = cli("policy", save(rows), "--target", "t", "--group", name, "--json", "--output", saved)
    each = rows.groupby(name).mean()
    wanted = bb.certify_policies(each.click, each.propensity, each.t)
    arrays = bb.certify_policies(rows.click, rows.propensity, rows.t, group=rows[name])
    assert ran.json["n"] == arrays.n == 400
    assert [ran.json["bound"], arrays.bound] == pytest.approx([wanted.bound] * 2)
    assert ran.json["lead"]["bound"] == pytest.approx(wanted.lead.bound)
    assert bb.verify(saved, rows)
    assert not bb.verify(saved, rows.assign(**{name: rows[name] // 2}))


@pytest.mark.parametrize("name", ["user_id", "row"])
def test_a_user_may_come_back_but_a_row_may_not(log, name):
    table = log.assign(p=2, **{name: np.arange(3000) % 2500})
    assert bb.certify_policies(table).n == 3000
    with pytest.raises(bb.InputError, match=r"row 2500.*repeats an earlier id"):
        bb.certify_policies(table, id=name)
    with pytest.raises(bb.InputError, match="repeats an earlier id"):
        bb.certify_policies(pd.concat([table[:2500], table[100:130]]))


def test_slates_are_found_even_if_their_ids_seem_unique_at_first(rng):
    shown = np.tile(rng.random(2500) < 0.25, 4)
    rows = {"page_id": np.tile(range(2500), 4), "click": rng.integers(2, size=10_000), "p": shown}
    with pytest.raises(bb.InputError, match="group='page_id'"):
        bb.certify_policies(pd.DataFrame(rows).assign(logged=np.where(shown, 0.25, 0.75)))


def test_an_id_may_repeat_only_within_its_group(log):
    table = log.assign(p=2, id=np.arange(3000) // 2, slate=np.arange(3000) // 4)
    assert bb.certify_policies(table, group="slate", id="id").n == 750
    with pytest.raises(bb.InputError, match="repeats an earlier id"):
        bb.certify_policies(pd.concat([table, table.assign(slate=-1)]), group="slate", id="id")


@pytest.mark.parametrize("rows", [30, 3000])
def test_a_setting_is_not_a_policy(log, cli, save, rows):
    ran = cli(
        "policy",
        save(log[:rows].assign(p=np.where(log.action[:rows] == 0, 0.9, 0.05), epsilon=0.45)),
    )
    assert (ran.status, "--ignore epsilon" in ran.err) == (2, True)


def test_two_columns_that_could_be_the_reward_are_refused(log, cli, save):
    ran = cli(
        "policy", save(log.rename(columns={"reward": "conversion"}).assign(click=1)), "--uniform", 3
    )
    assert "--reward conversion" in ran.err
    assert "--reward click" in ran.err


def test_percentages_keep_their_size(log, cli, save):
    table = log.assign(reward=np.where(log.reward, "90%", "10%"), p=2)
    table["logged"] = np.where(log.action, "25%", "50%")
    result = cli("policy", save(table), "--score-range", 0, 100, "--json").json
    assert result["logged_value"] == pytest.approx(10 + 80 * log.reward.mean())
    assert result["mean_weight"]["p"] == pytest.approx(1, abs=0.1)


def test_a_stored_certificate_of_version_2_verifies(samples):
    assert bb.verify(samples / "policies.v2.json", samples / "policies.csv").differences == ()
