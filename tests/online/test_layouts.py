"""Indexes, folders and other layouts give the result of the plain table, or a working command."""

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.errors import AmbiguousError
from tests.online.test_quantiles import TASK, hub


@pytest.fixture
def frame(rng):
    y = rng.normal(100, size=30).round(2)
    columns = {"y": y, "arima": (y + rng.normal(size=30)).round(2), "ets": y + 1}
    return pd.DataFrame(columns, index=pd.date_range("2024-01-01", periods=30))


@pytest.mark.parametrize(
    "arguments",
    [
        lambda x: ({"arima": x.arima, "ets": x.ets}, x.y),
        lambda x: ({"arima": x.arima, "ets": x.ets[::-1]}, x.y),
        lambda x: (dict(x.items()), "y"),
        lambda x: ({"arima": x.arima.to_numpy(), "ets": x.ets.to_numpy()}, x.y),
        lambda x: (x[["arima", "ets"]].to_numpy(), x.y),
    ],
)
def test_series_are_sorted_by_their_dates(frame, arguments):
    expected = bb.aggregate(frame).predictions[::-1]
    assert bb.aggregate(*arguments(frame[::-1])).predictions == pytest.approx(expected)


@pytest.mark.parametrize("frequency", ["M", "W", "Q", "h"])
def test_periods_are_times_and_come_back_as_they_are_written(frame, frequency):
    periods = pd.period_range("2020-01", periods=30, freq=frequency, name="when")
    table = frame.set_axis(periods)[::-1]
    for form in (table, table.reset_index()):
        result = bb.aggregate(form)
        assert result.loss == pytest.approx(bb.aggregate(frame).loss)
        assert result.to_frame().when.tolist() == [*map(str, table.index)]


def test_a_state_that_counted_periods_as_numbers_resumes(frame, tmp_path):
    periods, state = pd.period_range("2020-01", periods=30, freq="M"), tmp_path / "state.json"
    table = frame.reset_index(drop=True)
    bb.aggregate(table.assign(ds=periods.asi8)[:20], state=state)
    assert bb.aggregate(table.assign(ds=periods), state=state).rounds == 30


@pytest.mark.parametrize("model", ["model_id", "who"])
def test_a_column_for_each_level_is_read_as_quantiles(model):
    long = hub(weeks=20, models=3, places=("AT",))
    table = long.pivot(index=["model_id", *TASK, "y"], columns="output_type_id", values="value")
    table = table.add_prefix("q").reset_index().rename(columns={"model_id": model})
    with pytest.raises(AmbiguousError) as refusal:
        bb.aggregate(table, series=model if model == "model_id" else None)
    result = bb.aggregate(table, **refusal.value.readings[0].options)
    assert result.loss == pytest.approx(bb.aggregate(long).loss)
    assert result.rows.max() < len(table)


@pytest.mark.parametrize("names", [("q0.1", "q0.5"), ("p10", "p90"), ("2.5%", "97.5%")])
def test_levels_are_point_experts_only_if_asked(frame, names):
    table = frame.set_axis(["y", *names], axis=1)
    with pytest.raises(AmbiguousError, match="levels of quantiles"):
        bb.aggregate(table)
    assert bb.aggregate(table, column=names).experts == names
    assert bb.aggregate(frame.set_axis(["y", "p1", "p2"], axis=1)).experts == ("p1", "p2")


def test_a_column_that_tells_rows_apart_is_offered_as_the_model(frame):
    table = frame.reset_index(names="date").melt(["date", "y"], None, ".model", ".mean")
    with pytest.raises(AmbiguousError) as refusal:
        bb.aggregate(table)
    options = refusal.value.readings[0].options
    assert bb.aggregate(table, **options).loss == pytest.approx(bb.aggregate(frame).loss)
    with pytest.raises(AmbiguousError) as refusal:  # Models would share an outcome.
        bb.aggregate(table.assign(y=np.arange(60.0)))
    assert not any("model" in reading.options for reading in refusal.value.readings)


@pytest.mark.parametrize("form", ["${:.2f}", "{:.2f} €", "USD {:.2f}", "{:.1f} kW", "£{:.0f}"])
def test_amounts_are_not_left_out_unnamed(frame, form):
    with pytest.raises(AmbiguousError, match="'ets' holds amounts"):
        bb.aggregate(frame.assign(ets=frame.ets.map(form.format)))


def test_a_hubs_folder_is_read(tmp_path):
    table = hub(weeks=4, models=3)
    truth = table[["target_end_date", "location", "y"]].drop_duplicates()
    for (model, origin), part in table.drop(columns="y").groupby(["model_id", "origin_date"]):
        (folder := tmp_path / model).mkdir(exist_ok=True)
        own, path = part.drop(columns="model_id"), folder / f"{origin:%F}-{model}.csv"
        if model == "m1":
            own.iloc[:, ::-1].to_parquet(path.with_suffix(".parquet"), index=False)
        else:
            own.to_csv(path, index=False)
    result = bb.aggregate(tmp_path, truth)
    assert result.experts[:3] == ("m0", "m1", "m2")
    assert result.loss == pytest.approx(bb.aggregate(table).loss)
    truth.to_csv(tmp_path / "truth.csv", index=False)
    with pytest.raises(bb.InputError, match="Join them into one file"):
        bb.aggregate(tmp_path, truth)
