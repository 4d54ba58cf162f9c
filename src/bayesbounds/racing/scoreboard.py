"""The scores so far, on [0, 1] with higher better, and all that they guarantee.

The bounds depend on which cells are scored, never on when their scores came. A *position* is an
example's place in the random order, and a failed cell is NaN. docs/theory/race.md has the proof.
"""

import math
from array import array
from collections.abc import Iterable
from operator import sub

from bayesbounds.claims.budget import Budget
from bayesbounds.racing.bettor import Bettor, Strategy

SLACK = 1e-12  # Means this close are tied.
_ONE = 2**60  # Sums are kept as whole multiples of 1/_ONE, so that their order does not matter.

_LEADS, _CEILING, _FLOORS = "leads over the best", "the best from above", "scores from below"
_SHARES = {_LEADS: 9, _CEILING: 9, _FLOORS: 2}
_ON_LEADS = Strategy(lo=-1.0, m0=0.0, v0=0.25, kappa=0.6, stake=0.8, aims_at_zero=True)
_ON_LOSSES = Strategy(lo=0.0, m0=0.25, v0=0.1, kappa=1.2, stake=0.8)
_ON_SCORES = Strategy(lo=0.0, m0=0.5, v0=0.25, kappa=1.0, stake=0.8)


class Lane:
    """One candidate's scores.

    Attributes:
        prefix: The scores up to the first position that has none. Only these are bet on.
        ahead: The other scores, by position.
        cells, failed: How many cells are recorded, and how many of those failed.
        total: The sum of all the scores, times `_ONE`.
    """

    __slots__ = ("ahead", "cells", "failed", "on_losses", "on_scores", "prefix", "total")

    def __init__(self, on_scores: Bettor, on_losses: Bettor) -> None:
        self.on_scores, self.on_losses = on_scores, on_losses
        self.prefix = array("d")
        self.ahead: dict[int, float] = {}
        self.cells = self.failed = self.total = 0

    def has(self, position: int) -> bool:
        return position < len(self.prefix) or position in self.ahead

    def read(self, start: int, stop: int, failed_as: float) -> Iterable[float]:
        """Part of the prefix, with a value in place of each failed cell."""
        scores = self.prefix[start:stop]
        return [failed_as if math.isnan(x) else x for x in scores] if self.failed else scores

    @property
    def losses(self) -> float:
        """The sum of 1 − x over the cells that have a score."""
        return self.cells - self.failed - self.total / _ONE


class Scoreboard:
    """With probability 1 − δ, at all times, every `lower` and every `shortfall` holds.

    The union covers the K − 1 leads over the true best, its `upper`, and the K `lower` bounds.
    So `upper` and `lead` do not hold for all candidates together: never show them as bounds.

    Attributes:
        log: The candidate, position and score of each cell, in order of arrival.
        lead_bets: How many bets on leads have been made, as a measure of work.
        shares: Each kind of claim's share of δ.
    """

    def __init__(self, count: int, n: int, population: bool, confidence: float) -> None:
        self.n, self.is_finite = n, not population
        self._size = None if population else n
        budget = Budget.of(confidence)
        parts = budget.split_by(_SHARES)
        self._lead_alpha = parts[_LEADS].spend_on_each(count - 1)
        upper_alpha = parts[_CEILING].spend()
        lower_alpha = parts[_FLOORS].spend_on_each(count)
        self.shares = budget.shares
        self.lanes = [
            Lane(
                Bettor(_ON_SCORES, lower_alpha, self._size),
                Bettor(_ON_LOSSES, upper_alpha, self._size),
            )
            for _ in range(count)
        ]
        self._on_leads: dict[tuple[int, int], Bettor] = {}
        self.log = array("i"), array("q"), array("d")
        self.cells = self.lead_bets = 0

    def record(self, h: int, position: int, score: float) -> None:
        """Add a cell that is not yet recorded."""
        lane = self.lanes[h]
        self.cells += 1
        lane.cells += 1
        if math.isnan(score):
            lane.failed += 1
        else:
            lane.total += int(score * _ONE)
        if position == len(lane.prefix):
            lane.prefix.append(score)
            while lane.ahead and len(lane.prefix) in lane.ahead:
                lane.prefix.append(lane.ahead.pop(len(lane.prefix)))
        else:
            lane.ahead[position] = score
        candidates, positions, scores = self.log
        candidates.append(h)
        positions.append(position)
        scores.append(score)

    def is_exact(self, h: int) -> bool:
        """Whether this candidate's mean is known."""
        lane = self.lanes[h]
        return self.is_finite and lane.cells == self.n and not lane.failed

    def lower(self, h: int) -> float:
        """L_h, below μ_h. A failed cell counts as 0."""
        lane = self.lanes[h]
        sure = lane.total / (_ONE * self.n) if self.is_finite else 0.0
        if self.is_exact(h):
            return sure
        bettor = lane.on_scores
        if bettor.t < len(lane.prefix):
            bettor.bet_on(lane.read(bettor.t, len(lane.prefix), failed_as=0.0))
        return max(sure, bettor.bound)

    def upper(self, h: int) -> float:
        """U_h, above μ_h if h is the true best. A failed cell counts as 1."""
        lane = self.lanes[h]
        sure = 1 - lane.losses / self.n if self.is_finite else 1.0
        if self.is_exact(h):
            return sure
        bettor = lane.on_losses
        if bettor.t < len(lane.prefix):
            bettor.bet_on([1 - x for x in lane.read(bettor.t, len(lane.prefix), failed_as=1.0)])
        return min(sure, 1 - bettor.bound)

    def lead(self, p: int, h: int) -> float:
        """D_ph, below μ_p − μ_h if h is the true best. A failed cell counts against p."""
        bettor = self._on_leads.get((p, h))
        if bettor is None:
            bettor = self._on_leads[p, h] = Bettor(_ON_LEADS, self._lead_alpha, self._size)
        own, rival = self.lanes[p], self.lanes[h]
        start, stop = bettor.t, min(len(own.prefix), len(rival.prefix))
        if start < stop:
            self.lead_bets += stop - start
            own_scores = own.read(start, stop, failed_as=0.0)
            rival_scores = rival.read(start, stop, failed_as=1.0)
            bettor.bet_on(map(sub, own_scores, rival_scores, strict=True))
        return bettor.bound

    def excess(self, p: int, h: int, enough: float = -math.inf) -> float:
        """e_h = min(−D_ph, U_h − L_p): how far h can be above p, if h is the true best.

        Work stops at a value that is at most `enough`.
        """
        apart = self.upper(h) - self.lower(p)
        if apart <= enough or (self.is_exact(p) and self.is_exact(h)):
            return apart
        return min(apart, -self.lead(p, h))

    def shortfall(self, p: int, rivals: Iterable[int], too_much: float = math.inf) -> float:
        """How far μ_p can be below the best mean: the greatest e_h, or 0.

        `rivals` is every candidate, in any order. Work stops at a value of `too_much` or more.
        """
        greatest = 0.0
        for h in rivals:
            if h != p and (greatest := max(greatest, self.excess(p, h, greatest))) >= too_much:
                break
        return greatest

    def estimate(self, h: int) -> float:
        """The mean of the prefix, a failed cell counting as 0. Other cells would bias it."""
        lane = self.lanes[h]
        t = len(lane.prefix)
        return math.fsum(lane.read(0, t, failed_as=0.0)) / t if t else 0.0

    def surest(self) -> tuple[int, float]:
        """The candidate with the least shortfall, and that shortfall. Ties go to the greater L."""
        by_floor = sorted(range(len(self.lanes)), key=lambda h: -self.lower(h))
        by_ceiling = sorted(by_floor, key=lambda h: -self.upper(h))
        pick, least = by_floor[0], math.inf
        for p in by_floor:
            if (shortfall := self.shortfall(p, [pick, *by_ceiling], least)) < least - SLACK / 2:
                pick, least = p, shortfall
            if least == 0:
                break
        return pick, least
