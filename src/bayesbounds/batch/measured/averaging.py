"""Cells that have a slice, a weight or a denominator beside them."""

from dataclasses import dataclass, replace

import numpy as np

from bayesbounds.batch.scoring import Accompanied, Cells, Scoring
from bayesbounds.core.checks import all_within
from bayesbounds.core.digest import column_keys
from bayesbounds.tables.table import Batch, Request

_MOST_DENOMINATOR = 1e50


@dataclass(frozen=True, kw_only=True)
class _Beside(Scoring):
    """The cells of `inner`, each row with its value in `column`.

    Attributes:
        may_be_blank: Whether a row that has no scores needs no value here.
    """

    inner: Scoring
    column: str
    may_be_blank: bool

    def as_scores(self, batch: Batch) -> Batch:
        return self.inner.as_scores(batch)


@dataclass(frozen=True, kw_only=True)
class Sliced(_Beside):
    """For a macro-average. A slice is held as a hash of its name that a float has room for."""

    def request(self, request: Request) -> Request:
        request = self.inner.request(request)
        return replace(request, text=tuple(dict.fromkeys((*request.text, self.column))))

    def prepared(self, batch: Batch, columns: tuple[str, ...]) -> Batch:
        from bayesbounds.tables.arrow import categories

        batch = self.inner.prepared(batch, columns)
        excused = self.may_be_blank and np.asarray(np.isnan(batch.numbers).all(axis=1))
        names, rows = categories(batch.filled(self.column, excused))
        codes = (column_keys(names) >> np.uint64(11)).astype(float)
        codes[[not name for name in names]] = np.nan
        return Accompanied.of(batch).with_other("beside", codes[rows])

    def cells(self, batch: Batch) -> Cells:
        cells = self.inner.cells(batch)
        names = batch.text[self.column].unique().to_pylist()
        cells.noted.update(("slice", name) for name in names if name)
        return replace(cells, beside=Accompanied.of(batch).others["beside"][:, None])


@dataclass(frozen=True, kw_only=True)
class Weighed(_Beside):
    """For a weighted mean or a rate.

    Attributes:
        most: The greatest value that a weight or a denominator can take, if that is known.
    """

    most: float | None

    def request(self, request: Request) -> Request:
        request = self.inner.request(request)
        percent_of = {name: request.percent_in(name) for name in request.numbers}
        return replace(request, numbers=(*request.numbers, self.column), percent_of=percent_of)

    def prepared(self, batch: Batch, columns: tuple[str, ...]) -> Batch:
        return self.inner.prepared(Accompanied.of(batch).setting_apart("beside"), columns)

    def cells(self, batch: Batch) -> Cells:
        beside = Accompanied.of(batch).others["beside"][:, None]
        most = self.most or _MOST_DENOMINATOR
        if not all_within(beside, 0, most):
            own = replace(batch, columns=(self.column,), numbers=beside)
            own.refuse(beside < 0, "is negative, which no weight or denominator can be.")
            own.refuse(
                beside > most,
                f"is above {most:g}. Give --max-weight the most that this column could ever hold.",
            )
            is_unscored = np.isnan(batch.numbers).all(axis=1, keepdims=True)
            own.refuse(
                np.isnan(beside) & ~(is_unscored & self.may_be_blank),
                "cannot be a weight or a denominator. Fill it in or, if the row has no score, "
                "pass --skip-unscored.",
            )
        return replace(self.inner.cells(batch), beside=beside)
