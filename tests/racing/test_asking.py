"""`Race`: what it asks for, what it accepts, and how it ends."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesbounds as bb
from tests.racing.tables import finish, raced, tell_all, with_means


@pytest.fixture
def table(rng):
    return with_means(rng, 2000, [0.5, 0.8, 0.6, 0.3])


def test_a_clear_winner_costs_a_fraction_of_the_cells(table):
    result = raced(table).certificate()
    assert (result.best, result.shortfall, result.ended_by) == ("1", 0, "decision")
    assert result.cells == sum(c.cells for c in result.candidates) < 0.1 * result.all_cells
    assert result.bound < 0.8 == pytest.approx(result.estimate, abs=0.1)


@given(
    st.integers(1, 40), st.integers(2, 6), st.booleans(), st.integers(1, 30), st.integers(0, 999)
)
def test_any_race_ends_and_asks_for_no_cell_twice(n, count, population, most, seed):
    rng = np.random.default_rng(seed)
    table = rng.choice([0, 0.5, 1, np.nan], (n, count), p=rng.dirichlet([1, 1, 1, 0.1]))
    race = bb.Race(range(count), n, population=population, seed=seed)
    asked, waiting = [], []
    while not race.done:
        cells = race.ask(most)
        assert len(cells) <= most
        asked += cells
        waiting = rng.permutation(waiting + cells).tolist()
        assert waiting, "the race stalled"
        late = rng.integers(len(waiting))
        tell_all(race, table, waiting[late:])
        del waiting[late:]
    assert len(set(asked)) == len(asked)
    assert race.ask(5) == []
    assert race.certificate().decided or population or np.isnan(table).any()


def test_scores_that_come_after_the_end_are_kept(table):
    race = bb.Race(range(4), 2000, seed=0)
    tell_all(race, table, race.ask(40))
    late = race.ask(1)
    while cells := race.ask(32):
        tell_all(race, table, cells)
    tell_all(race, table, late)
    finish(race, table)
    assert race.certificate().best == "1"


def test_exact_ties_end_with_no_shortfall():
    result = raced(np.tile([[0.1], [0.7], [0.3]], (10, 3))).certificate()
    assert (result.decided, result.shortfall) == (True, 0)


def test_a_tolerance_ends_a_tie_early(rng):
    table = with_means(rng, 5000, [0.7, 0.7])
    result = raced(table, tolerance=0.1).certificate()
    assert result.decided
    assert 0 < result.shortfall <= 0.1
    assert result.cells < raced(table).cells / 4
    assert raced(table, tolerance="10%").certificate() == result


def test_a_budget_is_never_passed(table):
    race = bb.Race(range(4), 2000, budget=45, seed=0)
    assert len(finish(race, table)) == 45
    result = race.certificate()
    assert (result.decided, result.ended_by) == (False, "budget")
    assert "the budget ran out" in str(result)


def test_a_population_can_run_out_of_examples(rng):
    result = raced(with_means(rng, 200, [0.6, 0.61, 0.1]), population=True).certificate()
    assert (result.decided, result.ended_by) == (False, "examples")
    assert result.shortfall > 0.01
    assert result.cells < 500


def test_losses_on_another_range_mirror_scores(table):
    plain = raced(table, tolerance=0.125).certificate()
    losses = raced(10 - 8 * table, tolerance=1, score_range=(2, 10), lower_is_better=True)
    result = losses.certificate()
    assert (result.best, result.cells, result.lower) == (plain.best, plain.cells, None)
    assert (result.upper, result.estimate, result.shortfall) == pytest.approx(
        (10 - 8 * plain.bound, 10 - 8 * plain.estimate, 8 * plain.shortfall)
    )


def test_the_seed_is_fresh_and_is_stored():
    first, second = bb.Race(["a", "b"], 10**6), bb.Race(["a", "b"], 10**6)
    again = bb.Race(["a", "b"], 10**6, seed=first.certificate().settings.seed)
    assert first.ask(6) == again.ask(6) != second.ask(6)


def test_a_race_with_no_scores_claims_nothing():
    result = bb.Race(["a", "b"], 10).certificate()
    assert (result.shortfall, result.vacuous, result.ended_by) == (1, True, None)
    assert "not finished" in str(result)


ROWS = [{"x": x} for x in range(30)]


@pytest.mark.parametrize(
    ("examples", "value_of"),
    [
        ([f"q{x}" for x in range(30)], lambda item: int(item[1:])),
        (range(100, 130), lambda item: item - 100),
        (ROWS, lambda item: item["x"]),
        (np.arange(60).reshape(30, 2), lambda item: item[0] // 2),
        (pd.Series(range(30), index=range(29, -1, -1)), int),
        (pd.DataFrame(ROWS, index=range(5, 35)), lambda item: item["x"]),
        (pl.DataFrame(ROWS).lazy(), lambda item: item["x"]),
    ],
    ids=["text", "range", "dicts", "array", "series", "pandas", "polars"],
)
def test_ask_gives_back_the_items(examples, value_of):
    race, seen = bb.Race(["a", "b"], examples), []
    while not race.done:
        for candidate, item in race.ask(7):
            seen.append((candidate, value_of(item)))
            race.tell(candidate, item, 0.5)
    assert sorted(seen) == [(name, x) for name in "ab" for x in range(30)]


def test_equal_examples_are_each_scored():
    race = bb.Race(["a", "b"], ["same"] * 9 + ["other"], seed=0)
    while not race.done:
        for candidate, item in reversed(race.ask(8)):
            race.tell(candidate, item, float(item == "other"))
    cells = race.to_frame()
    assert len(cells) == 20
    assert [row for row, score in zip(cells["example"], cells["score"], strict=True) if score] == [
        9,
        9,
    ]


def test_an_example_may_be_changed_while_it_is_scored():
    race = bb.Race(["a", "b"], [{"x": 1}, {"x": 2}])
    [(candidate, item)] = race.ask()
    item["answer"] = "yes"
    race.tell(candidate, item, 1)
    assert race.cells == 1


@pytest.mark.parametrize("score", [1.5, -0.1, np.inf, "1", [1, 0], 1j, {}])
def test_a_refused_score_changes_nothing(score):
    race = bb.Race(["a", "b"], 10)
    [cell] = race.ask()
    with pytest.raises(bb.InputError, match=f"'a' on example {cell[1]}"):
        race.tell(*cell, score)
    race.tell(*cell, np.True_)
    assert race.certificate().cells == 1


def test_only_cells_in_flight_can_be_told():
    race = bb.Race(["a", "b"], 10)
    [(candidate, row)] = race.ask()
    race.tell(candidate, np.int64(row), 1)
    for cell in [(candidate, row), ("b", row)]:
        with pytest.raises(bb.InputError, match="not waiting"):
            race.tell(*cell, 1)
    with pytest.raises(bb.InputError, match="not among"):
        race.tell("c", row, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"candidates": ["a"]}, "from 2 to"),
        ({"candidates": "ab"}, "must be a list"),
        ({"candidates": ["a", "b", "a"]}, "repeated: a"),
        ({"examples": 0}, "examples"),
        ({"examples": []}, "examples"),
        ({"examples": 2.5}, "examples"),
        ({"examples": {"x": [1, 2]}}, "examples"),
        ({"tolerance": -0.1}, "tolerance"),
        ({"tolerance": 2}, "tolerance"),
        ({"budget": 0.5}, "in cells"),
        ({"confidence": 95}, "confidence"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(bb.InputError, match=cause):
        bb.Race(**{"candidates": ["a", "b"], "examples": 10} | options)


def test_memory_does_not_grow_with_cells_that_are_not_scored():
    tracemalloc.start()
    race = bb.Race(range(100), 10**11, seed=0)
    while not race.done:
        for h, row in race.ask(32):
            race.tell(h, row, float(h == 7))
    result, peak = race.certificate(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.best == "7"
    assert peak < 2e6
