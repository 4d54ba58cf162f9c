"""A race that the caller runs: ask for cells, score them, and tell."""

from collections.abc import Hashable, Iterable
from typing import Any

import msgspec

from bayesbounds.claims.levels import Level
from bayesbounds.core.checks import whole_number
from bayesbounds.display import Displayed
from bayesbounds.errors import InputError
from bayesbounds.racing.course import Course
from bayesbounds.racing.entries import Candidates, Examples, key_of
from bayesbounds.racing.exporting import check_replaceable, export, scored_cells
from bayesbounds.racing.result import RaceCertificate
from bayesbounds.racing.resuming import check_examples, in_stored_order
from bayesbounds.racing.schedule import Cell
from bayesbounds.racing.settings import RaceSettings
from bayesbounds.racing.state import FORMAT, read_state, write_state
from bayesbounds.storage import PathLike, format_of, restoring
from bayesbounds.storage.locks import locked
from bayesbounds.wording import quoted

type _Key = tuple[int, Hashable]  # A candidate, and what tells one example from another.


class Race(Displayed):
    """Find the best candidate while scoring few cells: best-arm identification, by ask and tell.

    Scores may be told late and in any order. Call it from one thread at a time.

    >>> race = Race(["good", "bad"], 1000, seed=0)
    >>> while not race.done:
    ...     for candidate, example in race.ask(8):
    ...         race.tell(candidate, example, 1.0 if candidate == "good" else 0.2)
    >>> race.certificate().best, race.cells < 100
    ('good', True)

    Args:
        candidates: Two or more names, or objects whose `str` names them.
        examples: A count, a sequence, a frame or a table's path.
        tolerance: Accept a candidate that is this close to the best, in the scores' units.
        population: Make the claim about the examples' population, not just about them.
        budget: The most cells to ask for.
        confidence: The probability that all that the certificate states is true.
        score_range: The lowest and highest possible score.
        lower_is_better: Whether scores are losses.
        seed: The seed of the random order; by default a fresh one, which is stored.
    """

    reported_in = "racing"

    def __init__(
        self,
        candidates: Iterable[Any],
        examples: Any,
        *,
        tolerance: Level = 0,
        population: bool = False,
        budget: int | None = None,
        confidence: float = 0.95,
        score_range: tuple[float, float] = (0, 1),
        lower_is_better: bool | None = None,
        seed: int | None = None,
    ) -> None:
        settings = RaceSettings.of(
            confidence, score_range, lower_is_better, tolerance, population, budget, seed
        )
        self._start(Course(Candidates(candidates), Examples.of(examples, population), settings))

    def _start(self, course: Course) -> None:
        self._course = course
        self._in_flight: dict[_Key, tuple[Cell, Any]] = {}
        self._held: list[Cell] = []  # Their examples equal one in flight, so `tell` could mix them.
        self._unclaimed: dict[_Key, None] = {}  # In flight when the race was saved.

    @property
    def done(self) -> bool:
        """Whether the race is decided, or its budget or its examples have run out."""
        return self._course.is_over

    @property
    def cells(self) -> int:
        """How many cells have been told."""
        return self._course.board.cells

    @property
    def seed(self) -> int:
        return self._course.settings.seed

    @property
    def contenders(self) -> list[Any]:
        """The leader, and then the candidates that may still beat it."""
        course = self._course
        course.schedule.catch_up()
        return [course.candidates.items[h] for h in course.schedule.contenders()]

    def ask(self, most: int = 1) -> list[tuple[Any, Any]]:
        """Up to `most` new (candidate, example) pairs to score.

        There are none once the race is done, or while it waits for scores that were asked for.
        """
        if type(most) is not int or most < 0:
            most = whole_number("most", most)
        course = self._course
        if course.examples.items is None and course.examples.digest:
            raise InputError("The state does not hold its examples: pass them to Race.load.")
        if course.is_over:
            return []
        keys = list(self._unclaimed)[:most]
        for key in keys:
            del self._unclaimed[key]
        held, self._held = self._held, []
        for cell in held:
            if len(keys) < most:
                keys += self._launch(cell)
            else:
                self._held.append(cell)
        if not keys or len(self._held) < most:
            for cell in course.take(most - len(keys)):
                keys += self._launch(cell)
        return [(course.candidates.items[key[0]], self._in_flight[key][1]) for key in keys]

    def tell(self, candidate: Any, example: Any, score: float | None) -> None:
        """Give the score of a pair that `ask` returned.

        None or NaN marks a cell that could not be scored. It counts against every claim, so retry
        first. A refused score changes nothing, and the pair can be told again.
        """
        course = self._course
        key = course.candidates.index(candidate), key_of(example)
        if key not in self._in_flight:
            key = self._key_by_identity(key[0], example)
        cell = self._in_flight[key][0]
        course.record(cell, course.checked(cell, score))
        del self._in_flight[key]
        if self._unclaimed:
            self._unclaimed.pop(key, None)

    def certificate(self) -> RaceCertificate:
        """What the scores so far guarantee. It holds whenever it is asked for."""
        return self._course.certificate()

    def scored_cells(self) -> dict[str, Any]:
        """The columns of `to_frame()` and `export`: a row for each cell that was told."""
        return scored_cells(self._course)

    def export(self, path: PathLike) -> None:
        """Write the scored cells as .csv, .tsv or .parquet, marked as no random sample."""
        export(self._course, path)

    def save(self, path: PathLike) -> None:
        """Write the state atomically, with the cells that are in flight."""
        course = self._course
        header = msgspec.structs.replace(
            course.header(),
            items=course.examples.storable(),
            asked=(*(cell for cell, _ in self._in_flight.values()), *self._held),
        )
        with locked(path):
            check_replaceable(path, "a race's state", lambda file: format_of(file) == FORMAT)
            write_state(path, header, course.entries())

    @classmethod
    def load(
        cls,
        path: PathLike,
        candidates: Iterable[Any] | None = None,
        examples: Any = None,
        *,
        tolerance: Level | None = None,
        budget: int | None = None,
    ) -> Race:
        """Resume a race. Cells that were in flight can be told, or else `ask` gives them again.

        Args:
            path: A state from `save`, from `race` or from the command.
            candidates: The same candidates, if they were not plain names.
            examples: The same examples, if the state does not hold them.
            tolerance: A new tolerance; by default, the stored one.
            budget: A new budget; by default, the stored one.
        """
        state = read_state(path)
        header, stored = state.header, state.header.settings
        with restoring(path):
            named = Candidates(header.candidates)
            known = Examples(header.n, header.items, header.examples)
        if candidates is not None:
            named = in_stored_order(path, header, Candidates(candidates))
        settings = stored.stopping_at(
            stored.tolerance if tolerance is None else tolerance,
            stored.budget if budget is None else budget,
        )
        course = Course(named, known if examples is None else Examples.of(examples), settings)
        check_examples(path, header, course.examples)
        race = cls.__new__(cls)
        race._start(course)
        with restoring(path):
            scored = {entry[:2] for entry in state.entries} if header.asked else set()
            in_flight = tuple(cell for cell in header.asked if cell not in scored)
            course.restore(state.entries, in_flight)
            for cell in in_flight:
                race._unclaimed |= dict.fromkeys(race._launch(cell))
        return race

    def _launch(self, cell: Cell) -> tuple[_Key, ...]:
        """Put a cell in flight and return its key, or hold it back and return none."""
        example = self._course.example(cell[1])
        key = cell[0], key_of(example)
        if key in self._in_flight:
            self._held.append(cell)
            return ()
        self._in_flight[key] = cell, example
        return (key,)

    def _key_by_identity(self, h: int, example: Any) -> _Key:
        """The key of an example that has been changed since it was asked for."""
        for key, (_, asked) in self._in_flight.items():
            if key[0] == h and asked is example:
                return key
        raise InputError(
            f"The race is not waiting for {quoted(self._course.candidates.names[h])} on "
            f"{quoted(example)}: that cell was not asked for, or has been told already."
        )
