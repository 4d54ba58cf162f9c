"""F1, and one candidate's lead in it over another."""

import numpy as np

from bayesbounds.claims.measures.base import Gathered, Measure, Measured, Rows, Statistic
from bayesbounds.claims.measures.precision import confusion
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.claims.measures.tails import clopper_pearson, greatest_proven, tail_of_counts
from bayesbounds.claims.measures.totals import share, tabulated
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.rounding import EPSILON, round_down

_PIECES = 16
_FOR_EACH_SIDE_OF_F, _FOR_THE_LEAD = 0.05, 0.9
_ROUNDING = 64 * EPSILON
# The eight kinds of row: the truth y, and whether the leader a and the rival b flag it.
_Y, _A_IS_RIGHT, _B_IS_RIGHT = np.indices((2, 2, 2)).reshape(3, 8)
_A, _B = (_A_IS_RIGHT == _Y).astype(float), (_B_IS_RIGHT == _Y).astype(float)


class F1(Measure, Statistic):
    """2 TP / (2 TP + FP + FN), the harmonic mean of precision and recall."""

    name, noun = "f1", "F1"
    method = "clopper-pearson"
    needs_positive = True
    is_paired = True

    def cells(self, predictions: Predictions) -> Flags:
        return predictions.right_about_positive

    def gather(self, rows: Rows, view: View) -> Floats:
        if view.rival is None:
            return confusion(rows, view)
        if view.mirrored:
            return tabulated(rows.high + (2 * rows.low[:, [view.rival]] + 4 * rows.beside), 8)
        return tabulated(2 * rows.low + (rows.high[:, [view.rival]] + 4 * rows.beside), 8)

    def measured(self, gathered: Gathered, view: View) -> Measured:
        if view.rival is not None:
            counts = gathered.total.T
            return Measured(
                gathered.n,
                (1 + _observed_lead(counts)) / 2,
                lambda alpha: round_down((1 + paired_lead(counts, alpha)) / 2),
            )
        fp, _, fn, tp = gathered.total
        return Measured(
            gathered.n,
            observed_f1(tp, fp + fn, view.mirrored),
            lambda alpha: f1_bound(tp, fp + fn, alpha, view.mirrored),
        )


def observed_f1(tp: Floats, errors: Floats, mirrored: bool = False) -> Floats:
    f1 = share(2 * tp, 2 * tp + errors)
    return 1 - f1 if mirrored else f1


def f1_bound(tp: Floats, errors: Floats, alpha: Floats, mirrored: bool = False) -> Floats:
    """A lower bound on F1 or, if `mirrored`, on 1 − F1, with errors = FP + FN.

    F1 = 2J/(1 + J) rises with J = TP/(TP + FP + FN). Given the denominator, TP is binomial, so
    Clopper–Pearson bounds J. See docs/theory/measures.md.
    """
    if mirrored:
        rest = clopper_pearson(errors, tp + errors, alpha)
        return round_down(rest / (2 - rest))
    j = clopper_pearson(tp, tp + errors, alpha)
    return round_down(2 * j / (1 + j))


def paired_lead(counts: Floats, alpha: Floats) -> Floats:
    """A lower bound on a's F1 less b's, from candidates × the eight kinds of row.

    If f is b's true F1, the lead exceeds d exactly when s = (a − b)(2y − f) − d(y + a) has a
    positive mean. f is bounded at 0.05 α on each side, and d is proven if the exact tail at 0.9 α
    puts that mean above 0 on every piece of f's interval. See docs/theory/measures.md.
    """
    side = round_down(_FOR_EACH_SIDE_OF_F * alpha)
    least = f1_bound(*_tp_and_errors(counts, _B), side)
    most = 1 - f1_bound(*_tp_and_errors(counts, _B), side, mirrored=True)
    f = np.linspace(least, most, _PIECES + 1, axis=1)[:, :, None]
    at_ends = (_A - _B) * (2 * _Y - f)
    on_pieces = np.minimum(at_ends[:, :-1], at_ends[:, 1:])
    level = round_down(_FOR_THE_LEAD * alpha)

    def room(d: Floats, active: Flags) -> Floats:
        s = on_pieces - d[:, None, None] * (_Y + _A)
        floor = s.min(axis=2)  # Over every kind of row, whether it was seen or not.
        tails = tail_of_counts(s - floor[:, :, None], counts[:, None], (level * active)[:, None])
        return np.asarray((tails + floor).min(axis=1) - _ROUNDING)

    slope = (counts @ (_Y + _A) + 1) / (counts.sum(axis=1) + 1)
    return greatest_proven(room, _observed_lead(counts), slope, -1.0, alpha > 0)


def _observed_lead(counts: Floats) -> Floats:
    return observed_f1(*_tp_and_errors(counts, _A)) - observed_f1(*_tp_and_errors(counts, _B))


def _tp_and_errors(counts: Floats, flags: Floats) -> tuple[Floats, Floats]:
    return counts @ (flags * _Y), counts @ np.abs(flags - _Y)
