"""A monitor reads a table in one way, whether it is a file, a frame or a Dask frame."""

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
            SCORES[:100].loc[np.arange(600) % 100].assign(who=np.arange(600) % 100),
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
