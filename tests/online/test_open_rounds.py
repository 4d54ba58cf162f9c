"""Forecasts that await their outcomes stay in the output, and are learned from later."""

import json

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from tests.online.test_quantiles import TASK, hub


@pytest.fixture
def days(rng):
    y = rng.normal(size=40).round(3)
    dates = pd.date_range("2025-01-01", periods=40)
    return pd.DataFrame(
        {"date": dates, "y": y, "a": (y + rng.normal(size=40)).round(3), "b": y + 1}
    )


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.json"


@pytest.mark.parametrize("pool", [True, False])
def test_a_hub_fed_a_week_at_a_time_ends_as_the_whole_does(state, pool):
    table, out = hub(weeks=6, models=4), state.with_name("out.csv")
    truth = table[["target_end_date", "location", "y"]].drop_duplicates()
    earlier = truth[:1].assign(target_end_date=pd.Timestamp("2023-12-31"))
    truth, table = pd.concat([earlier, truth]), table.drop(columns="y")
    for origin, week in table.groupby("origin_date"):
        known = truth[truth.target_end_date < origin]
        last = bb.aggregate(week, known, state=state, pool=pool)
        last.write(out)
        assert len(last.predictions) == len(last.rows) == 6
        assert "Issued again" not in str(last)
    whole = bb.aggregate(table, known, pool=pool)
    for name in ("rounds", "loss", "median_loss", "regret_bound"):
        assert getattr(last, name) == pytest.approx(getattr(whole, name))
    whole.write(once := state.with_name("once.csv"))
    grown, expected = (pd.read_csv(p).set_index([*TASK, "output_type_id"]) for p in (out, once))
    pd.testing.assert_frame_equal(grown.sort_index(), expected.sort_index())


@pytest.mark.parametrize("dropped", [[], ["date"]])
def test_no_issued_forecast_leaves_the_output(days, state, dropped):
    table, out = days.assign(y=np.nan).drop(columns=dropped), state.with_name("out.csv")
    for day, lacks_the_last in ((0, False), (1, True), (2, True), (2, False)):
        result = bb.aggregate(table[day : day + 1], state=state)
        result.write(out)
        assert ("Never to be learned" in str(result)) == bool(dropped and lacks_the_last)
    assert pd.read_csv(out).prediction.tolist() == pytest.approx((table.a + table.b)[:3] / 2)


def test_late_outcomes_are_learned_and_what_they_change_or_lack_is_named(days, state):
    bb.aggregate(days[:5].assign(y=np.nan), state=state)
    known = days.assign(y=days.y.where(days.index.isin([0, 1, 3, 4])))
    result = bb.aggregate(days[5:6].drop(columns="y"), known[["date", "y"]], state=state)
    assert result.predictions == pytest.approx(bb.aggregate(known[:6]).predictions[5:])
    assert result.rounds == 4
    assert "no longer learn from that: the state's round 2025-01-03" in " ".join(result.notes)
    assert "Issued again with another forecast" in " ".join(result.notes)


def test_damaged_open_rounds_are_refused(days, state):
    bb.aggregate(days[:5].assign(y=np.nan), state=state)
    stored = json.loads(state.read_text())
    stored["open_rounds"]["series"].pop()
    state.write_text(json.dumps(stored))
    with pytest.raises(bb.InputError, match="damaged"):
        bb.aggregate(days, state=state)


@pytest.mark.parametrize(("start", "revised"), [(0, [29]), (0, [27, 28, 29]), (20, [28, 29])])
def test_the_latest_outcome_may_be_revised(days, state, start, revised):
    bb.aggregate(days[:30], state=state)
    result = bb.aggregate(days.assign(y=days.y + days.index.isin(revised))[start:], state=state)
    assert (result.rounds, "revised" in result.notes[-1]) == (40, True)
    assert result.predictions == pytest.approx(bb.aggregate(days).predictions[30:])


@pytest.mark.parametrize("form", ["long", "wide"])
def test_a_lone_location_is_matched_too(days, form):
    truth = pd.concat([days.assign(location="north"), days.assign(location="south", y=9.0)])
    truth, north = truth[["date", "location", "y"]], days.drop(columns="y").assign(location="north")
    if form == "long":
        north = north.melt(["date", "location"], var_name="model_id")
    assert bb.aggregate(north, truth).loss == pytest.approx(bb.aggregate(days).loss)
    with pytest.raises(bb.InputError, match="same location, date"):
        bb.aggregate(north, truth[40:])
    assert bb.aggregate(north, truth[40:], ignore="location").rounds == 40


def test_the_new_state_that_a_refusal_offers_spares_the_output(cli, write, days, state):
    options = ["--state", state, "--output", state.with_name("out.csv")]
    cli("aggregate", write("f.csv", days[:30].to_csv(index=False)), *options)
    ran = cli("aggregate", write("f.csv", days[20:].drop(25).to_csv(index=False)), *options)
    assert (ran.status, "out-2.csv" in ran.err) == (2, True)
