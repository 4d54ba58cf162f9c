"""Which candidates surely beat which: the exact tail on every ordered pair's lead at once."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from bayesbounds.batch.examples import Block, Examples
from bayesbounds.batch.summary import Summary
from bayesbounds.claims.quantities import lead, mirror
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.lemma import log_of
from bayesbounds.inequalities.gaffke import Tails
from bayesbounds.inequalities.power_sums import POWERS, Bins, holds_only_halves

MOST_RANKED = 1000
# A lead of zero, as `lead` holds it. The last digits keep rounding from breaking a tie.
LEVEL_WITH = 1 / 2 + 1e-14


def surely_ahead(summary: Summary, examples: Examples, columns: Ints, alpha: Floats) -> Flags:
    """For each (h, r) among these columns, whether h's lead over r is above 0 at level α[h, r]."""
    sums = summary.fold(examples, partial(_lead_sums, columns))
    is_open = _is_promising(sums, alpha)
    by_signs, ahead = is_open & holds_only_halves(sums), np.zeros_like(is_open)
    if by_signs.any():
        ahead[by_signs] = _passes_sign_test(sums[:, by_signs], alpha[by_signs])
    leaders, rivals = np.nonzero(is_open & ~by_signs)

    def binned(bins: Bins) -> Floats:
        pairs = columns[leaders[bins.columns]], columns[rivals[bins.columns]]
        own = replace(bins, columns=np.arange(len(bins.columns)))
        return summary.fold(examples, partial(_binned_leads, own, *pairs))

    if leaders.size:
        tails = Tails(sums[:, leaders, rivals], binned, in_memory=summary.kept is not None)
        ahead[leaders, rivals] = tails.lower_bounds(alpha[leaders, rivals], LEVEL_WITH) > LEVEL_WITH
    return ahead


def _passes_sign_test(sums: Floats, alpha: Floats) -> Flags:
    """For leads of 0, ½ or 1, the Dirichlet average is at most ½ when Beta(wins, losses + 1) is."""
    from scipy.special import betainc

    wins = 2 * sums[2] - sums[1]
    losses = wins - (2 * sums[1] - sums[0])
    return np.asarray(betainc(wins, losses + 1, 1 / 2) < alpha * (1 - 1e-10))


def _lead_sums(columns: Ints, block: Block) -> Floats:
    """`power_sums` of every pair's `lead`, as 5 × K × K.

    By the binomial theorem they are sums of matrix products, in which no term is negative.
    """
    sums = np.zeros((POWERS, len(columns), len(columns)))
    for piece in block.pieces():
        own, rival = _powers(piece.low[:, columns]), _powers(mirror(piece.high[:, columns]))
        for k in range(POWERS):
            products = (math.comb(k, j) * (own[j].T @ rival[k - j]) for j in range(k + 1))
            sums[k] += sum(products) / 2**k
    return sums


def _powers(values: Floats) -> list[Floats]:
    """x^k for k = 0..4. One column of ones stands for all."""
    squares = values * values
    return [np.ones((len(values), 1)), values, squares, squares * values, squares * squares]


def _binned_leads(bins: Bins, leaders: Ints, rivals: Ints, block: Block) -> Floats:
    parts = (
        bins.sums(lead(piece.low[:, leaders], mirror(piece.high[:, rivals])))
        for piece in block.pieces()
    )
    return np.asarray(sum(parts))


def _is_promising(sums: Floats, alpha: Floats) -> Flags:
    """Leaves out the pairs that are far from proof. That claims less, so it is always safe.

    With differences d, proof takes (Σ d)² / Σ d² near 2 ln(1/α), and never less than about
    half of that.
    """
    n = sums[0]
    total, squares = sums[1] - n / 2, sums[2] - sums[1] + n / 4
    needed = np.maximum(-log_of(np.maximum(alpha, 1e-300)) - 3, 0)
    return np.asarray((alpha > 0) & (total > 0) & (total**2 >= needed * squares))
