"""The median, and any other percentile."""

import math
import re
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from bayesbounds.claims.measures.base import Gathered, Measure, Measured, Rows, Statistic
from bayesbounds.claims.measures.totals import by_candidate
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.search import bisect
from bayesbounds.errors import InputError
from bayesbounds.parallel import on_threads

_NAME = re.compile(r"p(\d{1,9}(?:\.\d{1,9})?)", re.ASCII)


@dataclass(frozen=True)
class Percentile(Measure, Statistic):
    """The least x with P(score ≤ x) ≥ q, as numpy's "inverted_cdf".

    Attributes:
        negated: Whether the cells are minus the scores, as they are where lower is better.
    """

    name: str = "median"
    noun: str = "median"
    q: float = 0.5
    negated: bool = False

    method = "order-statistic"
    reads = "scores"
    lower_is_better = None

    @classmethod
    def named(cls, name: str) -> Self | None:
        if name == "median":
            return cls()
        if not (found := _NAME.fullmatch(name)):
            return None
        if not 0 < float(found[1]) < 100:
            raise InputError(f"A percentile lies between p0 and p100, such as p99.9; got {name}.")
        return cls(name, name, float(found[1]) / 100)

    def row_scores(self, rows: Rows) -> tuple[Floats, Floats]:
        is_missing = rows.low != rows.high
        return np.where(is_missing, -np.inf, rows.low), np.where(is_missing, np.inf, rows.high)

    def gather(self, rows: Rows, view: View) -> list[Rows]:
        return [rows]

    def measured(self, gathered: Gathered, view: View) -> Measured:
        n, is_reversed = gathered.n, self.negated != view.mirrored
        columns = by_candidate(gathered.total, -np.inf, -1.0 if view.mirrored else 1.0)
        # The observed value is the scores' own percentile, whichever end is bounded.
        rank = min(max(math.ceil(n * self.q), 1), n)
        rank, q = (n + 1 - rank, 1 - self.q) if is_reversed else (rank, self.q)
        observed = np.array([*on_threads(partial(_smallest, k=rank), columns)])

        def lower(alpha: Floats) -> Floats:
            # Finding the observed value has put the smaller ones before it.
            ranks = np.minimum(safe_rank(n, q, alpha), rank)
            found = on_threads(lambda h: _smallest(columns[h, :rank], ranks[h]), range(len(ranks)))
            return np.array([*found])

        return Measured(n, observed, lower)


def safe_rank(n: int, q: float, alpha: Floats) -> Ints:
    """The largest k with P(Binomial(n, q) < k) ≤ α.

    The k-th smallest of n independent values is above their q-quantile only if fewer than k are at
    or below it, which each is with probability at least q. See docs/theory/measures.md.
    """
    from scipy.special import betaincc

    def is_unsafe(k: Floats) -> Flags:
        k = np.clip(np.ceil(k), 1, n)
        return np.asarray(~(betaincc(k, n - k + 1, q * (1 - 1e-15)) < alpha * (1 - 1e-10)))

    safe, _ = bisect(is_unsafe, 0 * alpha, 0 * alpha + n, n.bit_length() + 1)
    return np.asarray(np.ceil(safe), dtype=np.int64)


def _smallest(values: Floats, k: int) -> float:
    """The k-th smallest of the values, which are reordered in place; −∞ if k is 0."""
    if k == 0:
        return -np.inf
    values.partition(k - 1)
    return float(values[k - 1])
