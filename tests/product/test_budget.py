"""δ is split, never copied."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesbounds.claims.budget import Budget


@given(st.floats(0.01, 0.999999), st.lists(st.floats(1e-6, 1e6), min_size=1), st.integers(1, 999))
def test_levels_sum_to_at_most_delta_exactly_and_waste_none(confidence, weights, events):
    parts = Budget.of(confidence).split_by({str(at): w for at, w in enumerate(weights)})
    total = sum(Fraction(part.spend_on_each(events)) * events for part in parts.values())
    assert (1 - confidence) * (1 - 1e-14) <= total <= Fraction(1 - confidence)


@pytest.mark.parametrize("first", [Budget.spend, lambda budget: budget.split("a", "b")])
@pytest.mark.parametrize("second", [Budget.spend, lambda budget: budget.split("c")])
def test_a_share_is_used_once(first, second):
    budget = Budget.of(0.95)
    first(budget)
    with pytest.raises(RuntimeError, match="already used"):
        second(budget)


def test_shares_are_listed_by_claim():
    budget = Budget.of(0.5)
    parts = budget.split_by({"scores": 3, "leads": 1})
    parts["scores"].split("lower", "upper")["lower"].spend()
    parts["leads"].spend_on_each(10)
    assert budget.shares == {"scores: lower": 0.1875, "leads": 0.125}
