"""Copies of a row are separate observations or oversampling, and the data cannot tell which.

A bound for one reading is false under the other, so a certificate states the worse of the two.
That holds under either reading with all of δ. docs/theory/votes.md has the argument.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayesbounds.certificate import Certificate
from bayesbounds.core.arrays import Flags, Ints
from bayesbounds.core.checks import one_of
from bayesbounds.core.digest import Hashes, mix
from bayesbounds.models.rows import row_hashes
from bayesbounds.wording import counted

_READINGS = ("unknown", "independent")


@dataclass(frozen=True)
class Copies:
    """Which rows have the same features and label.

    Attributes:
        original: For each row, the first row that it is a copy of, which may be itself.
        labels: Each row's class, numbered from 0.
    """

    original: Ints
    labels: Ints

    @classmethod
    def among(cls, rows: Any, labels: Ints, copies: str) -> Copies | None:
        """None if no row is a copy, or if the user says that copies are independent."""
        if one_of("copies", copies, _READINGS) == "independent":
            return None
        is_matrix = isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.shape[1] > 1
        if is_matrix and _all_differ(row_hashes(rows[:, :1])):  # One column often settles it.
            return None
        hashes = row_hashes(rows) + mix(labels.astype(np.uint64) + np.uint64(1))
        if _all_differ(hashes):
            return None
        _, first, place = np.unique(hashes, return_index=True, return_inverse=True)
        return cls(first[place], labels)

    def unseen(self, reserved: Ints, fitted: Ints) -> Ints:
        """Distinct reserved rows with no fitted copy, in the class mix of the distinct rows.

        An oversampled class is the likeliest to have fitted copies, and must not drop out. So go
        through the reserved originals, whose order must be random. For each, take a row of its
        class that has no fitted copy, and stop when there is none left.
        """
        was_fitted = np.zeros(len(self.original), bool)
        was_fitted[self.original[fitted]] = True
        originals = reserved[self.original[reserved] == reserved]
        clean = originals[~was_fitted[originals]]
        classes = int(self.labels.max()) + 1
        wanted, offered = self.labels[originals], self.labels[clean]
        is_served = _is_within(wanted, np.bincount(offered, minlength=classes))
        served = wanted[np.logical_and.accumulate(is_served)]
        return np.asarray(clean[_is_within(offered, np.bincount(served, minlength=classes))])

    def worse[Stated: Certificate](
        self, as_given: Stated, distinct: Stated, badness: Callable[[Stated], float]
    ) -> Stated:
        """The worse of the certificates on all rows and on the `unseen` ones."""
        if badness(distinct) <= badness(as_given):
            return as_given
        count = int(np.sum(self.original != np.arange(len(self.original))))
        note = (
            f"{counted(count, 'row is a copy', 'rows are copies')} of others, as after "
            "oversampling, so this bound rests on distinct rows that have no fitted copy. If the "
            'copies are separate observations, pass copies="independent".'
        )
        return replace(distinct, notes=(*distinct.notes, note))


def _all_differ(hashes: Hashes) -> bool:
    ordered = np.sort(hashes)
    return bool(np.all(ordered[1:] != ordered[:-1]))


def _is_within(labels: Ints, quota: Ints) -> Flags:
    """Whether each entry is among the first `quota[label]` of its label."""
    order = np.argsort(labels.astype(np.min_scalar_type(len(quota))), kind="stable")
    counts = np.bincount(labels, minlength=len(quota))
    within = np.empty(len(labels), bool)
    within[order] = np.arange(len(labels)) < np.repeat(np.cumsum(counts) - counts + quota, counts)
    return within
