"""The posterior that minimises each PAC-Bayes bound. It is always a Gibbs posterior.

For a fixed λ each bound is a linear term plus KL(ρ‖π), which by Banerjee (2006), Lemma 1, is least
at ρ ∝ π e^φ. A search proposes λ, and the theorem's own function then certifies the weights.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import FloatOrArray, Floats, broadcast
from bayesbounds.core.checks import number, prior_weights, whole_number, within
from bayesbounds.core.chernoff import E_MINUS_2
from bayesbounds.core.lemma import divergence, log_of
from bayesbounds.core.recipe import log_inverse
from bayesbounds.core.rounding import EPSILON, round_up
from bayesbounds.errors import InputError
from bayesbounds.inequalities.bernstein_freedman import pac_bayes_bernstein
from bayesbounds.inequalities.hoeffding_azuma import pac_bayes_azuma
from bayesbounds.inequalities.kl import pac_bayes_kl

_SCAN, _ZOOM, _ZOOMS, _VALLEYS = 64, 6, 9, 2
_MOST_RATES = 2000
_CELLS = 2**16


@dataclass(frozen=True)
class Posterior:
    """A posterior with its certificate.

    Attributes:
        weights: ρ.
        kl: KL(ρ‖π).
        loss: The observed loss, averaged under ρ.
        bound: An upper bound on the true loss averaged under ρ, in the same units.
    """

    weights: Floats
    kl: float
    loss: float
    bound: float


def best_kl_posterior(
    means: ArrayLike,
    n: int,
    delta: float,
    constant: str = "exact",
    *,
    prior: ArrayLike | None = None,
) -> Posterior:
    """The ρ with the least `pac_bayes_kl` bound, given each candidate's mean loss in [0, 1].

    It has the form ρ ∝ π e^{−t × mean}: see docs/theory/pac-bayes.md.

    >>> best_kl_posterior([0.10, 0.11, 0.30], n=500, delta=0.05).weights.round(2).tolist()
    [0.93, 0.07, 0.0]
    """
    steps = whole_number("n", n, 1)
    family = _Family(
        within("means", means, 0, 1),
        prior,
        lambda loss, _, kl: pac_bayes_kl(np.clip(loss, 0, 1), steps, kl, delta, constant),
    )
    return family.certify(family.scan(math.sqrt(steps), 700.0 * steps))


def best_azuma_posterior(
    totals: ArrayLike,
    squared_ranges: float,
    delta: float,
    c: float = 1.5,
    *,
    lam: float | None = None,
    prior: ArrayLike | None = None,
) -> Posterior:
    """The ρ with the least total loss plus `pac_bayes_azuma`, given each candidate's total.

    It has the form ρ ∝ π e^{−λ × total}, for `lam` or for the best λ of the grid.
    """
    spread = number("squared_ranges", squared_ranges, 0, np.inf, "()")
    family = _Family(
        totals, prior, lambda loss, _, kl: loss + pac_bayes_azuma(spread, kl, delta, c, lam=lam)
    )
    if lam is not None:
        return family.certify(number("lam", lam, 0, np.inf, "()"))
    confidence, log_ratio = float(log_inverse(delta)), math.log(number("c", c, 1, np.inf, "()"))
    most_kl = -math.log(family.prior[family.prior > 0].min())
    last = math.ceil(math.log(2 + (most_kl + 30) / confidence) / (2 * log_ratio))
    indices = np.arange(0, last + 1, 1 + last // _MOST_RATES)
    rates = math.sqrt(8 * confidence / spread) * np.exp(indices * log_ratio)
    return family.certify(rates[family.bounds(rates).argmin()])


def best_bernstein_posterior(
    totals: ArrayLike,
    variances: ArrayLike,
    n: int,
    delta: float,
    c: float = 1.1,
    *,
    lam: float | None = None,
    prior: ArrayLike | None = None,
) -> Posterior:
    """The ρ with the least total loss plus `pac_bayes_bernstein`, given totals and variances.

    For a fixed λ it is ρ ∝ π e^{−λ × total − (e − 2) λ² V}. On the grid it has that form with
    another weight on V.
    """
    spreads = within("variances", variances, 0, np.inf, "[)")
    pac_bayes_bernstein(spreads, n, 0, delta, c, lam=lam)  # Checks the theorem's conditions.

    def bound(loss: Floats, variance: Floats, kl: Floats) -> FloatOrArray:
        capped = np.minimum(variance, spreads.max())
        return loss + pac_bayes_bernstein(capped, n, kl, delta, c, lam=lam)

    if lam is not None:
        return _Family(totals, prior, bound, spreads, E_MINUS_2).certify(lam)
    # (1 + c) √((e − 2) V L) is the least, over t, of L/t + (1 + c)² (e − 2) V t/4.
    interior = _Family(totals, prior, bound, spreads, (1 + c) ** 2 * E_MINUS_2 / 4)
    slowest = math.sqrt(float(log_inverse(delta)) / n) / (1 + c)
    options = (
        interior.certify(interior.scan(min(slowest, 0.1), 4.0)),
        _Family(totals, prior, bound, spreads).certify(0.5),
    )
    return min(options, key=lambda option: option.bound)


class _Family:
    """The posteriors ρ ∝ π exp(−t × loss − penalty × t² × variance), for rates t."""

    def __init__(
        self,
        losses: ArrayLike,
        prior: ArrayLike | None,
        bound: Callable[[Floats, Floats, Floats], FloatOrArray],
        variances: FloatOrArray = 0.0,
        penalty: float = 0.0,
    ) -> None:
        self.losses = within("The candidates' losses", losses, -1e150, 1e150)
        if self.losses.ndim != 1 or not self.losses.size:
            raise InputError("The losses must be a list with one number for each candidate.")
        self.variances = broadcast(variances, self.losses)[0]
        self.prior = prior_weights("prior", prior, range(self.losses.size))
        self.bound, self.penalty = bound, penalty
        self._least = self.losses[self.prior > 0].min()
        self._excess = np.maximum(self.losses - self._least, 0)
        self._log_prior = log_of(self.prior)

    def certify(self, rate: float) -> Posterior:
        """The bound for the posterior at this rate, from its weights alone and rounded up."""
        weights = self._tilted(np.array([rate]))[0][0]
        weights /= weights.sum()
        loss, kl = (weights * self.losses).sum(), divergence(weights, self.prior)
        raised = loss + 64 * EPSILON * (weights * np.abs(self.losses)).sum()
        bound = self.bound(raised, round_up((weights * self.variances).sum(), 64), kl)
        return Posterior(weights, float(kl), float(loss), float(bound))

    def bounds(self, rates: Floats) -> Floats:
        """Nearly the bound at each rate."""
        pieces = np.array_split(rates, min(len(rates), 1 + len(rates) * self.losses.size // _CELLS))
        loss, variance, kl = np.concatenate([self._statistics(piece) for piece in pieces], axis=1)
        return np.asarray(self.bound(loss, variance, np.maximum(kl, 0)))

    def scan(self, slowest: float, fastest: float) -> float:
        """The best rate in a range: a coarse scan, then a closer look at its deepest valleys."""
        rates = np.geomspace(slowest, fastest, _SCAN)
        values = self.bounds(rates)
        padded = np.pad(values, 1, constant_values=np.inf)
        valleys = np.flatnonzero((values < padded[:-2]) & (values <= padded[2:]))
        centres = rates[valleys[np.argsort(values[valleys])[:_VALLEYS]]]
        reach = math.log(rates[1] / rates[0])
        for _ in range(_ZOOMS):
            trials = centres[:, None] * np.exp(np.linspace(-reach, reach, _ZOOM + 1)[1:-1])
            values = self.bounds(trials.ravel()).reshape(trials.shape)
            centres, reach = trials[range(len(trials)), values.argmin(axis=1)], reach * 2 / _ZOOM
        return float(centres[values.min(axis=1).argmin()])

    def _tilted(self, rates: Floats) -> tuple[Floats, Floats]:
        """Weights scaled to a largest of 1, and the logarithm of that scale."""
        logits = np.multiply.outer(-rates, self._excess)
        logits += self._log_prior
        if self.penalty:
            logits -= np.multiply.outer(self.penalty * rates**2, self.variances)
        top = logits.max(axis=1)
        logits -= top[:, None]
        np.maximum(logits, -600, out=logits)  # Underflow is slow.
        np.exp(logits, out=logits)
        logits *= self.prior > 0
        return logits, top

    def _statistics(self, rates: Floats) -> Floats:
        weights, top = self._tilted(rates)
        mass = weights.sum(axis=1)
        excess = np.einsum("ij,j->i", weights, self._excess) / mass
        variance = np.einsum("ij,j->i", weights, self.variances) / mass
        kl = -rates * (excess + self.penalty * rates * variance) - top - np.log(mass)
        return np.array([self._least + excess, variance, kl])
