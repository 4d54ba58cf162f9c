"""The intervals after each row, gathered into a band."""

from dataclasses import dataclass, field

import numpy as np

from bayesbounds.sequential.sequence import Intervals
from bayesbounds.sequential.snapshot import Band, Snapshot

_POINTS_PER_E_FOLD, _FEWEST_POINTS = 100, 60


@dataclass
class BandPoints:
    """With `is_thinned`, it keeps only enough points for a plot."""

    is_thinned: bool = False
    _parts: list[Intervals] = field(default_factory=list)

    def add(self, traced: Intervals) -> None:
        if self.is_thinned:
            steps = np.floor(_POINTS_PER_E_FOLD * np.log(traced.n))
            traced = traced[np.flatnonzero(np.diff(steps, append=np.inf))]
        self._parts.append(traced)

    def step(self, n: int, rows: int) -> int:
        """For a plot, how many rows to add before the next point, after n and in this batch."""
        return max(n // _POINTS_PER_E_FOLD, min(rows // _FEWEST_POINTS, _POINTS_PER_E_FOLD), 1)

    def band(self, names: tuple[str, ...], final: Snapshot) -> Band:
        """`names` are those of the quantities, in the order of their columns."""
        width = 1 if final.settings.mixture else len(names)
        empty = Intervals(np.empty(0, np.int64), *np.empty((3, 0, width)))
        columns = zip(*(vars(part).values() for part in self._parts or [empty]), strict=True)
        n, *values = map(np.concatenate, columns)
        estimate, lower, upper = (part[:, 0] if width == 1 else part for part in values)
        return Band(n, estimate, lower, upper, names, final)
