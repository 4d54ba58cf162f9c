"""A rate: one total over another, such as word errors per word, or cost per solved task."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesbounds.claims.measures.base import Gathered, Measured, Rows, Statistic
from bayesbounds.claims.measures.ratios import RatioSums, tail_at
from bayesbounds.claims.measures.scales import OpenScale
from bayesbounds.claims.measures.tails import greatest_proven
from bayesbounds.claims.measures.totals import share
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.rounding import round_down
from bayesbounds.core.scale import Scale


@dataclass(frozen=True)
class Rate(Statistic):
    """E[e]/E[w], for cells 0 ≤ e ≤ E and w ≥ 0 in `beside`, with E known beforehand.

    At the true m, E − e + mw has the mean E, so m is proven too high when the exact tail puts that
    mean above E. From below it needs w ≤ W too: e + m(W − w) has the mean mW. A w that is missing
    counts against the bound. See docs/theory/measures.md.

    Attributes:
        cells: The scale of e.
        most: W, if it is known.
    """

    cells: Scale
    most: float | None

    method = "exact-tail"
    takes_repeats = True

    def scale(self, cells: Scale) -> Scale:
        return OpenScale.between(0.0, np.inf, cells.best < cells.worst)

    def gather(self, rows: Rows, view: View) -> RatioSums:
        return RatioSums.of(*self._sides(view, rows), *self._terms(view, rows))

    def measured(self, gathered: Gathered, view: View) -> Measured:
        total: RatioSums = gathered.total
        observed, slope = share(total.numerator, total.denominator), total.denominator / gathered.n
        tail = partial(tail_at, gathered=gathered, terms=partial(self._terms, view))
        unit = self.cells.high / (self.most or 1)

        def from_below(alpha: Floats) -> Floats:
            def room(m: Floats, active: Flags) -> Floats:
                return tail(m, alpha * active) - m

            wanted = (alpha > 0) & (self.most is not None)
            return round_down(unit * greatest_proven(room, observed, slope, 0.0, wanted))

        def from_above(alpha: Floats) -> Floats:
            def room(minus_m: Floats, active: Flags) -> Floats:
                return tail(-minus_m, alpha * active) - 1

            return round_down(unit * greatest_proven(room, -observed, slope, -np.inf, alpha > 0))

        if self._is_from_above(view):
            return Measured(gathered.n, np.where(slope > 0, -unit * observed, -np.inf), from_above)
        return Measured(gathered.n, unit * observed, from_below)

    def _is_from_above(self, view: View) -> bool:
        return (self.cells.best < self.cells.worst) != view.mirrored

    def _sides(self, view: View, rows: Rows) -> tuple[Floats, Floats]:
        """e/E, and w/W if there is a W."""
        e = self.cells.from_unit(rows.high if view.mirrored else rows.low) / self.cells.high
        if_missing = 0.0 if self._is_from_above(view) else 1.0
        return np.clip(e, 0, 1), np.nan_to_num(rows.beside / (self.most or 1), nan=if_missing)

    def _terms(self, view: View, rows: Rows) -> tuple[Floats, Floats]:
        e, w = self._sides(view, rows)
        return (1 - e, w) if self._is_from_above(view) else (e, np.maximum(1 - w, 0))
