import numpy as np
import pytest

import bayesbounds as bb
from bayesbounds.batch import votes
from tests.references import kl_inverse, plausible


@pytest.fixture
def voters(rng):
    labels = rng.integers(3, size=900)
    wrong = rng.random((900, 6)) < np.linspace(0.03, 0.3, 6)
    return (labels[:, None] + wrong) % 3, labels, rng.random((900, 6)) < 0.6


def test_both_bounds_match_a_count_by_hand(voters):
    predictions, labels, mask = voters
    wrong, voters = predictions != labels[:, None], range(6)
    singles = [wrong[mask[:, h], h] for h in voters]
    pairs = [(wrong[:, g] & wrong[:, h])[mask[:, g] & mask[:, h]] for g in voters for h in voters]
    for method, factor, losses in (("first-order", 2, singles), ("tandem", 4, pairs)):
        n, mean = min(map(len, losses)), np.mean([loss.mean() for loss in losses])
        expected = factor * kl_inverse(mean, np.log(2 * n**0.5 / 0.05) / n, 1)
        found = bb.certify_vote(
            predictions, labels, out_of_bag=mask, method=method, constant="maurer"
        )
        assert (found.n, found.bound) == (n, pytest.approx(float(expected), abs=1e-11))


def test_the_default_keeps_the_vote_and_splits_delta(voters):
    result = bb.certify_vote(*voters[:2])
    halves = [bb.certify_vote(*voters[:2], method=m, confidence=0.975).bound for m in result.bounds]
    assert result.bound == pytest.approx(min(halves))
    assert set(result.weights.values()) == {1 / 6}


@pytest.mark.parametrize("method", [None, "first-order"])
def test_optimised_weights_beat_any_nearby(voters, rng, method):
    best = bb.certify_vote(*voters[:2], optimise=True, method=method)
    assert best.method == (method or "tandem")
    for _ in range(30):
        nearby = np.array(list(best.weights.values())) * np.exp(rng.normal(0, 0.2, 6))
        assert (
            bb.certify_vote(*voters[:2], weights=nearby, method=best.method).bound
            > best.bound - 1e-7
        )


def test_text_labels_and_certain_probabilities_agree_with_numbers(voters):
    predictions, labels, _ = voters
    names, expected = np.array(["x", "y", "z"]), bb.certify_vote(predictions, labels).bound
    assert bb.certify_vote(names[predictions], names[labels]).bound == expected
    soft = bb.certify_vote(np.eye(3)[predictions], names[labels], classes=names)
    assert soft.bound == pytest.approx(expected)


def failures(**options):
    """The worst case for a vote: whenever it errs, just over half of its voters do."""
    rng, count = np.random.default_rng(0), 0
    for _ in range(100):
        wrong = (rng.random((2000, 1)) < 0.2) & (rng.random((2000, 21)).argsort(axis=1) < 11)
        count += bb.certify_vote(wrong * 1, np.zeros(2000), **options).bound < 0.2
    return count


@pytest.mark.parametrize("method", votes._METHODS)
def test_the_bound_holds_for_the_worst_vote(method):
    assert plausible(failures(method=method), 100, 0.05)


def test_the_worst_vote_catches_a_missing_factor(monkeypatch):
    true_bound = votes.tandem_bound
    monkeypatch.setattr(votes, "tandem_bound", lambda *arguments: true_bound(*arguments) / 2)
    assert not plausible(failures(method="tandem"), 100, 0.05)


def test_a_voter_without_unseen_rows_makes_the_bound_say_nothing(voters):
    assert bb.certify_vote(*voters[:2], out_of_bag=voters[2] & (np.arange(6) > 0)).vacuous


@pytest.mark.parametrize(
    ("predictions", "labels", "options"),
    [
        ([[0, 1]], [0, 1], {}),
        ([[0.3, 0.9]], [1], {}),
        ([["0", "1"]], [1], {}),
        ([[0, np.nan]], [1], {}),
        ([[[0.5, 0.9]]], [1], {}),
        ([[[0.5, 0.5]]], [2], {}),
        ([[0, 1]], [1], {"out_of_bag": [[1], [1]]}),
        ([[0, 1]], [1], {"method": "c-bound"}),
    ],
)
def test_bad_input_is_refused(predictions, labels, options):
    with pytest.raises(bb.InputError):
        bb.certify_vote(predictions, labels, **options)


def test_the_sampled_certificate_holds_when_the_draws_are_few(rng):
    gaussian = bb.Gaussian([0.0])
    draws = (rng.random((200, 8)) < 0.3) * 1.0  # A network is wholly right or wholly wrong.
    bounds = [bb.certify_sampled(losses, 10**6, gaussian, gaussian).bound for losses in draws]
    assert plausible(np.sum(np.array(bounds) < 0.3), 200, 0.05)
    assert min(bounds) < 0.5
