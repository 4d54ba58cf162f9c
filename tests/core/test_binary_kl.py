import itertools

import mpmath as mp
import numpy as np
import pytest

from bayesbounds import InputError, kl_lower, kl_upper
from bayesbounds.core import binary_kl
from tests.references import kl

EDGE_MEANS = [0, 5e-324, 1e-300, 1e-18, 1e-9, 0.5, 1 - 1e-9, 1 - 2**-53, 1]
EDGE_BUDGETS = [0, 1e-300, 1e-30, 1e-18, 1e-9, 1, 36, 700, 1e6, np.inf]


def cases():
    rng = np.random.default_rng(0)
    means = np.concatenate(
        [rng.random(5000), 10 ** rng.uniform(-20, 0, 2500), 1 - 10 ** rng.uniform(-16, 0, 2500)]
    )
    edges = np.array(list(itertools.product(EDGE_MEANS, EDGE_BUDGETS))).T
    return np.hstack([[means, 10 ** rng.uniform(-20, 2, 10_000)], edges])


def is_outside(q, budget, p, side):
    """Whether p is at or beyond the true inverse, on that side of q."""
    with mp.workdps(400 if budget < 1e-25 else 60):
        return side * (p - mp.mpf(q)) >= 0 and (not 0 < p < 1 or kl(q, p) >= budget)


@pytest.mark.parametrize(("inverse", "side"), [(kl_upper, 1), (kl_lower, -1)])
def test_inverse_is_on_the_safe_side_and_within_1e_12(inverse, side):
    means, budgets = cases()
    for q, budget, p in zip(means, budgets, inverse(means, budgets), strict=True):
        assert is_outside(q, budget, mp.mpf(p), side), (q, budget)
        nearer = mp.mpf(p) - side * mp.mpf("1e-12")
        assert side * (nearer - q) <= 0 or kl(q, nearer) < budget, (q, budget)


def test_the_check_catches_an_inverse_that_rounds_inward():
    assert not is_outside(0.3, 0.01, mp.mpf(kl_upper(0.3, 0.01) * (1 - 1e-14)), 1)


def test_small_results_keep_their_relative_accuracy():
    assert kl_upper(0, 1e-18) == pytest.approx(1e-18, rel=1e-12, abs=0)
    assert kl_lower(1, 200) == pytest.approx(np.exp(-200), rel=1e-12, abs=0)


def test_divergence_matches_mpmath(rng):
    pairs = [*rng.random((200, 2)), (0, 0), (1, 1), (0, 0.3), (1, 1e-300), (0.5, 0.5 + 1e-6)]
    for q, p in pairs:
        assert binary_kl(q, p) == pytest.approx(float(kl(q, p)), rel=1e-9, abs=0)
    assert binary_kl(0.5, [0, 1]).tolist() == [np.inf, np.inf]


@pytest.mark.parametrize("function", [kl_upper, kl_lower, binary_kl])
@pytest.mark.parametrize(
    "arguments",
    [(np.nan, 0.1), (0.5, np.nan), (-0.1, 0.1), (1.1, 0.1), (0.5, -1), ("a", 1), ([0, 1], [1] * 3)],
)
def test_bad_input_raises(function, arguments):
    with pytest.raises(InputError):
        function(*arguments)


def test_arguments_broadcast_and_scalars_give_floats():
    assert kl_upper(np.full((3, 1), 0.2), [0.1, 0.2]).shape == (3, 2)
    assert type(kl_lower(0.2, 0.1)) is float
    assert kl_upper([], 0.1).shape == (0,)
