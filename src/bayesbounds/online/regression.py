"""Bayesian linear regression: Bayes' rule under log loss, with a continuum of experts."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.checks import number, within
from bayesbounds.core.gaussian import Gaussian, Quadratic, gaussian_kl
from bayesbounds.core.jit import kernel
from bayesbounds.core.rounding import EPSILON
from bayesbounds.errors import InputError
from bayesbounds.online.losses import LARGEST_VALUE
from bayesbounds.online.rules.bayes_linear import absorb
from bayesbounds.online.scorecard import Regret

_absorb = kernel(work=lambda mean, root, *_: 10.0 + root.size)(absorb)


class BayesianLinearRegression:
    """Predicts y from features x with the density N(w·x, noise), averaged over the posterior on w.

    On any sequence, its total log loss is at most E_Q L + KL(Q‖prior) for every Gaussian Q, with
    equality at the posterior.

    Args:
        prior: The prior on w.
        noise: The known variance of y around w·x.

    >>> model = BayesianLinearRegression(Gaussian([0, 0]), noise=0.25)
    >>> model.update([1, 2], 3.0)
    >>> regret, bound = model.regret_against(model.posterior)
    >>> round(bound - regret, 9)
    0.0
    """

    def __init__(self, prior: Gaussian, noise: float = 1.0) -> None:
        self.prior, self.noise = prior, number("noise", noise, 1e-100, 1e100)
        covariance = prior.variance if prior.variance.ndim == 2 else np.diag(prior.variance)
        self._mean = prior.mean.copy()
        self._root = np.ascontiguousarray(np.linalg.cholesky(covariance).T)
        self._moments = np.zeros((len(self._mean) + 1,) * 2)
        self.rounds, self.total_loss = 0, 0.0

    @property
    def posterior(self) -> Gaussian:
        return Gaussian(self._mean.copy(), self._root.T @ self._root)

    def predict(self, x: ArrayLike) -> tuple[float, float]:
        """The predictive mean and variance."""
        features = self._checked(x)
        return float(self._mean @ features), self.noise + float(
            np.square(self._root @ features).sum()
        )

    def update(self, x: ArrayLike, y: float) -> None:
        """Add a round's log loss, and apply Bayes' rule."""
        features, outcome = self._checked(x), number("y", y, -LARGEST_VALUE, LARGEST_VALUE)
        error = outcome - float(self._mean @ features)
        variance = _absorb(
            self._mean, self._root, self.noise, 0.0, features, error, np.empty_like(features)
        )
        self.total_loss += (math.log(2 * math.pi * variance) + error * error / variance) / 2
        self._moments += np.outer(*[np.append(features, outcome)] * 2)
        self.rounds += 1

    def regret_against(self, q: Gaussian) -> Regret:
        """The total log loss less that of a predictor drawn from q, and its bound, KL(q‖prior)."""
        scaled, bound = self._moments / self.noise, gaussian_kl(q, self.prior)
        fit = Quadratic(scaled[-1, :-1], scaled[:-1, :-1]).expectation(q)
        constant = (self.rounds * math.log(2 * math.pi * self.noise) + scaled[-1, -1]) / 2
        rounding = (self.rounds + 64) * EPSILON * (abs(self.total_loss) + abs(fit) + abs(constant))
        return Regret(float(self.total_loss - constant + fit), float(bound + rounding))

    def _checked(self, x: ArrayLike) -> np.ndarray:
        features = np.array(within("x", x, -LARGEST_VALUE, LARGEST_VALUE))
        if features.shape != self._mean.shape:
            raise InputError(f"x must have {len(self._mean)} features; got shape {features.shape}.")
        return features
