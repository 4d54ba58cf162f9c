"""Which cells to score next. No choice made here can make a bound false."""

import math
from collections import deque

from bayesbounds.racing.hard_rows import HardRows
from bayesbounds.racing.scoreboard import Scoreboard
from bayesbounds.racing.standings import Standings

type Cell = tuple[int, int]  # A candidate and a position.

_FIRST_ROWS = 6  # What every candidate gets before there is a leader.
_LEAST_STEP, _STEP_SHARE = 4, 1 / 16  # A rival's turn: rows, or a share of those that it has.
_TOP_UP = 0.8  # The leader's rows over √(Σ t_h²).
_FINISH = 0.8  # The leader is completed once its rivals have had this many columns' worth.
_LEAST_PLAN = 8
_MOST_BLOCKED = 64
_HOPE = 1.25  # The standard errors by which a rival may be worse than it looks.
_BET_COST = 2.4  # Betting settles a gap g in about this many times ℓv/g² rows.
_LOOK_AGAIN = 1.004  # A plan is checked each time that the cells grow by this factor.
_RERANK = 1.03  # Hard rows are ranked again each time that the cells grow by this factor.


class Schedule:
    """Hands out each cell at most once. docs/theory/race.md gives the reasons for its rules."""

    def __init__(self, board: Scoreboard, tolerance: float) -> None:
        self._board, self._standings = board, Standings(board, tolerance)
        count = len(board.lanes)
        self._taken = [0] * count
        self._frontier = [0] * count  # Every position before it is taken.
        self._taken_ahead: list[set[int]] = [set() for _ in range(count)]
        self._planned: deque[tuple[int, int]] = deque()  # Candidates, and how many cells each.
        self._next_look = 0.0
        self._hard_rows: HardRows | None = None
        self._hard_cursors: dict[int, int] = {}  # For each rival that gets the hard rows first.

    @property
    def is_over(self) -> bool:
        """Whether the leader is proved, or more cells cannot help."""
        self.catch_up()
        return self._standings.is_over

    def catch_up(self) -> None:
        """Take in new scores. A plan stands for as long as its likeliest rival does."""
        standings = self._standings
        if standings.is_over or standings.is_current:
            return
        cells = self._board.cells
        if self._planned and cells < self._next_look:
            return
        self._next_look = cells * _LOOK_AGAIN
        if not (self._planned and standings.has_open_rival()):
            self._planned.clear()
            standings.review(self._hard_cursors)

    def contenders(self) -> list[int]:
        """The leader and then its rivals, as of the last plan."""
        return [self._standings.leader, *self._standings.rivals]

    def take(self, most: int) -> list[Cell]:
        """Up to this many new cells. There are fewer if the rest must wait for scores."""
        cells: list[Cell] = []
        while len(cells) < most and not self.is_over:
            if not self._planned:  # A plan takes O(K), so a small request leaves some for later.
                affordable = min(self._board.cells // 128, 2 * len(self._taken))
                self._plan(max(most - len(cells), _LEAST_PLAN, len(self._taken) // 4, affordable))
            if not self._planned:
                break
            while self._planned and len(cells) < most:
                h, wanted = self._planned.popleft()
                count = min(wanted, most - len(cells))
                if count < wanted:
                    self._planned.appendleft((h, wanted - count))
                for _ in range(count):
                    position = self._next_hard(h) if h in self._hard_cursors else self._frontier[h]
                    self.mark_taken(h, position)
                    cells.append((h, position))
        return cells

    def mark_taken(self, h: int, position: int) -> None:
        """Never hand out this cell."""
        self._taken[h] += 1
        ahead = self._taken_ahead[h]
        if position != self._frontier[h]:
            ahead.add(position)
            return
        position += 1
        while position in ahead:
            ahead.remove(position)
            position += 1
        self._frontier[h] = position

    def resume(self) -> None:
        """Go on from a board that was filled from a state."""
        board = self._board
        pick, shortfall = board.surest()
        if shortfall <= self._standings.tolerance:
            self._standings.declare(pick)
        elif board.is_finite and any(lane.cells == board.n for lane in board.lanes):
            self._hard_cursors = {
                h: 0 for h, ahead in enumerate(self._taken_ahead) if len(ahead) >= _LEAST_PLAN
            }

    def _plan(self, size: int) -> None:
        board, p, rivals = self._board, self._standings.leader, self._standings.rivals
        n, taken = board.n, self._taken

        def add(h: int, wanted: float) -> None:
            nonlocal size
            count = min(math.ceil(wanted), n - taken[h], size)
            if count > 0 and not self._is_blocked(h):
                self._planned.append((h, count))
                size -= count

        if min(taken) < min(_FIRST_ROWS, n):
            for h in sorted(range(len(taken)), key=taken.__getitem__)[:size]:
                add(h, min(_FIRST_ROWS / 2, _FIRST_ROWS - taken[h]))
            return
        lengths = [self._frontier[h] for h in rivals]
        goal = max(_TOP_UP * math.hypot(*lengths), *lengths)
        if board.is_finite and sum(lengths) > _FINISH * n:
            goal = n
        add(p, goal - taken[p])
        knows_target = board.is_finite and board.lanes[p].cells == n
        for h in rivals:
            if not size:
                break
            if knows_target and taken[h] < n and self._gains_by_hard_rows(h):
                self._hard_cursors[h] = 0
            add(h, max(_LEAST_STEP, taken[h] * _STEP_SHARE))

    def _is_blocked(self, h: int) -> bool:
        """Whether so many scores wait behind a late one that more might be wasted."""
        lane = self._board.lanes[h]
        in_flight = self._taken[h] - lane.cells
        waiting = self._frontier[h] - len(lane.prefix) - in_flight
        return in_flight > 0 and waiting > max(_MOST_BLOCKED, len(lane.prefix), 4 * in_flight)

    def _gains_by_hard_rows(self, h: int) -> bool:
        """Whether this rival looks cheaper to settle for sure than by betting."""
        board = self._board
        lane, n = board.lanes[h], board.n
        bettor, t = lane.on_losses, lane.on_losses.t
        if h in self._hard_cursors or not t:
            return False
        target = 1 - board.lower(self._standings.leader) - self._standings.tolerance
        v, unread = bettor.squares / t, 1 - t / n
        gap = max(bettor.total / t - target + _HOPE * math.sqrt(v / t * unread), 0)
        by_betting = n / (1 + n * gap**2 / (_BET_COST * bettor.ell * v)) - t
        missing = n * target - lane.losses
        return self._ranking().cells_to_gather(missing, target + gap, unread) < by_betting

    def _ranking(self) -> HardRows:
        if self._hard_rows is None or self._board.cells > _RERANK * self._hard_rows.cells:
            self._hard_rows = HardRows(self._board)
            self._hard_cursors = dict.fromkeys(self._hard_cursors, 0)
        return self._hard_rows

    def _next_hard(self, h: int) -> int:
        positions = self._ranking().positions
        cursor, frontier, ahead = self._hard_cursors[h], self._frontier[h], self._taken_ahead[h]
        while positions[cursor] < frontier or positions[cursor] in ahead:
            cursor += 1
        self._hard_cursors[h] = cursor + 1
        return positions[cursor]
