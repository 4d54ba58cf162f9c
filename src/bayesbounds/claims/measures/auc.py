"""The area under the ROC curve."""

import math

import numpy as np

from bayesbounds.claims.measures.base import Gathered, Measure, Measured, Rows, Statistic
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.claims.measures.totals import by_candidate
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Floats
from bayesbounds.core.binary_kl import kl_lower
from bayesbounds.core.lemma import log_of
from bayesbounds.core.rounding import round_down, round_up
from bayesbounds.inequalities.gaffke import exact_tail
from bayesbounds.parallel import on_threads

_UNBALANCED = 5


class Auc(Measure, Statistic):
    """P(a positive row scores above a negative one), with a tie as ½."""

    name, noun = "auc", "AUC"
    method = "pairs-kl"
    reads = "rankings"
    needs_positive = True
    scores_rows = False

    def cells(self, predictions: Predictions) -> Floats:
        return predictions.values

    def gather(self, rows: Rows, view: View) -> list[Rows]:
        return [rows]

    def measured(self, gathered: Gathered, view: View) -> Measured:
        blocks: list[Rows] = gathered.total
        is_positive = np.concatenate([block.beside[:, 0] == 1 for block in blocks])
        small, large = sorted(map(np.flatnonzero, (is_positive, ~is_positive)), key=len)
        if not len(small):
            nothing = np.zeros(blocks[0].low.shape[1])
            return Measured(gathered.n, nothing + view.mirrored, lambda _: nothing)
        # Signs are turned so that the small class wins a pair by scoring higher.
        sign = 1.0 if is_positive[small[0]] != view.mirrored else -1.0

        def placements(scores: Floats) -> Floats:
            return _placements(scores[small], scores[large])

        placed = np.array([*on_threads(placements, by_candidate(blocks, np.nan, sign))]).T
        return Measured(
            gathered.n, placed.mean(axis=0), lambda alpha: auc_bound(placed, len(large), alpha)
        )


def auc_bound(placements: Floats, large: int, alpha: Floats) -> Floats:
    """A lower bound on each AUC, from the n rows of the small class placed among the N others.

    The AUC is an average of means of n independent pairs, so n kl(observed ‖ true) ≤ ln(1/α).
    Where N ≥ 5n, two steps are tighter: the exact tail on the placements, given the large class,
    at α √N/(√N + √n); then kl for the large class, with count N and the rest of α. See
    docs/theory/measures.md.
    """
    small = len(placements)
    if large < _UNBALANCED * small:
        return _kl_step(round_down(np.asarray(placements.mean(axis=0)), 64), small, alpha)
    roots = math.sqrt(large) + math.sqrt(small)
    given_large = exact_tail(placements, round_down(alpha * math.sqrt(large) / roots))
    return _kl_step(np.asarray(given_large), large, round_down(alpha * math.sqrt(small) / roots))


def _kl_step(observed: Floats, count: int, alpha: Floats) -> Floats:
    return np.asarray(kl_lower(observed, round_up(-log_of(alpha) / count)))


def _placements(own: Floats, others: Floats) -> Floats:
    """For each own score in order, the share of the others that it beats. A missing one loses."""
    own, others = np.fmax(own, -np.inf), np.fmin(others, np.inf)
    own.sort()
    others.sort()
    below = np.searchsorted(others, own, side="left")
    is_tied = others[np.minimum(below, len(others) - 1)] == own
    not_above = below.copy()
    not_above[is_tied] = np.searchsorted(others, own[is_tied], side="right")
    return np.asarray((below + not_above) / (2 * len(others)))
