"""What the default rule adds to the published ones, and what the report admits."""

import numpy as np
import pytest

import bayesbounds as bb


def experts(rng, count=3, rounds=120):
    y = 200 + rng.normal(size=rounds).cumsum()
    return y[:, None] + rng.normal(size=(rounds, count)) * np.linspace(1, 3, count), y


@pytest.mark.parametrize("count", [2, 3, 6])
@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("wild", [-999, 0, 2000, 2e5, 1e30])
def test_a_wild_forecast_is_a_gap(rng, count, delay, wild):
    forecasts, y = experts(rng, count)
    results = []
    for value in (wild, np.nan):
        forecasts[[30, 31, 90], 0] = value
        results.append(bb.aggregate(forecasts.copy(), y, delay=delay))
    screened, gappy = results
    assert screened.predictions.tolist() == pytest.approx(gappy.predictions.tolist(), rel=1e-12)
    assert screened.regret_bound == pytest.approx(gappy.regret_bound)
    assert "3 wild forecasts from 0" in screened.notes[0]
    assert "row 30" in screened.notes[0]


def test_a_wild_first_forecast_a_live_run_and_a_named_rule(rng):
    forecasts, y = experts(rng)
    forecasts[[0, 50], 1] *= 1000
    whole, live = bb.aggregate(forecasts, y), bb.Aggregator()
    assert np.abs(whole.predictions - y).max() < 10
    for row, outcome, expected in zip(forecasts, y, whole.predictions, strict=True):
        assert live.predict(row) == pytest.approx(expected)
        live.update(outcome)
    assert bb.aggregate(forecasts, y, rule="ml-poly").predictions[0] == pytest.approx(
        forecasts[0].mean()
    )


@pytest.mark.parametrize("jumps", [np.arange(120) >= 40, np.arange(120) % 25 == 20])
def test_an_expert_alone_in_seeing_real_jumps_comes_to_lead(rng, jumps):
    forecasts, y = experts(rng, 4)
    forecasts[:, 3], y = forecasts[:, 3] + 5000 * jumps, y + 5000 * jumps
    result = bb.aggregate(forecasts, y)
    assert result.best_expert == "3"
    assert np.abs(result.predictions - y)[np.flatnonzero(jumps)[3:]].max() < 0.15 * 5000
    assert result.regret == pytest.approx(
        ((result.predictions - y) ** 2 - (forecasts[:, 3] - y) ** 2).sum()
    )
    assert result.regret <= result.regret_bound


def test_ordinary_noise_is_never_wild(rng):
    for count in (2, 3, 10):
        assert not bb.aggregate(rng.normal(size=(5000, count)), rng.normal(size=5000)).notes


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("first_agree", [False, True])
def test_rounding_does_not_move_a_forecast(loss, first_agree):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        forecasts, y = experts(rng, 2 + seed, 40)
        if first_agree:
            forecasts[:2] = forecasts[:2, :1]
        moved = forecasts * (1 + 1e-12 * rng.uniform(-1, 1, forecasts.shape))
        before, after = (bb.aggregate(x, y, loss=loss).predictions for x in (forecasts, moved))
        assert np.abs(before - after).max() < 1e-3


def test_the_bound_after_one_round_has_a_closed_form():
    """The inner Δ is the best expert's gain, and the top's is 1% of the mean gain, 2."""
    result = bb.aggregate([[0, 2]], [0])
    assert result.regret_bound == pytest.approx(2 + 0.02 * (1 + np.log(6) / 0.6))


def test_no_expert_is_crowned_on_a_handful_of_rounds(rng):
    forecasts, y = experts(rng)
    forecasts[:, 2] = np.nan
    forecasts[:3, :2] += 5
    forecasts[:3, 2] = y[:3]
    result = bb.aggregate(forecasts, y)
    assert result.best_expert == "0"
    assert result.regret_against({"2": 1}).regret > result.regret
    assert result.series[""].combined_losses["2"] == pytest.approx(
        np.mean((result.predictions - y)[:3] ** 2)
    )


@pytest.mark.parametrize(
    ("options", "has_gaps", "is_realised"),
    [
        ({}, False, False),
        ({"delay": 3}, False, False),
        ({}, True, True),
        ({"rule": "ml-poly"}, True, False),
        ({"rule": "fixed-share", "delay": 3}, False, True),
        ({"rule": "bayes-linear"}, False, True),
    ],
)
def test_a_realised_part_is_not_called_proven(rng, options, has_gaps, is_realised):
    forecasts, y = experts(rng)
    if has_gaps:
        forecasts[:40, 0] = np.nan
    result = bb.aggregate(forecasts, y, **options)
    assert ("realised" in str(result), "proven bound" in str(result)) == (
        is_realised,
        not is_realised,
    )
    assert (result.realised is not None) == is_realised
    assert "interval" not in result.formula


@pytest.mark.parametrize(
    ("options", "lines"),
    [({}, ["proven bound"]), ({"rule": "boa", "delay": 2}, ["bound", "its proven part"])],
)
def test_a_plot_tells_a_proven_bound_from_a_realised_one(rng, options, lines):
    figure = bb.aggregate(*experts(rng, rounds=20), **options).plot()
    assert [text.get_text() for text in figure.axes[1].get_legend().texts] == [*lines, "regret"]


def test_an_aggregator_has_a_report_and_a_frame():
    live = bb.Aggregator(["a", "b"])
    live.update([1, 4], 2)
    assert live.to_frame().loss.tolist() == [1, 4]
    assert "best expert, a," in str(live)
