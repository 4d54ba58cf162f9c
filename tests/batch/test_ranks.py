"""Ranks agree with the exact tail on every pair, and hold together."""

import numpy as np
import pytest

import bayesbounds as bb
from bayesbounds.batch import summary
from bayesbounds.inequalities import exact_tail
from tests.references import plausible


def ranks_of(result):
    return {one.name: (one.best_rank, one.worst_rank) for one in result.candidates}


def pair_by_pair(table, alpha):
    low, high = np.nan_to_num(table), np.nan_to_num(table, nan=1)
    count = table.shape[1]
    ahead = np.array([exact_tail((low[:, [h]] + 1 - high) / 2, alpha) > 0.5 for h in range(count)])
    return {str(h): (1 + ahead[:, h].sum(), count - ahead[h].sum()) for h in range(count)}


def tables(rng, n):
    steps = np.arange(12) / n**0.5
    yield (rng.random((n, 12)) < 0.9 - 0.4 * steps).astype(float)
    yield rng.random((n, 12)) ** (1 + steps)
    few_differ = (rng.random((n, 12)) < 0.1) * rng.normal(4 * steps, 0.2, (n, 12))
    yield np.clip(rng.random((n, 1)) + few_differ, 0, 1)
    yield np.where(rng.random((n, 12)) < 0.01, np.nan, rng.random((n, 12)) ** (1 + 2 * steps))


@pytest.mark.parametrize("n", [600, 3000])
def test_ranks_are_those_of_every_pairs_own_bound(rng, n):
    for table in tables(rng, n):
        expected = pair_by_pair(table, 0.025 / (12 * 11))
        assert ranks_of(bb.certify(table, ranks=True)) == expected
        assert set(expected.values()) != {(1, 12)}


def test_a_table_too_large_to_keep_gives_the_same_ranks(rng, monkeypatch):
    table = [*tables(rng, 30_000)][2]
    kept = ranks_of(bb.certify(table, ranks=True))
    monkeypatch.setattr(summary, "_ALWAYS_KEPT", 0)
    assert ranks_of(bb.certify(table, ranks=True)) == kept


@pytest.mark.parametrize(
    ("options", "wins"),
    [({}, 8), ({"confidence": 0.9}, 7), ({"tried": 30}, 16), ({"baseline": "c"}, 7)],
)
def test_the_number_of_wins_that_separates_a_pair(options, wins):
    """Wins without a loss are a sign test: 2^−wins must be below the pair's level."""

    def best_rank_of_b(won):
        table = {"a": np.arange(40) < won, "b": np.zeros(40), "c": np.zeros(40)}
        return ranks_of(bb.certify(table, column=[*table], ranks=True, **options))["b"][0]

    assert (best_rank_of_b(wins - 1), best_rank_of_b(wins)) == (1, 2)


@pytest.mark.parametrize("method", ["exact-tail", "pac-bayes-kl"])
def test_the_winners_worst_rank_counts_those_that_it_has_not_beaten(rng, method):
    table = rng.random((600, 8)) ** np.array([0.5, 0.5, 0.6, 0.7, 1, 2, 3, 4])
    result = bb.certify(table, ranks=True, against_all=True, method=method)
    assert 0 < len(result.beaten) < 7
    assert ranks_of(result)[result.best] == (1, 8 - len(result.beaten))


def test_lower_is_better_and_excluded_candidates():
    table = {"a": np.zeros(99), "b": np.arange(99) % 2, "c": np.ones(99)}
    result = bb.certify(table, column=[*table], ranks=True, lower_is_better=True, exclude="b")
    assert ranks_of(result) == {"a": (1, 1), "c": (2, 2)}


def test_tied_candidates_are_seldom_separated(rng):
    results = (
        bb.certify(rng.random((80, 5)) < 0.5, ranks=True, confidence=0.6) for _ in range(150)
    )
    assert plausible(sum(set(ranks_of(r).values()) != {(1, 5)} for r in results), 150, 0.2)


def test_ranks_reach_the_table_the_frame_the_plot_and_verify(cli, write, tmp_path):
    rows = "".join(
        f"{i},{int(i % 20 > 0)},{int(i % 19 > 0)},{int(i % 5 == 0)}\n" for i in range(200)
    )
    path, saved = write("s.csv", "id,a,b,c\n" + rows), tmp_path / "c.json"
    ran = cli("certify", path, "--ranks", "--output", saved, "--plot", tmp_path / "p.svg")
    assert "1 to 2" in ran.out
    assert "possible ranks" in (tmp_path / "p.svg").read_text(encoding="utf-8")
    assert bb.load_certificate(saved).to_frame().worst_rank.tolist() == [2, 2, 3]
    assert cli("verify", saved, path).status == 0


@pytest.mark.parametrize(("count", "options"), [(1, {}), (1001, {}), (2, {"mixture": True})])
def test_what_cannot_be_ranked_is_refused(count, options):
    with pytest.raises(bb.InputError, match="--ranks"):
        bb.certify(np.ones((3, count)), ranks=True, **options)
