"""Each share of δ and each KL term in `certify`, pinned to a closed form.

On n ones, the exact tail at level α is α^(1/n).
"""

import numpy as np
import pytest
from scipy import stats

import bayesbounds as bb
from bayesbounds import inequalities

N, DELTA = 60, 0.05
ONES, ZEROS = np.ones(N), np.zeros(N)
TABLE = {"a": ONES, "b": ZEROS, "c": ZEROS, "topic": ["x", "y", "z"] * (N // 3)}


def certify(**options):
    return bb.certify(TABLE, column=["a", "b", "c"], method="exact-tail", **options)


def level_of(bound, n=N):
    return pytest.approx(bound**n, rel=1e-6)


def level_of_lead(bound, n=N):
    return level_of((bound + 1) / 2, n)


@pytest.mark.parametrize(
    ("options", "claims"),
    [
        ({}, ["scores"]),
        ({"two_sided": True}, ["scores"]),
        ({"by": "topic"}, ["scores", "slices"]),
        ({"ranks": True}, ["scores", "pairs"]),
        ({"ranks": True, "against_all": True, "by": "topic"}, ["scores", "slices", "pairs"]),
        ({"baseline": "b", "against_all": True}, ["leads"]),
    ],
)
def test_the_certificate_lists_equal_shares(options, claims):
    result = certify(**options)
    assert result.shares == pytest.approx(dict.fromkeys(claims, DELTA / len(claims)))
    assert sum(result.shares.values()) <= 1 - result.confidence


def test_each_side_has_half():
    result = certify(two_sided=True)
    assert level_of(result.lower) == DELTA / 2 / 3
    assert level_of(1 - result.candidates[1].upper) == DELTA / 2 / 3


@pytest.mark.parametrize("sides", [1, 2])
def test_slices_and_their_sides_share_half(sides):
    result = certify(by="topic", two_sided=sides == 2)
    assert level_of(result.bound) == DELTA / 2 / sides / 3
    assert level_of(result.slices[0].winner.bound, N / 3) == DELTA / 2 / 3 / sides / 3


@pytest.mark.parametrize(
    ("options", "level"),
    [
        ({}, DELTA / 2 / 6),
        ({"two_sided": True}, DELTA / 2 / 6),
        ({"by": "topic"}, DELTA / 3 / 6),
        ({"tried": 10}, DELTA / 2 / 90),
        ({"prior": {"a": 0.2, "b": 0.4, "c": 0.4}}, DELTA / 2 * 0.4 * 0.2 / 0.6),
        ({"baseline": "b"}, DELTA / 6),
        ({"baseline": "b", "two_sided": True}, DELTA / 2 / 6),
    ],
)
def test_the_winner_pays_for_every_ordered_pair(options, level):
    result = certify(against_all=True, **options)
    assert [level_of_lead(lead.bound) for lead in result.leads] == [level, level]


@pytest.mark.parametrize(
    ("options", "level"),
    [({}, DELTA / 2), ({"against_all": True}, DELTA / 6), ({"ranks": True}, DELTA / 6)],
)
def test_a_lead_pays_for_the_others_or_for_the_pairs(options, level):
    assert level_of_lead(certify(baseline="b", **options).bound) == level


@pytest.mark.parametrize("count", [1, 7])
def test_pac_bayes_bounds_pay_the_log_of_the_number_of_candidates(count):
    table, kl = np.ones((N, count)), np.log(count)
    found = bb.certify(table, method="pac-bayes-kl").bound
    k = np.arange(N + 1)
    xi = stats.binom.pmf(k, N, k / N).sum()
    assert found == pytest.approx((DELTA / count / xi) ** (1 / N), rel=1e-5)
    found = bb.certify(table, method="pac-bayes-azuma").bound
    assert found == pytest.approx(1 - inequalities.pac_bayes_azuma(N, kl, DELTA) / N)
    found = bb.certify(table, method="pac-bayes-bernstein", variance_bound=0.25).bound
    assert found == pytest.approx(1 - inequalities.pac_bayes_bernstein(N / 4, N, kl, DELTA) / N)


def test_betting_pays_for_the_choice_as_a_smaller_delta_would():
    alone = bb.certify(ONES, method="betting", confidence=1 - DELTA / 7)
    assert bb.certify(np.ones((N, 7)), method="betting").bound == pytest.approx(alone.bound)
    assert alone.bound <= (DELTA / 7) ** (1 / N)


@pytest.mark.parametrize(
    ("options", "level"),
    [
        ({"score": 1}, DELTA),
        ({"score": 1, "candidates": 20}, DELTA / 20),
        ({"score": 1, "two_sided": True}, DELTA / 2),
    ],
)
def test_a_plan_uses_the_level_that_the_job_will(options, level):
    plan = bb.plan(margin=0.01, **options)
    assert plan.n == np.ceil(np.log(level) / np.log(0.99))
    assert plan.shares == pytest.approx({"all claims": DELTA})


@pytest.mark.parametrize("hidden", [{"tried": 5}, {"prior": {"a": 0.3, "b": 0.3}}])
def test_hidden_candidates_cannot_go_with_skipping(hidden):
    table = {"a": [1, 1, None], "b": [0, 1, None]}
    with pytest.raises(bb.InputError, match="--exclude"):
        bb.certify(table, skip_unscored=True, **hidden)
    assert bb.certify(table, skip_unscored=True, prior={"a": 0.7, "b": 0.3}).n == 2


def test_a_version_1_certificate_that_hid_candidates_and_skipped_still_verifies(samples):
    saved = bb.load_certificate(samples / "skipped.v1.json")
    assert (saved.settings.tried, saved.settings.skip_unscored, saved.n) == (5, True, 4)
    assert bb.verify(saved, samples / "skipped.csv")


@pytest.mark.parametrize("name", ["scores.v2.json", "comparison.v1.json"])
def test_stored_certificates_still_verify(samples, name):
    assert bb.verify(samples / name, samples / "scores.csv")
