"""Precision, or the positive predictive value."""

from bayesbounds.claims.measures.base import Gathered, Measure, Measured, Rows, Statistic
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.claims.measures.tails import clopper_pearson
from bayesbounds.claims.measures.totals import share, tabulated
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats


class Precision(Measure, Statistic):
    """P(positive | flagged).

    Given how many rows are flagged, TP is binomial, so Clopper–Pearson bounds it.
    """

    name = noun = "precision"
    method = "clopper-pearson"
    needs_positive = True

    def cells(self, predictions: Predictions) -> Flags:
        return predictions.right_about_positive

    def gather(self, rows: Rows, view: View) -> Floats:
        return confusion(rows, view)

    def measured(self, gathered: Gathered, view: View) -> Measured:
        fp, _, _, tp = gathered.total
        observed = share(tp, tp + fp)
        return Measured(
            gathered.n,
            1 - observed if view.mirrored else observed,
            lambda alpha: clopper_pearson(fp if view.mirrored else tp, tp + fp, alpha),
        )


def confusion(rows: Rows, view: View) -> Floats:
    """FP, TN, FN and TP for each candidate. A missing prediction is right only when mirrored."""
    return tabulated((rows.high if view.mirrored else rows.low) + 2 * rows.beside, 4)
