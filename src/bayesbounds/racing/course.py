"""A race in terms of indices: what is scored, what is in flight, and what to score next."""

import math
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesbounds.core.digest import column_keys, mix, spell_digest
from bayesbounds.errors import InputError
from bayesbounds.racing.entries import Candidates, Examples
from bayesbounds.racing.order import Order
from bayesbounds.racing.result import RaceCertificate, certificate_of
from bayesbounds.racing.schedule import Cell, Schedule
from bayesbounds.racing.scoreboard import Scoreboard
from bayesbounds.racing.settings import RaceSettings
from bayesbounds.racing.state import Entry, Header
from bayesbounds.wording import quoted

_FARTHEST_UNSEEN = 10**7  # No race has this many cells in flight.


class NoScoreError(InputError):
    """What should be a score is not a number."""


class Course:
    """What `Race`, `race` and a replay share.

    Attributes:
        spent: How many cells have been handed out.
    """

    def __init__(self, candidates: Candidates, examples: Examples, settings: RaceSettings) -> None:
        self.candidates, self.examples, self.settings = candidates, examples, settings
        self.order = Order(examples.n, settings.seed)
        self.board = Scoreboard(
            len(candidates.names), examples.n, settings.population, settings.confidence
        )
        self.schedule = Schedule(self.board, settings.unit_tolerance)
        self.spent = 0
        self._budget = settings.budget or math.inf
        scale = settings.scale
        self._low, self._high = scale.low, scale.high
        self._worst, self._step = scale.worst, scale.best - scale.worst
        self._scores = array("d")  # In the user's units, in the order of the board's log.

    @property
    def is_over(self) -> bool:
        return self.board.cells >= self._budget or self.schedule.is_over

    def take(self, most: int) -> list[Cell]:
        """Up to this many new cells, within the budget."""
        cells = self.schedule.take(int(min(most, self._budget - self.spent)))
        self.spent += len(cells)
        return cells

    def example(self, position: int) -> Any:
        """The example at this place in the random order, as the user knows it."""
        index, items = self.order[position], self.examples.items
        return index if items is None else items[index]

    def place(self, cell: Cell) -> str:
        """For example, "'svm' on example 12"."""
        return f"{quoted(self.candidates.names[cell[0]])} on example {self.order[cell[1]]}"

    def checked(self, cell: Cell, score: Any) -> float:
        """A score in the range, as a float. None and NaN give NaN."""
        try:
            if isinstance(score, str | bytes | np.complexfloating):
                raise TypeError
            value = math.nan if score is None else float(score)
        except TypeError, ValueError, OverflowError:
            raise NoScoreError(
                f"The score of {self.place(cell)} must be one number; got {quoted(score)}."
            ) from None
        if value < self._low or value > self._high:
            raise InputError(
                f"The score of {self.place(cell)} is {value!r}, which is outside the range "
                f"{self._low:g} to {self._high:g}. Give the range that scores can take with "
                "--score-range LOW HIGH."
            )
        return value

    def record(self, cell: Cell, score: float) -> None:
        """Add the `checked` score of a cell that was taken."""
        self._scores.append(score)
        self.board.record(cell[0], cell[1], (score - self._worst) / self._step)

    def entry(self, cell: Cell, score: float) -> Entry:
        return cell[0], cell[1], self.order[cell[1]], None if math.isnan(score) else score

    def entries(self) -> Iterator[Entry]:
        candidates, positions, _ = self.board.log
        return map(self.entry, zip(candidates, positions, strict=True), self._scores, strict=True)

    def header(self) -> Header:
        return Header(
            settings=self.settings,
            candidates=self.candidates.names,
            n=self.examples.n,
            examples=self.examples.digest,
        )

    def restore(self, entries: list[Entry], in_flight: tuple[Cell, ...] = ()) -> None:
        """Take a state's cells. Raises ValueError or LookupError if they do not fit."""
        farthest = min(self.examples.n, len(entries) + _FARTHEST_UNSEEN)

        def claim(h: int, position: int) -> None:
            if position >= farthest or self.board.lanes[h].has(position):
                raise ValueError(f"cell {h}, {position} is repeated or out of range")
            self.schedule.mark_taken(h, position)
            self.spent += 1

        for h, position, index, score in entries:
            claim(h, position)
            if self.order[position] != index:
                raise ValueError("its cells are not in the order that its seed gives")
            self.record((h, position), self.checked((h, position), score))
        for h, position in dict.fromkeys(in_flight):
            claim(h, position)
        self.schedule.resume()

    def columns(self) -> tuple[Any, Any, Any]:
        """Each scored cell's candidate, example and score, as arrays."""
        candidates, positions, _ = self.board.log
        return np.array(candidates), self.order.of(positions), np.array(self._scores)

    def certificate(self, is_over: bool | None = None) -> RaceCertificate:
        candidates, examples, scores = self.columns()
        keys = column_keys([*self.candidates.names, self.examples.digest])
        words = np.nan_to_num(scores + 0.0, nan=math.inf).view(np.uint64)
        hashes = mix(mix(mix(keys[candidates] + examples.astype(np.uint64)) ^ words) + keys[-1])
        return certificate_of(
            self.board,
            self.candidates.names,
            self.settings,
            spell_digest(int(hashes.sum())),
            self.is_over if is_over is None else is_over,
        )
