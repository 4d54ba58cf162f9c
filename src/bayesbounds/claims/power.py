"""How many examples make a gate likely to pass. These are estimates, never guarantees."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from bayesbounds.claims.methods import Sample
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.search import bisect
from bayesbounds.inequalities.power_sums import Clusters, power_sums

MOST_EXAMPLES = 10**11
USUAL_POWER = 0.8
# On whole-number scores the pass rate jumps at some sizes. Erring by this many standard errors
# keeps a plan on the right side of a jump.
_CAUTION = 0.015


@dataclass(frozen=True)
class Law:
    """A distribution on a few points of [0, 1]."""

    points: Floats
    chances: Floats

    @classmethod
    def like(cls, sample: Sample, column: int, centre: float) -> Law:
        """A law with a column's first three moments below `centre`, at it, and above it."""

        def parts(values: Floats) -> Floats:
            own = values[:, [column]]
            sides = np.sign(own[:, 0] - centre)
            return np.stack([power_sums(own[sides == side]) for side in (-1, 0, 1)], axis=2)

        rule = Clusters.of(sample.fold(parts), np.zeros((1, 3)), np.ones((1, 3)))
        occurs = rule.counts > 1e-9
        return cls(rule.points[occurs], rule.counts[occurs] / rule.counts[occurs].sum())

    @property
    def mean(self) -> float:
        return float(self.points @ self.chances)

    def pass_rate(self, n: int, level: float, alpha: float, draws: int) -> float:
        """About how often the exact tail at α, on n values, reaches `level`."""
        counts = np.random.default_rng(0).multinomial(n, self.chances, draws)
        return float(_reaches(self.points, counts.T.astype(float), level, alpha).mean())


def examples_for_power(
    law: Law, level: float, alpha: float, power: float, draws: int = 6000
) -> int | None:
    """The least n at which the bound reaches `level` with this power; None if none would do."""
    if level <= 0:
        return 1

    def is_enough(n: int) -> bool:
        return law.pass_rate(n, level, alpha, draws) >= power

    found = least_size(is_enough, precision=100)
    if found is None:
        return None
    # The pass rate is a rising sawtooth, and bisection may have passed over an earlier tooth.
    sizes = sorted({rounded_up(round(found * share)) for share in np.linspace(0.76, 1.1, 18)})
    return next(filter(is_enough, sizes), found)


def least_size(is_enough: Callable[[int], bool], precision: int) -> int | None:
    """The least n that is enough, to one part in `precision`; None if the most is too few."""
    if not is_enough(MOST_EXAMPLES):
        return None
    too_few, enough = 0, MOST_EXAMPLES
    while enough - too_few > max(1, enough // precision):
        middle = max(too_few + 1, math.isqrt(max(too_few, 1) * enough))
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return enough


def rounded_up(n: int, figures: int = 3) -> int:
    step = int(10 ** max(0, len(str(n)) - figures))
    return -(-n // step) * step


def _reaches(points: Floats, counts: Floats, m: float, alpha: float) -> Flags:
    """For each column of counts, whether P(Dirichlet average ≤ m) is at most about α.

    That chance is near Φ(−r*), with r* = w + ln(u/w)/w, where w is the signed root of twice the
    cumulant function at its saddle point s, and u is s in units of the curvature there.
    """
    d = np.append(points, 0)[:, None] - m
    c = np.vstack([counts, np.ones(counts.shape[1])])
    pull = c * d

    def tilt(logit: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-logit)) / m)

    s = tilt(bisect(lambda logit: (pull / (1 + tilt(logit) * d)).sum(axis=0) < 0, -18, 28, 18)[0])
    with np.errstate(all="ignore"):
        w = np.sqrt(2 * (c * np.log1p(s * d)).sum(axis=0))
        u = s * np.sqrt((pull * d / (1 + s * d) ** 2).sum(axis=0))
        r_star = w + np.log(u / w) / w
    return np.asarray((pull.sum(axis=0) > 0) & (r_star >= _CAUTION - NormalDist().inv_cdf(alpha)))
