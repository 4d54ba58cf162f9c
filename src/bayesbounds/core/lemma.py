"""The compression lemma on a finite set: E_ρ φ ≤ KL(ρ‖π) + ln E_π e^φ.

The source is Banerjee, "On Bayesian Bounds" (2006), section 2. It writes Q for the
posterior and P for the prior, which are ρ and π here, as in the rest of the library.

Distributions lie along the last axis, and leading axes broadcast. A missing prior is uniform.
"""

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import FloatOrArray, Floats, broadcast, unwrap
from bayesbounds.core.checks import number, within
from bayesbounds.core.rounding import EPSILON, round_up
from bayesbounds.core.search import bisect
from bayesbounds.errors import InputError

_SUM_TOLERANCE = 1e-6
_SUM_ERROR = 64 * EPSILON  # Logarithms and a pairwise sum, relative to the terms' sizes.


def kl_divergence(posterior: ArrayLike, prior: ArrayLike | None = None) -> FloatOrArray:
    """KL(ρ‖π) = Σ ρ ln(ρ/π), rounded up. It is infinite if ρ has mass where π has none.

    >>> round(kl_divergence([1, 0, 0, 0]), 6)
    1.386294
    """
    rho = probabilities("posterior", posterior)
    return unwrap(divergence(rho, _prior(prior, rho)))


def cumulant(phi: ArrayLike, prior: ArrayLike | None = None) -> FloatOrArray:
    """f(φ) = ln E_π e^φ, rounded up. φ may be −∞.

    It is the convex function f of Banerjee (2006), section 2, whose conjugate is KL.
    """
    values = _potential(phi)
    log_prior = log_of(_prior(prior, values))
    total = log_sum_exp(values + log_prior)
    with np.errstate(invalid="ignore"):
        largest = np.where(np.isfinite(log_prior), -log_prior, 0).max(axis=-1)
        raised = total + _SUM_ERROR * (1 + np.abs(total) + largest)
    return unwrap(np.where(np.isfinite(total), raised, total))


def gibbs_posterior(phi: ArrayLike, prior: ArrayLike | None = None) -> Floats:
    """The distribution ρ ∝ π e^φ, at which the lemma is an equality.

    Its density is g = e^{φ − f(φ)} in Banerjee (2006), section 2.

    >>> gibbs_posterior(np.log([1, 3])).round(2).tolist()
    [0.25, 0.75]
    """
    values = _potential(phi)
    return np.exp(_log_gibbs(values, _prior(prior, values)))


def compression_bound(
    phi: ArrayLike, posterior: ArrayLike, prior: ArrayLike | None = None
) -> FloatOrArray:
    """KL(ρ‖π) + ln E_π e^φ, rounded up: an upper bound on E_ρ φ.

    It holds for any φ and any two distributions: Banerjee (2006), Lemma 1, equation (1).

    >>> round(compression_bound([1, 0], posterior=[1, 0]), 4)
    1.3133
    """
    _prior(posterior, _potential(phi), "posterior")
    complexity = np.asarray(kl_divergence(posterior, prior))
    with np.errstate(invalid="ignore"):
        total = complexity + cumulant(phi, prior)
    return unwrap(np.where(np.isinf(complexity), np.inf, round_up(total, 2)))


def slack(phi: ArrayLike, posterior: ArrayLike, prior: ArrayLike | None = None) -> FloatOrArray:
    """KL(ρ‖π) + ln E_π e^φ − E_ρ φ, which is KL(ρ‖Gibbs) and Fenchel's duality gap.

    It is the difference between the two sides of Banerjee (2006), equation (1).
    """
    values = _potential(phi)
    rho = _prior(posterior, values, "posterior")
    log_gibbs = _log_gibbs(values, _prior(prior, values))
    with np.errstate(invalid="ignore"):
        terms = np.where(rho > 0, rho * (log_of(rho) - log_gibbs), 0)
    return unwrap(np.maximum(terms.sum(axis=-1), 0))


def fenchel_potential(posterior: ArrayLike, prior: ArrayLike | None = None) -> Floats:
    """The φ = ln(ρ/π) that attains KL(ρ‖π) = sup over φ of E_ρ φ − cumulant(φ).

    KL and the cumulant are convex conjugates; this map and `gibbs_posterior` are their gradients.
    See Banerjee (2006), equations (2) and (3). ρ must have no mass where π has none.
    """
    rho = probabilities("posterior", posterior)
    with np.errstate(invalid="ignore"):
        phi = np.where(rho > 0, log_of(rho) - log_of(_prior(prior, rho)), -np.inf)
    if np.isposinf(phi).any():
        raise InputError("The posterior must have no mass where the prior has none.")
    return phi


def max_entropy_posterior(
    losses: ArrayLike, expected_loss: float, prior: ArrayLike | None = None
) -> Floats:
    """The ρ of least KL(ρ‖π) among those with E_ρ loss = `expected_loss`: a Gibbs posterior.

    It is ρ ∝ π e^{−t × loss}, for the one t that gives this mean. Banerjee (2006) discusses it in
    section 6.4, and docs/theory/lemma.md has the proof.

    >>> max_entropy_posterior([0, 1], 0.2).round(6).tolist()
    [0.8, 0.2]
    """
    values = within("losses", losses, -np.inf, np.inf, "()")
    pi = _prior(prior, values)
    if values.ndim != 1 or pi.ndim != 1:
        raise InputError("losses and prior must be one-dimensional.")
    least, most = values[pi > 0].min(), values[pi > 0].max()
    target = number("expected_loss (a mean of the losses)", expected_loss, least, most)
    if target in (least, most):
        return gibbs_posterior(np.where(values == target, 0, -np.inf), pi)
    centred = np.where(pi > 0, values - target, 0) / (most - least)

    def tilted(reach: Floats) -> Floats:
        return np.exp(_log_gibbs(np.sinh(reach) * centred, pi))

    return tilted(bisect(lambda at: np.asarray((tilted(at) * centred).sum() > 0), -700, 700, 64)[1])


def probabilities(name: str, weights: ArrayLike) -> Floats:
    """Checked distributions along the last axis."""
    values = np.ascontiguousarray(within(name, weights, 0, 1))
    totals = values.sum(axis=-1, keepdims=True)
    wrong = totals[np.abs(totals - 1) > _SUM_TOLERANCE]
    if wrong.size:
        raise InputError(f"{name} must sum to 1; it sums to {wrong[0]:g}.")
    return np.asarray(values / totals)


def divergence(rho: Floats, pi: Floats) -> Floats:
    """KL(ρ‖π) rounded up, unchecked. π may sum to less than 1."""
    log_rho, log_pi = log_of(rho), log_of(pi)
    with np.errstate(invalid="ignore"):
        terms = log_rho - log_pi + _SUM_ERROR * (1 - log_rho - log_pi)
        total = np.where(rho > 0, rho * terms, 0).sum(axis=-1)
    return np.asarray(np.maximum(total, 0))


def log_of(values: Floats) -> Floats:
    """The logarithm, with ln 0 = −∞."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_sum_exp(values: Floats) -> Floats:
    """ln Σ e^x along the last axis."""
    top = values.max(axis=-1, keepdims=True)
    shift = np.where(np.isfinite(top), top, 0)
    with np.errstate(over="ignore"):
        return log_of(np.exp(values - shift).sum(axis=-1)) + shift[..., 0]


def _potential(phi: ArrayLike) -> Floats:
    return np.ascontiguousarray(within("phi", phi, -np.inf, np.inf, "[)"))


def _prior(prior: ArrayLike | None, beside: Floats, name: str = "prior") -> Floats:
    count = beside.shape[-1] if beside.ndim else 0
    if count == 0:
        raise InputError("The lemma needs at least one candidate.")
    pi = np.full(count, 1 / count) if prior is None else probabilities(name, prior)
    if pi.shape[-1] != count:
        raise InputError(f"{name} has {pi.shape[-1]} weights for {count} candidates.")
    broadcast(pi, beside)
    return pi


def _log_gibbs(phi: Floats, pi: Floats) -> Floats:
    top = np.where(pi > 0, phi, -np.inf).max(axis=-1, keepdims=True)
    if not np.isfinite(top).all():
        raise InputError("phi must be finite somewhere that the prior has mass.")
    with np.errstate(over="ignore", invalid="ignore"):
        logits = np.where(pi > 0, phi - top + log_of(pi), -np.inf)
    return logits - log_sum_exp(logits)[..., None]
