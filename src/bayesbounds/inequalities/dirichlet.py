"""Quantiles of a flat-Dirichlet average of weighted points and a zero, from below.

With counts c_j at points v_j, P(average ≤ m) is (1/2πi) ∫ Π_j (1 + s (v_j − m))^{−c_j} ds/s
along any upward contour that crosses the real axis in (0, 1/m). A saddle-point approximation
proposes m. The integral, with every error added to it, certifies.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.rounding import EPSILON
from bayesbounds.core.search import bisect
from bayesbounds.inequalities.power_sums import Clusters

_Complexes = NDArray[np.complex128]
_NEWTON_STEPS = 6
_CELLS = 2**16
_LOG_MARGIN = 1e-8


@dataclass(frozen=True)
class _Contour:
    """s = saddle + width × (i sinh t + bend × (cosh t − 1)), sampled at t = 0, step, …, end."""

    step: float
    end: float
    least_bend: float
    most_bend: float


_CONTOURS = (
    _Contour(1 / 5, 3.2, 0.0, 0.2),
    _Contour(1 / 16, 9.0, 0.2, 0.4),
    _Contour(1 / 48, 12.0, 0.1, 0.1),
    _Contour(1 / 512, 12.0, 0.0, 0.0),
)


def quantiles(clusters: Clusters, log_alpha: Floats, tolerance: float) -> tuple[Floats, Flags]:
    """Lower bounds on each column's α-quantile, in units of its mean.

    Also says which are within about `tolerance` × (1 − quantile) of it. The others need finer
    clusters.
    """
    count = len(log_alpha)
    found, settled = np.zeros(count), np.zeros(count, dtype=bool)
    with np.errstate(all="ignore"):
        level, pole_gap = _propose(clusters, log_alpha)
        pending = np.arange(count)
        for contour in _CONTOURS:
            active, too_coarse = pending, np.zeros(count, dtype=bool)
            for _ in range(_NEWTON_STEPS):
                if not active.size:
                    break
                m = level[active]
                log_tail, slope, by_quadrature, by_clusters = _tails(
                    clusters[active], m, pole_gap[active], contour
                )
                room = log_alpha[active] - log_tail
                found[active] = np.where(room >= 0, np.maximum(found[active], m), found[active])
                allowed = tolerance * np.clip((1 - m) / m * slope, 0.1, 100) + 4 * _LOG_MARGIN
                rough, coarse = ~(by_quadrature <= allowed), ~(by_clusters <= allowed)
                close = (room >= 0) & (room <= allowed)
                settled[active] = close & ~rough & ~coarse
                too_coarse[active] = coarse
                usable = (by_quadrature + by_clusters < 0.5) & (slope > 0)
                step = np.clip((room - allowed / 4) / slope, -2, 2)
                level[active] = np.where(usable & ~close, m * np.exp(step), m)
                active = active[usable & ~close & (~rough | (contour is _CONTOURS[-1]))]
            pending = pending[~settled[pending] & ~too_coarse[pending]]
    return found, settled


def _with_zero(clusters: Clusters) -> tuple[Floats, Floats]:
    zero = np.zeros((len(clusters.points), 1))
    return np.hstack([zero, clusters.points]), np.hstack([zero + 1, clusters.counts])


def _propose(clusters: Clusters, log_alpha: Floats) -> tuple[Floats, Floats]:
    """An approximate quantile m, and τ = 1/s − m at its saddle point s. Each τ gives one m."""
    points, counts = _with_zero(clusters)
    size = counts.sum(axis=1)

    def at(log_gap: Floats) -> tuple[Floats, Floats]:
        gap = np.exp(log_gap)
        inverse = 1 / (points + gap[:, None])
        total = np.einsum("kj,kj->k", counts, inverse)
        level = (1 + np.einsum("kj,kj,kj->k", counts, points, inverse)) / total
        shrink = inverse * (level + gap)[:, None]
        curvature = 1 + np.einsum("kj,kj->k", counts, (1 - shrink) ** 2)
        log_peak = np.einsum("kj,kj->k", counts, np.log(shrink))
        return level, log_peak - np.log(2 * np.pi * curvature) / 2

    lowest, highest = np.maximum(log_alpha - np.log(size) - 10, -300), np.log(8 * size)
    log_gap, _ = bisect(lambda trial: at(trial)[1] > log_alpha, lowest, highest, 18)
    return at(log_gap)[0], np.exp(log_gap)


def _tails(clusters: Clusters, level: Floats, pole_gap: Floats, contour: _Contour) -> Floats:
    """`_tail` on as many columns at a time as fit in the cache."""
    size = max(1, int(_CELLS * contour.step / contour.end) // clusters.points.shape[1])
    parts = [slice(start, start + size) for start in range(0, len(level), size)]
    return np.hstack([_tail(clusters[p], level[p], pole_gap[p], contour) for p in parts])


def _tail(clusters: Clusters, level: Floats, pole_gap: Floats, contour: _Contour) -> Floats:
    """An upper bound on ln P(average ≤ m), its slope in ln m, and two relative errors in it."""
    points, counts = _with_zero(clusters)
    m, n = level[:, None], counts.sum(axis=1) - 1
    offsets = points - m
    s, ds = _nodes(offsets, counts, 1 / (m + pole_gap[:, None]), contour)

    real = 1 + s.real[:, :, None] * offsets[:, None]
    imaginary = s.imag[:, :, None] * offsets[:, None]
    log_size = -np.einsum("ktj,kj->kt", np.log(real**2 + imaginary**2), counts) / 2
    phase = -np.einsum("ktj,kj->kt", np.arctan2(imaginary, real), counts)
    log_peak = log_size[:, 0].copy()
    log_size -= log_peak[:, None]

    # The contour may leave any node straight upward. There no factor's modulus grows and the
    # zero's falls as 1/s, which bounds the rest. Leave where that bound is least.
    error = _cluster_error(clusters, m - 1 / s)
    log_rest = log_size + np.log(np.abs(1 - s * m) / (m * s.imag))
    log_rests = np.fmin(log_rest + error, np.inf)
    last = log_rests.argmin(axis=1)
    used = np.arange(s.shape[1]) <= last[:, None]
    terms = np.where(used, np.exp(log_size + 1j * phase) * ds / (1j * s), 0)
    terms[:, 0] /= 2

    fine, coarse = terms.real.sum(axis=1), 2 * terms.real[:, ::2].sum(axis=1)
    rest = np.exp(log_rests.min(axis=1))
    own_rest = np.exp(np.fmin(log_rest, np.inf).min(axis=1))
    by_quadrature = np.abs(fine - coarse) + 1e-13 * np.abs(terms).sum(axis=1)
    by_clusters = np.where(used, np.abs(terms) * np.expm1(error), 0).sum(axis=1)
    upper = fine + by_quadrature + by_clusters + 2 * rest
    log_tail = log_peak + np.log(upper / np.pi) + _LOG_MARGIN + 16 * EPSILON * n
    slope = n * level * (terms * s).real.sum(axis=1) / fine
    # An early exit forced by the clusters' error is their fault, not the quadrature's.
    forced = rest > 10 * own_rest
    errors = by_quadrature + np.where(forced, 0, rest), by_clusters + np.where(forced, rest, 0)
    return np.array([log_tail, slope, *(error / np.abs(fine) for error in errors)])


def _nodes(
    offsets: Floats, counts: Floats, saddle: Floats, contour: _Contour
) -> tuple[_Complexes, _Complexes]:
    """The contour's points and steps. It bends the way that the path of steepest descent does."""
    pull = saddle * offsets / (1 + saddle * offsets)
    curvature = 1 + (counts * pull * pull).sum(axis=1, keepdims=True)
    skew = -2 / 3 * (1 + (counts * pull * pull * pull).sum(axis=1, keepdims=True)) / curvature**1.5
    bend = np.copysign(np.clip(np.abs(skew), contour.least_bend, contour.most_bend), skew)
    width = saddle / np.sqrt(curvature)
    t = np.arange(round(contour.end / contour.step) + 1) * contour.step
    s = saddle + width * (1j * np.sinh(t) + bend * (np.cosh(t) - 1))
    return s, contour.step * width * (1j * np.cosh(t) + bend * np.sinh(t))


def _cluster_error(clusters: Clusters, poles: _Complexes) -> Floats:
    """A bound on the Gauss rules' error in Σ ln(x − pole), by Hermite's remainder."""
    across, low, high = poles.real[:, :, None], clusters.low[:, None], clusters.high[:, None]
    outside = np.maximum(np.maximum(low - across, across - high), 0)
    nearness = 1 / (outside**2 + poles.imag[:, :, None] ** 2)
    quartic = clusters.defect / 4 + 4 * clusters.noise * clusters.reach**4
    linear = np.einsum("ktb,kb->kt", np.sqrt(nearness), 2 * clusters.noise * clusters.reach)
    return np.asarray(np.einsum("ktb,kb->kt", nearness * nearness, quartic) + linear)
