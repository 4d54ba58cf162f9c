"""The compression lemma for Gaussians on ℝ^d, with quadratic φ.

Each function is a term of Banerjee (2006), Lemma 1, in closed form: see docs/theory/lemma.md.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import within
from bayesbounds.core.rounding import EPSILON
from bayesbounds.errors import InputError

type _Pair = tuple[Floats, Floats]


@dataclass(frozen=True, init=False)
class Gaussian:
    """N(mean, variance). `variance` is one number, one per coordinate, or a covariance matrix."""

    mean: Floats
    variance: Floats

    def __init__(self, mean: ArrayLike, variance: ArrayLike = 1.0) -> None:
        centre, spread = _vector_and_form("mean", mean, "variance", variance)
        if not _least_eigenvalue(spread) > 0:
            raise InputError("A Gaussian's variance must be positive (definite).")
        object.__setattr__(self, "mean", centre)
        object.__setattr__(self, "variance", spread)


@dataclass(frozen=True, init=False)
class Quadratic:
    """φ(h) = linear·h − ½ h·curvature·h. `curvature` is shaped like a variance."""

    linear: Floats
    curvature: Floats

    def __init__(self, linear: ArrayLike, curvature: ArrayLike = 0.0) -> None:
        slope, form = _vector_and_form("linear", linear, "curvature", curvature)
        object.__setattr__(self, "linear", slope)
        object.__setattr__(self, "curvature", form)

    def expectation(self, under: Gaussian) -> float:
        """E φ(h) for h drawn from a Gaussian."""
        curvature, variance = _alike(self.curvature, under.variance)
        second = under.mean @ _times(curvature, under.mean) + (curvature * variance).sum()
        return float(self.linear @ under.mean - second / 2)


def gaussian_kl(posterior: Gaussian, prior: Gaussian) -> float:
    """KL(ρ‖π) for ρ = N(m, S) and π = N(m₀, S₀) in d dimensions, rounded up.

        KL = ((m − m₀)·S₀⁻¹(m − m₀) + tr(S₀⁻¹S) − d + ln det S₀ − ln det S)/2

    >>> round(gaussian_kl(Gaussian([3, 4]), Gaussian([0, 0])), 9)
    12.5
    """
    S, S0 = _alike(posterior.variance, prior.variance)
    shift = posterior.mean - prior.mean
    with np.errstate(over="ignore"):
        distance = (shift * _times(_inverse(S0), shift)).sum()
        if S0.ndim == 1:
            ratios, logs = S / S0, np.log(S) - np.log(S0)
            size = np.where(S == S0, 0, np.abs(np.log(S0)) + np.abs(logs) + ratios)
            spread, error = (ratios - 1 - logs).sum(), size.sum()
        else:
            trace, d = (_inverse(S0) * S).sum(), len(shift)
            spread = trace - d - _log_determinant(S) + _log_determinant(S0)
            error = (trace + distance + d) * _amplification(S, S0)
    return float((distance + spread) / 2 + 32 * EPSILON * (error + distance))


def gaussian_gibbs(phi: Quadratic, prior: Gaussian) -> Gaussian:
    """The distribution ρ ∝ π e^φ, at which the lemma is an equality.

    For π = N(m₀, S₀) and φ(h) = b·h − ½ h·A·h it is N(m₀ + S(b − A m₀), S), with
    S = (S₀⁻¹ + A)⁻¹, which must be positive definite.
    """
    A, S0 = _alike(phi.curvature, prior.variance)
    precision = _inverse(S0) + A
    if not _least_eigenvalue(precision) > 0:
        raise InputError("E e^φ must be finite: 1/variance + curvature must be positive.")
    S = _inverse(precision)
    return Gaussian(prior.mean + _times(S, phi.linear - _times(A, prior.mean)), S)


def gaussian_cumulant(phi: Quadratic, prior: Gaussian) -> float:
    """ln E_π e^φ, rounded up. By the lemma it is E φ − KL at the Gibbs posterior."""
    best = gaussian_gibbs(phi, prior)
    complexity = gaussian_kl(best, prior)
    absolute = Quadratic(np.abs(phi.linear), -np.abs(phi.curvature))
    logs = np.abs(np.log(np.diag(best.variance) if best.variance.ndim == 2 else best.variance))
    size = absolute.expectation(Gaussian(np.abs(best.mean), best.variance)) + complexity
    error = (abs(size) + (1 + logs).sum()) * _amplification(best.variance, prior.variance)
    return float(phi.expectation(best) - complexity + 256 * EPSILON * error)


def gaussian_slack(phi: Quadratic, posterior: Gaussian, prior: Gaussian) -> float:
    """KL(ρ‖π) + ln E_π e^φ − E_ρ φ, which is KL(ρ‖Gibbs)."""
    return gaussian_kl(posterior, gaussian_gibbs(phi, prior))


def _vector_and_form(first: str, vector: ArrayLike, second: str, form: ArrayLike) -> _Pair:
    entries = np.atleast_1d(within(first, vector, -1e150, 1e150))
    spread = within(second, form, -np.inf, np.inf, "()")
    size = entries.size
    if entries.ndim != 1 or size == 0 or spread.shape not in ((), (size,), (size, size)):
        raise InputError(
            f"{first} must be a flat vector, and {second} a number, a vector of that length or "
            f"a square matrix; got shapes {entries.shape} and {spread.shape}."
        )
    if spread.ndim < 2:
        return entries, np.broadcast_to(spread, size)
    if np.abs(spread - spread.T).max() > 1e-8 * np.abs(spread).max():
        raise InputError(f"{second} must be symmetric.")
    return entries, (spread + spread.T) / 2


def _alike(first: Floats, second: Floats) -> _Pair:
    """Two diagonals, or two matrices."""
    if len(first) != len(second):
        raise InputError(f"The dimensions must agree; got {len(first)} and {len(second)}.")
    if first.ndim == second.ndim:
        return first, second
    return (np.diag(first), second) if first.ndim == 1 else (first, np.diag(second))


def _times(form: Floats, vector: Floats) -> Floats:
    return form @ vector if form.ndim == 2 else form * vector


def _inverse(form: Floats) -> Floats:
    return np.asarray(np.linalg.inv(form), dtype=float) if form.ndim == 2 else 1 / form


def _log_determinant(matrix: Floats) -> float:
    return float(np.linalg.slogdet(matrix)[1])


def _least_eigenvalue(form: Floats) -> float:
    return float((np.linalg.eigvalsh(form) if form.ndim == 2 else form).min())


def _amplification(*forms: Floats) -> float:
    """How much factorising these matrices can magnify rounding errors."""
    return 1 + sum(
        len(form) * float(np.linalg.cond(form)) + abs(_log_determinant(form))
        for form in forms
        if form.ndim == 2
    )
