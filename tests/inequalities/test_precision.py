"""Every exported formula against mpmath, with arguments drawn by their names."""

import inspect
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest

from bayesbounds import InputError, inequalities
from tests.inequalities.theorems import REFERENCES, TESTED_APART

FORMULAS = sorted(set(inequalities.__all__) - set(TESTED_APART))
WRONG = {
    "n": [0, 2.5, np.inf],
    "draws": [0],
    "delta": [0, 1],
    "kl": [-1],
    "mean": [-0.1, 1.1],
    "q": [2],
    "budget": [-1],
    "variance": [-1, 1e13],
    "squared_ranges": [-1, np.inf],
    "c": [1],
    "lam": [0],
    "constant": ["tight"],
    "side": ["both"],
    "sampling_share": [1],
}


def arguments_for(name, rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    n = pick(1, 2, 4, 8, 100, 1024, 1025, 10**6, 10**12)
    drawn = {
        "n": n,
        "draws": pick(1, 1000),
        "delta": pick(1e-300, 1e-12, 0.05, 0.5, 0.99, rng.random()),
        "kl": pick(0.0, 1e-9, 10 * rng.random(), 1e6),
        "mean": pick(0.0, 1.0, 1e-9, rng.random()),
        "q": pick(0.0, 1.0, rng.random()),
        "budget": pick(0.0, 1e-18, rng.random(), 1e6),
        "variance": n * pick(0.0, 1e-6, rng.random(), 1.0),
        "squared_ranges": n * pick(1e-6, 4.0),
        "c": pick(1.05, 1.1, 2.0, 50.0),
        "lam": pick(None, None, None, 1e-7, 1.0),
        "two_sided": pick(False, True),
        "constant": pick("exact", "maurer", "seeger"),
        "side": pick("upper", "lower"),
        "sampling_share": 0.2,
    }
    return {key: drawn[key] for key in inspect.signature(getattr(inequalities, name)).parameters}


def errors(function, name, rng):
    """How far each result lies on the safe side of the truth, and the truth."""
    for _ in range(120):
        arguments = arguments_for(name, rng)
        exact = REFERENCES[name](
            **{k: mp.mpf(v) if type(v) is float else v for k, v in arguments.items()}
        )
        sign = -1 if arguments.get("side") == "lower" else 1
        yield sign * (function(**arguments) - exact), exact, arguments


@pytest.mark.parametrize("name", FORMULAS)
def test_result_is_on_the_safe_side_of_mpmath_and_close(name, rng):
    for error, exact, arguments in errors(getattr(inequalities, name), name, rng):
        assert -1e-38 <= error <= 1e-10 * exact + 1e-12, arguments


def test_the_check_catches_a_bound_that_is_low_by_a_hair(rng):
    def low(**arguments):
        return inequalities.azuma(**arguments) * (1 - 1e-13)

    assert min(error for error, *_ in errors(low, "azuma", rng)) < 0


@pytest.mark.parametrize("name", FORMULAS)
def test_a_broken_condition_is_named(name, rng):
    good = arguments_for(name, rng)
    good |= {"lam": None} if "lam" in good else {}
    for key in good.keys() & WRONG.keys():
        for wrong in (*WRONG[key], np.nan):
            with pytest.raises(InputError, match=rf"^{key}\b"):
                getattr(inequalities, name)(**good | {key: wrong})


@pytest.mark.parametrize("name", FORMULAS)
def test_arguments_broadcast(name, rng):
    function, good = getattr(inequalities, name), arguments_for(name, rng)
    for key in (key for key, value in good.items() if type(value) in (int, float) and key != "c"):
        assert (
            function(**good | {key: np.full((2, 3), good[key])}).tolist()
            == [[function(**good)] * 3] * 2
        )


@pytest.mark.parametrize(("name", "file"), TESTED_APART.items())
def test_other_exports_have_tests_of_their_own(name, file):
    assert name in Path(__file__).with_name(file).read_text(encoding="utf-8")


def test_infinite_divergence_gives_a_bound_that_says_nothing():
    assert inequalities.pac_bayes_kl(0.2, 10, np.inf, 0.05) == 1
    assert inequalities.pac_bayes_azuma(10, np.inf, 0.05) == np.inf
    assert inequalities.pac_bayes_bernstein(0, 10, np.inf, 0.05) == np.inf


def test_published_values():
    assert inequalities.kl_constant([1, 8, 1000]) == pytest.approx(
        [2, 4.245018, 40.303213], abs=1e-6
    )
    ranges = inequalities.sum_squared_ranges([-1] * 1000, [1] * 1000)
    assert inequalities.azuma(ranges, 0.05, two_sided=True) == pytest.approx(85.9, abs=0.05)
