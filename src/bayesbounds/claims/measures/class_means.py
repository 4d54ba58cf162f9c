"""The share of right predictions within a class, which recall and its relatives are made of."""

import numpy as np

from bayesbounds.claims.measures.base import Gathered, Measured, Rows, Statistic
from bayesbounds.claims.measures.tails import clopper_pearson, tail_of_counts
from bayesbounds.claims.measures.totals import ByKey, share
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.rounding import round_down

_VALUES = np.array([0, 0.5, 1])  # Wrong or right; for a lead, behind, level or ahead.


class ClassMeans(Statistic):
    """The average over some classes of the mean of the cells in each. `beside` numbers the class.

    Given which rows are in a class, they are independent draws from it. So its mean has the exact
    tail, which for right and wrong is Clopper–Pearson, and C classes take α/C each.
    """

    method = "clopper-pearson"
    is_paired = True

    def includes(self, classes: Floats) -> Flags:
        """Which of these classes are averaged."""
        return np.ones(len(classes), dtype=bool)

    def gather(self, rows: Rows, view: View) -> ByKey:
        """For each class, how often each candidate has each of `_VALUES`."""
        classes, values = rows.beside[:, 0].astype(np.int64), view.values(rows.low, rows.high)

        def by_class(cells: Floats | Flags) -> Floats:
            return np.array([np.bincount(classes, column) for column in cells.T]).T

        totals = by_class(values)
        halves = 0 * totals if view.rival is None else by_class(values == 1 / 2)
        ones = totals - halves / 2
        zeros = np.bincount(classes)[:, None] - halves - ones
        return ByKey.numbered(np.stack([zeros, halves, ones], axis=1))

    def measured(self, gathered: Gathered, view: View) -> Measured:
        total: ByKey = gathered.total
        is_seen = total.sums[:, :, 0].any(axis=1)
        counts = total.sums[is_seen & self.includes(total.keys)].transpose(0, 2, 1)
        if not len(counts):
            nothing = np.zeros(total.sums.shape[2])
            undefined = 0.5 if view.rival is not None else float(view.mirrored)
            return Measured(gathered.n, nothing + undefined, lambda _: nothing)
        sizes = counts.sum(axis=2)

        def lower(alpha: Floats) -> Floats:
            each = round_down(alpha / len(counts))
            if view.rival is None:
                return mean_of_bounds(clopper_pearson(counts[:, :, 2], sizes, each))
            return mean_of_bounds(tail_of_counts(_VALUES, counts, each))

        return Measured(gathered.n, share(counts @ _VALUES, sizes).mean(axis=0), lower)


def mean_of_bounds(bounds: Floats) -> Floats:
    """The mean over classes, rounded down."""
    return round_down(np.asarray(bounds.mean(axis=0)), 16 + len(bounds))
