"""A race on a finished table, and what a result can be turned into."""

import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.racing.replay import replay
from tests.racing.tables import raced, with_means


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame(
        with_means(rng, 600, [0.5, 0.8, 0.6]), columns=["small", "large", "medium"]
    )
    return frame.astype(int).rename_axis("id").reset_index()


@pytest.fixture
def path(frame, tmp_path):
    frame.to_csv(tmp_path / "scores.csv", index=False)
    return tmp_path / "scores.csv"


def test_the_report_says_who_won_and_at_what_cost(cli, path):
    ran, result = cli("race", path, "--replay", "--seed", 1), replay(path, seed=1)
    assert (ran.status, ran.out.strip()) == (0, str(result).strip())
    assert ran.out.startswith("Best: large")
    assert f"Scored {result.cells} of 1,800 cells" in ran.out
    assert "On the whole table, the best is large." in ran.out
    assert "**" in cli("race", path, "--replay", "--markdown").out


def test_an_undecided_replay_exits_3(cli, path):
    ran = cli("race", path, "--replay", "--budget", 30, "--seed", 1, "--json")
    assert (ran.status, ran.json["cells"], ran.json["ended_by"]) == (3, 30, "budget")
    assert ran.json["shortfall"] > 0


def test_the_tables_shape_and_order_do_not_matter(frame):
    long = frame.melt("id", var_name="model", value_name="score").sample(frac=1, random_state=0)
    results = [replay(table, seed=1) for table in (frame, frame.iloc[::-1, ::-1], long)]
    assert len({(result.digest, result.candidates) for result in results}) == 1


def test_a_replay_verifies_from_its_table_or_its_state(cli, path, frame, tmp_path):
    saved, state = tmp_path / "race.json", tmp_path / "state.jsonl"
    picked = ("--candidate", "small", "--candidate", "large", "--tolerance", "5%", "--seed", 1)
    assert cli("race", path, "--replay", *picked, "--output", saved, "--state", state).status == 0
    assert [cli("verify", saved, data).status for data in (path, state)] == [0, 0]
    assert not bb.verify(saved, frame.assign(large=frame.small))


def test_a_resumed_replay_verifies_from_its_state(path, tmp_path):
    state = tmp_path / "state.jsonl"
    replay(path, state=state, budget=25)
    assert bb.verify(replay(path, state=state), state)


def test_a_missing_score_is_a_failed_cell(frame):
    result = replay(frame.assign(small=frame.small.mask(frame.id % 20 == 0)), seed=1)
    assert result.best == "large"
    assert result.failed == sum(c.failed for c in result.candidates if c.name == "small") > 0


def test_losses_are_read_in_their_own_units(cli, frame, write):
    losses = write("losses.csv", (5 - 4 * frame.set_index("id")).to_csv())
    result = cli(
        "race",
        losses,
        "--replay",
        "--score-range",
        1,
        5,
        "--lower-is-better",
        "--seed",
        1,
        "--json",
    ).json
    assert result["best"] == "large"
    assert 1 < result["estimate"] < result["upper"] == result["bound"] < 5


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_an_export_holds_the_tables_own_cells_and_is_no_sample(cli, path, frame, tmp_path, suffix):
    export = tmp_path / f"cells.{suffix}"
    for _ in range(2):
        result = replay(path, export=export)
    cells = (
        pd.read_parquet(export)
        if suffix == "parquet"
        else pd.read_csv(export, sep=None, engine="python")
    )
    assert len(cells) == result.cells
    assert all(frame.loc[c.example, c.candidate] == c.score for c in cells.itertuples())
    for job in (
        ["certify"],
        ["monitor"],
        ["race", "--replay"],
        ["compare", "--old=small", "--new=large"],
    ):
        assert "not a random sample" in cli(*job, export).err
    with pytest.raises(bb.InputError, match="left as it is"):
        replay(frame, export=path)


def test_a_races_own_frame_is_no_sample_either(rng):
    race = raced(with_means(rng, 200, [0.2, 0.8]))
    for cells in (race.to_frame(), race.scored_cells()):
        with pytest.raises(bb.InputError, match="not a random sample"):
            bb.certify(cells)
    assert len(race.certificate().to_frame()) == 2


def test_the_plot_shows_each_candidates_cells(path, tmp_path):
    result = replay(path, seed=1)
    [axes] = result.plot(tmp_path / "race.png").axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    drawn = dict(zip(names, np.array(axes.containers[1].datavalues), strict=True))
    assert drawn == {c.name: c.cells for c in result.candidates}
    assert (tmp_path / "race.png").read_bytes().startswith(b"\x89PNG")
