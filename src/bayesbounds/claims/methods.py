"""The ways to bound every column of a sample at once. Each rests on one event of chance 1 − δ."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesbounds.core.arrays import FloatOrArray, Floats
from bayesbounds.core.binary_kl import kl_lower
from bayesbounds.core.lemma import log_of
from bayesbounds.core.rounding import EPSILON, round_down, round_up
from bayesbounds.errors import InputError
from bayesbounds.inequalities import bernstein_freedman, hoeffding_azuma, kl, posteriors
from bayesbounds.inequalities.gaffke import Tails, is_small, lower_bounds
from bayesbounds.inequalities.localised import localised_weights, lower_levels
from bayesbounds.inequalities.power_sums import Bins

_MEAN_ERROR = 1e-13
_IMPLAUSIBLE = 1e-9


@dataclass(frozen=True)
class Sample:
    """n rows of K values in [0, 1].

    Attributes:
        sums: Their `power_sums`.
        fold: Adds a statistic over all blocks of rows, going over the values again if it must.
        in_memory: Whether `fold` is cheap.
    """

    sums: Floats
    fold: Callable[[Callable[[Floats], Floats]], Floats]
    in_memory: bool

    @property
    def n(self) -> int:
        return int(self.sums[0, 0])

    @property
    def means(self) -> Floats:
        return np.asarray(np.clip(self.sums[1] / self.n, 0, 1))

    def binned(self, bins: Bins) -> Floats:
        return self.fold(bins.sums)


@dataclass(frozen=True)
class BoundTerms:
    """What to bound.

    Attributes:
        prior: It may sum to less than 1.
        variance: For Bernstein, a sure bound on one value's variance.
        anytime: For betting, whether the number of rows may depend on the data. The values may
            then be above 1.
    """

    prior: Floats
    delta: float
    mixture: bool = False
    variance: float = 0.25
    anytime: bool = False


@dataclass(frozen=True)
class Bounds:
    """Lower bounds on each column's true mean and, if asked for, on the best mixture's.

    `prior` holds the weights that were used, if the method chose them itself.
    """

    each: Floats
    mixture: float = 0.0
    weights: Floats | None = None
    prior: Floats | None = None


def exact_tail(sample: Sample, terms: BoundTerms) -> Bounds:
    alpha = round_down(terms.prior * terms.delta)
    return Bounds(lower_bounds(sample.sums, alpha, sample.binned, sample.in_memory))


def localised(sample: Sample, terms: BoundTerms) -> Bounds:
    """The exact tail under the localised prior, over the columns that have prior weight.

    Those must be all the candidates that were tried.
    """
    tried, delta = terms.prior > 0, terms.delta
    if tried.sum() == 1 or delta >= 1 / 2:
        return exact_tail(sample, terms)
    tails = Tails(sample.sums, sample.binned, sample.in_memory)
    levels, bounds = np.zeros((2, len(tried)))

    def spread(values: Floats) -> Floats:
        everywhere = np.zeros(len(tried))
        everywhere[tried] = values
        return everywhere

    def lower(alpha: Floats) -> Floats:
        """Each column's bound at the highest level so far, which is worked out only once."""
        fresh = np.where(spread(alpha) > levels, spread(alpha), 0)
        np.maximum(levels, fresh, out=levels)
        return np.maximum(bounds, tails.lower_bounds(fresh), out=bounds)[tried]

    weights = localised_weights(sample.means[tried], sample.n, delta, lower)
    alpha = lower_levels(weights, delta)
    if is_small(sample.sums):
        each = lower_bounds(sample.sums, spread(alpha), sample.binned, sample.in_memory)
    else:
        each = spread(lower(alpha))
    return Bounds(each, prior=spread(weights))


def betting(sample: Sample, terms: BoundTerms) -> Bounds:
    from bayesbounds.inequalities import betting

    wealth, n = sample.fold(betting.log_wealth), sample.n
    alpha = terms.delta * terms.prior  # Not δ/K: the data may have picked who is shown.
    weights = betting.anytime_weights() if terms.anytime else betting.planned_weights(n, alpha)
    stakes = betting.stakes(terms.prior, weights, terms.delta)
    each = betting.candidate_bounds(wealth, n, stakes)
    return (
        Bounds(each, *betting.mixture_bound(wealth, n, stakes)) if terms.mixture else Bounds(each)
    )


def pac_bayes_kl(sample: Sample, terms: BoundTerms) -> Bounds:
    losses, n, delta = _losses(sample), sample.n, terms.delta
    return _from_losses(
        terms,
        kl.pac_bayes_kl(losses, n, _point_kl(terms), delta),
        lambda: posteriors.best_kl_posterior(losses, n, delta, prior=terms.prior),
    )


def pac_bayes_azuma(sample: Sample, terms: BoundTerms) -> Bounds:
    totals, n, delta = _losses(sample) * sample.n, sample.n, terms.delta
    return _from_losses(
        terms,
        totals + hoeffding_azuma.pac_bayes_azuma(n, _point_kl(terms), delta),
        lambda: posteriors.best_azuma_posterior(totals, n, delta, prior=terms.prior),
        rows=n,
    )


def pac_bayes_bernstein(sample: Sample, terms: BoundTerms) -> Bounds:
    totals, n, delta = _losses(sample) * sample.n, sample.n, terms.delta
    seen = np.clip(sample.sums[2] / n - sample.means**2, 0, 1)[terms.prior > 0]
    if np.any(kl_lower(seen, np.log(len(seen) / _IMPLAUSIBLE) / n) > terms.variance + 1e-12):
        raise InputError("The scores vary far more than --variance-bound allows. Raise it.")
    variance = round_up(n * min(terms.variance, 0.25))
    return _from_losses(
        terms,
        totals + bernstein_freedman.pac_bayes_bernstein(variance, n, _point_kl(terms), delta),
        lambda: posteriors.best_bernstein_posterior(totals, variance, n, delta, prior=terms.prior),
        rows=n,
    )


METHODS: dict[str, Callable[[Sample, BoundTerms], Bounds]] = {
    method.__name__.replace("_", "-"): method
    for method in (
        localised,
        exact_tail,
        betting,
        pac_bayes_kl,
        pac_bayes_azuma,
        pac_bayes_bernstein,
    )
}


def _losses(sample: Sample) -> Floats:
    return np.minimum(1 - sample.means + _MEAN_ERROR, 1)


def _point_kl(terms: BoundTerms) -> Floats:
    return round_up(EPSILON - log_of(terms.prior))


def _from_losses(
    terms: BoundTerms, each: FloatOrArray, best: Callable[[], posteriors.Posterior], rows: int = 1
) -> Bounds:
    """Lower bounds on scores from upper bounds on losses, which are totals over `rows`."""
    scores = np.maximum(1 - round_up(np.asarray(each) / rows) - EPSILON, 0)
    if not terms.mixture:
        return Bounds(scores)
    posterior = best()
    return Bounds(scores, max(1 - round_up(posterior.bound / rows) - EPSILON, 0), posterior.weights)
