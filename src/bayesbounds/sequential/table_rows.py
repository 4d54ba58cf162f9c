"""A table's batches as a monitor's rows, with what tells those rows apart."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from bayesbounds.certificate import Account
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.digest import Hashes, cell_sums, column_keys
from bayesbounds.errors import InputError
from bayesbounds.sequential.arms import ArmBets
from bayesbounds.sequential.bets import Bets, Rows
from bayesbounds.sequential.counted import Keys
from bayesbounds.sequential.guesses import with_rows
from bayesbounds.sequential.keys import id_hashes
from bayesbounds.sequential.python_rows import Beside
from bayesbounds.sequential.row_hashes import hashed_by_version_1, row_hashes
from bayesbounds.sequential.sequence import ConfidenceSequence
from bayesbounds.sequential.settings import MonitorSettings
from bayesbounds.sequential.state import Progress
from bayesbounds.storage.ids import id_words
from bayesbounds.tables.columns.evidence import Evidence
from bayesbounds.tables.columns.monitors import MonitorColumns, monitor_columns
from bayesbounds.tables.columns.scores import check_direction
from bayesbounds.tables.table import Batch, Request, Table
from bayesbounds.wording import applicable, counted, listed

# What a lone column is called when it came without a name.
UNNAMED = (("0",), ("value",))


@dataclass(frozen=True)
class Prepared:
    batch: Batch
    rows: Rows
    keys: Keys
    evidence: Evidence


def new_progress(
    settings: MonitorSettings,
    columns: tuple[str, ...],
    lower_is_better: bool | None = None,
    measured: Sequence[str] = (),
) -> Progress:
    """A monitor with no rows. `lower_is_better` is the direction that the source states.

    `measured` has any names, beside the columns', that say what the values measure.
    """
    if settings.lower_is_better is None:
        if lower_is_better is None and (len(columns) > 1 or settings.arms is not None):
            check_direction([*columns, *measured])
        settings = structs.replace(settings, lower_is_better=bool(lower_is_better))
    return Progress(ConfidenceSequence(settings, columns))


def checked_rows(bets: Bets, batch: Batch, beside: Beside) -> Rows:
    """The rows, or an error that names the first bad one."""
    unit = bets.unit_values(batch)
    if isinstance(bets, ArmBets) != (beside.arms is not None):
        raise InputError("--arm COLUMN and --arms NAME=PROBABILITY,… (arm and arms) go together.")
    beside.check_length(len(batch))
    if not isinstance(bets, ArmBets) or beside.arms is None:
        return Rows(unit)
    return Rows(unit, np.broadcast_to(bets.indices(*beside.arms, batch.place), len(batch)))


class TableRows:
    """One input, matched to the progress that it `start`s from.

    Attributes:
        read: How many rows have been noted.
        hashed: The text columns in the rows' hashes.
        model: The one model that the rows name, if they name one.
        guess: What the counted rows show of candidates that nobody has named.
    """

    def __init__(
        self,
        name: str,
        columns: MonitorColumns,
        start: Progress,
        beside: Beside,
        source: Table | Batch,
        is_kept: bool,
        is_guessed: bool = False,
    ) -> None:
        self.name, self.columns, self.start = name, columns, start
        self._source, self._beside, self._is_kept = source, beside, is_kept
        self.id_columns = () if beside.ids is not None else columns.ids or None
        self.model, self.hashed = start.counted.inputs.model, self._hashed_columns()
        self.read = self._totals = self._missing = 0
        self._evidence, self._is_guessed = Evidence(), is_guessed
        self.guess = start.counted.inputs.guess if is_guessed else None

    @classmethod
    def of(
        cls,
        table: Table,
        settings: MonitorSettings,
        known: Progress | None,
        is_kept: bool,
        beside: Beside | None = None,
        measured: Sequence[str] = (),
    ) -> TableRows:
        """`is_kept` says that a later run may have to find these rows again.

        A monitor that has rows knows its columns, so a short input needs to show nothing.
        """
        said = structs.asdict(settings) | {"column": settings.watched_columns}
        metric = None if "metric" in table.stated else settings.reading.single_metric
        own = () if known is None else known.sequence.bets.columns
        readable = set(table.columns) - set(settings.ignore)
        is_unsaid = not (said["column"] or metric or "metric" in table.stated)
        if is_unsaid and own not in UNNAMED and readable.issuperset(own):
            said["column"] = own
        if known and not settings.id and readable.issuperset(known.counted.inputs.id_columns):
            said["id"] = known.counted.inputs.id_columns
        columns = monitor_columns(table, said, metric)
        is_guessed = columns.are_guessed
        if known is not None and known.sequence.n:
            is_guessed = is_unsaid and known.counted.inputs.guess is not None
        if known is None:
            names = [*columns.measured, *measured]
            known = new_progress(settings, columns.scores, table.lower_is_better, names)
        elif set(columns.scores) == set(own):
            columns = replace(columns, scores=own)
        elif len(columns.scores) != len(own) or not {own, columns.scores} & set(UNNAMED):
            raise InputError(
                f"The monitor tracks other columns: {listed(own)}. {table.name} gives "
                f"{listed(columns.scores)}. Rename them, or start a new state."
            )
        return cls(table.name, columns, known, beside or Beside(), table, is_kept, is_guessed)

    @classmethod
    def of_values(cls, batch: Batch, start: Progress, beside: Beside, is_kept: bool) -> TableRows:
        return cls("values", MonitorColumns(batch.columns), start, beside, batch, is_kept)

    def batches(self) -> Iterator[Prepared]:
        source, columns = self._source, self.columns
        if isinstance(source, Batch):
            return iter([self._prepared(source)])
        text = (*columns.text, *self.hashed, columns.time) if self._is_kept else columns.text
        request = Request(
            columns.scores,
            tuple(dict.fromkeys(filter(None, text))),
            next(iter(columns.ids), None),
            keep_empty=bool(self._beside),
            percent_of=self.start.sequence.settings.scale.percent_of,
        )
        if self._beside:
            return iter([self._prepared(source.read(request))])
        return source.map(request, self._prepared)

    def note(self, prepared: Prepared) -> None:
        """Check a batch against those before it."""
        batch = prepared.batch
        self.model = self.columns.one_model(batch, self.model)
        self._evidence += prepared.evidence
        self.read, self._totals = self.read + len(batch), self._totals + batch.totals
        if self.start.sequence.settings.missing == "worst":
            self._missing += int(np.isnan(batch.numbers).sum())

    def note_new(self, prepared: Prepared, new: Flags | slice) -> None:
        if self._is_guessed and len(numbers := prepared.batch.numbers[new]):
            self.guess = with_rows(self.guess, numbers)
            self._is_guessed = self.guess is not None

    def check_units(self) -> None:
        """Refuse the rows so far if some column shows that units return."""
        self.columns.check_units(self._evidence, self.start.sequence.settings.scale)

    def check_candidates(self) -> None:
        """Refuse the rows so far if a column that was taken for a candidate may be none."""
        extents = self._evidence.extents
        if self.guess is not None:
            extents = {self.columns.scores: self.guess.extent}
        self.columns.check_candidates(Evidence(extents=extents), self.start.sequence.settings.scale)

    def account(self) -> Account | None:
        if isinstance(self._source, Batch):
            return None
        return Account(
            roles=self.columns.account(), rows=self.read, metric=self._source.metric_name
        )

    def notes(self) -> tuple[str, ...]:
        said = {
            f"{counted(self._missing, 'missing score')} among the rows read.": self._missing,
            f"{counted(self._totals, 'totals row')} left out.": self._totals,
        }
        return (*getattr(self._source, "notes", ()), *applicable(said))

    def _prepared(self, batch: Batch) -> Prepared:
        columns, bets, beside = self.columns, self.start.sequence.bets, self._beside
        if columns.arm is not None:
            from bayesbounds.tables.arrow import categories

            beside = Beside(categories(batch.text[columns.arm]), beside.ids)
        rows = checked_rows(bets, batch, beside)
        ids = id_hashes(batch, columns.ids, self._is_kept) if self.id_columns else beside.ids
        contents = None if ids is None else _contents(bets, batch, rows)
        keys = Keys(
            len(batch),
            self._id_place(batch),
            row_hashes(batch, self.hashed) if self._is_kept else None,
            None if ids is None or contents is None else id_words(ids, contents),
            self._times(batch) if self._is_kept and ids is None else None,
            contents if self.id_columns and columns.ids_may_restart else None,
        )
        return Prepared(batch, rows, keys, columns.evidence(batch, rows.arms))

    def _id_place(self, batch: Batch) -> Callable[[int], str]:
        column = self.id_columns[-1] if self.id_columns else None
        return lambda row: batch.place(row, column)

    def _times(self, batch: Batch) -> Floats | None:
        """Times that cannot be read only leave that way of resuming closed."""
        if self.columns.time is None or not len(batch):
            return None
        from bayesbounds.tables.times import read_times

        try:
            return read_times(
                batch, self.columns.time, self.start.sequence.settings.reading.date_order
            )
        except InputError:
            return None

    def _hashed_columns(self) -> tuple[str, ...]:
        """Those that the state's bookmark was made with, if this table has them."""
        columns, inputs, source = self.columns, self.start.counted.inputs, self._source
        usual = tuple(filter(None, (*columns.ids, columns.time, columns.arm, columns.model)))
        if isinstance(source, Batch) or not inputs.bookmark.whole.rows:
            return usual
        if inputs.hashed is None:
            percent_of = self.start.sequence.settings.scale.percent_of
            found = hashed_by_version_1(source, columns, percent_of, inputs.bookmark)
            return usual if found is None else found
        return inputs.hashed if set(inputs.hashed) <= set(source.columns) else usual


def _contents(bets: Bets, batch: Batch, rows: Rows) -> Hashes:
    """A hash of each row's values and arm, whatever the format that they came in."""
    total = cell_sums(batch.numbers, column_keys(bets.columns))
    return total if rows.arms is None else total + rows.arms.astype(np.uint64)
