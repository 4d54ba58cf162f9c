"""Randomised tests: uneven splits, several metrics, and units that return."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln

import bayesbounds as bb
from tests.references import plausible

EVEN = {"old": 0.5, "new": 0.5}
ARMS = ("--arm", "bucket", "--arms", "old=0.5,new=1/2")


def trial(rng, n, share=0.5, rates=(0.1, 0.1)):
    new = rng.random(n) < share
    bought = (rng.random(n) < np.where(new, rates[1], rates[0])) * 1
    return pd.DataFrame({"bucket": np.where(new, "new", "old"), "bought": bought})


def test_a_fair_test_finds_its_effect_and_shows_each_arm(cli, save, rng):
    rows = trial(rng, 4000, rates=(0.1, 0.2))
    ran = cli("monitor", save(rows), *ARMS, "--at-least", 0, "--json")
    seen = rows.groupby("bucket").bought.agg(["size", "mean"])
    old, new = ran.json["arms"]
    assert (ran.status, old["n"], new["n"]) == (0, seen["size"].old, seen["size"].new)
    assert new["relative_lead"] == pytest.approx(seen["mean"].new / seen["mean"].old - 1)
    assert f"{new['relative_lead']:+.1%}" in cli("monitor", save(rows), *ARMS).out


def test_the_split_test_is_the_beta_ratio_after_every_row(rng):
    p = np.array([0.2, 0.3, 0.5])
    arm = rng.choice(3, 3000, p=[0.26, 0.3, 0.44])
    counts = np.cumsum(arm[:, None] == np.arange(3), axis=0)

    def log_beta(x):
        return gammaln(x).sum(axis=-1) - gammaln(x.sum(axis=-1))

    ratio = log_beta(100 * p + counts) - log_beta(100 * p) - counts @ np.log(p)
    row = int(np.argmax(ratio >= np.log(1000))) + 1
    watch = bb.Monitor(arms=dict(enumerate(p)))
    for part in np.array_split(arm, 17):
        watch.update(np.full(len(part), 0.5), part)
    failed = watch.snapshot().failed_split
    assert (failed.row, failed.counts) == (row, tuple(counts[row - 1]))
    band = bb.monitor(np.full(3000, 0.5), arm=arm, arms=dict(enumerate(p)))
    assert np.all(band.lower[row - 2] > -1)
    assert set(band.lower[row - 1 :].flat) | set(band.upper[row - 1 :].flat) == {-1, 1}


def test_a_failed_split_outlasts_later_rows_saves_and_merges(rng, state):
    watch, fair = bb.Monitor(arms=EVEN), bb.Monitor(arms=EVEN)
    watch.update(trial(rng, 2000).sort_values("bucket"), "bucket")
    watch.save(state)
    fair.update(trial(rng, 2000), "bucket")
    for monitor in (watch, bb.Monitor.load(state), fair.merge(watch), watch.merge(fair)):
        assert (monitor.lower, monitor.upper) == (-1, 1)
        assert "sorted by arm" in str(monitor)


def test_two_slightly_uneven_halves_fail_together():
    halves = [bb.Monitor(arms=EVEN) for _ in range(2)]
    for half in halves:
        half.update(np.zeros(1000), np.where(np.arange(1000) % 20 < 9, "new", "old"))
    assert [m.snapshot().failed_split is None for m in (*halves, halves[0].merge(halves[1]))] == [
        True,
        True,
        False,
    ]


def test_a_failed_split_is_bad_input_and_is_not_saved(feed, rng, state):
    ran = feed(trial(rng, 9000, 0.45, (0.052, 0.038)), *ARMS, "--at-least", 0)
    assert (ran.status, "not 50%" in ran.err, state.exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("stated", "true"),
    [([0.5, 0.5], [0.52, 0.48]), ([1 / 3] * 3, [0.35, 0.33, 0.32])],
    ids=["two arms", "three arms"],
)
def test_a_slightly_uneven_split_finds_no_effect(rng, stated, true):
    found = 0
    for _ in range(20):
        watch = bb.Monitor(arms=dict(enumerate(stated)))
        for arm in rng.choice(len(true), (12, 1000), p=true):
            watch.update(rng.random(1000) < 0.05, arm)
            if np.any((watch.lower > 0) | (watch.upper < 0)):
                found += 1
                break
    assert plausible(found, 20, 0.05)


def test_a_gate_must_hold_on_every_metric(cli, save, rng):
    rows = trial(rng, 6000, rates=(0.1, 0.3))
    rows = rows.assign(kept=1 - rows.bought, same=rng.integers(2, size=6000), again=rows.bought)
    statuses = [
        cli(
            "monitor", save(rows), *ARMS, "--at-least", 0, "--column", "bought", "--column", other
        ).status
        for other in ("again", "same", "kept")
    ]
    assert statuses == [0, 3, 1]
    final = bb.monitor(rows, arm="bucket", arms=EVEN, column=["bought", "kept"]).final
    assert (final.best, final.upper < 0, len(final.arms)) == ("new: kept", True, 4)


@pytest.mark.parametrize("name", ["user_id", "visitor"])
@pytest.mark.parametrize("units", [np.arange(400) + 7000, [f"v{i}" for i in range(400)]])
def test_a_unit_that_returns_is_refused(cli, save, rng, name, units):
    """Its results are unrelated, so only its arm gives it away."""
    rows = trial(rng, 400).assign(**{name: units}).sample(1200, replace=True, random_state=0)
    ran = cli(
        "monitor", save(rows.assign(bought=rng.integers(2, size=1200))), *ARMS, "--column", "bought"
    )
    assert (ran.status, name in ran.err, "one row for each" in ran.err) == (2, True, True)


@pytest.mark.parametrize("in_baseline", [15, 20], ids=["even", "failing the split test"])
@pytest.mark.parametrize("metrics", [1, 5])
def test_a_few_units_with_many_rows_each_are_refused(cli, save, rng, in_baseline, metrics):
    shop = np.tile(rng.permutation(30), 80)
    rewards = {f"m{at}": rng.integers(2, size=len(shop)) for at in range(metrics)}
    rows = {"bucket": np.where(shop < in_baseline, "old", "new"), "shop": shop, **rewards}
    ran = cli("monitor", save(rows), *ARMS, *(f"--column={name}" for name in rewards))
    assert (ran.status, "'shop'" in ran.err, "one row for each" in ran.err) == (2, True, True)


def test_numbered_arms_may_be_written_as_decimals(cli, save):
    rows = save({"side": [0.0, 1.0] * 20, "bought": [0, 1] * 20})
    assert cli("monitor", rows, "--arm=side", "--arms=0=0.5,1=0.5", "--json").json["estimate"] == 1


def test_a_state_whose_split_failed_is_refused_even_with_no_new_row(feed, state):
    watch = bb.Monitor(arms=EVEN)
    watch.update(np.ones(100), "new")
    watch.save(state)
    ran = feed({"bucket": [], "bought": []}, *ARMS, "--column", "bought")
    assert (ran.status, "do not fit" in ran.err) == (2, True)


def test_a_covariate_is_no_unit(cli, save, rng):
    rows = trial(rng, 900).assign(age=rng.integers(18, 80, 900), city=rng.choice(list("xyz"), 900))
    assert cli("monitor", save(rows), *ARMS, "--column", "bought").status == 0


def test_arms_are_matched_by_their_index(rng):
    rows = trial(rng, 500, rates=(0.1, 0.5))
    estimates = [
        bb.monitor(rows.bought, arm=arm, arms=EVEN).final.estimate
        for arm in (rows.bucket, rows.bucket.sort_values())
    ]
    assert estimates[0] == estimates[1] > 0.3


@pytest.mark.parametrize(
    ("arms", "arm", "cause"),
    [
        (dict.fromkeys("abc", 0.33), "a", "sum to 1"),
        (EVEN, ["old", "other"], "row 1: the arm 'other'"),
        (EVEN, ["old"] * 3, "3 arms"),
        (EVEN, None, "go together"),
        (None, "old", "go together"),
    ],
)
def test_wrong_arms_are_refused(arms, arm, cause):
    with pytest.raises(bb.InputError, match=cause):
        bb.monitor([0, 1], arm=arm, arms=arms)
