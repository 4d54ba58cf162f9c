"""One input going into a monitor: its new rows are counted, and the others skipped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import tee

from msgspec import structs

from bayesbounds.certificate import Account
from bayesbounds.sequential.bands import BandPoints
from bayesbounds.sequential.bets import Rows
from bayesbounds.sequential.counted import Intake
from bayesbounds.sequential.gate import Levels
from bayesbounds.sequential.sequence import ConfidenceSequence
from bayesbounds.sequential.snapshot import Settled, Snapshot
from bayesbounds.sequential.state import Progress
from bayesbounds.sequential.table_rows import Prepared, TableRows
from bayesbounds.wording import counted

_TRACED_CELLS = 2**15


@dataclass(frozen=True)
class Tracing:
    """What needs the intervals after each row.

    Attributes:
        points: Where to keep them.
        levels: A gate whose first settling row is wanted.
    """

    points: BandPoints | None = None
    levels: Levels | None = None

    def add(
        self, sequence: ConfidenceSequence, rows: Rows, settled: Settled | None
    ) -> Settled | None:
        """Add the rows, and return where the gate was first settled."""
        if self.levels is not None and not self.levels.are_those_of(settled):
            settled = self.levels.settled_already(sequence)
        start, size = 0, max(16, _TRACED_CELLS // len(sequence.wealth))
        points = self.points
        needs_all = points is not None and not points.is_thinned
        while start < len(rows) and (needs_all or (self.levels and settled is None)):
            traced = sequence.add_traced(rows[start : start + size])
            start += size
            if points is not None:
                points.add(traced)
            if self.levels is not None and settled is None:
                settled = self.levels.first_settled(sequence, traced)
        while start < len(rows):
            size = len(rows) if points is None else points.step(sequence.n, len(rows))
            sequence.add(rows[start : start + size])
            start += size
            if points is not None:
                points.add(sequence.now())
        return settled


@dataclass(frozen=True)
class Described:
    """How an input was read, and what was done to it."""

    read: Account | None
    skipped: int
    notes: tuple[str, ...]

    def added_to(self, now: Snapshot) -> Snapshot:
        return structs.replace(
            now, read=self.read, skipped=self.skipped, notes=(*now.notes, *self.notes)
        )


class Feeding:
    """`progress` is whole after each batch, and the progress that it began with is not changed."""

    def __init__(self, rows: TableRows, new_rows: bool, is_file: bool, tracing: Tracing) -> None:
        self.rows, self.progress, self._tracing = rows, rows.start, tracing
        self._new_rows, self._is_file = new_rows, is_file
        self._intake = self._new_intake(new_rows)

    @property
    def has_begun(self) -> bool:
        """Whether some rows have been read, and the place of the new ones is known."""
        return self.rows.read > 0 and self._intake.is_placed

    @property
    def skipped(self) -> int:
        return self._intake.skipped

    def batches(self) -> Iterator[Prepared]:
        """The input's batches, for `add`."""
        batches, inputs = self.rows.batches(), self.progress.counted.inputs
        if self._new_rows and inputs.is_cut_short:
            # The same command again, after a run that was stopped, goes on where that one was.
            batches, ahead = tee(batches)
            hashes = (batch.keys.hashes for batch in ahead if batch.keys.hashes is not None)
            if inputs.bookmark.latest.opens(hashes):
                self._intake = self._new_intake(True, inputs.bookmark.latest.rows)
            del ahead, hashes
        yield from batches

    def add(self, batch: Prepared) -> None:
        self.rows.note(batch)
        new = self._intake.admit(batch.keys)
        self.rows.note_new(batch, new)
        sequence = self.progress.sequence.copy()
        settled = self._tracing.add(sequence, batch.rows[new], self.progress.first_settled)
        self.progress = Progress(sequence, self._intake.counted, settled)
        self.mark(is_cut_short=True)

    def finish(self) -> None:
        """The input has ended."""
        self._intake.finish()
        self.mark(is_cut_short=False)

    def described(self) -> Described:
        notes, skipped = self.rows.notes(), self.skipped
        if skipped:
            notes += (f"{counted(skipped, 'row')} skipped: the state had counted them.",)
        return Described(self.rows.account(), skipped, notes)

    def mark(self, is_cut_short: bool) -> None:
        """Say whether a run that finds this progress saved may be this run, started again."""
        memory, rows = self.progress.counted, self.rows
        inputs = structs.replace(
            memory.inputs,
            hashed=rows.hashed,
            model=rows.model,
            guess=rows.guess,
            is_cut_short=is_cut_short,
        )
        self.progress = replace(self.progress, counted=replace(memory, inputs=inputs))

    def _new_intake(self, new_rows: bool, done: int = 0) -> Intake:
        rows, start = self.rows, self.rows.start
        return Intake(
            start.counted,
            start.sequence.n,
            rows.name,
            rows.id_columns,
            new_rows,
            self._is_file,
            rows.columns.if_not_ids(),
            done,
        )
