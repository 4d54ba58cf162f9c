"""The comparison lemma: independent Bernoulli steps are the worst case for a convex function."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import within
from bayesbounds.core.rounding import EPSILON, SMALLEST
from bayesbounds.errors import InputError

MOST_STEPS = 100_000


def bernoulli_bound(f: Callable[[Floats], ArrayLike], means: ArrayLike) -> float:
    """An upper bound on E f(X_1 + … + X_n), where X_i in [0, 1] has E[X_i | past] = means[i].

    f must be convex on [0, n] and take arrays; the means must not be random. The bound is
    E f of a sum of independent Bernoulli variables, rounded up. n is at most 100,000.

    Tolstikhin, "PAC-Bayesian Inequalities for Martingales" (slides, 2013), "Lemma (Seldin et al.,
    2012)", for a function of the sum.

    >>> round(bernoulli_bound(lambda total: total**2, [0.5, 0.5]), 9)
    1.5
    """
    chances = within("means", means, 0, 1)
    if chances.ndim != 1 or not 1 <= chances.size <= MOST_STEPS:
        raise InputError(f"means must be a list of 1 to {MOST_STEPS:,} numbers, one for each step.")
    n = chances.size
    halves = np.arange(2 * n + 1) / 2
    sampled = within("f's values", f(halves), -np.inf, np.inf, "()")
    if sampled.shape != halves.shape:
        raise InputError("f must return one value for each value of the sum.")
    sizes = np.abs(sampled)
    if np.any(np.diff(sampled, 2) < -1e-9 * (sizes[:-2] + sizes[2:] + sizes[1:-1])):
        raise InputError("f must be convex on [0, n].")
    law = _law_of_sum(chances)
    error = (4 * n + 64) * EPSILON * (law * sizes[::2]).sum() + n * n * SMALLEST * sizes.max()
    return float((law * sampled[::2]).sum() + error)


def _law_of_sum(chances: Floats) -> Floats:
    if chances.size == 1:
        return np.array([1 - chances[0], chances[0]])
    half = chances.size // 2
    return np.asarray(np.convolve(_law_of_sum(chances[:half]), _law_of_sum(chances[half:])))
