"""The exact tail of u + m·v for any m ≥ 0, from one pass. Weighted means and rates rest on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import comb

import numpy as np

from bayesbounds.claims.measures.base import Gathered, Rows
from bayesbounds.core.arrays import Floats
from bayesbounds.core.rounding import round_down
from bayesbounds.inequalities.gaffke import lower_bounds
from bayesbounds.inequalities.power_sums import POWERS, Bins

type Terms = Callable[[Rows], tuple[Floats, Floats]]


@dataclass(frozen=True)
class RatioSums:
    """For each candidate, the sums of a ratio's two sides, and `mixed[i, j]` = Σ uⁱ vʲ."""

    numerator: Floats
    denominator: Floats
    mixed: Floats

    @classmethod
    def of(cls, numerators: Floats, denominators: Floats, u: Floats, v: Floats) -> RatioSums:
        """u lies in [0, 1], and v is at least 0. `denominators` and v may have one column."""
        mixed = np.zeros((POWERS, POWERS, u.shape[1]))
        u_powers, v_powers = _powers(np.asfortranarray(u)), _powers(np.asfortranarray(v))
        for i in range(POWERS):
            for j in range(POWERS - i):
                mixed[i, j] = np.einsum("...i,...i->...", u_powers[i].T, v_powers[j].T)
        below = np.broadcast_to(denominators.sum(axis=0), u.shape[1])
        return cls(np.einsum("ij->j", numerators), below, mixed)

    def __add__(self, other: RatioSums) -> RatioSums:
        return RatioSums(
            self.numerator + other.numerator,
            self.denominator + other.denominator,
            self.mixed + other.mixed,
        )


def tail_at(m: Floats, alpha: Floats, gathered: Gathered, terms: Terms) -> Floats:
    """The exact tail's lower bound on E[u + m·v], where `terms` gives u and v.

    The tail scales with its values, so dividing them by their greatest assumes no cap.
    """
    mixed = gathered.total.mixed
    top = 1 + m * mixed[0, -1] ** (1 / (POWERS - 1)) * (1 + 1e-9)
    sums = np.array(
        [
            sum(
                comb(k, j) * mixed[k - j, j] * (m / top) ** j / top ** (k - j) for j in range(k + 1)
            )
            for k in range(POWERS)
        ]
    )

    def binned(bins: Bins) -> Floats:
        return gathered.fold(partial(_binned, terms, m, top, bins))

    bounds: Floats = top * lower_bounds(sums, alpha, binned, gathered.in_memory)
    return round_down(bounds, 256)


def _binned(terms: Terms, m: Floats, top: Floats, bins: Bins, rows: Rows) -> Floats:
    u, v = terms(rows)
    return bins.sums((u + m * v) / top)


def _powers(x: Floats) -> list[Floats]:
    square = x * x
    return [np.ones((len(x), 1)), x, square, square * x, square * square]
