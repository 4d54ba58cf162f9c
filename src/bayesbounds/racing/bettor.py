"""A lower bound on a stream's mean that holds at all times, with or without replacement."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from bayesbounds.core.rounding import EPSILON

_LEAST_ROOM = 0.001


@dataclass(frozen=True)
class Strategy:
    """How to bet on one kind of stream. Only `lo` bears on validity; the rest bear on tightness.

    Attributes:
        lo: The least value that the stream can take.
        m0, v0: Guesses of its mean and variance, each worth one value.
        kappa: How far below the running mean to aim, in standard errors times √ℓ.
        stake: The greatest share of the wealth that one value can lose; below 1.
        aims_at_zero: Bet at least as boldly as a test of μ ≤ 0 would.
    """

    lo: float
    m0: float
    v0: float
    kappa: float
    stake: float
    aims_at_zero: bool = False


class Bettor:
    """With probability 1 − α, `bound` ≤ μ at all times, for values y ≥ lo in a random order.

    After t values with sum S, the next has mean rμ − o. If μ is the mean of just these n values,
    r = n/(n − t) and o = S/(n − t); if they are independent draws, r = 1 and o = 0. For any λ and
    a that depend on the past alone, with 0 ≤ λ(a − lo) < 1, let

        G = Σ ln(1 + λ(y − a)) + λ(a + o),    C = Σ λr.

    Then exp(G − μC) is a supermartingale, so by Ville's inequality μ ≥ (G − ℓ)/C with ℓ = ln(1/α).
    This is equation (2) of docs/theory/race.md.

    Args:
        n: The number of values in all, or None for independent draws.
    """

    __slots__ = ("_c", "_g", "_highest", "bound", "ell", "n", "squares", "strategy", "t", "total")

    def __init__(self, strategy: Strategy, alpha: float, n: int | None) -> None:
        self.strategy, self.ell, self.n = strategy, -math.log(alpha), n
        self.t, self.total, self.squares = 0, 0.0, strategy.v0
        self._g = self._c = 0.0
        self.bound = self._highest = strategy.lo

    def bet_on(self, values: Iterable[float]) -> None:
        """Take the next values of the stream."""
        strategy, ell, n, sqrt, log1p = self.strategy, self.ell, self.n, math.sqrt, math.log1p
        lo, m0, stake, aims_at_zero = (
            strategy.lo,
            strategy.m0,
            strategy.stake,
            strategy.aims_at_zero,
        )
        reach, lowest_a = strategy.kappa**2 * ell, lo + _LEAST_ROOM
        t, s, q, g, c, highest = self.t, self.total, self.squares, self._g, self._c, self._highest
        r, o = 1.0, 0.0
        for y in values:
            if n is not None:
                r, o = n / (n - t), s / (n - t)
            t += 1
            m, v = (s + m0) / t, q / t
            w = sqrt(reach * v * r / t)
            if aims_at_zero and w < r * m:
                w = r * m
            a = r * m - o - w
            a = lowest_a if a < lowest_a else 1.0 if a > 1.0 else a
            lam = w / (v + w * w)
            if lam * (a - lo) > stake:
                lam = stake / (a - lo)
            g += log1p(lam * (y - a)) + lam * (a + o)
            c += lam * r
            s += y
            q += (y - m) * (y - m)
            if g - ell > highest * c:
                highest = (g - ell) / c
        self.t, self.total, self.squares, self._g, self._c, self._highest = t, s, q, g, c, highest
        self.bound = highest - 8 * EPSILON * (t + 8)  # The rounding of sums of t terms.
