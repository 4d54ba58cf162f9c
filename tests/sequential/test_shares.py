"""Every share of δ, pinned by data whose wealth has a closed form."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq
from scipy.special import logsumexp

import bayesbounds as bb

EXPONENTS = np.arange(-13, 11)
RATES, GRID = 2.0**EXPONENTS, 1 / (1 + (EXPONENTS / 4) ** 2)
DELTA, N = 0.1, 200


def root(values, level):
    """The m at which Σ w_g Π (1 + λ_g x)/(1 + λ_g m) is 1/level."""
    earned = np.log1p(np.outer(values, RATES)).sum(axis=0)

    def excess(m):
        return logsumexp(earned - len(values) * np.log1p(RATES * m), b=GRID / GRID.sum() * level)

    return brentq(excess, 0, max(values), xtol=1e-14) if excess(0) > 0 else 0


def near(value):
    return pytest.approx(value, abs=1e-5)


def test_each_side_gets_half_and_each_candidate_its_prior():
    scores = {"ones": np.ones(N), "zeros": np.zeros(N)}
    now = bb.monitor(scores, confidence=1 - DELTA, prior={"ones": 3, "zeros": 1}).final
    assert now.candidates[0].lower == near(root(np.ones(N), DELTA / 2 * 3 / 4))
    assert now.candidates[1].upper == near(1 - root(np.ones(N), DELTA / 2 / 4))
    assert list(now.shares.values()) == pytest.approx([DELTA / 2] * 2)


def test_a_mixture_of_equals_pays_for_no_choice():
    now = bb.monitor(np.ones((N, 5)), confidence=1 - DELTA, mixture=True).final
    assert now.lower == near(root(np.ones(N), DELTA / 2))


def test_leads_share_among_the_candidates_but_the_baseline():
    now = bb.monitor(np.tile([0, 1, 1], (N, 1)), confidence=1 - DELTA, baseline=0).final
    assert now.lower == near(2 * root(np.ones(N), DELTA / 2 / 2) - 1)


@pytest.mark.parametrize(("arms", "metrics"), [(2, 1), (3, 1), (2, 2)])
def test_arms_share_among_sides_arms_metrics_and_three_centres(arms, metrics):
    arm = np.arange(1200) % arms
    rewards = np.where(arm == 1, np.arange(1200) % 5 == 0, np.arange(1200) % 25 == 0) * 1.0
    level, ends = DELTA / 2 / (arms - 1) / metrics / 3, []
    for centre in (0, 0.5, 1):
        swings = arms * ((arm == 1) * 1 - (arm == 0)) * (rewards - centre)
        offset = arms * max(centre, 1 - centre)
        ends.append([root(offset + swings, level) - offset, offset - root(offset - swings, level)])
    lower, upper = np.transpose(ends)
    own, half = rewards[arm == 1].mean() - rewards[arm == 0].mean(), min(upper - lower) / 2
    watch = bb.Monitor(1 - DELTA, arms=dict.fromkeys(range(arms), 1 / arms))
    watch.update(np.tile(rewards[:, None], metrics), arm)
    assert np.ravel(watch.lower)[0] == near(min(lower.max(), own - half))
    assert np.ravel(watch.upper)[0] == near(max(upper.min(), own + half))


@pytest.mark.parametrize("sides", [2, 3], ids=["one side", "two sides"])
def test_a_policy_shares_among_values_leads_and_optimistic_ends(sides):
    rewards = np.arange(N) % 2
    targets = {"good": rewards, "even": np.full(N, 0.5)}
    result = bb.certify_policies(rewards, 0.5, targets, confidence=1 - DELTA, two_sided=sides == 3)
    level = DELTA / sides / 2
    assert result.bound == near(root(2 * rewards, level))
    assert result.lead.bound == near(root(1 + rewards, level) - 1)
    assert list(result.shares.values()) == pytest.approx([DELTA / sides] * sides)
    if sides == 3:
        assert result.candidates[1].upper == near(1 - root(1 - rewards, level))


def test_a_fixed_logger_gets_clopper_and_pearsons_bound_at_its_share():
    result = bb.certify_policies(np.ones(N), 1, np.ones(N), fixed_logger=True, two_sided=True)
    assert result.bound == near(stats.beta.ppf(0.05 / 3, N, 1))


def test_weights_are_refused_at_one_in_a_thousand_among_the_targets():
    rows = next(n for n in range(1, 500) if root(np.full(n, 1.05), 1e-3 / 2) > 1)

    def certify(n):
        return bb.certify_policies(np.ones(n), 0.5, np.tile([0.525, 0.5], (n, 1)))

    assert certify(rows - 1).mean_weight["0"] == pytest.approx(1.05)
    with pytest.raises(bb.InputError, match="'0' cannot be a policy"):
        certify(rows)
