import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesbounds import InputError
from bayesbounds.inequalities import bernoulli_bound

CONVEX = [np.square, np.exp, lambda s: np.abs(s - 1.3), lambda s: np.maximum(s - 2, 0) - s]


def adaptive_expectation(f, means, rng, total=0.0):
    """E f(sum) when each step's two values are drawn anew for every past."""
    if not means:
        return f(total)
    low, high = means[0] * rng.random(), 1 - (1 - means[0]) * rng.random()
    chance = (means[0] - low) / (high - low)
    branches = (adaptive_expectation(f, means[1:], rng, total + step) for step in (high, low))
    return np.dot([chance, 1 - chance], list(branches))


@given(
    st.lists(st.floats(0.01, 0.99), min_size=1, max_size=6),
    st.sampled_from(CONVEX),
    st.integers(0, 99),
)
def test_no_dependent_sequence_exceeds_it(means, f, seed):
    assert adaptive_expectation(f, means, np.random.default_rng(seed)) <= bernoulli_bound(f, means)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=7), st.sampled_from(CONVEX))
def test_independent_bernoulli_steps_attain_it(means, f):
    outcomes = np.array(list(itertools.product([0, 1], repeat=len(means))))
    chances = np.where(outcomes, means, 1 - np.array(means)).prod(axis=1)
    assert bernoulli_bound(f, means) == pytest.approx(chances @ f(outcomes.sum(axis=1)), abs=1e-10)


def test_a_function_that_is_not_convex_is_refused():
    with pytest.raises(InputError, match="convex"):
        bernoulli_bound(np.sqrt, [0.5])
