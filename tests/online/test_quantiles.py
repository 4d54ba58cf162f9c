"""Hubs and other tables of quantiles: their bounds, their forms and their timing."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.core import jit

LEVELS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
TASK = ["origin_date", "target_end_date", "horizon", "location"]


def pinball(levels, p, y):
    return np.where(y >= p, levels * (y - p), (1 - levels) * (p - y))


def hub(weeks=16, models=8, horizons=(1, 2), places=("AT", "NL", "01"), seed=0):
    """The first model is clearly the best, and the rest share a bias."""
    rng = np.random.default_rng(seed)
    names = ["week", "place", "horizon", "model", "level"]
    ranges = [range(weeks), range(len(places)), horizons, range(models), range(len(LEVELS))]
    i = pd.MultiIndex.from_product(ranges, names=names).to_frame(index=False)
    size = 10.0 ** (i.place % 3)
    y = size * rng.uniform(20, 30, (weeks + 9, len(places)))[i.week + i.horizon, i.place]
    noise = np.repeat(rng.normal(size=len(i) // len(LEVELS)), len(LEVELS)) + SCORES[i.level]
    origin = pd.Timestamp("2024-01-03") + pd.to_timedelta(7 * i.week, "D")
    return pd.DataFrame(
        {
            "model_id": "m" + i.model.astype(str),
            "origin_date": origin,
            "target_end_date": origin + pd.to_timedelta(7 * i.horizon - 3, "D"),
            "horizon": i.horizon,
            "location": np.array(places)[i.place],
            "output_type": "quantile",
            "output_type_id": LEVELS[i.level],
            "value": (y + size * np.where(i.model == 0, noise / 2, 3 + noise)).round(3),
            "y": y.round(3),
        }
    )


def wide(cube, outcomes, **labels):
    """Rounds × levels × experts, as Nixtla names the columns."""
    columns = {
        f"m{k}-q-{100 * level:g}": cube[:, at, k]
        for k in range(cube.shape[2])
        for at, level in enumerate(LEVELS)
    }
    return pd.DataFrame({**labels, "y": outcomes, **columns})


def loss_of(long):
    return pinball(long.output_type_id, long.value, long.y).mean()


def test_a_hub_follows_its_best_model_and_is_compared_with_the_median_and_mean():
    table = hub()
    result = bb.aggregate(table.sample(frac=1, random_state=0))
    plain = table.groupby([*TASK, "y", "output_type_id"], as_index=False).value
    assert (result.median_loss, result.average_loss, result.loss) == pytest.approx(
        (loss_of(plain.median()), loss_of(plain.mean()), loss_of(result.to_frame()))
    )
    assert result.loss == pytest.approx(bb.aggregate(table).loss)
    assert result.loss < 0.4 * result.median_loss
    assert (result.best_expert, result.levels) == ("m0", tuple(LEVELS))
    assert (np.diff(result.predictions) >= 0).all()
    for ends, share in zip(
        (result.to_frame(), plain.median()), result.coverage[1][1:], strict=False
    ):
        low, high = (ends[ends.output_type_id == level].reset_index() for level in (0.1, 0.9))
        assert share == pytest.approx(((low.value <= low.y) & (low.y <= high.value)).mean())


def test_the_median_is_left_only_as_far_as_that_has_paid():
    """One model is exact for a while, and then far off."""
    cube = np.tile(SCORES[:, None] + [0.1, 1, 1, 1, 1], (40, 1, 1))
    cube[20:, :, 0] += 10
    result = bb.aggregate(wide(cube, np.zeros(40)), loss="pinball")
    medians_weight = result.weights[:, -1]
    assert medians_weight[0] == pytest.approx(5 / 6 + 1 / 24, abs=1e-3)
    assert medians_weight[19] < 0.2
    assert np.abs(result.predictions[-1] - cube[-1, :, 1]).max() < 0.1


def test_without_pooling_each_place_and_horizon_is_a_series(cli, write):
    table = hub()
    ran = cli("aggregate", write("h.csv", table.to_csv(index=False)), "--no-pool", "--json").json
    alone = bb.aggregate(table[(table.location == "NL") & (table.horizon == 2)])
    assert len(ran["series"]) == 6
    assert ran["series"]["NL/2"]["loss"] == pytest.approx(alone.loss)


def hostile(kind, rng, rounds=240, experts=4):
    centres, outcomes = rng.normal(size=(rounds, experts)), rng.normal(size=rounds)
    if kind == "alternating":
        centres = np.where(np.arange(rounds)[:, None] % 2 == np.arange(experts) % 2, 0.0, 3)
        outcomes *= 0
    elif kind == "lone truth":  # The best expert is always outside the quartiles.
        centres[:, 0], outcomes = 9 + outcomes, 9 + outcomes
    elif kind == "late leader":
        centres[: rounds // 4, 0] += 5
        centres[rounds // 4 :, 1:] += 5
    elif kind == "outliers":
        centres *= 10.0 ** rng.choice([0, 9], centres.shape, p=[0.97, 0.03])
        outcomes = rng.standard_cauchy(rounds) ** 3
    # Narrow rounds rule what is learned in widths; wide ones rule the real loss.
    sizes = np.where(np.arange(rounds) % 3, 1, 1000) if kind == "scales" else np.ones(rounds)
    if kind == "scales":
        centres[:, 0] += 4 * (sizes == 1)
        centres[:, 1:] += 4 * (sizes > 1)[:, None]
    return sizes[:, None, None] * (centres[:, None] + SCORES[:, None]), sizes * outcomes


@pytest.mark.parametrize("rule", ["auto", "ml-poly", "adahedge"])
@pytest.mark.parametrize("kind", ["alternating", "lone truth", "late leader", "outliers", "scales"])
def test_regret_over_levels_never_passes_its_bound(rule, kind, rng):
    cube, outcomes = hostile(kind, rng, 60 if rule == "adahedge" else 240)
    rounds = np.arange(len(cube))
    gappy = np.where(rng.random((len(cube), 1, 4)) < [0, 0.3, 0.3, 0], np.nan, cube)
    gappy[: len(cube) // 2, :, 0] = np.nan
    panel = {"unique_id": rounds % 6, "ds": rounds // 6}
    ways = [
        ({}, {}),
        (panel, {"pool": True}),
        (panel | {"cutoff": rounds // 6 - 4}, {"pool": True}),
    ]
    for values, (labels, options) in zip(
        (cube, gappy, cube, gappy), [*ways, ({}, {"delay": 5})], strict=True
    ):
        table, picked = wide(values, outcomes, **labels), [f"m{k}" for k in range(4)]
        result = bb.aggregate(table, loss="pinball", rule=rule, column=picked, **options)
        own = pinball(LEVELS, result.predictions, outcomes[:, None]).mean(axis=1)
        rivals = np.dstack([values, np.nanmedian(values, axis=2)])[:, :, : len(result.experts)]
        gains = own[:, None] - pinball(LEVELS[:, None], rivals, outcomes[:, None, None]).mean(
            axis=1
        )
        if rule == "auto":
            gains[(result.weights == 0) & (gains <= 0)] = np.nan
        assert result.total_loss == pytest.approx(own.sum())
        for name, regret in zip(result.experts, np.nansum(gains, axis=0), strict=True):
            stated = result.regret_against({name: 1})
            assert regret == pytest.approx(stated.regret, rel=1e-6, abs=1e-6)
            assert regret <= stated.bound


def test_the_bound_after_one_round_has_a_closed_form():
    """The first Δ is the largest gain. The top's is that of the median."""
    result = bb.aggregate(wide(np.tile([0.0, 1, 8], (1, 5, 1)), [0]), loss="pinball")
    convex = (0 + 1 + 8 + 1) / 4 / 2
    inner = convex * (1 + np.log(4) / np.log(4))
    top = 0.001 * (convex - 0.5) * (1 + np.log(1000) / np.log(2))
    assert result.regret_against({"m0": 1}).bound == pytest.approx(inner + top)


@pytest.mark.parametrize("pool", [True, False])
def test_no_outcome_is_used_before_it_is_known_or_for_its_own_period(pool):
    table = hub(horizons=(0, 1, 2))  # Horizon 0 ends before its own origin.
    week = table.target_end_date.unique()[6]
    changed = table.assign(y=table.y.where(table.target_end_date != week, 1.2 * table.y))
    before, after = (bb.aggregate(t, pool=pool).to_frame() for t in (table, changed))
    moved = after[before.value != after.value]
    assert pd.to_datetime(moved.origin_date).min() > week
    assert pd.to_datetime(moved.target_end_date).min() > week
    assert pd.to_datetime(moved.origin_date).min() <= week + pd.Timedelta(days=10)


def test_pooled_point_forecasts_learn_from_every_series_but_not_from_their_own_time(rng):
    y = rng.normal(size=120)
    table = pd.DataFrame({"unique_id": np.arange(120) // 4, "ds": np.arange(120) % 4, "y": y})
    table = table.assign(a=y + rng.normal(0, 0.1, 120), b=y + rng.normal(0, 2, 120))
    pooled = bb.aggregate(table, pool=True)
    assert pooled.weights[table.ds == 0] == pytest.approx(0.5)
    assert pooled.weights[table.ds == 1, 0].min() > 0.8
    assert pooled.regret == pytest.approx(
        ((pooled.predictions - y) ** 2 - (table.a - y) ** 2).sum()
    )
    assert pooled.regret <= pooled.regret_bound
    assert bb.aggregate(table, pool=True, delay=1).weights[table.ds == 1] == pytest.approx(0.5)


def test_the_result_is_written_in_the_hubs_form(cli, write, tmp_path):
    table = hub(weeks=4).assign(target="inc flu", team=lambda t: "team " + t.model_id)
    path, out = write("h.csv", table.to_csv(index=False)), tmp_path / "o.csv"
    for _ in range(2):
        ran = cli("aggregate", path, "--output", out, "--plot", tmp_path / "p.svg")
    written = pd.read_csv(out)
    assert list(written) == list(table.drop(columns="team"))
    assert (set(written.model_id), len(written)) == ({"bayesbounds"}, len(table) // 8)
    assert f"{loss_of(written):.2f}" in ran.out
    assert "80% interval" in (tmp_path / "p.svg").read_text()


def test_nixtlas_intervals_are_points_until_pinball_asks_for_all_levels(rng):
    y = rng.normal(size=40)
    centres = {name: y + rng.normal(size=40) for name in "ab"}
    ends = {"": 0, "-lo-80": -2, "-hi-80": 1, "-lo-95": -4, "-hi-95": 3}
    table = pd.DataFrame(
        {"ds": range(40), "y": y} | {m + e: centres[m] + d for m in "ab" for e, d in ends.items()}
    )
    assert bb.aggregate(table).predictions.shape == (40,)
    result = bb.aggregate(table, loss="pinball")
    assert result.levels == (0.025, 0.1, 0.5, 0.9, 0.975)
    assert result.to_frame()["bayesbounds-hi-95"].tolist() == pytest.approx(
        result.predictions[:, 2] + 3
    )
    low = bb.aggregate(table[["a-lo-80", "b-lo-80"]].to_numpy(), y, loss="pinball", quantile=0.1)
    assert bb.aggregate(table, loss="pinball", quantile=0.1).loss == low.loss
    assert bb.aggregate(table, loss="pinball", quantile=0.5).experts == ("a", "b")
    with pytest.raises(bb.InputError, match=r"no quantile at 0\.7"):
        bb.aggregate(table, loss="pinball", quantile=0.7)


def test_outcomes_come_from_a_second_file(cli, write):
    table = hub()
    truth = table[["target_end_date", "location", "y"]].drop_duplicates()
    path, expected = (
        write("h.csv", table.drop(columns="y").to_csv(index=False)),
        bb.aggregate(table),
    )
    plain = truth.set_axis(["date", "location", "value"], axis=1).assign(weekly_rate=0.5)[::-1]
    oracle = truth.rename(columns={"y": "oracle_value"}).assign(output_type="quantile")
    oracle = pd.concat([oracle.assign(output_type="pmf", oracle_value=1), oracle])
    for outcomes in (plain.replace({"location": {"01": "1"}}), oracle):
        file = write("truth.csv", outcomes.to_csv(index=False))
        assert cli("aggregate", path, "--outcomes", file, "--json").json["loss"] == expected.loss
    assert bb.aggregate(path, str(file)).loss == bb.aggregate(path, plain).loss == expected.loss
    undated = table.drop(columns=["y", "target_end_date"])
    moved = plain.assign(date=plain.date + pd.Timedelta(days=3))
    assert bb.aggregate(undated, moved).loss == pytest.approx(expected.loss)
    for wrong, cause in (
        (plain.drop(columns="location"), "another outcome"),
        (plain.assign(location="XX" + plain.location), "No row"),
    ):
        with pytest.raises(bb.InputError, match=cause):
            bb.aggregate(path, wrong)


@pytest.mark.parametrize("horizon", ["horizon", "target"])
def test_models_that_hand_in_on_different_days_share_a_round(horizon):
    table = hub(weeks=6)
    early = table.origin_date - pd.to_timedelta(1 * (table.model_id < "m3"), "D")
    result = bb.aggregate(table.assign(origin_date=early).rename(columns={"horizon": horizon}))
    assert result.loss == pytest.approx(bb.aggregate(table).loss)
    assert set(pd.to_datetime(result.to_frame().origin_date)) == set(table.origin_date)
    assert "different origins" in result.notes[0]


def test_other_names_and_kinds_of_row():
    table, expected = hub(), bb.aggregate(hub()).loss
    means = table[table.output_type_id == 0.5].assign(output_type="mean", output_type_id=np.nan)
    mixed = bb.aggregate(pd.concat([table, means]))
    assert (mixed.loss, mixed.notes[0]) == (
        expected,
        "Left out 768 rows of other kinds than quantile: mean.",
    )
    assert bb.aggregate(means).loss == bb.aggregate(table, loss="square").loss
    renamed = table.rename(
        columns={"model_id": "who", "output_type_id": "p", "value": "v", "location": "ort"}
    )
    assert bb.aggregate(renamed, model="who", level="p", value="v").loss == expected
    assert bb.aggregate(table, column=["m1", "m0"]).experts == ("m1", "m0", "plain median")
    assert bb.aggregate(table, quantile=0.9).levels == (0.9,)


@pytest.mark.parametrize("rule", ["auto", "ml-poly"])
def test_missing_and_crossed_levels(rule):
    table = hub(weeks=4)
    table = table[(table.model_id != "m1") | (table.output_type_id != 0.9)]
    table = table[(table.location != "NL") | (table.output_type_id != 0.1)].copy()
    table.loc[(table.model_id == "m2") & (table.output_type_id == 0.7), "value"] *= 0.5
    result = bb.aggregate(table, rule=rule)
    assert "24 forecasts lacked some levels" in result.notes[0]
    assert "24 forecasts had crossed" in result.notes[1]
    assert np.isnan(result.predictions).sum(axis=0).tolist() == [8, 0, 0, 0, 0]
    assert not (np.diff(result.predictions) < 0).any()
    assert np.isfinite([result.loss, result.median_loss, result.regret_bound]).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda t: pd.concat([t, t[:1].assign(value=5)]),
            "row 0: a later row has another forecast",
        ),
        (lambda t: t.assign(y=t.y + (t.index == 7)), "row 7, column 'y': an earlier row"),
        (lambda t: t.assign(output_type_id=100 * t.output_type_id), "between 0 and 1"),
        (lambda t: t.assign(value=t.value.where(t.index != 9, np.inf)), "row 9, column 'value'"),
        (lambda t: t.assign(output_type="sample"), "Only quantiles"),
        (lambda t: t.drop(columns="model_id"), "--model"),
        (lambda t: t.drop(columns="y"), "--outcomes"),
    ],
)
def test_a_faulty_hub_is_named(change, cause):
    with pytest.raises(bb.InputError, match=cause):
        bb.aggregate(change(hub(weeks=3)))


def test_a_wild_quantile_forecast_is_a_gap_and_units_do_not_matter():
    table = hub()
    is_slip = (table.model_id == "m0") & (table.origin_date == table.origin_date.unique()[9])
    slipped = bb.aggregate(table.assign(value=table.value * np.where(is_slip, 1000, 1)))
    assert "6 wild forecasts from m0" in slipped.notes[-1]
    assert slipped.loss < 1.1 * bb.aggregate(table[~is_slip]).loss
    sentinel = bb.aggregate(table.assign(value=table.value.where(~is_slip, -999)))
    assert "6 wild forecasts from m0" in sentinel.notes[-1]
    for unit in (1 + 1e-12, 1e6):
        scaled = bb.aggregate(table.assign(value=unit * table.value, y=unit * table.y))
        assert scaled.predictions / unit == pytest.approx(bb.aggregate(table).predictions, rel=1e-8)


def test_a_model_alone_in_seeing_a_real_jump_comes_to_lead():
    table = hub(weeks=24)
    jump = 19 * table.y * (table.target_end_date > table.target_end_date.unique()[10])
    table = table.assign(y=table.y + jump, value=table.value + jump * (table.model_id == "m3"))
    assert bb.aggregate(table).weights[-1, 3] > 0.9


def test_compiled_and_uncompiled_runs_agree():
    with jit.compiling("never"):
        slow = bb.aggregate(hub(weeks=6))
    with jit.compiling("always"):
        assert bb.aggregate(hub(weeks=6)).predictions == pytest.approx(slow.predictions, rel=1e-9)
