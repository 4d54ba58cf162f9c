"""The localised prior: its constants, its coverage, and where it applies."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats

import bayesbounds as bb
from bayesbounds.claims.methods import BoundTerms, Sample, localised
from bayesbounds.inequalities import exact_tail
from tests.references import plausible


def with_passes(counts, n):
    return (np.arange(n)[:, None] < np.array(counts)).astype(float)


def z(mean, n):
    return 2 * n**0.5 * np.arcsin(np.sqrt(mean))


def cap(gaps, delta):
    return stats.norm.sf(np.maximum(gaps - 2.25, 0) / 2) / delta


def water_level(caps):
    return optimize.brentq(lambda t: np.clip(caps, 0.2 / len(caps), t).sum() - 1, 1e-9, 1)


def by_the_book(table, delta=0.05):
    """Every bound, from the steps as the manual gives them."""
    n, count = table.shape
    w, t = np.full(count, 0.2 / count), 1 / count

    def upper(weights):
        return bb.kl_upper(table.mean(axis=0), -np.log(0.05 * delta * weights) / n)

    for _ in range(60):
        lower = exact_tail(table, 0.95 * delta * w)
        t = max(t, water_level(cap(z(lower.max(), n) - z(upper(w), n), delta)))
        raised = np.maximum(w, np.minimum(t, cap(z(upper(t).max(), n) - z(lower, n), delta)))
        if np.allclose(raised, w, rtol=1e-6):
            break
        w = raised
    return exact_tail(table, 0.95 * delta * w)


def in_column_order(result):
    return np.array([one.bound for one in sorted(result.candidates, key=lambda c: int(c.name))])


def test_tied_candidates_share_nineteen_twentieths_of_delta():
    result = bb.certify(np.ones((50, 4)))
    assert (result.method, result.kl) == ("localised", pytest.approx(np.log(4)))
    assert result.bound == pytest.approx((0.95 * 0.05 / 4) ** (1 / 50), rel=1e-9)


def test_distant_rivals_keep_a_fifth_of_their_share():
    result = bb.certify(with_passes([400, 1, 1, 1], 400))
    assert result.bound == pytest.approx((0.95 * 0.05 * (1 - 3 * 0.05)) ** (1 / 400), rel=1e-9)
    assert result.candidates[1].bound == pytest.approx(stats.beta.ppf(0.95 * 0.05 * 0.05, 1, 400))


@pytest.mark.parametrize("step", [20, 45, 70, 100])
@pytest.mark.parametrize("delta", [0.05, 0.3])
def test_rivals_at_middling_distances_get_the_stated_weights(step, delta):
    table = with_passes([900, *(900 - step * np.array([1, 2, 2, 2, 2, 2, 3, 4]))], 1000)
    found, exact = (
        in_column_order(bb.certify(table, confidence=1 - delta)),
        by_the_book(table, delta),
    )
    assert np.all(found <= exact + 1e-8)
    assert np.all(exact - found <= 4e-3 * (table.mean(axis=0) - exact))


@pytest.mark.parametrize("rows", [300, 9000])
def test_graded_scores_are_within_a_hundredth_of_the_gap(rng, rows):
    table = rng.random((rows, 5)) ** (0.5 + np.array([0, 5, 8, 9, 20]) / rows**0.5)
    found, exact = in_column_order(bb.certify(table)), by_the_book(table)
    gaps = table.mean(axis=0) - exact
    assert np.all(np.abs(exact - found) <= 0.01 * gaps)


def test_the_weights_stay_below_the_prior_of_the_true_means(rng):
    for _ in range(40):
        n = rng.integers(30, 3000)
        passes = np.maximum(np.rint(n * (0.9 - rng.exponential(4 / n**0.5, 6))), 1)
        caps = cap(z(passes.max() / n, n) - z(passes / n, n), 0.05)
        assert np.all(of_counts(passes, n, 0.05).prior <= np.clip(caps, 0.2 / 6, water_level(caps)))


def of_counts(passes, n, delta):
    sums = np.array([np.full(len(passes), n), *[passes] * 4], dtype=float)
    return localised(Sample(sums, None, True), BoundTerms(np.ones(len(passes)), delta))


@pytest.mark.parametrize(("count", "n", "delta"), [(2, 40, 0.05), (2, 25, 0.4), (3, 14, 0.2)])
def test_exact_failure_rate_is_at_most_delta(rng, count, n, delta):
    bounds = np.empty((n + 1,) * count + (count,))
    for passes in itertools.combinations_with_replacement(range(n + 1), count):
        each = of_counts(np.array(passes), n, delta).each
        for order in map(list, itertools.permutations(range(count))):
            bounds[*np.array(passes)[order]] = each[order]
    k, worst = np.arange(n + 1), 0
    for means in rng.random((400, count)):
        chances = [special.binom(n, k) * p**k * (1 - p) ** (n - k) for p in means]
        joint = np.prod(np.meshgrid(*chances, indexing="ij"), axis=0)
        worst = max(worst, joint[(bounds > means).any(axis=-1)].sum())
    assert delta / 2 < worst <= delta


@pytest.mark.parametrize("distance", [0, 2, 4, 6, 9])
def test_it_holds_with_the_runners_up_at_any_distance(rng, distance):
    n, runs = 400, 250
    means = np.sin(np.arcsin(0.7**0.5) - np.array([0, *[distance] * 7]) / 2 / n**0.5) ** 2
    draws = rng.binomial(n, means, (runs, 8))
    assert plausible(sum(np.any(of_counts(k, n, 0.2).each > means) for k in draws), runs, 0.2)


@pytest.mark.parametrize(
    "options",
    [
        {"tried": 3},
        {"exclude": "2"},
        {"prior": [1, 1, 1]},
        {"confidence": 0.5},
        {"baseline": "2", "against_all": True},
        {"baseline": "2", "ranks": True},
    ],
)
def test_where_it_does_not_apply_the_exact_tail_stands_alone(options):
    table = with_passes([95, 40, 30], 100)
    assert bb.certify(table, **options) == bb.certify(table, method="exact-tail", **options)
    with pytest.raises(bb.InputError, match="exact-tail"):
        bb.certify(table, method="localised", **options)


def test_one_candidate_keeps_all_of_delta():
    result = bb.certify(np.ones(50))
    assert (result.method, result.bound) == ("exact-tail", pytest.approx(0.05 ** (1 / 50)))


def test_the_flattering_end_and_the_pairs_are_not_localised():
    table, options = with_passes([95, 40, 30], 100), {"two_sided": True, "against_all": True}
    ours, plain = bb.certify(table, **options), bb.certify(table, method="exact-tail", **options)
    assert ours.lower > plain.lower
    assert [one.upper for one in ours.candidates] == [one.upper for one in plain.candidates]
    assert ours.leads == plain.leads


def test_leads_over_a_baseline_are_localised_among_the_others():
    result = bb.certify(with_passes([400, 0, 0, 0], 400), baseline=3)
    weight = 1 - 2 * 0.2 / 3
    assert result.bound == pytest.approx(2 * (0.95 * 0.05 * weight) ** (1 / 400) - 1, rel=1e-9)
