"""The betting bound on the running average of conditional means, true at all times at once.

For x ≥ 0 and a grid of rates λ_g, the whole state is n and A[h, g] = Σ ln(1 + λ_g x). With
F(m) = Σ_h Σ_g π_h w_g exp(A[h, g] − n ln(1 + λ_g m_h)), Ville's inequality gives
F(true means) < 1/δ. ln F is convex and falls in m, so every Newton step lands on the safe side.
This is equation (1) of docs/theory/betting.md. π and w must not depend on the values.
"""

import math

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import kernel
from bayesbounds.core.lemma import log_of
from bayesbounds.core.rounding import EPSILON
from bayesbounds.core.vector_math import exp, log

_EXPONENTS = np.arange(-13.0, 11.0)
RATES = 2.0**_EXPONENTS
GRID = len(RATES)
_RECIPROCALS = 1 / RATES

_LARGEST_VALUE = 1e30  # Lowering a value is safe, and keeps products of eight finite.
_ROWS_PER_LOG = 8
_NEWTON_STEPS = 30
_ROOT_MICROSECONDS = 250  # Uncompiled.


def anytime_weights() -> Floats:
    """The grid's weights when the number of rows is open."""
    weights = 1 / (1 + (_EXPONENTS / 4) ** 2)
    return np.asarray(weights / weights.sum())


def planned_weights(n: int, alpha: Floats) -> Floats:
    """The grid's weights for each candidate's level, and n values in [0, 1], n fixed beforehand.

    They peak at the rate that suits the largest variance, and fall slowly toward faster rates.
    """
    octaves = _EXPONENTS - np.clip(np.log2(-8 * log_of(alpha) / n) / 2, -12, 2)[:, None]
    weights = np.where(octaves < 0, 8.0**octaves, 1 / (1 + (octaves / 2.5) ** 2))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def stakes(prior: Floats, weights: Floats, delta: float) -> Floats:
    """ln(π_h w_g δ) for each candidate and rate, rounded down."""
    return np.asarray(log_of(prior)[:, None] + np.log(weights) + math.log(delta) - 1e-12)


def log_wealth(values: Floats) -> Floats:
    """A for rows × K values. It adds over disjoint rows."""
    wealth = np.zeros((values.shape[1], GRID))
    _add_rows(wealth, np.ascontiguousarray(values.T))
    return wealth


def candidate_bounds(wealth: Floats, n: int, stake: Floats) -> Floats:
    """A lower bound on each candidate's mean: the m at which its own terms of F add up to 1/δ."""
    bounds = np.empty(len(wealth))
    _each_root(wealth, n, stake, bounds, np.empty((5, GRID)))
    return bounds


def mixture_bound(wealth: Floats, n: int, stake: Floats) -> tuple[float, Floats]:
    """The best lower bound on a mixture's mean, and that mixture's weights.

    It holds on the same event as `candidate_bounds`.
    """
    work = np.empty((5, wealth.size))
    bound = _root(wealth, n, stake, 0, len(wealth), work)
    shares = work[2].reshape(wealth.shape).sum(axis=1) * np.isfinite(stake[:, 0])
    return float(bound), shares / math.fsum(shares)


@kernel(work=lambda wealth, n, values, *_: _ROOT_MICROSECONDS * values.size)
def advance(
    wealth: Floats, n: int, values: Floats, stake: Floats, bounds: Floats, mixed: int
) -> None:
    """Add rows × K values to `wealth`, writing every bound after each row to `bounds`.

    If `mixed` is positive, a last column holds the best mixture of the first `mixed` candidates.
    """
    work = np.empty((5, max(1, mixed) * GRID))
    for row in range(len(values)):
        for h in range(len(wealth)):
            _add_rows(wealth[h : h + 1], values[row : row + 1, h : h + 1])
        _each_root(wealth, n + row + 1, stake, bounds[row], work)
        if mixed:
            bounds[row, -1] = _root(wealth, n + row + 1, stake, 0, mixed, work)


@kernel(work=lambda wealth, columns: 0.3 * GRID * (columns.size + _ROWS_PER_LOG * len(wealth)))
def _add_rows(wealth: Floats, columns: Floats) -> None:
    for h in range(len(wealth)):
        for start in range(0, columns.shape[1], _ROWS_PER_LOG):
            rows = columns[h, start : start + _ROWS_PER_LOG]
            a, b = _value(rows, 0), _value(rows, 1)
            c, d = _value(rows, 2), _value(rows, 3)
            e, f = _value(rows, 4), _value(rows, 5)
            i, j = _value(rows, 6), _value(rows, 7)
            for g in range(GRID):
                r = RATES[g]
                first = ((1 + r * a) * (1 + r * b)) * ((1 + r * c) * (1 + r * d))
                second = ((1 + r * e) * (1 + r * f)) * ((1 + r * i) * (1 + r * j))
                wealth[h, g] += log(first * second)


@kernel(forceinline=True)
def _value(rows: Floats, place: int) -> float:
    return min(rows[place], _LARGEST_VALUE) if place < len(rows) else 0.0


@kernel(work=lambda wealth, *_: _ROOT_MICROSECONDS * len(wealth))
def _each_root(wealth: Floats, n: int, stake: Floats, bounds: Floats, work: Floats) -> None:
    for h in range(len(wealth)):
        bounds[h] = _root(wealth, n, stake, h, h + 1, work)


@kernel(work=lambda wealth, *_: _ROOT_MICROSECONDS * len(wealth))
def _root(wealth: Floats, n: int, stake: Floats, first: int, stop: int, work: Floats) -> float:
    """The m at which δF = 1 over candidates first..stop, from below.

    `work[2]` is left proportional to −∂F/∂m at the point that the last step was taken from.
    """
    size, rows = (stop - first) * GRID, max(n, 1)
    # The margin covers the rounding of A's sum and of n ln(1 + λm).
    keep, spare, per_row = 1 - (n + 64) * EPSILON, 16 * EPSILON * n, 1 / rows
    for h in range(first, stop):
        heights, roots = work[0, (h - first) * GRID :], work[1, (h - first) * GRID :]
        earned, staked = wealth[h], stake[h]
        for g in range(GRID):
            heights[g] = earned[g] * keep + staked[g] - spare
            roots[g] = (exp(heights[g] * per_row) - 1) * _RECIPROCALS[g]
    m = 0.0
    for k in range(size):  # Start from the best single term, so that no term is above 1.
        m = max(m, work[1, k])
    logs, pulls = work[3], work[4]
    for _ in range(_NEWTON_STEPS):
        for g in range(GRID):
            logs[g] = n * log(1 + RATES[g] * m)
            pulls[g] = RATES[g] / (1 + RATES[g] * m)
        for at in range(0, size, GRID):
            heights, terms, slopes = work[0, at:], work[1, at:], work[2, at:]
            for g in range(GRID):
                terms[g] = exp(heights[g] - logs[g])
                slopes[g] = (terms[g] + 1e-290) * pulls[g]
        total = slope = 0.0
        for k in range(size):
            total += work[1, k]
            slope += work[2, k]
        if total <= 1:
            return m if m == 0 else max(0.0, m + math.log(total) * total / (rows * slope))
        excess = math.log(total)
        m += excess * total / (rows * slope) * (1 - 1e-9)
        if excess < 3e-3:
            break
    return m
