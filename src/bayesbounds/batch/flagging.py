"""What flagging scores at or above a threshold does, and which thresholds are safe.

The theorems are in docs/theory/thresholds.md. A missing score is −∞ on a positive row and +∞ on a
negative one, so it counts against every claim.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.binary_kl import binary_kl
from bayesbounds.inequalities.fallback import binomial_tail
from bayesbounds.inequalities.gaffke import exact_tail

type Test = Callable[[int, float], bool]

_ROUNDING, _SUMS_ERROR = 1e-9, 1e-3


@dataclass(frozen=True)
class Class:
    """The scores of the rows that have one truth, from the lowest to the highest."""

    scores: Floats

    @property
    def total(self) -> float:
        return float(self.flagged(np.array([-math.inf]))[0])

    def flagged(self, thresholds: Floats) -> Floats:
        """How many rows each threshold flags."""
        return np.asarray(len(self.scores) - np.searchsorted(self.scores, thresholds))

    def mirrored(self) -> Class:
        return Class(-self.scores[::-1])

    def missing_at_most(self, q: float, delta: float) -> float:
        """With probability 1 − δ, at most a share q of the class scores below the result.

        It is the k-th lowest of the n scores, for the largest k with P(Binomial(n, q) < k) ≤ δ, or
        −∞ if there is none. Ties only make it safer. See equation 3.
        """
        n = len(self.scores)

        def is_unsafe(k: int) -> bool:
            return bool(binomial_tail(np.array(n - k + 1), np.array(n), 1 - q) > delta)

        return self._lowest(bisect_left(range(1, n + 1), True, key=is_unsafe))

    def _lowest(self, k: int) -> float:
        return float(self.scores[k - 1]) if k else -math.inf


@dataclass(frozen=True)
class GroupedClass(Class):
    """As `Class`, where rows share groups. A row's weight is 1 over its group's size."""

    groups: Ints
    weights: Floats

    def flagged(self, thresholds: Floats) -> Floats:
        above = np.append(np.cumsum(self.weights[::-1])[::-1], 0)
        return np.asarray(above[np.searchsorted(self.scores, thresholds)])

    def mirrored(self) -> GroupedClass:
        return GroupedClass(-self.scores[::-1], self.groups[::-1], self.weights[::-1])

    def by_group(self, threshold: float, groups: int) -> Floats:
        """The share of each group's rows that are of this class and flagged."""
        start = np.searchsorted(self.scores, threshold)
        return np.asarray(np.bincount(self.groups[start:], self.weights[start:], groups), float)

    def missing_at_most(self, q: float, delta: float) -> float:
        """The highest score at which `shows_ratio` holds. It holds at every lower one too."""
        count = int(self.groups.max(initial=0)) + 1
        whole = self.by_group(-math.inf, count)

        def is_unsafe(score: float) -> bool:
            return not shows_ratio(self.by_group(score, count), whole, 1 - q, delta)

        return self._lowest(bisect_left(self.scores, True, key=is_unsafe))


@dataclass(frozen=True)
class Flagging:
    """Rows by truth. `n` counts the independent observations: rows, or groups of them."""

    positives: Class
    negatives: Class
    n: int

    @classmethod
    def of(cls, scores: Floats, is_positive: Flags, groups: Ints | None) -> Flagging:
        """From scores with none missing, and `groups` that are numbered from 0 without gaps."""
        if groups is None:
            parts = (np.compress(rows, scores) for rows in (is_positive, ~is_positive))
            positives, negatives = (Class(np.sort(part)) for part in parts)
            return cls(positives, negatives, len(scores))
        sizes = np.bincount(groups)
        order = np.lexsort((sizes[groups], scores))  # Sums then do not depend on the rows' order.
        positives, negatives = (
            GroupedClass(scores[rows], groups[rows], 1 / sizes[groups[rows]])
            for rows in (order[is_positive[order]], order[~is_positive[order]])
        )
        return cls(positives, negatives, len(sizes))

    def precision_test(self, thresholds: Floats, p: float) -> Test:
        """Whether threshold j surely has a precision of at least p, at the level α.

        For independent rows that is P(Binomial(rows flagged, p) ≥ true positives) ≤ α: equation 2.
        """
        positives, negatives = self.positives, self.negatives
        right, wrong = positives.flagged(thresholds), negatives.flagged(thresholds)
        if not isinstance(positives, GroupedClass) or not isinstance(negatives, GroupedClass):
            tails = binomial_tail(right.astype(int), (right + wrong).astype(int), p).tolist()
            return lambda j, alpha: bool(tails[j] <= alpha)

        total = right + wrong + 1
        hopeless = right <= p * (right + wrong)
        evidence = total * binary_kl(np.maximum(right / total, p), p) * (1 - _SUMS_ERROR)

        def passes(j: int, alpha: float) -> bool:
            if hopeless[j]:
                return False
            if evidence[j] >= -math.log(alpha):  # Equation 5 spares most thresholds the work.
                return True
            hits = positives.by_group(thresholds[j], self.n)
            return shows_ratio(hits, hits + negatives.by_group(thresholds[j], self.n), p, alpha)

        return passes


def shows_ratio(a: Floats, b: Floats, p: float, alpha: float) -> bool:
    """Whether E[a]/E[b] ≥ p at the level α, for independent pairs with 0 ≤ a ≤ b ≤ 1.

    That is so exactly when x = p + a − p b, which lies in [0, 1], has a mean of at least p among
    the pairs with b > 0. `exact_tail` bounds that mean. See equation 4.
    """
    x = np.clip(p + a - p * b, 0, 1)[b > 0]
    is_enough = p ** len(x) <= alpha  # Fewer pairs would fail even if every x were 1.
    return bool(is_enough and exact_tail(x, alpha) >= p + _ROUNDING)
