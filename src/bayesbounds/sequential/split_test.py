"""Whether rows were shared among the arms with the stated probabilities."""

import math
from collections.abc import Mapping

import msgspec
import numpy as np

from bayesbounds.core.arrays import Floats, Ints

PRIOR_ROWS = 100
ODDS = 1000


class FailedSplit(msgspec.Struct, frozen=True, kw_only=True):
    """The first moment at which the arms' counts contradicted their probabilities.

    Attributes:
        row: The number of rows by then.
        counts: How many of them each arm had.
    """

    row: int
    counts: tuple[int, ...]

    def evidence(self, arms: Mapping[str, float]) -> str:
        shares = "; ".join(
            f"{name} had {count:,} ({count / self.row:.1%}, not {100 * chance:.4g}%)"
            for (name, chance), count in zip(arms.items(), self.counts, strict=True)
        )
        return (
            f"The arms' counts do not fit their stated probabilities: after {self.row:,} rows, "
            f"{shares}. A true split shows such a mismatch in under 1 test in {ODDS:,}, so nothing "
            "is claimed. If the rows are sorted by arm, put them in the order of assignment. If "
            "the split changed, as in a ramp, use the rows of one split. Otherwise correct --arms, "
            "or find why rows are lost."
        )


def log_odds(counts: Floats, p: Floats) -> float:
    """ln of B(100 p + counts) / (B(100 p) Π p^counts), with B the multivariate beta function.

    If arms are drawn with the probabilities p, the ratio is a martingale of mean 1. By Ville's
    inequality it ever reaches `ODDS` in at most one test in `ODDS`.
    This is equation (3) of docs/theory/betting.md.
    """
    return (
        _log_beta(PRIOR_ROWS * p + counts) - _log_beta(PRIOR_ROWS * p) - float(counts @ np.log(p))
    )


def failure_at(counts: Floats, p: Floats) -> FailedSplit | None:
    """The test at one moment."""
    return _failure(counts) if log_odds(counts, p) >= math.log(ODDS) else None


def first_failure(counts: Floats, arms: Ints, p: Floats) -> FailedSplit | None:
    """The test after each of these rows, which follow the rows in `counts`.

    A row of arm a multiplies the ratio by (100 p_a + its count) / (p_a (100 + n)).
    """
    earlier = np.empty(len(arms))
    for arm, count in enumerate(counts):
        rows = np.flatnonzero(arms == arm)
        earlier[rows] = (count + np.arange(len(rows))) / p[arm]
    steps = np.log((PRIOR_ROWS + earlier) / (PRIOR_ROWS + counts.sum() + np.arange(len(arms))))
    failed = log_odds(counts, p) + np.cumsum(steps) >= math.log(ODDS)
    if not failed.any():
        return None
    return _failure(counts + np.bincount(arms[: failed.argmax() + 1], minlength=len(p)))


def _failure(counts: Floats) -> FailedSplit:
    return FailedSplit(row=int(counts.sum()), counts=tuple(map(int, counts)))


def _log_beta(values: Floats) -> float:
    return math.fsum(map(math.lgamma, values)) - math.lgamma(math.fsum(values))
