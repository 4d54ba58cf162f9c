"""Which candidates surely beat which: the exact tail on every ordered pair's lead at once."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from bayesbounds.batch.examples import Block, Examples
from bayesbounds.batch.summary import Summary
from bayesbounds.claims.quantities import lead, mirror
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.rounding import SMALLEST
from bayesbounds.inequalities.gaffke import Tails
from bayesbounds.inequalities.power_sums import POWERS, Bins, holds_only_halves

MOST_RANKED = 1000
# A lead of zero, as `lead` holds it. The last digits keep rounding from breaking a tie.
LEVEL_WITH = 1 / 2 + 1e-14
_MOST_TILT, _SUM_ERROR = 1.6, 1e-10


def surely_ahead(summary: Summary, examples: Examples, columns: Ints, alpha: Floats) -> Flags:
    """For each (h, r) among these columns, whether h's lead over r is above 0 at level α[h, r]."""
    sums = summary.fold(examples, partial(_lead_sums, columns))
    d = _differences(sums)
    is_open, ahead = _is_promising(d, alpha), np.zeros(alpha.shape, dtype=bool)
    by_signs = is_open & holds_only_halves(sums)
    if by_signs.any():
        ahead[by_signs] = _passes_sign_test(d[:, by_signs], alpha[by_signs])
    is_open &= ~by_signs
    ahead[is_open] = _passes_chernoff(d[:, is_open], alpha[is_open])
    leaders, rivals = np.nonzero(is_open & ~ahead)

    def binned(bins: Bins) -> Floats:
        pairs = columns[leaders[bins.columns]], columns[rivals[bins.columns]]
        own = replace(bins, columns=np.arange(len(bins.columns)))
        return summary.fold(examples, partial(_binned_leads, own, *pairs))

    if leaders.size:
        tails = Tails(sums[:, leaders, rivals], binned, in_memory=summary.kept is not None)
        ahead[leaders, rivals] = tails.lower_bounds(alpha[leaders, rivals], LEVEL_WITH) > LEVEL_WITH
    return ahead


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


def _differences(sums: Floats) -> Floats:
    """Σ d^k for k = 0..4, where d is the lead less ½."""
    shift = [[math.comb(k, j) * (-1 / 2) ** (k - j) for j in range(POWERS)] for k in range(POWERS)]
    return np.tensordot(shift, sums, axes=1)


def _is_promising(d: Floats, alpha: Floats) -> Flags:
    """Leaves out the pairs that are far from proof. That claims less, so it is always safe.

    Proof takes (Σ d)² / Σ d² near 2 ln(1/α). Wins without a loss need the least: log₂(1/α).
    """
    needed = np.maximum(-1.4 * np.log(np.maximum(alpha, SMALLEST)) - 2.5, 0)
    return np.asarray((alpha > 0) & (d[1] > 0) & (d[1] ** 2 >= needed * d[2]))


def _passes_sign_test(d: Floats, alpha: Floats) -> Flags:
    """If d is 0 or ±½, the Dirichlet average is at most ½ just when Beta(wins, losses + 1) is."""
    from scipy.special import betainc

    wins, losses = 2 * d[2] + d[1], 2 * d[2] - d[1]
    return np.asarray(betainc(wins, losses + 1, 1 / 2) < alpha * (1 - 1e-10))


def _passes_chernoff(d: Floats, alpha: Floats) -> Flags:
    """Pairs so far apart that a cheap upper bound on the exact tail settles them.

    For s in (0, 2), the tail is at most 1 / ((1 − s/2) Π (1 + s d)). For u ≥ −s/2,
    ln(1 + u) ≥ u − u²/2 + u³/3 − u⁴/(4 (1 − s/2)).
    """
    s = np.minimum(d[1] / np.maximum(d[2], d[1] / 2), _MOST_TILT)
    rest, rounding = 1 - s / 2, _SUM_ERROR * d[0]
    log_product = s * d[1] - s**2 * d[2] / 2 + s**3 * d[3] / 3 - s**4 * d[4] / (4 * rest)
    return np.asarray(log_product + np.log(rest) - rounding > -np.log(alpha))
