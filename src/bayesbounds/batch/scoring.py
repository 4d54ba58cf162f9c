"""How a batch's numbers become the cells that are bounded."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Literal

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import all_within
from bayesbounds.core.digest import Hashes, cell_sums, mix
from bayesbounds.core.scale import Scale
from bayesbounds.tables.table import Batch, Request

type Remark = Literal["clipped", "stray", "slice"]
type Noted = Counter[tuple[Remark, str]]


@dataclass(frozen=True)
class Accompanied(Batch):
    """A batch whose rows have values besides the candidates', by role: a truth, or a weight."""

    others: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, batch: Batch) -> Accompanied:
        if isinstance(batch, Accompanied):
            return batch
        return cls(**{part.name: getattr(batch, part.name) for part in fields(Batch)})

    def with_other(self, role: str, values: Floats) -> Accompanied:
        return replace(self, others={**self.others, role: values})

    def setting_apart(self, role: str) -> Accompanied:
        """With its last column of numbers among the others."""
        rest = replace(self, columns=self.columns[:-1], numbers=self.numbers[:, :-1])
        return rest.with_other(role, self.numbers[:, -1])

    def take(self, rows: Ints | slice) -> Accompanied:
        others = {role: values[rows] for role, values in self.others.items()}
        return replace(self.of(super().take(rows)), others=others)


def nothing_beside() -> Floats:
    return np.empty((0, 1))


@dataclass(frozen=True)
class Cells:
    """Rows × columns, turned so that higher is better, with NaN where one is missing.

    Attributes:
        beside: Rows × 1: what the measure needs of each row. It has no rows if that is nothing.
        noted: How many cells of each column were clipped or in no class, and the slices seen.
    """

    values: Floats
    has_missing: bool
    beside: Floats = field(default_factory=nothing_beside)
    noted: Noted = field(default_factory=Counter)


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """Scores as they stand, checked against their range or clipped to it.

    Attributes:
        passes_only: Whether every score must be one end of the range.
        left_out: How many rows of all the sources `prepared` drops.
    """

    scale: Scale
    left_out: int = 0
    clip: bool = False
    passes_only: bool = False

    def request(self, request: Request) -> Request:
        """The columns to read, given those that plain scores would need."""
        return request

    def prepared(self, batch: Batch, columns: tuple[str, ...]) -> Batch:
        """What was read, with only the candidates' columns as its numbers."""
        return batch

    def as_scores(self, batch: Batch) -> Batch:
        """A prepared batch with numbers in which alike rows can be noticed."""
        return batch

    def cells(self, batch: Batch) -> Cells:
        noted: Noted = Counter()
        if self.clip:
            clipped = np.clip(batch.numbers, self.scale.low, self.scale.high)
            counts = ((clipped < batch.numbers) | (clipped > batch.numbers)).sum(axis=0)
            noted.update(noting("clipped", batch, counts))
            batch = replace(batch, numbers=clipped)
        if np.isinf(self.scale.span):
            has_missing = check_finite(batch)
        else:
            has_missing = batch.check_scores(self.scale)
        values = self.scale.to_unit(batch.numbers)
        if self.passes_only:
            batch.refuse((values > 0) & (values < 1), "is no pass or fail, which pass@K needs.")
        return Cells(values, has_missing, noted=noted)


def check_finite(batch: Batch) -> bool:
    """Refuse infinite values, and say whether any is missing."""
    if all_within(batch.numbers, -np.inf, np.inf, "()"):
        return False
    batch.refuse(np.isinf(batch.numbers), "is not finite. An empty cell counts as the worst value.")
    return True


def noting(what: Remark, batch: Batch, counts: Ints) -> Noted:
    return Counter({(what, batch.columns[at]): int(counts[at]) for at in np.flatnonzero(counts)})


def other_words(batch: Batch) -> Hashes:
    """What each row adds to the digest besides its scores."""
    words = np.zeros(len(batch), np.uint64)
    for values in Accompanied.of(batch).others.values():
        words = mix(words + cell_sums(values[:, None], np.ones(1, np.uint64)))
    return words
