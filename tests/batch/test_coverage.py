"""Every method in `METHODS` keeps its promise, by exact enumeration and by resampling."""

import numpy as np
import pytest

import bayesbounds as bb
from bayesbounds.claims import methods
from tests.references import multinomial, plausible, samples_of


def options(method):
    return {"method": method, "variance_bound": 1 if method == "pac-bayes-bernstein" else None}


def worst_failure_rate(method, points, n, delta):
    """The largest chance of a false bound, over many laws on these points."""
    laws = np.random.default_rng(0).dirichlet([0.7] * len(points), 3000)
    failure = np.zeros(len(laws))
    for counts, values in samples_of(points, n):
        bound = bb.certify(values, confidence=1 - delta, **options(method)).bound
        failure += multinomial(counts, laws) * (bound > laws @ points)
    return failure.max()


@pytest.mark.parametrize("method", methods.METHODS)
@pytest.mark.parametrize(
    ("points", "n"),
    [([0, 1], 1), ([0, 1], 40), ([0.3, 0.9], 12), ([0, 0.5, 1], 9), ([0, 0.1, 1], 9)],
)
@pytest.mark.parametrize("delta", [0.05, 0.3])
def test_exact_failure_rate_is_at_most_delta(method, points, n, delta):
    assert worst_failure_rate(method, points, n, delta) <= delta


def test_the_default_spends_nearly_all_of_delta():
    assert worst_failure_rate("exact-tail", [0, 1], 40, 0.05) > 0.049


def test_enumeration_catches_a_broken_method(monkeypatch):
    def t_interval(sample, question):
        spread = np.sqrt(np.maximum(sample.sums[2] / sample.n - sample.means**2, 0) / sample.n)
        return methods.Bounds(sample.means - 1.645 * spread)

    monkeypatch.setitem(methods.METHODS, "t", t_interval)
    assert worst_failure_rate("t", [0, 1], 40, 0.05) > 0.05


def failures_among_ties(runs, is_false, **settings):
    """Resample a table whose candidates are all worth exactly ½."""
    rng = np.random.default_rng(1)
    population = rng.permuted(np.tile([0, 0, 0.25, 0.75, 1, 1], (12, 50)), axis=1).T
    results = (
        bb.certify(population[rng.integers(300, size=60)], confidence=0.8, **settings)
        for _ in range(runs)
    )
    return sum(map(is_false, results))


def overstates(result):
    return any(claim.bound > 0.5 for claim in (result, *result.candidates))


@pytest.mark.parametrize("method", methods.METHODS)
def test_the_winner_and_the_mixture_hold_among_tied_candidates(method):
    failures = failures_among_ties(
        150, overstates, mixture=method not in ("localised", "exact-tail"), **options(method)
    )
    assert plausible(failures, 150, 0.2)


def test_resampling_catches_a_bound_that_forgets_the_choice(monkeypatch):
    def forgetful(sample, question):
        return methods.exact_tail(
            sample, methods.BoundTerms(0 * question.prior + 1, question.delta)
        )

    monkeypatch.setitem(methods.METHODS, "forgetful", forgetful)
    assert not plausible(failures_among_ties(150, overstates, method="forgetful"), 150, 0.2)


@pytest.mark.parametrize("method", [name for name in methods.METHODS if name != "localised"])
@pytest.mark.parametrize("baseline", [None, "1"])
def test_a_bound_ignores_how_many_of_those_tried_are_shown(method, baseline, rng):
    """The survivors are picked from the data, so no method may plan by their number."""
    scores = rng.beta(6, 2, (300, 40))

    def bound(shown, **counted):
        result = bb.certify(scores[:, :shown], baseline=baseline, **counted, **options(method))
        return next(one.bound for one in result.candidates if one.name == "0")

    for shown in (2, 10):
        assert bound(shown, tried=40) == pytest.approx(bound(40), abs=1e-9)
        assert bound(shown, prior=[1 / 40] * shown) == pytest.approx(bound(40), abs=1e-9)


def test_both_ends_and_every_pair_hold_together():
    def is_false(result):
        return any(not c.lower <= 0.5 <= c.upper for c in result.candidates) or bool(result.beaten)

    assert plausible(failures_among_ties(150, is_false, two_sided=True, against_all=True), 150, 0.2)
