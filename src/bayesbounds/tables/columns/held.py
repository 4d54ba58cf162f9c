"""A table held in memory, so that a role can be judged by all of a column's values."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.table import Batch, Piece, Request, Table

_DENSE = 4  # Codes up to this many times the rows are counted without sorting.


@dataclass(kw_only=True)
class HeldTable(Table):
    """Asking for a column that is not held reads the table again, so `hold` the likely ones first.

    Attributes:
        label: The column in which a word such as Total marks a row to leave out.
    """

    source: Table
    date_order: str | None
    label: str | None = None
    _batch: Batch | None = None
    _categories: dict[str, tuple[list[str], Ints]] = field(default_factory=dict)
    _times: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, date_order: str | None) -> HeldTable:
        return cls(table.name, table.head, table.notes, source=table, date_order=date_order)

    def pieces(self, request: Request) -> Iterator[Piece]:
        return self.source.pieces(request)

    def holds_numbers(self, column: str) -> bool:
        return self.source.holds_numbers(column)

    def hold(self, numbers: Iterable[str] = (), text: Iterable[str] = ()) -> Batch:
        """All rows, with these columns among others."""
        old = self._batch
        had = ((), ()) if old is None else (old.columns, tuple(old.text))
        label = () if self.label is None else (self.label,)
        wanted = (
            tuple(dict.fromkeys([*had[0], *numbers])),
            tuple(dict.fromkeys([*had[1], *text, *label])),
        )
        if old is None or wanted != had:
            self._batch = old = self.source.read(Request(*wanted, label=self.label))
            self._categories, self._times = {}, {}
        return old

    def numbers(self, columns: Sequence[str]) -> Floats:
        """Rows × these columns."""
        batch = self.hold(numbers=columns)
        places = {column: place for place, column in enumerate(batch.columns)}
        wanted = [places[column] for column in columns]
        if wanted and wanted == [*range(wanted[0], wanted[-1] + 1)]:
            return batch.numbers[:, wanted[0] : wanted[-1] + 1]
        return batch.numbers[:, wanted]

    def text(self, column: str) -> Any:
        return self.hold(text=[column]).text[column]

    def categories(self, column: str) -> tuple[list[str], Ints]:
        """The distinct cells in order of appearance, and each row's index among them."""
        from bayesbounds.tables.arrow import categories

        text = self.text(column)
        if column not in self._categories:
            self._categories[column] = categories(text)
        return self._categories[column]

    def times(self, column: str) -> Floats:
        from bayesbounds.tables.times import read_times

        batch = self.hold(text=[column])
        if column not in self._times:
            self._times[column] = read_times(batch, column, self.date_order)
        return self._times[column]

    def groups(self, columns: Iterable[str], *more: Ints) -> Ints:
        """A number for each row, shared by the rows that agree in these columns and codes."""
        codes = [self.categories(column)[1] for column in columns]
        return joint_codes([*codes, *more], len(self.hold()))


def held(columns: Columns) -> HeldTable:
    return cast(HeldTable, columns.table)


def joint_codes(codes: Iterable[Ints], rows: int) -> Ints:
    """One code from 0 up for each combination that occurs, in the order of the first codes."""
    joint, size = np.zeros(rows, np.int64), 1
    for code in codes:
        count = int(code.max()) + 1
        if count > 1:
            if size * count > _DENSE * rows:
                joint, size = _dense(joint, size)
            joint, size = joint * count + code, size * count
    return _dense(joint, size)[0]


def ranks(values: Floats) -> Ints:
    """Each value's place among the distinct ones."""
    return np.searchsorted(np.unique(values), values)


def has_repeats(codes: Ints) -> bool:
    """For codes from 0 up with none skipped."""
    return int(codes.max()) + 1 < len(codes)


def first_rows(codes: Ints) -> Ints:
    """The first row that has each code."""
    rows = np.empty(int(codes.max()) + 1, np.int64)
    rows[codes[::-1]] = np.arange(len(codes) - 1, -1, -1)
    return rows


def shared_values(codes: Ints, values: Floats) -> tuple[Floats, int | None]:
    """The value that each code's rows give, if any, and the first row that gives another."""
    shared, known = np.full(int(codes.max()) + 1, np.nan), ~np.isnan(values)
    shared[codes[known][::-1]] = values[known][::-1]
    differs = known & (shared[codes] != values)
    return shared, int(differs.argmax()) if differs.any() else None


def _dense(codes: Ints, size: int) -> tuple[Ints, int]:
    if size > _DENSE * len(codes):
        distinct, places = np.unique(codes, return_inverse=True)
        return places, len(distinct)
    occurs = np.zeros(size, bool)
    occurs[codes] = True
    return (codes if occurs.all() else (np.cumsum(occurs) - 1)[codes]), int(occurs.sum())
