"""Who leads a race, and who may still beat them."""

import math

from bayesbounds.racing.scoreboard import SLACK, Scoreboard

# Each new leader must be compared afresh with every rival. Among many near ties, where leaders
# come and go, that work waits until enough cells have been scored to pay for it.
_FREE_BETS, _BETS_PER_CELL = 20_000, 5
_UNREAD = 0, -1.0


class Standings:
    """The leader is only a guess; a rival drops out by `Scoreboard.excess` alone.

    Attributes:
        leader: The candidate that the race is trying to prove best.
        rivals: Those that may still beat it by more than the tolerance, greatest excess first.
        is_over: Whether the leader is proved, or more cells cannot help.
    """

    def __init__(self, board: Scoreboard, tolerance: float) -> None:
        self._board, self.tolerance = board, tolerance + SLACK
        count = len(board.lanes)
        self.leader, self.rivals, self.is_over = 0, list(range(1, count)), False
        self._reviewed_at, self._seen = -1, [-1] * count
        self._promise, self._ceiling = [0.0] * count, [1.0] * count
        self._leads: dict[int, tuple[int, float]] = {}  # By rival: the rows read, and D.

    @property
    def is_current(self) -> bool:
        return self._reviewed_at == self._board.cells

    def has_open_rival(self) -> bool:
        """A quick look at the likeliest rival alone."""
        return self._board.excess(self.leader, self.rivals[0], self.tolerance) > self.tolerance

    def declare(self, winner: int) -> None:
        self.leader, self.rivals, self.is_over = winner, [], True

    def review(self, stalled: dict[int, int]) -> None:
        """Catch up with the board. A `stalled` candidate leads only once it is complete."""
        board, tolerance = self._board, self.tolerance
        lanes, self._reviewed_at = board.lanes, board.cells
        for h, lane in enumerate(lanes):
            if lane.cells != self._seen[h]:
                self._seen[h], self._ceiling[h] = lane.cells, board.upper(h)
                self._promise[h] = self._promise_of(h, h in stalled)
        p = self._promise.index(max(self._promise))
        if p != self.leader:
            self.leader, self._leads = p, {}
        floor, reach, leads = board.lower(p), len(lanes[p].prefix), self._leads
        excess = {}
        is_last_chance = lanes[p].cells == board.n
        affordable = _FREE_BETS + _BETS_PER_CELL * board.cells
        for h, ceiling in enumerate(self._ceiling):
            if h == p or ceiling - floor <= tolerance:
                continue
            rows = min(len(lanes[h].prefix), reach)
            read, lead = leads.get(h, _UNREAD)
            if read != rows and (is_last_chance or board.lead_bets < affordable):
                lead = board.lead(p, h)
                leads[h] = rows, lead
            if (e := min(ceiling - floor, -lead)) > tolerance:
                excess[h] = e
        self.rivals = sorted(excess, key=excess.__getitem__, reverse=True)
        deciding = self.rivals if board.is_finite else self.rivals[:1]
        self.is_over = not self.rivals or all(lanes[h].cells == board.n for h in (p, *deciding))

    def _promise_of(self, h: int, is_stalled: bool) -> float:
        """The mean of the prefix less its standard error, and at most U_h."""
        board = self._board
        lane = board.lanes[h]
        if board.is_finite and lane.cells == board.n:
            return board.lower(h)
        t = len(lane.prefix)
        if not t or is_stalled:
            return -1.0
        bettor, unread = lane.on_losses, 1 - t / board.n if board.is_finite else 1
        error = math.sqrt(bettor.squares * unread) / t
        return min(self._ceiling[h], 1 - (bettor.total + lane.failed) / t - error)
