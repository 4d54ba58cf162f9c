"""One call that adds rows to a monitor in Python, whatever form they take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from bayesbounds.core.checks import as_names
from bayesbounds.sequential import python_rows
from bayesbounds.sequential.feeding import Described, Feeding, Tracing
from bayesbounds.sequential.python_rows import Beside
from bayesbounds.sequential.settings import MonitorSettings
from bayesbounds.sequential.state import Progress
from bayesbounds.sequential.table_rows import TableRows, checked_rows, new_progress
from bayesbounds.tables.aligning import aligned
from bayesbounds.tables.opening import is_path, open_table

# In fewer rows of a stream, a good candidate's scores are often all the same.
_TELLING_ROWS, _TELLING_IN_ALL = 100, 300


@dataclass(frozen=True)
class Update:
    """The arguments of `Monitor.update`.

    Attributes:
        is_whole: Whether the rows are a whole input, and not a piece of a stream.
        is_kept: Whether they go to a state's file.
    """

    x: Any
    arm: Any
    id: Any
    new_rows: bool
    is_whole: bool = False
    is_kept: bool = False

    def applied(
        self, settings: MonitorSettings, known: Progress | None, flat_is_row: bool, tracing: Tracing
    ) -> tuple[Progress, Described | None]:
        """The progress after these rows. They set the candidates, unless those are `known`."""
        x: Any = list(self.x) if isinstance(self.x, Iterator) else self.x
        if python_rows.is_indexed_column(x) and not flat_is_row:
            reading = replace(settings.reading, last_row="example", metric=None)
            settings = structs.replace(settings, column=("0",), reading=reading)
            x = x.to_frame("0")
        if python_rows.is_table(x):
            return self._fed(self._table(x, settings, known), tracing)
        expected = None if known is None else known.sequence.bets.columns
        x, beside = self._explicit(x, settings, expected or ())
        columns, values = python_rows.as_rows(x, expected, flat_is_row)
        start = known or new_progress(settings, columns, measured=python_rows.series_name(self.x))
        batch = python_rows.as_batch(columns, values, start.sequence.n)
        if beside.ids is not None or self.is_kept:
            return self._fed(TableRows.of_values(batch, start, beside, self.is_kept), tracing)
        rows = checked_rows(start.sequence.bets, batch, beside)
        settled = tracing.add(start.sequence, rows, start.first_settled)
        return replace(start, first_settled=settled), None

    def _fed(self, rows: TableRows, tracing: Tracing) -> tuple[Progress, Described]:
        feeding = Feeding(rows, self.new_rows, self.is_kept or is_path(self.x), tracing)
        for batch in feeding.batches():
            feeding.add(batch)
        feeding.finish()
        rows.check_units()
        is_telling = rows.read >= _TELLING_ROWS or feeding.progress.sequence.n >= _TELLING_IN_ALL
        if self.is_whole or is_path(self.x) or is_telling:
            rows.check_candidates()
        return feeding.progress, feeding.described()

    def _table(self, x: Any, settings: MonitorSettings, known: Progress | None) -> TableRows:
        """Text that names the table's columns stands for them."""
        x, arm, ids = aligned(values=x, arm=self.arm, id=self.id)
        reading = settings.reading
        if not (self.is_whole or is_path(x) or reading.last_row):
            reading = replace(reading, last_row="example")
        table = open_table(x, "values", reading)
        if isinstance(arm, str) and arm not in (settings.arms or ()):
            settings, arm = structs.replace(settings, arm=arm), None
        names = [ids] if isinstance(ids, str) else ids
        is_listed = isinstance(names, list | tuple) and all(isinstance(n, str) for n in names)
        if is_listed and all(map(table.lookup, names)):
            settings, ids = structs.replace(settings, id=as_names(names)), None
        beside = Beside.of(arm, [] if ids is None else [ids])
        is_kept, measured = self.is_kept or is_path(x), python_rows.series_name(self.x)
        return TableRows.of(table, settings, known, is_kept, beside, measured)

    def _explicit(
        self, x: Any, settings: MonitorSettings, expected: tuple[str, ...]
    ) -> tuple[Any, Beside]:
        """A dict's keys are candidates, but for those that the options give another role."""
        if not python_rows.is_labelled(x, expected):
            x, arm, ids = aligned(values=x, arm=self.arm, id=self.id)
            return x, Beside.of(arm, [] if ids is None else [ids])
        by_name = {str(name): value for name, value in x.items()}
        by_name, arm, ids = aligned(values=by_name, arm=self.arm, id=self.id)
        by_name = {name: value for name, value in by_name.items() if name not in settings.ignore}
        arm_key = arm if isinstance(arm, str) and arm in by_name else settings.arm
        if arm_key is not None and (arm is None or arm_key is arm):
            arm = python_rows.taken_from(by_name, arm_key, "arm")
        if isinstance(ids, str) and ids in by_name:
            id_columns = [by_name.pop(ids)]
        elif ids is None:
            id_columns = [python_rows.taken_from(by_name, name, "id") for name in settings.id]
        else:
            id_columns = [ids]
        if wanted := settings.watched_columns:
            by_name = {name: python_rows.taken_from(by_name, name, "column") for name in wanted}
        return by_name, Beside.of(arm, id_columns)
