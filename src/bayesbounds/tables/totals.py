"""Rows at the foot of a table that summarise the rows above."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.names import SCORE_NAMES, is_total

FOOT_ROWS = 12
_NEARBY_ROWS, _NEARBY_CELLS = 500, 2**19
_NOTE = re.compile(r"(sources?|notes?|generated|exported)\b.*\s|[#*] ", re.IGNORECASE)
_ROUNDING = 0.00501  # Of a mean that was written with two decimals.


def labelled_foot(
    rows: Sequence[Sequence[str]], names: Sequence[str], head: Mapping[str, Sequence[str]]
) -> list[int]:
    """Which of these last rows form a closing run of totals and footnotes.

    A label that its column holds more than once is a value, such as a series named Total.
    """
    found = []
    for index in reversed(range(len(rows))):
        place = next((place for place, cell in enumerate(rows[index]) if cell.strip()), None)
        if place is None:
            continue
        label, rest = rows[index][place], rows[index][place + 1 :]
        if _NOTE.match(label) and not any(map(str.strip, rest)) and len(names) > 1:
            found.append(index)
            continue
        if place >= len(names) or not is_total(label):
            break
        if head.get(names[place], ()).count(label.strip()) > 1:
            break
        if sum(row[place : place + 1] == [label] for row in rows) > 1:
            break
        found.append(index)
    return found


def nearby_rows(numbers: Floats) -> int:
    """How many last rows show what an ordinary value looks like."""
    return max(16, min(_NEARBY_ROWS, _NEARBY_CELLS // numbers.shape[1]))


def tally(numbers: Floats) -> Floats:
    """Each column's sum and count of finite values, as two rows."""
    with np.errstate(all="ignore"):
        sums, counts = np.einsum("ij->j", numbers), np.full(numbers.shape[1], len(numbers))
        if np.isnan(sums).any():
            known = np.isfinite(numbers)
            sums, counts = np.einsum("ij->j", np.where(known, numbers, 0)), known.sum(axis=0)
    return np.array([sums, counts])


@dataclass(frozen=True)
class LastRow:
    """A table's last row, beside the rows just above it.

    Attributes:
        numbers: Some last rows of the table.
        labels: The ids of the very last rows, if the table has ids.
    """

    numbers: Floats
    labels: Sequence[str]

    def summarises(self, above: Floats) -> str | None:
        """Whether it is the "sum" or the "mean" of all other rows, beyond coincidence.

        `above` is their `tally`. An id unlike the rest makes a mere match enough.
        """
        if self._is_too_short():
            return None
        last, nearby = self._known()
        sums, counts = above[:, np.isfinite(self.numbers[-1])]
        with np.errstate(all="ignore"):
            if np.allclose(last, sums, rtol=1e-9, atol=0):
                return "sum" if self._stands_out() or self._is_largest() else None
            means = sums / counts
            if not np.all(np.abs(last - means) <= _ROUNDING):
                return None
            # A rounded mean counts if it has more decimals than the data, or fits many columns.
            varied = np.sum(np.fmax.reduce(np.abs(nearby - means), axis=0) > 0.2) >= 3
            exact = np.allclose(last, means, rtol=1e-9, atol=0) and _decimals(last[None]).max() > 6
        is_unlikely = self._is_new() and (varied or exact or self._is_finer())
        return "mean" if self._stands_out() or is_unlikely else None

    def may_summarise(self) -> bool:
        """Whether it looks enough like a sum or a mean to be worth a `tally` of the whole table."""
        if len(self.numbers) < nearby_rows(self.numbers):
            return True
        if self._is_too_short():
            return False
        last, nearby = self._known()
        with np.errstate(all="ignore"):
            sums, counts = tally(nearby)
            squares = tally((nearby - sums / counts) ** 2)[0]
            is_off = np.abs(last - sums / counts) > _ROUNDING + 6 * np.sqrt(squares) / counts
            is_sum = self._is_largest() and np.all(np.abs(last) >= np.abs(sums))
        is_mean = self._is_new() and (not is_off.any() or self._is_finer())
        return bool(self._stands_out() or is_sum or is_mean)

    def is_labelled_as_summary(self) -> bool:
        """Whether it has no id, or one such as Accuracy, beside a value that no example has."""
        if not self.labels or not self._stands_out():
            return False
        return plain_name(self.labels[-1]) in ("", *SCORE_NAMES) and self._is_new()

    def is_typical(self, kind: str) -> bool:
        """Whether any example might match so, as where all scores are 0, or nearly all are 1."""
        if not self.labels or plain_name(self.labels[-1]) in ("", *SCORE_NAMES) or self._is_new():
            return False
        return kind == "mean" or not self._known()[0].any()

    def _known(self) -> tuple[Floats, Floats]:
        """The last row and the others, in the columns where the last has a value."""
        known = np.isfinite(self.numbers[-1])
        numbers = self.numbers if known.all() else self.numbers[:, known]
        return numbers[-1], numbers[:-1]

    def _is_too_short(self) -> bool:
        """Among a few rows, one often is the sum or mean of the others by chance."""
        if len(self.numbers) < 3 or not np.isfinite(self.numbers[-1]).any():
            return True
        if len(self.numbers) >= 10 or self._stands_out():
            return False
        _, nearby = self._known()
        varying = np.sum(np.fmax.reduce(nearby, axis=0) > np.fmin.reduce(nearby, axis=0))
        return bool(len(self.numbers) < 5 or varying < 2 or self.labels)

    def _stands_out(self) -> bool:
        """Whether the last id is blank, or a word below numbered ones."""
        if not self.labels:
            return False
        *numbered, last = (any(map(str.isdigit, label)) for label in self.labels)
        return not self.labels[-1] or (all(numbered) and not last)

    def _is_largest(self) -> bool:
        last, nearby = self._known()
        return bool(np.any(np.abs(last) > np.fmax.reduce(np.abs(nearby), axis=0)))

    def _is_new(self) -> bool:
        last, nearby = self._known()
        return bool(np.any(np.all(nearby != last, axis=0)))

    def _is_finer(self) -> bool:
        last, nearby = self._known()
        return bool(np.any(_decimals(last[None]) > _decimals(nearby)))


def _decimals(values: Floats) -> Floats:
    """The most decimal places that each column uses, up to 7."""
    with np.errstate(all="ignore"):
        inexact = [np.abs(values - values.round(places)) > 1e-12 for places in range(7)]
    return np.asarray(np.any(inexact, axis=1).sum(axis=0), dtype=float)
