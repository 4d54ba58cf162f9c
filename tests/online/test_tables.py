"""Real tables: order, series, cutoffs, open rows, state and output."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar

import bayesbounds as bb
from bayesbounds.errors import AmbiguousError


@pytest.fixture
def frame(rng):
    y = rng.normal(size=80).cumsum()
    experts = {name: y + rng.normal(bias, 1, 80) for name, bias in (("a", 1), ("b", -2))}
    return pd.DataFrame({"t": pd.date_range("2024-01-01", periods=80), "y": y, **experts}).round(
        {"a": 3, "b": 3, "y": 3}
    )


def test_ml_poly_follows_operas_recursion(rng):
    forecasts, outcomes = rng.random((200, 5)), rng.random(200)
    gains, squares, largest = np.zeros(5), np.zeros(5), 0
    for x, y, used in zip(
        forecasts, outcomes, bb.aggregate(forecasts, outcomes, rule="ml-poly").weights, strict=True
    ):
        masses = np.maximum(gains, 0) / (squares + largest) if gains.max() > 0 else np.ones(5)
        assert used == pytest.approx(masses / masses.sum(), abs=1e-9)
        gain = 2 * (used @ x - y) * (used @ x - x)
        gains, squares, largest = gains + gain, squares + gain**2, max(largest, (gain**2).max())


def test_auto_follows_a_leader_that_changes_with_convex_weights(rng):
    spread = np.where(np.arange(1500)[:, None] // 300 % 3 == np.arange(3), 0.2, 3)
    result = bb.aggregate(rng.normal(size=spread.shape) * spread, np.zeros(1500))
    assert result.loss < result.best_mixture.loss / 4
    assert result.weights.min() >= 0
    assert result.weights.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("loss", "function"), [("square", np.square), ("absolute", np.abs)])
def test_the_rivals_losses(frame, loss, function):
    def blend(share):
        return function(share * frame.a + (1 - share) * frame.b - frame.y).mean()

    result = bb.aggregate(frame, loss=loss)
    assert (result.average_loss, result.best_expert_loss) == pytest.approx((blend(0.5), blend(1)))
    assert result.best_mixture.loss == pytest.approx(minimize_scalar(blend).fun, rel=1e-5)


def test_a_users_own_loss_matches_the_built_in_one(frame):
    own = bb.aggregate(
        frame, loss=lambda p, y: (p - y) ** 2, gradient=lambda p, y: 2 * (p - y), rule="ml-poly"
    )
    assert own.predictions == pytest.approx(bb.aggregate(frame, rule="ml-poly").predictions)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d %Y"])
def test_rows_are_taken_in_time_order(frame, tmp_path, spelling):
    frame[::-1].to_csv(tmp_path / "f.csv", index=False, date_format=spelling)
    assert (
        bb.aggregate(tmp_path / "f.csv").predictions[::-1].tolist()
        == bb.aggregate(frame).predictions.tolist()
    )


def test_dates_that_could_be_read_two_ways_are_refused(write):
    path = write("f.csv", "date,y,a,b\n01/02/2024,1,1,2\n02/01/2024,1,1,2\n")
    with pytest.raises(bb.InputError, match="--date-order"):
        bb.aggregate(path)
    assert bb.aggregate(path, date_order="dmy").predictions[1] == 1.5


def test_each_series_has_its_own_weights(frame):
    other = frame.assign(a=frame.b, b=frame.a)
    both = pd.concat([frame.assign(store="x"), other.assign(store="z")]).sort_values("t")
    with pytest.raises(bb.InputError, match=r"series=\['store'\]"):
        bb.aggregate(both)
    result = bb.aggregate(both, series="store")
    assert (
        result.predictions[both.store == "x"].tolist() == bb.aggregate(frame).predictions.tolist()
    )
    assert [card.best_expert for card in result.series.values()] == ["a", "b"]


@pytest.mark.parametrize("ascending", [True, [False, True], False])
def test_series_in_blocks_give_what_interleaved_ones_do(frame, ascending):
    other = frame.assign(a=frame.b, b=frame.a)[:50]
    both = pd.concat([frame.assign(store="x"), other.assign(store="z")], ignore_index=True)
    mixed, blocks = both.sort_values("t"), both.sort_values(["store", "t"], ascending=ascending)
    first, second = (bb.aggregate(table, series="store") for table in (mixed, blocks))
    orders = np.argsort(mixed.index), np.argsort(blocks.index)
    assert first.weights[orders[0]].tolist() == second.weights[orders[1]].tolist()
    assert first.predictions[orders[0]] == pytest.approx(second.predictions[orders[1]], abs=1e-12)


def cross_validation(rng):
    rows = [(cutoff + ahead, cutoff) for cutoff in range(20) for ahead in (1, 2, 3)]
    frame = pd.DataFrame(rows, columns=["ds", "cutoff"]).assign(unique_id="s")
    return frame.assign(y=np.sin(frame.ds), a=rng.random(60), b=rng.random(60), **{"a-lo-80": -9.0})


def test_a_cross_validation_frame_uses_no_outcome_before_its_time(rng):
    frame = cross_validation(rng)
    before, after = bb.aggregate(frame), bb.aggregate(frame.assign(y=frame.y + (frame.ds == 10)))
    assert before.experts == ("a", "b")
    assert frame.cutoff[before.predictions != after.predictions].min() == 10


def test_class_probabilities_from_a_file(write):
    path = write("f.csv", "y,m:cat,m:dog,n:cat,n:dog\ndog,0.1,0.9,0.5,0.5\n,0.2,0.8,0.6,0.4\n")
    result = bb.aggregate(path, loss="log", rule="bayes")
    assert result.predictions[1] == pytest.approx(
        np.array([0.2 * 9 + 0.6 * 5, 0.8 * 9 + 0.4 * 5]) / 14
    )


FEEDS = {
    "growing": [slice(40), slice(60), slice(80), slice(80)],
    "chunks": [slice(40), slice(40, 45), slice(40, 45), slice(45, 80)],
    "overlapping": [slice(40), slice(35, 60), slice(59, 80)],
}


@pytest.mark.parametrize("feeds", FEEDS)
@pytest.mark.parametrize("clock", ["distinct", "shared", "none"])
@pytest.mark.parametrize("delay", [0, 3])
def test_a_state_counts_each_row_once(frame, tmp_path, feeds, clock, delay):
    frame = {
        "distinct": frame,
        "shared": frame.assign(t=np.arange(80) // 7),
        "none": frame.drop(columns="t"),
    }[clock]
    whole = bb.aggregate(frame, delay=delay)
    runs = []
    for rows in FEEDS[feeds]:
        run = partial(bb.aggregate, frame[rows], delay=delay, state=tmp_path / "s.json")
        try:
            runs.append(run())
        except AmbiguousError:  # Without later times, nothing shows that these rows are new.
            assert clock != "distinct"
            if feeds == "overlapping":
                assert clock == "none"
                return
            runs.append(run(new_rows=True))
    assert np.concatenate([run.predictions for run in runs]).tolist() == whole.predictions.tolist()
    assert (runs[-1].rounds, runs[-1].regret_bound) == (80, whole.regret_bound)


def test_open_rows_get_forecasts_and_count_once_they_have_outcomes(frame, tmp_path):
    early = frame[:50].assign(y=frame.y[:47])
    assert np.isfinite(bb.aggregate(early, state=tmp_path / "s.json").predictions).all()
    assert (
        bb.aggregate(frame, state=tmp_path / "s.json").total_loss == bb.aggregate(frame).total_loss
    )


def test_a_cross_validation_frame_resumes(rng, tmp_path):
    frame = cross_validation(rng)
    bb.aggregate(frame[:33].assign(y=frame.y.where(frame.ds <= 10)), state=tmp_path / "s.json")
    assert (
        bb.aggregate(frame, state=tmp_path / "s.json").total_loss == bb.aggregate(frame).total_loss
    )


def test_a_state_does_not_grow_and_refuses_other_options(rng, tmp_path):
    sizes = []
    for rounds in (100, 100_000):
        path = tmp_path / f"{rounds}.json"
        bb.aggregate(rng.random((rounds, 3)), rng.random(rounds), state=path)
        sizes.append(path.stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]
    saved = path.read_bytes()
    with pytest.raises(bb.InputError, match="rule"):
        bb.aggregate([[1, 2, 3]], [1], rule="boa", state=path)
    with pytest.raises(bb.InputError, match="row 1"):
        bb.aggregate([[1, 2, 3], [np.inf, 1, 1]], [1, 1], state=path, new_rows=True)
    assert path.read_bytes() == saved


@pytest.mark.parametrize(
    ("forecasts", "outcomes", "options", "cause"),
    [
        ([[1, 2], [np.nan] * 2], [1, 1], {}, "row 1: no expert"),
        ([[1, 2]], [np.inf], {}, "outcome inf"),
        ([[1, 2]], [0], {"loss": "percentage"}, "not 0"),
        ([[0.5, 2]], [1], {"loss": "log"}, "column '1'.*probability"),
        ([[0.5, 0.2]], [0.5], {"loss": "brier"}, "class from 0 to 1"),
        ([[1, 9]], [1], {"rule": "hedge", "beta": 0.5}, "--loss-range"),
        ([[1, 2]], [1], {"rule": "hedge"}, "--beta or --horizon"),
        ([[1, 2]], [1], {"rule": "bayes"}, "--loss log"),
        ([[1, 2]], [1], {"beta": 0.5}, "takes no --beta"),
        ([[1, 2]], [1, 2], {}, "shape"),
        ([[1, 2]], None, {}, "given"),
    ],
)
def test_bad_input_is_named(forecasts, outcomes, options, cause):
    with pytest.raises(bb.InputError, match=cause):
        bb.aggregate(forecasts, outcomes, **options)


def test_a_refused_round_leaves_an_aggregator_as_it_was():
    live = bb.Aggregator(["a", "b"])
    live.update({"a": 1, "b": 3}, 1)
    weights = live.weights.tolist()
    for call in (
        lambda: live.update([1, np.inf], 1),
        lambda: live.update([1, 2, 3], 1),
        lambda: live.update(1),
    ):
        with pytest.raises(bb.InputError):
            call()
    assert live.weights.tolist() == weights
    assert live.predict({"b": 7}) == 7


def test_the_command_writes_forecasts_weights_and_a_plot(cli, frame, tmp_path):
    frame.assign(unique_id="=1+1").to_csv(tmp_path / "f.csv", index=False)
    ran = cli(
        "aggregate",
        tmp_path / "f.csv",
        "--json",
        "--against",
        "a=1",
        "--output",
        tmp_path / "o.csv",
        "--plot",
        tmp_path / "p.svg",
    )
    written = pd.read_csv(tmp_path / "o.csv")
    assert list(written) == ["unique_id", "t", "y", "prediction", "weight_a", "weight_b"]
    assert written.prediction.tolist() == pytest.approx(ran.json["predictions"])
    assert set(written.unique_id) == {"'=1+1"}
    assert ran.json["against"]["bound"] == ran.json["regret_bound"]
    assert "proven bound" in (tmp_path / "p.svg").read_text()


def test_classes_keep_their_order_and_outcomes_are_their_labels(rng):
    labels = [str(number) for number in range(12)]
    frame = pd.DataFrame(rng.dirichlet([1] * 12, 30), columns=[f"m:{label}" for label in labels])
    outcomes = rng.integers(12, size=30)
    result = bb.aggregate(frame, outcomes, loss="log")
    assert result.classes == tuple(labels)
    assert result.loss == pytest.approx(-np.log(frame.to_numpy()[range(30), outcomes]).mean())


def test_outcomes_keys_and_masked_values_are_not_forecasts(frame):
    named = frame.rename(columns={"y": "actual"}).assign(year=2024)
    assert bb.aggregate(named, named.actual).experts == ("a", "b")
    stores = pd.concat(
        [frame.assign(store=store, item=item) for store in (101, 102) for item in "xy"]
    )
    with pytest.raises(bb.InputError, match=r"series=\['store', 'item'\]"):
        bb.aggregate(stores)
    assert list(bb.aggregate(stores, series=["store", "item"]).series)[1] == "101/y"
    assert bb.aggregate(np.ma.array([[1, 99]], mask=[[0, 1]]), [1]).predictions[0] == 1


def test_more_rows_of_the_last_counted_time_are_new(frame, tmp_path):
    tied = frame[:6].assign(t=[1, 2, 3, 3, 3, 4])
    for rows in (slice(3), slice(6)):
        result = bb.aggregate(tied[rows], state=tmp_path / "s.json")
    assert result.total_loss == bb.aggregate(tied).total_loss


def test_a_rerun_with_nothing_new_keeps_the_earlier_output(cli, frame, write, tmp_path):
    arguments = [
        write("f.csv", frame.to_csv(index=False)),
        "--state",
        tmp_path / "s.json",
        "--output",
        tmp_path / "o.csv",
    ]
    assert [cli("aggregate", *arguments).status for _ in range(2)] == [0, 0]
    assert len(pd.read_csv(tmp_path / "o.csv")) == 80
