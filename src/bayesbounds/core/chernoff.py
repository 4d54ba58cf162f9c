"""Chernoff's method: if ln E e^{λξ} ≤ ψ(λ), then P(ξ ≥ t) ≤ e^{−ψ*(t)}.

The source is Tolstikhin, "PAC-Bayesian Inequalities for Martingales" (slides, 2013), Part II, which
names its results and does not number them. Its F(λ) is e^{ψ(λ)} here.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import FloatOrArray, Floats, unwrap
from bayesbounds.core.checks import number, within
from bayesbounds.core.recipe import log_inverse
from bayesbounds.core.rounding import EPSILON, SMALLEST, round_up
from bayesbounds.core.search import golden_minimum
from bayesbounds.errors import InputError

E_MINUS_2 = 0.7182818284590453  # Rounded up.

_LOG_REACH = 300.0
_SEARCH_STEPS = 90
_SERIES = [1 / math.factorial(power) for power in range(16, 1, -1)]


@dataclass(frozen=True)
class Cgf:
    """A convex upper bound ψ(λ) on ln E e^{λξ}, true for 0 < λ ≤ `largest`.

    `psi` takes and returns arrays, and is trusted to 16 units in the last place.
    """

    psi: Callable[[Floats], Floats]
    largest: float = math.inf


def hoeffding(squared_ranges: ArrayLike) -> Cgf:
    """ψ(λ) = λ² R/8, for centred steps in [a_i, b_i], with R = Σ (b_i − a_i)².

    Tolstikhin (2013), "Lemma (Hoeffding, 1963)", summed over the steps.
    """
    R = within("squared_ranges", squared_ranges, 0, np.inf, "[)")
    return Cgf(lambda lam: lam * R * lam / 8)


def bennett(variance: ArrayLike) -> Cgf:
    """ψ(λ) = (e^λ − λ − 1) V, for centred steps at most 1 whose variances sum to V.

    Tolstikhin (2013), "Lemma (Bennett, 1962)", summed over the steps.
    """
    V = within("variance", variance, 0, np.inf, "[)")

    def psi(lam: Floats) -> Floats:
        growth = np.where(lam < 0.5, np.polyval(_SERIES, lam) * lam * lam, np.expm1(lam) - lam)
        return np.where(V == 0, 0.0, growth * V)

    return Cgf(psi)


def e_minus_two(variance: ArrayLike) -> Cgf:
    """ψ(λ) = (e − 2) λ² V for λ ≤ 1: Bennett's form, relaxed to a parabola.

    Tolstikhin (2013), the line after "Lemma (Bennett, 1962)". The steps are as in `bennett`.
    """
    V = within("variance", variance, 0, np.inf, "[)")
    return Cgf(lambda lam: E_MINUS_2 * lam * V * lam, largest=1)


def deviation_at(cgf: Cgf, lam: Floats, budget: Floats) -> Floats:
    """(budget + ψ(λ))/λ, rounded up: the recipe for φ = λξ − ψ(λ), whose M is 1."""
    return round_up((budget + round_up(cgf.psi(lam))) / lam, 4)


def conjugate(cgf: Cgf | Callable[[Floats], Floats], t: ArrayLike) -> FloatOrArray:
    """ψ*(t), the supremum of λt − ψ(λ) over λ ≥ 0, rounded down.

    >>> round(conjugate(lambda lam: lam**2 / 2, 3), 9)
    4.5
    """
    bound, level = _as_cgf(cgf), within("t", t, -np.inf, np.inf, "()")

    def shortfall(lam: Floats) -> Floats:
        gain = np.minimum(lam * level, np.finfo(float).max)
        return round_up(bound.psi(lam)) - gain + 2 * EPSILON * np.abs(gain)

    return unwrap(np.maximum(-round_up(_least(shortfall, bound), 2), 0))


def chernoff_tail(cgf: Cgf | Callable[[Floats], Floats], t: ArrayLike) -> FloatOrArray:
    """e^{−ψ*(t)}, rounded up: an upper bound on P(ξ ≥ t).

    Tolstikhin (2013), "Concentration inequalities: Chernoff's method".
    """
    return unwrap(np.minimum(round_up(np.exp(-np.asarray(conjugate(cgf, t)))) + SMALLEST, 1))


def chernoff_deviation(cgf: Cgf | Callable[[Floats], Floats], delta: ArrayLike) -> FloatOrArray:
    """The least t that Chernoff's method gives for P(ξ > t) ≤ δ, rounded up.

    It is the least (ln(1/δ) + ψ(λ))/λ. ψ must not depend on the data, since the best λ is taken.

    >>> round(chernoff_deviation(hoeffding(100), 0.05), 4)
    12.2387
    """
    bound, budget = _as_cgf(cgf), log_inverse(delta)
    return unwrap(_least(lambda lam: deviation_at(bound, lam, budget), bound))


def _as_cgf(cgf: Cgf | Callable[[Floats], Floats]) -> Cgf:
    return cgf if isinstance(cgf, Cgf) else Cgf(cgf)


def _least(objective: Callable[[Floats], Floats], cgf: Cgf) -> Floats:
    """The objective at the best λ allowed."""
    top = min(math.log(number("largest", cgf.largest, 0, np.inf, "(]")), _LOG_REACH)

    def at(log_lam: Floats) -> Floats:
        return objective(np.minimum(np.exp(log_lam), cgf.largest))

    with np.errstate(all="ignore"):
        least = at(golden_minimum(at, top - 2 * _LOG_REACH, top, _SEARCH_STEPS))
    if np.isnan(least).any():
        raise InputError("psi must be a number for small λ > 0; it gave NaN.")
    return least
