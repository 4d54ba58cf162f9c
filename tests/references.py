"""Slow, exact answers, computed without the library."""

import itertools
import math

import mpmath as mp
import numpy as np

mp.mp.dps = 60


def kl(q, p):
    q, p = mp.mpf(q), mp.mpf(p)
    if q == p:
        return mp.mpf(0)
    if p <= 0 or p >= 1:
        return mp.inf
    ones = q * mp.log(q / p) if q else 0
    return ones + ((1 - q) * (mp.log1p(-q) - mp.log1p(-p)) if q < 1 else 0)


def kl_inverse(q, budget, end):
    """The furthest p toward `end` (0 or 1) with kl(q‖p) ≤ budget."""
    inside, outside = mp.mpf(q), mp.mpf(end)
    for _ in range(130):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if kl(q, middle) <= budget else (inside, middle)
    return inside


def dirichlet_tail(values, m):
    """P(Σ D_i x_i ≤ m) for flat Dirichlet weights on the values and a zero, by recursion."""
    offsets = np.append(values, 0.0) - m
    below, above = offsets[offsets < 0], offsets[offsets >= 0]
    # The table is filled one anti-diagonal at a time; entry k has used k of the values above.
    chances = np.zeros(len(above) + 1)
    chances[0] = 1
    for diagonal in range(len(below) + len(above) - 1 if len(below) else 0):
        k = np.arange(max(0, diagonal - len(below) + 1), min(len(above), diagonal + 1))
        a, b = below[diagonal - k], above[k]
        chances[k + 1] = (b * chances[k + 1] - a * chances[k]) / (b - a)
    return chances[-1]


def samples_of(points, n):
    """Every multiset of n of these points, as (counts, values)."""
    for chosen in itertools.combinations_with_replacement(range(len(points)), n):
        yield np.bincount(chosen, minlength=len(points)), np.array(points)[list(chosen)]


def multinomial(counts, law):
    ways = math.factorial(sum(counts)) / math.prod(map(math.factorial, counts))
    return ways * np.prod(np.asarray(law) ** counts, axis=-1)


def plausible(failures, runs, delta):
    """Whether this many failures could come from a rate of δ, but for one seed in a thousand."""
    from scipy.stats import binom

    return binom.sf(failures - 1, runs, delta) > 1e-3
