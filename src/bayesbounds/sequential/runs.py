"""A whole run on a file or a pipe: resume, count the new rows, judge the gate, and save."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import structs

from bayesbounds.core.checks import one_of
from bayesbounds.errors import InputError
from bayesbounds.sequential.bands import BandPoints
from bayesbounds.sequential.feeding import Feeding, Tracing
from bayesbounds.sequential.gate import Levels
from bayesbounds.sequential.pipes import Arrivals, uninterrupted
from bayesbounds.sequential.settings import MonitorSettings
from bayesbounds.sequential.snapshot import Snapshot
from bayesbounds.sequential.state import Progress
from bayesbounds.sequential.table_rows import Prepared, TableRows
from bayesbounds.storage import PathLike, check_same_settings
from bayesbounds.storage.locks import locked
from bayesbounds.storage.resumption import naming_new_state
from bayesbounds.tables.opening import open_table

_SHOW_SECONDS = 0.1
_READING_PER_SAVING = 5


@dataclass(frozen=True)
class Run:
    """What is asked of one run.

    Attributes:
        order: "time" if the rows are in time order, so that it matters which settled the gate.
        points: Where to keep the intervals after each new row.
    """

    settings: MonitorSettings
    levels: Levels | None = None
    order: str | None = None
    state: PathLike | None = None
    new_rows: bool = False
    points: BandPoints | None = None

    @property
    def tracing(self) -> Tracing:
        is_timed = self.order is not None and one_of("order", self.order, ["time"])
        return Tracing(self.points, self.levels if is_timed else None)

    @contextmanager
    def resumed(self) -> Iterator[Progress | None]:
        """The saved progress, if any, with the state locked."""
        with locked(self.state), naming_new_state(self.state):
            if self.state is None or _is_empty(Path(self.state)):
                yield None
                return
            saved = Progress.load(self.state)
            wanted, own = self.settings.of_the_claim, saved.sequence.settings.of_the_claim
            if self.settings.lower_is_better is None:
                wanted = structs.replace(wanted, lower_is_better=own.lower_is_better)
            check_same_settings(self.state, own, wanted)
            yield saved

    def judged(self, progress: Progress, now: Snapshot) -> Snapshot:
        if self.levels is None:
            return now
        if self.order is not None and self.levels.are_those_of(progress.first_settled):
            now = structs.replace(now, first_settled=progress.first_settled)
        return self.levels.judged(progress.sequence, now)

    def save(self, progress: Progress) -> None:
        if self.state is not None:
            with uninterrupted():
                progress.save(self.state)

    def on(
        self, source: Any, show: Callable[[Snapshot], None] | None = None
    ) -> tuple[Snapshot, tuple[str, ...]]:
        """The command's result, and the names of the quantities in the order of `points`.

        A finished file is judged whole, and a pipe at each of its pauses. `show` gets the result so
        far, several times a second. A failed split test is refused.
        """
        with self.resumed() as saved:
            table = open_table(source, "values", self.settings.reading, live=True)
            rows = TableRows.of(table, self.settings, saved, is_kept=self.state is not None)
            reader = _Reader(self, Feeding(rows, self.new_rows, True, self.tracing), show)
            final = reader.follow() if table.live else reader.read_whole()
        return final, rows.start.sequence.bets.tracked


@dataclass
class _Reader:
    run: Run
    feeding: Feeding
    show: Callable[[Snapshot], None] | None
    _shown_at: float = 0.0
    _next_save: float = 0.0

    def read_whole(self) -> Snapshot:
        """Bad input leaves the state as it was. An interrupt keeps what was counted."""
        try:
            for batch in self.feeding.batches():
                self._add(batch)
        except KeyboardInterrupt:
            self._save_if_begun()
            raise
        self.feeding.finish()
        return self._concluded()

    def follow(self) -> Snapshot:
        """A pipe cannot be read again, so whatever ends it, what was counted is saved."""
        arrivals, notes = Arrivals(self.feeding.batches()), []
        try:
            try:
                self._until_settled(arrivals)
            except KeyboardInterrupt:
                for batch in arrivals.waiting():
                    self._add(batch)
                if not self.feeding.has_begun:
                    raise
                notes.append("Interrupted; the interval holds wherever you stop.")
        except InputError:
            self.feeding.rows.check_units()  # Rows that are no evidence must not be kept.
            self._save_if_begun()
            raise
        return self._concluded(*notes)

    def _until_settled(self, arrivals: Arrivals[Prepared]) -> None:
        feeding, levels, read, skipped = self.feeding, self.run.levels, 0, 0
        for batch in arrivals:
            if batch is not None:
                self._add(batch)
                continue
            # While counted rows are streaming past, the new ones are still to come.
            is_catching_up = 2 * (feeding.skipped - skipped) > feeding.rows.read - read
            read, skipped = feeding.rows.read, feeding.skipped
            if feeding.has_begun and (arrivals.is_quiet or not is_catching_up):
                feeding.rows.check_units()
                if levels and levels.decision(feeding.progress.sequence) != "undecided":
                    return
                if arrivals.is_quiet or time.monotonic() >= self._next_save:
                    self._save_if_begun()
        feeding.finish()

    def _add(self, batch: Prepared) -> None:
        with uninterrupted():
            self.feeding.add(batch)
        self._check_split()
        if self.show is not None and time.monotonic() > self._shown_at + _SHOW_SECONDS:
            self.show(self.feeding.progress.sequence.snapshot())
            self._shown_at = time.monotonic()

    def _check_split(self) -> None:
        sequence = self.feeding.progress.sequence
        if sequence.failed_split is not None:
            self.feeding.rows.check_units()  # Units that return would explain it.
            raise InputError(sequence.failed_split.evidence(sequence.settings.arms or {}))

    def _save_if_begun(self) -> None:
        """A state with many ids takes time to write, so a busy pipe saves it less often."""
        if self.run.state is None or not self.feeding.has_begun:
            return
        started = time.monotonic()
        self.run.save(self.feeding.progress)
        self._next_save = started + _READING_PER_SAVING * (time.monotonic() - started)

    def _concluded(self, *notes: str) -> Snapshot:
        feeding = self.feeding
        if not feeding.rows.read and not feeding.progress.sequence.n:
            raise InputError(f"{feeding.rows.name} has no rows.")
        self._check_split()
        feeding.rows.check_units()
        feeding.rows.check_candidates()
        feeding.mark(is_cut_short=False)
        self.run.save(feeding.progress)
        now = feeding.described().added_to(feeding.progress.sequence.snapshot())
        now = self.run.judged(feeding.progress, now)
        return structs.replace(now, notes=(*now.notes, *notes))


def _is_empty(path: Path) -> bool:
    return not (path.exists() and path.stat().st_size)
