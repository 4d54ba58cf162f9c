"""`race`: plain and async functions, workers, and cells that fail."""

import asyncio
import threading
from collections import Counter

import pytest

import bayesbounds as bb
from bayesbounds.racing import workers

NAMES = ["good", "bad", "worse"]


def score(candidate, row):
    return row % 10 < {"good": 9, "bad": 4, "worse": 2}[candidate]


async def score_later(candidate, row):
    await asyncio.sleep(0)
    return score(candidate, row)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(workers, "_FIRST_PAUSE", 0)


@pytest.mark.parametrize("count", [1, 8])
@pytest.mark.parametrize("function", [score, score_later, lambda *cell: score_later(*cell)])
def test_every_call_is_a_new_cell_and_is_counted(function, count):
    calls = []

    def counting(*cell):
        calls.append(cell)
        return function(*cell)

    result = bb.race(counting, NAMES, 5000, workers=count, seed=0)
    assert (result.best, result.decided) == ("good", True)
    assert result.cells == len(calls) == len(set(calls))


def test_it_runs_inside_a_running_event_loop():
    async def notebook():
        return bb.race(score_later, NAMES, 500, workers=4, seed=0)

    assert asyncio.run(notebook()).best == "good"


def test_what_is_bound_to_a_loop_serves_a_second_race():
    rate_limit = asyncio.Semaphore(1)

    async def limited(*cell):
        async with rate_limit:
            await asyncio.sleep(0.001)
            return score(*cell)

    for _ in range(2):
        assert bb.race(limited, NAMES, 500, workers=8, budget=24, retries=0).cells == 24


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("kind", [SystemExit, KeyboardInterrupt])
def test_a_coroutine_can_end_the_program(kind, count):
    async def leaving(*cell):
        raise kind

    with pytest.raises(kind):
        bb.race(leaving, NAMES, 500, workers=count)
    assert bb.race(score_later, NAMES, 500, budget=3).cells == 3


def test_just_that_many_workers_run_at_once():
    together, threads = threading.Barrier(4, timeout=30), set()

    def meeting(*cell):
        threads.add(threading.get_ident())
        together.wait()
        return score(*cell)

    assert bb.race(meeting, NAMES, 500, workers=4, budget=12, retries=0).cells == 12
    assert len(threads) == 4


def test_candidates_may_be_functions():
    def double(x):
        return 2 * x

    def square(x):
        return x * x

    assert bb.race(lambda f, x: f(x) == x + x, [square, double], 300, seed=0).best == "double"


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: None, lambda: float("nan"), lambda: "hm"])
def test_a_cell_is_retried_and_nothing_is_lost(fault):
    tries = Counter()

    def flaky(*cell):
        tries[cell] += 1
        return fault() if tries[cell] < 3 else score(*cell)

    assert bb.race(flaky, NAMES, 500, seed=0) == bb.race(score, NAMES, 500, seed=0)


@pytest.mark.parametrize("count", [1, 4])
def test_a_cell_that_still_fails_stops_the_race_which_then_resumes(tmp_path, count):
    paid, state = [], tmp_path / "race.jsonl"

    def until_the_quota_ends(*cell):
        if len(paid) >= 20:
            raise ConnectionError("quota exceeded")
        return paying(*cell)

    def paying(*cell):
        paid.append(cell)
        return score(*cell)

    with pytest.raises(
        bb.CellError, match=r"3 times: ConnectionError: quota exceeded.*resume"
    ) as error:
        bb.race(until_the_quota_ends, NAMES, 500, state=state, workers=count, seed=0)
    assert isinstance(error.value.__cause__, ConnectionError)
    assert bb.Race.load(state).cells == len(paid)
    result = bb.race(paying, NAMES, 500, state=state, workers=count)
    assert (result.best, result.failed) == ("good", 0)
    assert result.cells == len(paid) == len(set(paid))


def test_keeping_going_counts_a_failed_cell_against_both_sides():
    def broken(candidate, row):
        return 1 / 0 if candidate == "bad" else 0.5

    result = bb.race(broken, ["good", "bad"], 40, keep_going=True, seed=0)
    assert (result.decided, result.failed) == (False, 40)
    assert result.shortfall == pytest.approx(0.5)
    assert "40 cells had no score" in str(result)


def test_a_score_out_of_range_is_neither_retried_nor_passed_over():
    calls = []
    with pytest.raises(bb.InputError, match="outside the range 0 to 1"):
        bb.race(lambda *cell: calls.append(cell) or 7, NAMES, 500, keep_going=True)
    assert len(calls) == 1


def test_a_try_that_takes_too_long_has_failed():
    released = threading.Event()

    async def forever(*cell):
        await asyncio.Event().wait()

    for function in (forever, lambda *cell: released.wait()):
        with pytest.raises(bb.CellError, match=r"timed out after 0\.01 s"):
            bb.race(function, NAMES, 500, timeout=0.01, retries=0)
    released.set()


def test_the_progress_display_says_who_is_still_in(capsys):
    bb.race(score, NAMES, 500, progress=True)
    shown = capsys.readouterr()
    assert "3 of 3 still in: good, bad, worse" in shown.err
    assert not shown.out


@pytest.mark.parametrize(
    "options", [{"workers": 0}, {"workers": 10**6}, {"retries": -1}, {"timeout": 0}]
)
def test_bad_options_are_refused_before_any_cell(options):
    with pytest.raises(bb.InputError, match=next(iter(options))):
        bb.race(lambda *cell: pytest.fail("a cell was paid for"), NAMES, 500, **options)
