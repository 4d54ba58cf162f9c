"""Which column is the time, the series, the origin or an expert, in every interface."""

import shlex

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import bayesbounds as bb
from bayesbounds.errors import AmbiguousError

N = 60
DAYS = pd.date_range("2023-11-20", periods=N)
MONTHS = pd.date_range("2016-06-01", periods=N, freq="MS")
HOURS = pd.date_range("2024-02-28", periods=N, freq="2h")
QUARTERS = pd.period_range("2001Q1", periods=N, freq="Q")


def table(seed=0):
    """The better expert changes halfway, so order matters."""
    rng = np.random.default_rng(seed)
    y, noise = 500 + 5 * rng.normal(size=N).cumsum(), np.where(np.arange(N) < N // 2, 2, 8)
    experts = {"a": y + noise * rng.normal(size=N), "b": y + noise[::-1] * rng.normal(size=N)}
    return pd.DataFrame({"y": y, **experts}).round(3)


@pytest.fixture
def loss():
    return bb.aggregate(table()[["a", "b"]].to_numpy(), table().y.to_numpy()).loss


@pytest.fixture
def saved(write):
    return lambda frame, name="f.csv": write(name, frame.to_csv(index=False))


def offered(ran):
    """The commands that a refusal prints."""
    assert ran.status == 2
    lines = [line.strip() for line in ran.err.splitlines()]
    return [shlex.split(line)[1:] for line in lines if line.startswith("bayesbounds aggregate")]


CLOCKS = {
    "two-digit years first": {"day": DAYS.strftime("%y/%m/%d")},
    "two-digit years last": {"when": DAYS.strftime("%d-%m-%y")},
    "bare digits": {"date": DAYS.strftime("%d%m%Y")},
    "bare digits, month first": {"sale_date": DAYS.strftime("%m%d%Y")},
    "sortable digits": {"date": DAYS.strftime("%Y%m%d")},
    "month and year": {"month": [f"{m.month}.{m.year}" for m in MONTHS]},
    "month over year": {"periode": MONTHS.strftime("%m/%Y")},
    "year and month": {"period": [f"{m.year}.{m.month}" for m in MONTHS]},
    "spreadsheet months": {"month": MONTHS.strftime("%b-%y")},
    "named months": {"Monat": MONTHS.strftime("%B %Y")},
    "firsts of months": {"date": MONTHS.strftime("%d/%m/%Y")},
    "quarters": {"q": QUARTERS.strftime("Q%q %Y")},
    "weeks": {"week": pd.date_range("2023-06-05", periods=N, freq="7D").strftime("%G-W%V")},
    "a count of weeks": {"week": range(1, N + 1)},
    "year, quarter": {"year": QUARTERS.year, "quarter": QUARTERS.strftime("Q%q")},
    "year, month's name": {"Month": MONTHS.strftime("%b"), "Year": MONTHS.year},
    "year to hour": {name: getattr(HOURS, name) for name in ("hour", "day", "month", "year")},
    "date, hour": {"date": HOURS.strftime("%Y-%m-%d"), "hour": HOURS.hour},
    "date, clock": {"time": HOURS.strftime("%I:%M %p"), "Datum": HOURS.strftime("%d.%m.%Y")},
    "date and its parts": {"date": DAYS, "month": DAYS.month, "year": DAYS.year},
    "date and its month": {"date": DAYS, "month_start": DAYS.to_period("M").to_timestamp()},
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_rows_run_forwards_however_time_is_written(clock, saved, loss):
    timed = table().assign(**CLOCKS[clock])
    for rows in (timed[::-1], timed.sample(frac=1, random_state=0)):
        result = bb.aggregate(saved(rows))
        assert (result.loss, result.experts) == (pytest.approx(loss), ("a", "b"))


@pytest.mark.parametrize("digits", [0, 1])
@pytest.mark.parametrize("dated", [{}, {"date": DAYS}])
def test_a_temperature_is_not_the_time(cli, saved, loss, rng, digits, dated):
    ran = cli(
        "aggregate", saved(table().assign(T=rng.normal(15, 5, N).round(digits), **dated)), "--json"
    )
    if ran.status:
        assert "'T'" in ran.err
        ran = cli(*next(command for command in offered(ran) if "--ignore" in command))
    assert ran.json["loss"] == pytest.approx(loss)


def test_clocks_that_disagree_are_refused(cli, saved):
    ran = cli("aggregate", saved(table().assign(date=DAYS, t=range(N, 0, -1))), "--json")
    assert len({cli(*command).json["loss"] for command in offered(ran)}) == 2


@pytest.mark.parametrize(
    "covariate",
    [
        np.linspace(5, 25, N),
        np.arange(N) % 7 == 0,
        np.full(N, 3),
        np.linspace(1e5, 2e5, N),
        300 + np.arange(N) % 5,
    ],
)
def test_a_covariate_is_refused_with_a_command_for_each_reading(cli, saved, loss, covariate):
    ran = cli("aggregate", saved(table().assign(date=DAYS, promo=covariate)), "--json")
    without, including = (cli(*command).json for command in offered(ran))
    assert (without["loss"], including["experts"]) == (pytest.approx(loss), ["a", "b", "promo"])


@pytest.mark.parametrize("poor", [lambda y: y + 60, lambda y: 0 * y + y.mean(), lambda y: 1.5 * y])
def test_a_poor_expert_is_no_covariate(poor):
    assert bb.aggregate(table().assign(c=poor(table().y))).experts == ("a", "b", "c")


@pytest.mark.parametrize(
    "name",
    ["prediction", "output", "run", "h", "arima_p2", "rolling_median", "forecast", "LB", "lr_hi"],
)
def test_an_expert_may_have_any_name(name, loss):
    assert bb.aggregate(table().rename(columns={"a": name}).assign(ds=DAYS)).loss == pytest.approx(
        loss
    )


def test_column_picks_experts_and_the_report_shows_the_reading(cli, saved, loss):
    path = saved(table().rename(columns={"a": "label", "b": "year"}).assign(note=1.5, day=DAYS))
    ran = cli("aggregate", path, "--column", "label", "--column", "year")
    assert "Read 60 rows as 60 rounds × 2 experts." in ran.out
    assert all(part in ran.out for part in ("experts: label, year", "time: day", "not used: note"))
    assert bb.aggregate(path, column=["label", "year"]).loss == pytest.approx(loss)


@pytest.mark.parametrize(
    "names",
    [
        ("b_lower", "b_upper"),
        ("lower", "upper"),
        ("a.lo.95", "a.hi.95"),
        ("a_p10", "a_p90"),
        ("b-ql0.1", "b-ql0.9"),
        ("a_std", "b_sd"),
        ("a-median", "a-scale"),
        ("a_lower_95", "actual"),
        ("yhatLower", "yhatUpper"),
        ("conf.low", "conf.high"),
        ("a_l95", "a_u95"),
    ],
)
def test_intervals_and_parameters_are_not_experts(names, loss):
    t = table()
    assert bb.aggregate(t.assign(**{names[0]: t.a - 9, names[1]: t.a + 9})).loss == pytest.approx(
        loss
    )


@pytest.mark.parametrize("names", [("a_0.1", "a_0.9"), ("2.5%", "97.5%"), ("q05", "q95")])
def test_numbered_columns_are_doubted_if_they_never_cross_or_are_only_levels(
    cli, saved, loss, names
):
    t, (low, high) = table(), names
    ran = cli("aggregate", saved(t.assign(**{low: t.a - 9, high: t.a + 9})), "--json")
    without, including = (cli(*command).json for command in offered(ran))
    assert (without["loss"], len(including["experts"])) == (pytest.approx(loss), 4)
    crossing = t.assign(**{low: t.a + 1, high: t.b})
    alone = t[["y"]].assign(**{low: t.a - 9, high: t.a + 9})
    for form, experts in ((crossing, ("a", "b", *names)), (alone, names)):
        if low.startswith("a_"):
            assert bb.aggregate(form).experts == experts
        else:
            with pytest.raises(bb.InputError, match="levels of quantiles"):
                bb.aggregate(form)


@pytest.mark.parametrize(
    "clock",
    [
        {"step": range(N)},
        {"time_idx": range(5, 5 + N)},
        {"giorno": DAYS.strftime("%Y%m%d")},
        {"Monat": MONTHS.month, "Jahr": MONTHS.year},
        {"date": HOURS.date, "hour_ending": HOURS.hour + 1},
    ],
)
def test_a_clock_that_no_name_gives_away_is_offered(cli, saved, loss, clock):
    ran = cli("aggregate", saved(table().assign(**clock)[::-1]), "--json")
    timed = next(command for command in offered(ran) if "--time" in command)
    assert cli(*timed).json["loss"] == pytest.approx(loss)


def test_a_model_with_quantiles_alone_gives_its_median(loss):
    t = table().rename(columns={"a": "a_q50"})
    assert bb.aggregate(t.assign(a_q10=t.a_q50 - 9, a_q90=t.a_q50 + 9)).loss == pytest.approx(loss)


@pytest.mark.parametrize("key", [{"sku": [7, 8, 9]}, {"Filiale": ["x", "y", "z"]}])
@pytest.mark.parametrize("more", [{}, {"cutoff": DAYS - pd.Timedelta(days=1)}, {"unique_id": "u"}])
def test_a_series_under_any_name_is_noticed(cli, saved, key, more):
    [(name, values)] = key.items()
    parts = [table(k).assign(date=DAYS, **{name: v}, **more)[5 * k :] for k, v in enumerate(values)]
    for picked in ([], ["--column", "a", "--column", "b"]):
        commands = offered(cli("aggregate", saved(pd.concat(parts)), "--json", *picked))
        total = sum(bb.aggregate(part.drop(columns=name)).total_loss for part in parts)
        assert cli(*commands[0]).json["total_loss"] == pytest.approx(total)


@pytest.mark.parametrize(
    ("columns", "first_changed"),
    [
        ({"forecast_date": DAYS - pd.Timedelta(days=3), "target_date": DAYS}, 23),
        ({"reference_date": DAYS + pd.Timedelta(days=2), "date": DAYS}, 21),
        ({"cutoff": DAYS, "ds": DAYS}, 21),
        ({"origin_date": MONTHS, "horizon": 4}, 24),
        ({"date": DAYS, "horizon": 2}, 22),
    ],
)
def test_no_forecast_learns_from_after_its_origin_or_from_its_own_time(columns, first_changed):
    t = table().assign(**columns)
    before, after = (bb.aggregate(t.assign(y=t.y + jump * (t.index >= 20))) for jump in (0, 30))
    assert np.flatnonzero(before.predictions != after.predictions)[0] == first_changed


def test_a_date_well_before_the_time_may_be_the_origin(cli, saved):
    t = table().assign(made=DAYS - pd.Timedelta(days=5), valid=DAYS)
    late, prompt = (cli(*c).json["loss"] for c in offered(cli("aggregate", saved(t), "--json")))
    assert late == bb.aggregate(table(), delay=4).loss != prompt


def test_one_cutoff_teaches_nothing_and_the_report_says_so():
    t = table().assign(ds=DAYS, cutoff=DAYS[0] - pd.Timedelta(days=1))
    assert "Nothing could be learned" in str(bb.aggregate(t))
    assert "Nothing could be learned" not in str(bb.aggregate(t.drop(columns="cutoff")))


def test_outcomes_are_matched_by_index(loss):
    t = table().set_index(DAYS)
    assert bb.aggregate(t[["a", "b"]], t.y.sample(frac=1, random_state=0)).loss == pytest.approx(
        loss
    )
    with pytest.raises(bb.InputError, match="different indexes"):
        bb.aggregate(t[["a", "b"]], t.y.reset_index(drop=True))


@pytest.mark.parametrize("more", [{}, {"wind": 2.5}, {"T": np.arange(N) * 7 % 11 + 0.5}])
def test_every_interface_reads_alike(saved, tmp_path, more):
    frame = table().assign(year=MONTHS.year, month=MONTHS.month, **more)[::-1]
    frame.to_parquet(tmp_path / "f.parquet", index=False)

    def reading(source):
        try:
            result = bb.aggregate(source)
        except AmbiguousError as error:
            return error.readings
        return result.loss, result.read

    parts = dd.from_pandas(frame.reset_index(drop=True), npartitions=3)
    for source in (saved(frame), tmp_path / "f.parquet", pl.from_pandas(frame), parts):
        assert reading(source) == reading(frame)
