"""A macro-average: the mean over slices, counted equally, of the mean score in each."""

import numpy as np

from bayesbounds.claims.measures.base import Gathered, Measured, Rows, Statistic
from bayesbounds.claims.measures.totals import ByKey
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.lemma import log_of
from bayesbounds.core.search import bisect
from bayesbounds.errors import InputError

MOST_MACRO_SLICES = 100_000
# Each bet has a centre a, and the variance v for which its rate is best. A lead lies around ½.
_BETS = np.array([(1 / 4, 3 / 16), (3 / 4, 3 / 16)])
_BETS_ON_A_LEAD = np.array([(1 / 2, 1 / 8), (1 / 2, 1 / 32), (1 / 2, 1 / 512)])
_MOST_AT_STAKE = 0.8
_ROUNDING = 1e-12


class Macro(Statistic):
    """`beside` tells the slices apart."""

    method = "stratified-betting"
    is_paired = takes_repeats = takes_groups = True

    def gather(self, rows: Rows, view: View) -> ByKey:
        """For each slice, the count, sum and sum of squares."""
        keys, slices, sizes = np.unique(rows.beside[:, 0], return_inverse=True, return_counts=True)
        sums = [
            (sizes, np.bincount(slices, x), np.bincount(slices, x * x))
            for x in np.asfortranarray(view.values(rows.low, rows.high)).T
        ]
        return _Slices(keys, np.array(sums, dtype=float).T)

    def measured(self, gathered: Gathered, view: View) -> Measured:
        sums = gathered.total.sums.transpose(1, 0, 2)
        bets = _BETS if view.rival is None else _BETS_ON_A_LEAD
        return Measured(
            gathered.n, (sums[1] / sums[0]).mean(axis=0), lambda a: macro_bound(sums, a, bets)
        )


def macro_bound(sums: Floats, alpha: Floats, bets: Floats) -> Floats:
    """A lower bound on the average μ of S slices' means, from 3 × S × K sums of x⁰, x and x².

    A row of a slice with n_s rows has the weight c = n/(S n_s). For a centre a and a rate
    λ < 1/(a max c), Π (1 + λc(x − a)) e^{−λn(μ − a)} has mean at most 1 given the slices' sizes.
    With b = λca, its logarithm is at least λn(observed − μ) − Σ (−b − ln(1 − b)) (x − a)²/a². The
    bound is the μ at which the bets' average reaches 1/α. See docs/theory/measures.md.
    """
    sizes, totals, squares = sums
    n, observed = sizes[:, 0].sum(), (totals / sizes).mean(axis=0)
    c = n / (len(sizes) * sizes)
    evidence = -log_of(np.where(alpha > 0, alpha, 0.5))
    a, v = bets.T[:, :, None]
    rate = np.minimum(
        np.sqrt(2 * evidence / (v * (sizes * c * c).sum(axis=0))), _MOST_AT_STAKE / (a * c.max())
    )
    b, centre = (rate * a)[:, None] * c, a[:, None]
    spread = squares - 2 * centre * totals + centre**2 * sizes + _ROUNDING * sizes
    cost = ((-b - np.log1p(-b)) * spread / centre**2).sum(axis=1) * (1 + 1e-7)

    def is_proven(gap: Floats) -> Flags:
        wealth = np.logaddexp.reduce(rate * n * gap - cost, axis=0) - np.log(len(bets))
        return np.asarray(wealth > evidence + _ROUNDING)

    _, gap = bisect(is_proven, 0 * observed, observed, 50)
    return np.where(alpha > 0, np.maximum(observed - gap - _ROUNDING, 0), 0)


class _Slices(ByKey):
    def __add__(self, other: ByKey) -> ByKey:
        total = super().__add__(other)
        if len(total.keys) > MOST_MACRO_SLICES:
            raise InputError(f"--macro gives more than the limit of {MOST_MACRO_SLICES:,} slices.")
        return _Slices(total.keys, total.sums)
