"""Cells from predictions and their truth."""

from dataclasses import dataclass, replace

import numpy as np

from bayesbounds.batch.scoring import Accompanied, Cells, Scoring, check_finite, noting
from bayesbounds.claims.measures.base import Measure
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.core.arrays import Flags
from bayesbounds.core.checks import all_within
from bayesbounds.errors import InputError
from bayesbounds.tables.labels import Classes
from bayesbounds.tables.table import Batch, Request


@dataclass(frozen=True, kw_only=True)
class Labelled(Scoring):
    """How one table's truth and predictions are read, before its classes are known.

    Attributes:
        as_text: The columns that are read as text. The others are read as numbers.
    """

    truth: str
    as_text: frozenset[str]

    def request(self, request: Request) -> Request:
        columns = (*request.numbers, self.truth)
        text = (*request.text, *(column for column in columns if column in self.as_text))
        return replace(
            request,
            numbers=tuple(column for column in columns if column not in self.as_text),
            text=tuple(dict.fromkeys(text)),
            keep_empty=False,
        )


@dataclass(frozen=True, kw_only=True)
class Predicting(Labelled):
    """A measure's cells. Rows without a truth are left out: a survey has allowed for them.

    Attributes:
        probabilities: The columns whose values are probabilities of the positive label.
    """

    measure: Measure
    classes: Classes
    probabilities: frozenset[str] = frozenset()

    def prepared(self, batch: Batch, columns: tuple[str, ...]) -> Batch:
        rows = Accompanied.of(batch)
        if self.truth in self.as_text:
            rows = rows.with_other("truth", self.classes.codes(batch.text[self.truth]))
        else:
            rows = rows.setting_apart("truth")
        if rows.columns != columns:
            numbers = dict(zip(rows.columns, rows.numbers.T, strict=True))
            codes = [
                numbers[name] if name in numbers else self.classes.codes(batch.text[name])
                for name in columns
            ]
            rows = replace(rows, columns=columns, numbers=np.array(codes).T)
        is_unknown = np.isnan(rows.others["truth"])
        return rows.take(np.flatnonzero(~is_unknown)) if is_unknown.any() else rows

    def as_scores(self, batch: Batch) -> Batch:
        values = self.cells(batch).values
        is_labelled = self.measure.reads == "labels"
        return replace(batch, numbers=np.maximum(values, 0) if is_labelled else values)

    def cells(self, batch: Batch) -> Cells:
        is_probability = np.array([name in self.probabilities for name in batch.columns])
        has_missing, is_stray = self._checked(batch, is_probability)
        truth = Accompanied.of(batch).others["truth"][:, None]
        predictions = Predictions(batch.numbers, truth, self.classes, is_probability, is_stray)
        values = np.asarray(self.measure.cells(predictions), dtype=float)
        if has_missing:
            values = np.where(np.isnan(batch.numbers), np.nan, values)
        cells = Cells(self.scale.to_unit(values), has_missing, self.measure.beside(predictions))
        if is_stray is not None:
            cells.noted.update(noting("stray", batch, is_stray.sum(axis=0)))
        return cells

    def _checked(self, batch: Batch, is_probability: Flags) -> tuple[bool, Flags | None]:
        """Whether any prediction is missing, and which are neither a class nor a probability."""
        values = batch.numbers
        if self.measure.reads == "rankings":
            return check_finite(batch), None
        if is_probability.all() and all_within(values, 0, 1):
            return False, None
        if not is_probability.any() and self.classes.holds_all(values):
            return False, None
        is_class = self.classes.holds(values)
        is_missing, is_outside = np.isnan(values), (values < 0) | (values > 1)
        if self.measure.reads == "probabilities":
            batch.refuse(is_outside, "is no probability. If the column holds none, --ignore it.")
        batch.refuse(
            is_probability & is_outside & (values != np.floor(values)) & ~is_missing,
            "is neither a label nor a probability. For scores that only rank the rows, use "
            "--measure auc; if the column holds no predictions, --ignore it.",
        )
        if (is_mixed := is_probability & is_outside & is_class).any():
            row, at = np.argwhere(is_mixed)[0]
            raise InputError(
                f"{batch.place(row, batch.columns[at])} holds a label, but the column holds "
                "probabilities too. Give each column one or the other."
            )
        is_stray = np.where(is_probability, is_outside, ~is_class & ~is_missing)
        return bool(is_missing.any()), is_stray if is_stray.any() else None
