"""The one interface to every source of rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.checks import all_within
from bayesbounds.core.digest import Hashes, mix
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.parallel import on_threads
from bayesbounds.tables.cells import match_results, mostly_numbers, plain_name
from bayesbounds.tables.last_rows import map_checking_last_row
from bayesbounds.wording import listed, quoted


@dataclass(frozen=True)
class Request:
    """The columns wanted from a table.

    Attributes:
        numbers: Columns to read as numbers.
        text: Columns to read as trimmed text.
        label: A text column in which Total, Mean and so on mark a row that is no example.
        keep_empty: Keep rows of empty cells. A blank line is never a row.
        percent_of: What 100% is worth, 1 or 100: in all columns, or by column with 1 for the rest.
    """

    numbers: tuple[str, ...]
    text: tuple[str, ...] = ()
    label: str | None = None
    keep_empty: bool = False
    percent_of: float | Mapping[str, float] = 1

    def percent_in(self, column: str) -> float:
        """What 100% is worth in this column."""
        if isinstance(self.percent_of, Mapping):
            return self.percent_of.get(column, 1)
        return self.percent_of


@dataclass(frozen=True)
class Batch:
    """Some rows of a table.

    Attributes:
        columns: The names of the columns of `numbers`.
        numbers: Rows × columns, with NaN where a value is missing.
        text: Arrow string arrays by column, with "" where a value is missing.
        locate: Names the source and row for an entry of `origin`.
        origin: Where each row came from, in the source's own terms.
        totals: How many totals rows were left out.
        progress: The share of the table that this batch covers.
    """

    columns: tuple[str, ...]
    numbers: Floats
    text: Mapping[str, Any]
    locate: Callable[[int], str]
    origin: Ints
    totals: int = 0
    progress: float = 0.0

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, row: int, column: str | None = None) -> str:
        """For example, "scores.csv, row 12, column 'b'"."""
        where = self.locate(int(self.origin[row]))
        return where if column is None else f"{where}, column {quoted(column)}"

    def take(self, rows: Ints | slice) -> Batch:
        """These rows alone."""
        text = {}
        for name, array in self.text.items():
            from bayesbounds.tables.arrow import take_text

            text[name] = take_text(array, rows)
        return replace(self, numbers=self.numbers[rows], text=text, origin=self.origin[rows])

    def refuse(self, wrong: Flags, problem: str, columns: Sequence[str] | None = None) -> None:
        """Raise for the first cell marked `wrong`, among `columns` (by default all numbers)."""
        if wrong.any():
            row, place = np.argwhere(wrong.reshape(len(self), -1))[0]
            column = (columns or self.columns)[place]
            value = self.numbers[row, self.columns.index(column)]
            shown = "a missing value" if np.isnan(value) else repr(float(value)).removesuffix(".0")
            raise InputError(f"{self.place(row, column)}: {shown} {problem}")

    def filled(self, column: str, excused: Flags | bool = False) -> Any:
        """A text column in which no cell may be blank, but in `excused` rows."""
        from bayesbounds.tables.arrow import is_blank

        if (blank := is_blank(self.text[column]) & ~np.asarray(excused)).any():
            raise InputError(
                f"{self.place(int(blank.argmax()), column)} is empty. Fill it in, as below a "
                "merged cell, or delete the row if it holds totals. Where --skip-unscored is an "
                "option, it drops such a row if that has no score."
            )
        return self.text[column]

    def hashes(self, columns: Iterable[str | None], excused: Flags | bool = False) -> Hashes:
        """A hash of each row's text in these columns, which must be `filled`."""
        total = np.zeros(len(self), np.uint64)
        for column in filter(None, columns):
            from bayesbounds.tables.arrow import hash_text

            total = mix(total + hash_text(self.filled(column, excused)))
        return total

    def check_scores(self, scale: Scale) -> bool:
        """Refuse values outside the stated range, and say whether any is missing."""
        values = self.numbers
        if all_within(values, scale.low, scale.high):
            return False
        self.refuse(
            (values < scale.low) | (values > scale.high),
            f"is outside the range {scale.low:g} to {scale.high:g}. Give the range that scores can "
            "take with --score-range LOW HIGH or, if this column holds no scores, --ignore it.",
        )
        return True


type Piece = Callable[[], Batch]


@dataclass
class Table(ABC):
    """Named columns whose rows can be read in batches, and again if need be.

    Attributes:
        name: What to call the source in messages.
        head: The first cells of each column as text, the same in every format: see `Head`.
        notes: What was done to read it.
        lower_is_better: The direction, if the source states one.
        is_run: Whether the source's format holds one run to a file.
        stated: The columns to which the source itself gives a role, by the option's keyword.
        metric_name: What the scores measure, if the source states it.
        numeric: Columns that are stored as numbers, so that nothing need look at their cells.
        opaque: Columns of lists or bytes. They hold no scores, and are slow to read as text.
        last_row: What a last row is, if it equals the sum or the mean of the others. None means
            that the user has yet to say, and "example" that it is not looked at.
    """

    name: str
    head: Mapping[str, list[str]]
    notes: list[str] = field(default_factory=list)
    lower_is_better: bool | None = None
    is_run: bool = False
    stated: dict[str, tuple[str, ...]] = field(default_factory=dict)
    metric_name: str | None = None
    numeric: frozenset[str] = frozenset()
    opaque: frozenset[str] = frozenset()
    last_row: str | None = "example"

    hand_made = False  # A CSV file or a workbook.
    live = False
    is_array = False

    @abstractmethod
    def pieces(self, request: Request) -> Iterator[Piece]:
        """Calls that each give a batch. They are cheap to make, and can run on any thread."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.head)

    def named(self, names: Iterable[str]) -> list[str]:
        """The columns that go by these names, whatever their case and spacing."""
        return [column for name in names for column in self._by_plain_name.get(name, ())]

    def lookup(self, name: str) -> list[str]:
        """The columns that the user could mean by this name."""
        if name in self.head:
            return [name]
        return self.named([plain_name(name)]) or [
            c for c in self.head if c.casefold() == name.casefold()
        ]

    def find(self, name: str, option: str) -> str:
        """The column that the user named with `option`."""
        matches = self.lookup(name)
        if len(matches) != 1:
            raise InputError(
                f"{self.name} has no column {quoted(name)} for {option}. Its columns are: "
                f"{listed(self.head)}."
            )
        return matches[0]

    def holds_numbers(self, column: str) -> bool:
        """Whether enough of the first cells are numbers that text among them is a fault."""
        if column in self.numeric or column in self.opaque:
            return column in self.numeric
        cells = self.head[column]
        return mostly_numbers(cells) or (bool(match_results(cells)) and self._has_matches)

    def map[Result](self, request: Request, work: Callable[[Batch], Result]) -> Iterator[Result]:
        """`work` on each batch, in order and on all cores."""
        if self.live:
            return (work(piece()) for piece in self.pieces(request))
        if self.last_row != "example" and request.numbers:
            return map_checking_last_row(self, request, work)
        return on_threads(lambda piece: work(piece()), self.pieces(request))

    def batches(self, request: Request) -> Iterator[Batch]:
        return self.map(request, lambda batch: batch)

    def read(self, request: Request) -> Batch:
        """All rows at once."""
        parts = list(self.batches(request))
        if not any(map(len, parts)):
            raise InputError(f"{self.name} has no rows.")
        if len(parts) == 1:
            return parts[0]
        from bayesbounds.tables.arrow import join_text

        starts = np.cumsum([0, *map(len, parts)])
        places = [(part.locate, part.origin) for part in parts]

        def locate(row: int) -> str:
            index = int(np.searchsorted(starts, row, side="right")) - 1
            return places[index][0](int(places[index][1][row - starts[index]]))

        return Batch(
            request.numbers,
            np.concatenate([part.numbers for part in parts]),
            {name: join_text([part.text[name] for part in parts]) for name in request.text},
            locate,
            np.arange(starts[-1]),
            sum(part.totals for part in parts),
        )

    @cached_property
    def _has_matches(self) -> bool:
        """Beside a column of mixed wins, ties and losses, one of only losses is a candidate too."""
        text = self.head.keys() - self.numeric - self.opaque
        return any(len(match_results(self.head[column])) > 1 for column in text)

    @cached_property
    def _by_plain_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column in self.head:
            found.setdefault(plain_name(column), []).append(column)
        return found
