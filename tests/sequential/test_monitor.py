import mpmath as mp
import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
import tests.references  # noqa: F401
from bayesbounds.inequalities import betting


def ends(monitor):
    return pytest.approx(np.ravel([monitor.lower, monitor.upper]), abs=1e-10)


@pytest.mark.parametrize("n", [1, 20, 5000])
def test_the_bound_is_just_below_the_root_of_the_wealth(n, rng):
    values = rng.beta(4, 2, n)
    lower = bb.monitor(values, confidence=0.5).lower[-1]

    def wealth(m):
        terms = (
            mp.fprod(1 + rate * mp.mpf(x) for x in values) / (1 + rate * mp.mpf(m)) ** n
            for rate in betting.RATES
        )
        return mp.fdot(betting.anytime_weights(), terms)

    assert wealth(lower) >= 4 >= wealth(lower + 1e-4 * (values.mean() - lower))


@pytest.mark.parametrize("options", [{}, {"score_range": (-25, 3), "lower_is_better": True}])
def test_one_at_a_time_in_bulk_traced_and_merged_agree(rng, options):
    values = rng.random(300)
    single, bulk, first, second = (bb.Monitor(**options) for _ in range(4))
    for value in values.tolist():
        single.update(value)
    for monitor, part in ((bulk, values), (first, values[:100]), (second, values[100:])):
        monitor.update(part)
    band = bb.monitor(values, **options)
    assert type(single.lower) is type(bulk.upper) is float
    assert [single.lower, single.upper] == ends(bulk)
    assert [band.lower[-1], band.upper[-1]] == ends(first.merge(second))
    assert single.lower < single.estimate == pytest.approx(values.mean())


def test_candidates_come_by_name_in_any_order(rng):
    frame = pd.DataFrame(rng.random((50, 3)) * [1, 0.5, 0.2], columns=list("abc"))
    by_rows, at_once = bb.Monitor(baseline="c"), bb.Monitor(baseline="c")
    for place, row in enumerate(frame.to_dict("records")):
        by_rows.update(dict(reversed(row.items())) if place else row)
    at_once.update(frame)
    assert at_once.names == ("a", "b")
    assert np.ravel([by_rows.lower, by_rows.upper]) == ends(at_once)


@pytest.mark.parametrize("wrong", [np.nan, 1.5, -np.inf, "x", None, [0.5, np.nan], [[0.5, 0.5]]])
def test_a_refused_value_leaves_the_state_as_it_was(wrong):
    monitor = bb.Monitor()
    monitor.update([1, 0, 1] * 9)
    before = monitor.snapshot()
    with pytest.raises(bb.InputError):
        monitor.update(wrong)
    assert monitor.snapshot() == before


def test_edges_give_sound_intervals():
    assert (bb.Monitor().lower, bb.Monitor().upper) == (0, 1)
    zeros = bb.monitor(np.zeros(1000))
    assert not zeros.lower.any()
    assert 0 < zeros.upper[-1] < 0.01 < 0.9 < zeros.upper[0]
    gaps = bb.monitor([np.nan] * 100, missing="worst")
    assert (gaps.lower[-1], gaps.upper[-1]) == (0, 1)


def test_monitors_with_other_settings_do_not_merge():
    with pytest.raises(bb.InputError, match="score-range"):
        bb.Monitor().merge(bb.Monitor(score_range=(0, 2)))


def test_a_labelled_row_is_matched_by_name():
    monitor = bb.Monitor(candidates=["a", "b"])
    monitor.update(pd.Series({"b": 0, "a": 1}))
    assert monitor.estimate.tolist() == [1, 0]


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_interval_is_that_of_the_candidate_named(lower_is_better):
    frame = pd.DataFrame({"steady": np.full(120, 0.66), "noisy": np.arange(120) % 10 < 7}) * 1.0
    now = bb.monitor(1 - frame if lower_is_better else frame, lower_is_better=lower_is_better).final
    noisy, steady = now.candidates
    assert (now.best, now.lower, now.upper) == ("noisy", noisy.lower, noisy.upper)
    assert noisy.lower < steady.lower < steady.upper < noisy.upper


def test_every_result_is_a_frame(rng):
    watch = bb.Monitor(baseline=2)
    band = watch.trace(rng.random((30, 3)))
    last = band.to_frame().query("n == 30").set_index("name").sort_index()
    now = watch.to_frame().set_index("name").sort_index()
    assert (len(band.to_frame()), list(now.index)) == (60, ["0", "1"])
    assert last.lower.tolist() == pytest.approx(now.lower.tolist())


def test_a_copy_goes_its_own_way():
    first = bb.Monitor()
    first.update([1, 0], id=["a", "b"])
    second = first.copy()
    second.update(1)
    second.update(1, id="c")
    first.update(0, id="c")
    assert (first.n, first.estimate, second.n, second.estimate) == (3, 1 / 3, 4, 3 / 4)


@pytest.mark.parametrize("columns", [["a"], ["a", "b"]])
def test_a_band_is_drawn(cli, save, rng, tmp_path, columns):
    path = save(pd.DataFrame(rng.random((200, len(columns))), columns=columns))
    cli("monitor", path, "--at-least", 0.3, "--plot", tmp_path / "band.svg")
    assert "gate at 0.3" in (tmp_path / "band.svg").read_text()
