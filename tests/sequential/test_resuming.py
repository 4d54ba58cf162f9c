"""A state counts each row once, or refuses an input whose overlap it cannot place."""

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb

ROWS = pd.DataFrame({"id": range(400), "score": np.random.default_rng(0).permutation(400) % 2})


@pytest.fixture
def feed(cli, write, tmp_path):
    def call(rows, *options, name="s.csv"):
        path = write(name, rows.to_csv(index=False))
        return cli("monitor", path, "--json", "--state", tmp_path / "state.json", *options)

    return call


@pytest.mark.parametrize("columns", [["score"], ["id", "score"]])
@pytest.mark.parametrize("gate", [[], ["--at-least", 0.5]])
def test_growing_repeated_and_overlapping_inputs(feed, columns, gate):
    for start, stop in [(0, 100), (0, 200), (0, 200), (100, 300), (300, 400), (0, 100), (0, 400)]:
        ran = feed(ROWS[columns][start:stop], *gate)
    assert (ran.json["n"], ran.json["lower"]) == (
        400,
        pytest.approx(bb.monitor(ROWS.score).lower[-1]),
    )
    assert feed(ROWS[columns], "--new-rows").json["n"] == 800


def test_small_sliding_windows_with_ids(feed):
    assert [feed(ROWS[start : start + 10]).json["n"] for start in range(20)] == list(range(10, 30))


def test_a_small_file_that_grows(feed):
    assert [feed(pd.DataFrame({"score": [1] * n})).json["n"] for n in (2, 3, 3, 9)] == [2, 3, 3, 9]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ROWS[99::-1], ROWS[199::-1]),
        (ROWS[:200], ROWS[50:150]),
        (ROWS, ROWS.sample(frac=1, random_state=0)),
        (ROWS[["score"]][:200], ROWS[["score"]][:100]),
        (pd.DataFrame({"score": [1] * 5}), pd.DataFrame({"score": [1] * 5})),
    ],
    ids=["newest first", "an old window", "sorted again", "cut short", "equal by chance"],
)
def test_a_doubtful_overlap_is_refused(feed, tmp_path, first, second):
    feed(first)
    ran = feed(second, name="other.csv")
    assert (ran.status, "--new-rows" in ran.err) == (2, True)
    assert bb.Monitor.load(tmp_path / "state.json").n == len(first)


def test_the_state_does_not_grow(feed, tmp_path):
    sizes = []
    for rows in (ROWS[:10], pd.DataFrame({"id": range(400, 90_000), "score": 0.5})):
        feed(rows)
        sizes.append((tmp_path / "state.json").stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]
