"""Mergeable summaries of columns of values, for the exact-tail bound.

A cluster of values is held as five power sums. They give a two-point Gauss rule with the same
first three moments, and a defect that bounds the rule's error for any smooth function.
"""

from dataclasses import dataclass

import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints

POWERS = 5
_SUM_ERROR = 1e-13  # Allowed for each power sum, relative to its size.


def power_sums(values: Floats) -> Floats:
    """Σ x^k for k = 0..4 down each column, as a 5 × K array. Sums over disjoint rows add."""
    squares = np.square(values)
    return np.array(
        [
            np.full(values.shape[1], float(len(values))),
            np.einsum("ij->j", values),
            np.einsum("ij->j", squares),
            np.einsum("ij,ij->j", squares, values),
            np.einsum("ij,ij->j", squares, squares),
        ]
    )


def holds_only_halves(sums: Floats) -> Flags:
    """Whether each column's values are all 0, ½ or 1: just then is Σ x(1 − x)(x − ½)² zero."""
    is_whole = np.all(16 * sums == np.rint(16 * sums), axis=0)
    return np.asarray(is_whole & (sums[1] - 5 * sums[2] + 8 * sums[3] - 4 * sums[4] == 0))


@dataclass(frozen=True)
class Clusters:
    """Each column's values in units of its mean, as K × B clusters and K × 2B weighted points.

    Attributes:
        points, counts: The Gauss rules' nodes and weights.
        low, high: Each cluster's extent.
        defect: Σ (x − first node)² (x − second node)² over the cluster.
        noise, reach: The rounding error of its k-th power sum is at most noise × reach^k.
    """

    points: Floats
    counts: Floats
    low: Floats
    high: Floats
    defect: Floats
    noise: Floats
    reach: Floats

    @classmethod
    def of(cls, sums: Floats, low: Floats, high: Floats) -> Clusters:
        """From 5 × K × B power sums of x − low."""
        count = sums[0]
        _, mean, raw2, raw3, raw4 = sums / np.maximum(count, 1)
        variance = raw2 - mean**2
        spread = variance > _SUM_ERROR * raw2
        variance = np.where(spread, variance, 0)
        third = raw3 - 3 * mean * raw2 + 2 * mean**3
        fourth = raw4 - 4 * mean * raw3 + 6 * mean**2 * raw2 - 3 * mean**4
        lean = np.divide(third, variance, out=np.zeros_like(third), where=spread)
        # The nodes are the roots of d² − lean × d − variance, around the mean.
        far = (lean + np.copysign(np.sqrt(lean**2 + 4 * variance), lean)) / 2
        near = np.divide(-variance, far, out=np.zeros_like(far), where=spread)
        far_share = np.divide(near, near - far, out=np.zeros_like(far), where=spread)
        nodes = [np.clip(low + mean + offset, low, high) for offset in (near, far)]
        defect = count * np.maximum(fourth - variance**2 - lean * third, 0)
        return cls(
            np.hstack(nodes),
            np.hstack([count * (1 - far_share), count * far_share]),
            low,
            high,
            defect,
            _SUM_ERROR * count,
            np.sqrt(np.sqrt(raw4)),
        )

    @classmethod
    def whole(cls, sums: Floats) -> Clusters:
        """Each column of values in [0, 1] as one cluster, from its `power_sums`."""
        mean = (sums[1] / sums[0])[:, None]
        scaled = sums[:, :, None] / mean ** np.arange(POWERS)[:, None, None]
        return cls.of(scaled, np.zeros_like(mean), 1 / mean)

    def __getitem__(self, columns: Ints | slice) -> Clusters:
        return Clusters(**{name: array[columns] for name, array in vars(self).items()})


@dataclass(frozen=True)
class Bins:
    """Bins for some columns: narrow near the mean, and wider in proportion further out.

    They depend on the values' mean and variance alone, so their sums ignore row order and add.
    """

    columns: Ints
    mean: Floats
    unit: Floats
    resolution: int
    half: int

    @classmethod
    def around(cls, sums: Floats, columns: Ints, resolution: int) -> Bins:
        """Bins for these columns of `power_sums`, `resolution` to a standard deviation."""
        n, mean = sums[0, 0], sums[1, columns] / sums[0, 0]
        relative_variance = sums[2, columns] / n / mean / mean - 1
        unit = np.sqrt(np.clip(relative_variance, 1e-12, 1))
        # No value lies further from the mean than the root of the summed squared deviations.
        furthest = np.arcsinh(2 * np.sqrt(n * np.maximum(relative_variance, 1)).max())
        return cls(columns, mean, unit, resolution, int(resolution * furthest) + 1)

    def sums(self, values: Floats) -> Floats:
        """5 × columns × bins power sums, for a block of rows of all the columns."""
        scaled = values[:, self.columns] / self.mean
        place = np.rint(self.resolution * np.arcsinh((scaled - 1) / self.unit)).astype(np.int64)
        width = 2 * self.half + 1
        place += self.half + width * np.arange(len(self.columns))
        flat = place.ravel(order="F")
        offsets = scaled.ravel(order="F") - self._edges()[:, :-1].ravel()[flat]
        squares = offsets * offsets
        powers = (None, offsets, squares, squares * offsets, squares * squares)
        tallies = [np.bincount(flat, power, width * len(self.columns)) for power in powers]
        return np.reshape(tallies, (POWERS, -1, width)).astype(float)

    def clusters(self, sums: Floats) -> Clusters:
        """The occupied bins, from `sums` added over all rows."""
        occupied = sums[0] > 0
        order = np.argsort(~occupied, axis=1, kind="stable")[:, : occupied.sum(axis=1).max()]
        edges = self._edges()
        return Clusters.of(
            np.take_along_axis(sums, order[None], axis=2),
            np.take_along_axis(edges, order, axis=1),
            np.take_along_axis(edges, order + 1, axis=1),
        )

    def _edges(self) -> Floats:
        steps = (np.arange(-self.half, self.half + 2) - 0.5) / self.resolution
        return np.maximum(1 + self.unit[:, None] * np.sinh(steps), 0)
