"""A monitor reads a table in one way, whether it is a file, a frame or a Dask frame."""

from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import bayesbounds as bb

RNG = np.random.default_rng(0)
SCORES = pd.DataFrame({"a": RNG.integers(2, size=600), "b": RNG.random(600).round(2)})
NAMED = SCORES.assign(id=[f"q{i}" for i in range(600)])
TWO_MODELS = NAMED[["id", "a"]].assign(model=np.repeat(["v1", "v2"], [550, 50]))


@pytest.mark.parametrize(
    ("rows", "options", "outcome"),
    [
        (NAMED.assign(note="x", seed=1), {}, ["a", "b"]),
        (NAMED.assign(step=SCORES.a), {"column": "step"}, ["step"]),
        (NAMED, {"column": "a", "baseline": "b"}, ["a"]),
        (NAMED, {"ignore": "a"}, ["b"]),
        (TWO_MODELS[:550], {}, ["a"]),
        (TWO_MODELS, {"ignore": "model"}, ["a"]),
        (TWO_MODELS, {}, "model"),
        (pd.concat([NAMED] * 2), {}, "repeats an earlier id"),
        (SCORES.assign(k=np.arange(600) % 599), {"id": "k"}, "repeats an earlier id"),
        (SCORES.add_prefix("loss_"), {}, "direction"),
        (NAMED.assign(temperature=1), {}, "temperature"),
        (
            SCORES[:100]
            .loc[np.arange(600) % 100]
            .assign(who=np.arange(600) % 100)
            .reset_index(drop=True),
            {"column": "b"},
            "who",
        ),
    ],
)
def test_every_interface_gives_one_result_or_one_refusal(cli, save, rows, options, outcome):
    path = save(rows)
    ran = cli("monitor", path, "--json", *(f"--{name}={value}" for name, value in options.items()))
    sources = path, str(path), rows, pl.from_pandas(rows), dd.from_pandas(rows, npartitions=3)
    if isinstance(outcome, str):
        assert (ran.status, outcome in ran.err) == (2, True)
        for source in sources:
            with pytest.raises(bb.InputError, match=outcome):
                bb.monitor(source, **options)
        return
    for source in sources:
        watch = bb.Monitor(**options)
        watch.update(source)
        assert (list(watch.names), watch.snapshot().lower) == (
            outcome,
            pytest.approx(ran.json["lower"]),
        )


def test_models_are_not_pooled_across_runs(feed):
    feed(TWO_MODELS[:550])
    assert "'v2'" in feed(TWO_MODELS[550:]).err


def test_a_later_batch_needs_to_show_nothing():
    watch = bb.Monitor()
    watch.update(NAMED[:500])
    watch.update(NAMED[500:].assign(a=1)[["b", "id", "a"]])
    assert watch.estimate[0] == pytest.approx((SCORES.a[:500].sum() + 100) / 600)


def test_a_dicts_keys_are_candidates_unless_they_are_given_another_role():
    watch = bb.Monitor(id="who", arm="side", arms={"l": 0.5, "r": 0.5})
    watch.update({"who": 5, "side": "l", "step": 1})
    watch.update({"who": [6, 7], "side": ["r", "r"], "step": [0, 1]})
    assert watch.estimate == -0.5
    with pytest.raises(bb.InputError, match="repeats"):
        watch.update({"who": 6, "side": "l", "step": 1})


def test_a_setting_cannot_win_by_coming_in_short_pieces(state):
    rows, watch = SCORES.assign(top_p=1), bb.Monitor()
    for start in range(0, 280, 40):
        watch.update(rows[start : start + 40])
    watch.save(state)
    for going_on in (watch, bb.Monitor.load(state)):
        with pytest.raises(bb.InputError, match="a setting or a flag: 'top_p'"):
            going_on.update(rows[280:320])
        assert going_on.n == 280
    assert bb.monitor(rows[280:], state=state, new_rows=True, column=[*rows]).final.n == 600


def test_a_setting_that_comes_to_win_in_a_later_run_is_refused(feed):
    rows = pd.DataFrame({"a": [1, 1, 1, 0] * 10 + [0, 1, 0, 0] * 30, "dropout": 0.5})
    assert feed(rows[:40]).json["best"] == "a"
    assert "a setting or a flag: 'dropout'" in feed(rows).err


def test_a_candidate_that_starts_perfectly_is_no_setting():
    rows, watch = SCORES.assign(good=np.arange(600) % 200 != 199), bb.Monitor()
    for start in range(0, 600, 50):
        watch.update(rows[start : start + 50])
    assert watch.snapshot().best == "good"


@pytest.mark.parametrize("name", ["doc_id", None])
def test_a_series_has_its_ids_in_its_index(name):
    scores = NAMED.set_index("id").a.rename_axis(name)
    assert bb.monitor(scores).final.lower == bb.monitor(scores.to_numpy()).final.lower
    with pytest.raises(bb.InputError, match="repeats an earlier id"):
        bb.monitor(pd.concat([scores] * 2))
    with pytest.raises(bb.InputError, match="cannot be monitored"):
        bb.monitor(scores.where(scores.index != "q7"))


def test_other_series_are_plain_values():
    days = pd.Series(SCORES.a.array, pd.Index(np.arange(600) // 50, name="day"), name="label")
    wanted = pytest.approx(bb.monitor(SCORES.a.to_numpy()).final.lower)
    for values in (days, dd.from_pandas(SCORES.a, npartitions=3), pl.Series(SCORES.a)):
        assert bb.monitor(values).final.lower == wanted
    assert bb.monitor(pd.concat([SCORES.a] * 2)).final.n == 1200


def test_a_frames_rows_have_no_ids_in_their_labels():
    watch = bb.Monitor()
    for _, row in SCORES[["a"]][:5].iterrows():
        watch.update(row)
    assert watch.n == 5


def test_a_logs_declared_clusters_are_refused(cli):
    logs = Path(__file__).parents[2] / "examples" / "inspect_logs" / "old"
    ran = cli("monitor", logs)
    assert (ran.status, "clusters by 'sheet'" in ran.err) == (2, True)
    assert cli("monitor", logs, "--ignore", "sheet", "--json").json["n"] == 90
