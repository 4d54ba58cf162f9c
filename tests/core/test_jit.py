"""A kernel gives the same results compiled or not, and is compiled once its work justifies it."""

import math

import cloudpickle
import mpmath as mp
import numpy as np
import pytest

from bayesbounds.core import jit, vector_math


@jit.inner
def ratio(top, bottom):
    return float(top) / float(bottom)


@jit.kernel()
def logarithm(x):
    return math.log(x)


def tally(totals, values):
    for k in range(len(values)):
        totals[0] += 1
        totals[1] += logarithm(ratio(1.0, values[k]))
        totals[2] += values[k] * values[k]


@jit.kernel()
def exp_and_log(x):
    return vector_math.exp(x), vector_math.log(abs(x))


@pytest.fixture
def fresh(monkeypatch):
    """A new kernel that takes 0.1 s a value, as it would be in a process that has just begun."""
    for name, value in {"mode": "auto", "spent": 0.0, "is_loaded": False}.items():
        monkeypatch.setattr(jit._process, name, value)
    return jit.kernel(work=lambda totals, values: 1e5 * len(values))(tally)


def test_small_work_is_not_compiled_until_it_adds_up(fresh):
    totals, compiled = np.zeros(3), []
    for _ in range(8):
        fresh(totals, np.array([0.5]))
        compiled.append(fresh.is_compiled)
    assert compiled == [False] * 5 + [True] * 3
    assert totals == pytest.approx([8, 8 * math.log(2), 2])


def test_a_kernel_can_be_sent_to_another_process(fresh):
    assert cloudpickle.loads(cloudpickle.dumps(logarithm)) is logarithm
    cloudpickle.loads(cloudpickle.dumps(fresh))(totals := np.zeros(3), np.ones(2))
    assert totals.tolist() == [2, 0, 2]


def test_large_work_is_compiled_at_once(fresh):
    fresh(np.zeros(3), np.ones(7))
    assert fresh.is_compiled


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0.0, [2, math.inf, 1]), (-1.0, [2, math.nan, 2]), (1e200, [2, -math.log(1e200), math.inf])],
)
def test_overflow_and_division_by_zero_neither_warn_nor_count_twice(fresh, value, expected):
    fresh(totals := np.zeros(3), np.array([1.0, value]))
    np.testing.assert_allclose(totals, expected)


@pytest.mark.parametrize("mode", ["always", "never"])
def test_the_kernels_exp_and_log_are_within_two_units(rng, mode):
    with jit.compiling(mode):
        for x in [*rng.uniform(-700, 700, 500), *rng.normal(size=500), 1e-300]:
            assert abs(exp_and_log(x)[0] / mp.exp(x) - 1) <= 2 * 2.0**-52
        for x in [*np.exp(rng.uniform(-600, 600, 500)), *(1 + 10 ** rng.uniform(-15, 0, 500))]:
            assert abs(exp_and_log(-x)[1] / mp.log(x) - 1) <= 2 * 2.0**-52
        assert exp_and_log(-np.inf)[0] == 0
