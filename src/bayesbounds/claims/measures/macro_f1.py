"""Macro-F1."""

import numpy as np

from bayesbounds.claims.measures.base import Gathered, Measure, Measured, Rows, Statistic
from bayesbounds.claims.measures.class_means import mean_of_bounds
from bayesbounds.claims.measures.f1 import f1_bound, observed_f1
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.claims.measures.totals import ByKey, tabulated
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Floats
from bayesbounds.core.rounding import round_down

# A cell is 1 if it is right, 0 if it is missing, −1 if it names no class, and −2 − c if it wrongly
# names class c.
_FIRST_CLASS = -2


class MacroF1(Measure, Statistic):
    """The average of the F1 of each of the truth's C classes, each bounded at α/C."""

    name, noun = "macro-f1", "macro-F1"
    method = "clopper-pearson"

    def cells(self, predictions: Predictions) -> Floats:
        return np.where(predictions.right, 1.0, _FIRST_CLASS - predictions.places)

    def beside(self, predictions: Predictions) -> Floats:
        return predictions.truth_places

    def row_scores(self, rows: Rows) -> tuple[Floats, Floats]:
        return np.maximum(rows.low, 0), np.maximum(rows.high, 0)

    def gather(self, rows: Rows, view: View) -> ByKey:
        """For each class: its rows that are wrong, missing and right, and other rows given it."""
        cells = rows.high if view.mirrored else rows.low
        classes = int(max(rows.beside.max(initial=0), _FIRST_CLASS - cells.min(initial=0))) + 1
        own = tabulated(np.maximum(cells, -1) + (1 + 3 * rows.beside), 3 * classes)
        given = tabulated(1 - cells, classes + 1 - _FIRST_CLASS)[1 - _FIRST_CLASS :]
        return ByKey.numbered(np.hstack([own.reshape(classes, 3, -1), given[:, None]]))

    def measured(self, gathered: Gathered, view: View) -> Measured:
        sums = gathered.total.sums
        wrong, missing, tp, fp = sums[sums[:, :3, 0].any(axis=1)].transpose(1, 0, 2)
        # A missing prediction is a false negative of its row's class, and a false positive of all
        # the others.
        errors = wrong + fp + missing.sum(axis=0)
        return Measured(
            gathered.n,
            observed_f1(tp, errors, view.mirrored).mean(axis=0),
            lambda alpha: mean_of_bounds(
                f1_bound(tp, errors, round_down(alpha / len(tp)), view.mirrored)
            ),
        )
