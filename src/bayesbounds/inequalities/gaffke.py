"""The exact-tail bound: Gaffke's lower confidence bound on the mean of non-negative values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import Flags, FloatOrArray, Floats, Ints, broadcast, unwrap
from bayesbounds.core.checks import within
from bayesbounds.core.lemma import log_of
from bayesbounds.core.rounding import round_down
from bayesbounds.errors import InputError
from bayesbounds.inequalities.dirichlet import quantiles
from bayesbounds.inequalities.power_sums import Bins, Clusters, power_sums

_SMALL_TABLE = 2**15
_FINE_TOLERANCE, _TOLERANCE = 2e-7, 1.5e-3
_RESOLUTIONS = (1, 4, 32, 256, 4096)
_MOST_BINS = 2**18
_LEAST_MEAN, _LEAST_UNBINNED_MEAN = 1e-140, 1e-60
_CELLS = 2**16


def exact_tail(values: ArrayLike, alpha: ArrayLike) -> FloatOrArray:
    """With probability 1 − α, a lower bound on the mean of independent, identical values ≥ 0.

    It is the α-quantile of a flat-Dirichlet average of the values and one zero: never above it,
    and within 1% of its distance from the mean. On 0/1 values it is Clopper–Pearson. The number
    of values must be fixed beforehand.

    Args:
        values: n values, or n × K for K bounds.
        alpha: The failure probability of each bound.

    >>> round(exact_tail([1] * 9 + [0], 0.05), 4)
    0.6058
    """
    table = within("values", values, 0, np.inf, "[)")
    if table.ndim not in (1, 2) or not table.size:
        raise InputError(f"values must be n or n × K numbers; got shape {table.shape}.")
    ordered = np.sort(table.reshape(len(table), -1), axis=0)
    top = np.where(ordered[-1] > 0, ordered[-1], 1.0)
    scaled = ordered / top
    levels = broadcast(within("alpha", alpha, 0, 1, "[)"), top)[0]
    if levels.shape != top.shape:
        raise InputError("alpha must be one number, or one for each column of values.")
    bounds = lower_bounds(power_sums(scaled), levels, lambda bins: bins.sums(scaled))
    return unwrap(round_down(bounds * top).reshape(table.shape[1:]))


def lower_bounds(
    sums: Floats, alpha: Floats, binned: Callable[[Bins], Floats], in_memory: bool = True
) -> Floats:
    """`exact_tail` for columns of values in [0, 1]. The arguments are those of `Tails`."""
    return Tails(sums, binned, in_memory, is_small(sums)).lower_bounds(alpha)


def is_small(sums: Floats) -> bool:
    """Whether there are so few values that bounds to seven places cost next to nothing."""
    return bool(sums[0].sum() <= _SMALL_TABLE)


@dataclass
class Tails:
    """Columns of values in [0, 1], whose bounds can be had at one level after another.

    Attributes:
        sums: Their `power_sums`.
        binned: Where those do not settle a bound, it must go over the values again and return
            `Bins.sums`. It is never asked for the same bins twice.
        in_memory: If not, `binned` is called as seldom as possible.
        is_fine: Whether to work to seven places, and not just to a small part of the gap.
    """

    sums: Floats
    binned: Callable[[Bins], Floats]
    in_memory: bool = True
    is_fine: bool = False
    _known: dict[int, list[tuple[Ints, Clusters]]] = field(default_factory=dict, init=False)

    def lower_bounds(self, alpha: Floats, enough: float = np.inf) -> Floats:
        """Each column's bound at its α, or 0 where α is 0. One above `enough` is not refined."""
        sums = self.sums
        n, mean = sums[0, 0], sums[1] / sums[0, 0]
        bounds = _clopper_pearson(sums, alpha)
        pending = np.isnan(bounds) & (mean > _LEAST_MEAN) & (alpha > 0)
        bounds = np.nan_to_num(bounds)

        def settle(columns: Ints, clusters: Clusters) -> None:
            tolerance = _FINE_TOLERANCE if self.is_fine else _TOLERANCE
            found, settled = quantiles(clusters, log_of(alpha[columns]), tolerance)
            bounds[columns] = np.maximum(bounds[columns], round_down(found * mean[columns], 64))
            pending[columns] = ~settled & (bounds[columns] <= enough)

        # One cluster is enough where the kurtosis is small beside n; elsewhere do not try.
        is_hopeful = (mean > _LEAST_UNBINNED_MEAN) & (n > -100 * log_of(alpha))
        hopeful = np.flatnonzero(pending & is_hopeful & (self._finest == 0))
        if hopeful.size and not self.is_fine:
            settle(hopeful, Clusters.whole(sums[:, hopeful]))
        for resolution in _RESOLUTIONS[0 if self.in_memory and not self.is_fine else 2 :]:
            for columns, clusters in self._clusters(resolution, pending):
                settle(columns, clusters)
        return bounds

    @cached_property
    def _finest(self) -> Ints:
        """The finest resolution that each column has needed. Coarser ones are not tried again."""
        return np.zeros(self.sums.shape[1], dtype=np.int64)

    def _clusters(self, resolution: int, wanted: Flags) -> Iterator[tuple[Ints, Clusters]]:
        known, n = self._known.setdefault(resolution, []), self.sums[0, 0]
        for columns, clusters in known:
            kept = np.flatnonzero(wanted[columns] & (self._finest[columns] == resolution))
            if kept.size:
                yield columns[kept], clusters[kept]
        fresh = np.flatnonzero(wanted & (self._finest < resolution))
        self._finest[fresh] = resolution
        size = _MOST_BINS // (resolution * int(2 + 2 * np.log(4 * n)))
        size = max(1, min(size, int(8 * _CELLS / n)) if self.in_memory else 8 * size)
        for start in range(0, len(fresh), size):
            bins = Bins.around(self.sums, fresh[start : start + size], resolution)
            known.append((bins.columns, bins.clusters(self.binned(bins))))
            yield known[-1]


def spread_bound(moments: Floats, n: int, alpha: float) -> float:
    """About what `exact_tail` would give for n values with these first five raw moments."""
    if moments[1] < _LEAST_UNBINNED_MEAN:
        return 0.0
    rule = Clusters.whole(n * moments[:, None])
    two_points = replace(rule, defect=0 * rule.defect, noise=0 * rule.noise)
    return float(quantiles(two_points, np.log([alpha]), 1e-4)[0][0] * moments[1])


def _clopper_pearson(sums: Floats, alpha: Floats) -> Floats:
    """The bound in closed form for columns of zeros and ones, and NaN for the others."""
    n, ones = sums[0], sums[1]
    binary = (ones == sums[4]) & (ones == np.rint(ones)) & (ones > 0) & (alpha > 0)
    bounds = np.full(len(n), np.nan)
    if binary.any():
        from scipy.special import betainc, betaincinv

        shape = ones[binary], n[binary] - ones[binary] + 1
        proposed = betaincinv(*shape, alpha[binary] * (1 - 2e-10)) * (1 - 1e-13)
        certified = betainc(*shape, proposed) <= alpha[binary] * (1 - 1e-10)
        bounds[binary] = np.where(certified, proposed, np.nan)
    return bounds
