"""The PAC-Bayes margin bound for linear classifiers, with unit Gaussians around their weights."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr
from sklearn.utils.extmath import row_norms

from bayesbounds.certificate import ModelCertificate
from bayesbounds.core.arrays import Floats
from bayesbounds.core.binary_kl import best_rate, kl_upper
from bayesbounds.core.checks import failure_probability
from bayesbounds.core.gaussian import Gaussian, gaussian_kl
from bayesbounds.core.rounding import EPSILON, round_up
from bayesbounds.inequalities.kl import kl_constant, pac_bayes_kl
from bayesbounds.models.holdout import INDEPENDENT_ROWS, digest_of


@dataclass
class MarginBound:
    """The bound on some rows. Weights end with the intercept, as if each row ended with a 1.

    Attributes:
        signs: Each row's label, as ±1.
        priors: How many priors, all fixed without these rows, the choice is among.
    """

    rows: Any
    signs: Floats
    confidence: float
    priors: int = 1

    def __post_init__(self) -> None:
        self._signed_scales = self.signs / np.sqrt(row_norms(self.rows, squared=True) + 1)
        self._delta = failure_probability(self.confidence) / self.priors
        self._fixed = math.log(float(kl_constant(len(self.signs))) / self._delta)

    def margins(self, weights: Floats) -> Floats:
        return np.asarray((self.rows @ weights[:-1] + weights[-1]) * self._signed_scales)

    def along(self, direction: Floats) -> Floats:
        """The multiple of `direction` with the least bound, under a prior centred on 0."""
        unit = direction / (np.linalg.norm(direction) or 1)
        margins = self.margins(unit)
        lengths = np.geomspace(0.01, 10 * math.sqrt(len(self.signs)), 30)
        for _ in range(3):
            losses = [ndtr(-length * margins).mean() for length in lengths]
            best = int(np.argmin(kl_upper(losses, (lengths**2 / 2 + self._fixed) / len(margins))))
            length = lengths[best]
            lengths = np.geomspace(
                lengths[max(best - 1, 0)], lengths[min(best + 1, len(lengths) - 1)], 11
            )
        return np.asarray(length * unit)

    def minimise(self, start: Floats, centre: Floats) -> Floats:
        """Weights at a local minimum of the bound, under a prior around `centre`."""
        n = len(self.signs)

        def objective(weights: Floats) -> tuple[float, Floats]:
            margins, shift = self.margins(weights), weights - centre
            loss = float(ndtr(-margins).mean())
            budget = (float(shift @ shift) / 2 + self._fixed) / n
            rate = best_rate(loss, budget)
            pull = np.exp(-(margins**2) / 2) * self._signed_scales * (rate / math.sqrt(2 * math.pi))
            exponent = rate * loss + budget
            slope = math.exp(-exponent) / -math.expm1(-rate)
            gradient = slope * (shift - np.append(self.rows.T @ pull, pull.sum()))
            return n * math.expm1(-exponent) / math.expm1(-rate), gradient

        return np.asarray(
            minimize(
                objective,
                start,
                jac=True,
                method="L-BFGS-B",
                options={"maxiter": 200, "ftol": 1e-7},
            ).x
        )

    def certificate(self, weights: Floats, centre: Floats, *notes: str) -> ModelCertificate:
        """Where sign(w·x) errs, a draw from N(w, I) errs at least half the time."""
        length, n = float(np.linalg.norm(weights)), len(self.signs)
        margins = self.margins(weights)
        rounding = (len(weights) + 8) * EPSILON * length
        loss = min(round_up(float(ndtr(rounding - margins).mean()), 4096), 1.0)
        kl = gaussian_kl(Gaussian(weights), Gaussian(centre))
        stochastic = float(pac_bayes_kl(loss, n, kl, self._delta))
        return ModelCertificate(
            subject="model",
            method="margin",
            confidence=self.confidence,
            n=n,
            estimate=float(np.mean(margins <= 0)),
            bound=min(2 * stochastic, 1.0),
            vacuous=2 * stochastic >= 1,
            weights={"model": 1.0},
            kl=kl,
            assumptions=(INDEPENDENT_ROWS,),
            notes=notes,
            digest=digest_of(self._signed_scales),
            stochastic_bound=stochastic,
            scale=length,
        )
