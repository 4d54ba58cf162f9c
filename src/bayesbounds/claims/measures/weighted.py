"""A weighted mean."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesbounds.claims.measures.base import Gathered, Measured, Rows, Statistic
from bayesbounds.claims.measures.ratios import RatioSums, tail_at
from bayesbounds.claims.measures.tails import greatest_proven
from bayesbounds.claims.measures.totals import share
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats


@dataclass(frozen=True)
class Weighted(Statistic):
    """E[wx]/E[w], for weights 0 ≤ w ≤ W in `beside`, with W known beforehand.

    At the true m, wx + m(W − w) is never negative and has the mean mW. So m is proven too low when
    the exact tail puts that mean above mW. See docs/theory/measures.md.
    """

    most: float

    method = "exact-tail"
    is_paired = takes_repeats = True

    def gather(self, rows: Rows, view: View) -> RatioSums:
        u, v = self._terms(view, rows)
        return RatioSums.of(u, rows.beside / self.most, u, v)

    def measured(self, gathered: Gathered, view: View) -> Measured:
        total: RatioSums = gathered.total
        observed = np.minimum(share(total.numerator, total.denominator), 1)
        if view.rival is not None:  # With no weight at all, neither is ahead.
            observed = np.where(total.denominator > 0, observed, 1 / 2)

        def lower(alpha: Floats) -> Floats:
            def room(m: Floats, active: Flags) -> Floats:
                return tail_at(m, alpha * active, gathered, partial(self._terms, view)) - m

            return greatest_proven(room, observed, total.denominator / gathered.n, 0.0, alpha > 0)

        return Measured(gathered.n, observed, lower)

    def _terms(self, view: View, rows: Rows) -> tuple[Floats, Floats]:
        w = rows.beside / self.most
        return w * view.values(rows.low, rows.high), 1 - w
