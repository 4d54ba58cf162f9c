"""Candidates that were guessed from a table's columns, while one of them may still be a setting."""

import msgspec
import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.tables.columns.evidence import Extent


class Guess(msgspec.Struct, frozen=True, kw_only=True):
    """The `Extent` of all counted rows, so that many short inputs show as much as a long one.

    Attributes:
        constants: Each candidate's only value so far, or None if it has varied.
    """

    rows: int
    counts: tuple[int, ...]
    sums: tuple[float, ...]
    constants: tuple[float | None, ...]

    @property
    def extent(self) -> Extent:
        constants = np.array(self.constants, float)
        return Extent(self.rows, 0, np.array(self.counts), np.array(self.sums), constants)


def with_rows(before: Guess | None, numbers: Floats) -> Guess | None:
    """The guess after these rows too, or None once every candidate has varied."""
    extent = Extent.of(numbers) if before is None else before.extent + Extent.of(numbers)
    if np.isnan(extent.constants[extent.counts > 0]).all() and extent.counts.all():
        return None
    return Guess(
        rows=extent.rows,
        counts=tuple(extent.counts.tolist()),
        sums=tuple(extent.sums.tolist()),
        constants=tuple(None if np.isnan(c) else c for c in extent.constants.tolist()),
    )
