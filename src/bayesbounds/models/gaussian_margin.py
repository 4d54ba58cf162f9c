"""The PAC-Bayes margin bound for linear classifiers, with unit Gaussians around their weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr
from sklearn.utils.extmath import row_norms

from bayesbounds.certificate import ModelCertificate
from bayesbounds.claims.budget import Budget
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.binary_kl import best_rate, kl_upper
from bayesbounds.core.gaussian import Gaussian, gaussian_kl
from bayesbounds.core.rounding import EPSILON, round_up
from bayesbounds.inequalities.kl import kl_constant, pac_bayes_kl
from bayesbounds.models.holdout import INDEPENDENT_ROWS, digest_of

_NEAR = 6.0  # Past this margin, a row's loss is within 1e-9 of 0 or 1.
_LEAST_GAIN = 1e-4
_MOST_ROUNDS = 6


@dataclass
class MarginBound:
    """The bound on some rows. Weights end with the intercept, as if each row ended with a 1.

    Attributes:
        rows: An array, or a sparse matrix without repeated indices.
        signs: Each row's label, as ±1.
        priors: How many priors, all fixed without these rows, the choice is among.
    """

    rows: Any
    signs: Floats
    confidence: float
    priors: int = 1

    def __post_init__(self) -> None:
        squares = row_norms(self.rows, squared=True) if len(self.signs) else 0
        self._signed_scales = self.signs / np.sqrt(squares + 1)
        self._budget = Budget.of(self.confidence)
        self._delta = self._budget.split("margin")["margin"].spend_on_each(self.priors)
        self._fixed = math.log(float(kl_constant(max(len(self.signs), 1))) / self._delta)

    def on(self, places: Ints | slice) -> MarginBound:
        """The bound on these rows alone."""
        if isinstance(places, slice):
            return self
        return replace(self, rows=self.rows[places], signs=self.signs[places])

    def margins(self, weights: Floats) -> Floats:
        """y w·x/‖x‖ for each row."""
        return np.asarray((self.rows @ weights[:-1] + weights[-1]) * self._signed_scales)

    def certificate(self, w: Floats, w_0: Floats, *notes: str) -> ModelCertificate:
        """With probability 1 − δ, for all w at once, the error rate of sign(w·x) is at most

            2 kl_upper(mean Φ(−y w·x/‖x‖), (‖w − w_0‖²/2 + ln(J ξ(n)/δ))/n),

        for n independent rows, and w_0 among J prior means that were fixed without them. The inner
        term is PAC-Bayes-kl (Banerjee 2006, Theorem 1) for ρ = N(w, I) and π = N(w_0, I). Where
        sign(w·x) errs, a draw from ρ errs at least half the time. See docs/theory/votes.md,
        equation 3.
        """
        length, n, margins = float(np.linalg.norm(w)), len(self.signs), self.margins(w)
        kl, stochastic = gaussian_kl(Gaussian(w), Gaussian(w_0)), 1.0
        if n:
            rounding = (len(w) + 8) * EPSILON * length
            loss = min(round_up(float(ndtr(rounding - margins).mean()), 4096), 1.0)
            stochastic = float(pac_bayes_kl(loss, n, kl, self._delta))
        return ModelCertificate(
            subject="model",
            method="margin",
            confidence=self.confidence,
            n=n,
            estimate=float(np.sum(margins <= 0) / max(n, 1)),
            bound=min(2 * stochastic, 1.0),
            vacuous=2 * stochastic >= 1,
            weights={"model": 1.0},
            kl=kl,
            assumptions=(INDEPENDENT_ROWS,),
            notes=notes,
            digest=digest_of(self._signed_scales),
            shares=self._budget.shares,
            stochastic_bound=stochastic,
            scale=length,
        )

    def along(self, direction: Floats) -> Floats:
        """The multiple of `direction` with the least bound, under a prior centred on 0."""
        unit = direction / (np.linalg.norm(direction) or 1)
        margins = self.margins(unit)
        lengths = np.geomspace(0.01, 10 * math.sqrt(len(self.signs)), 30)
        for _ in range(3):
            losses = [_total_loss(length * margins) / len(margins) for length in lengths]
            best = int(np.argmin(kl_upper(losses, (lengths**2 / 2 + self._fixed) / len(margins))))
            length = lengths[best]
            lengths = np.geomspace(
                lengths[max(best - 1, 0)], lengths[min(best + 1, len(lengths) - 1)], 11
            )
        return np.asarray(length * unit)

    def best_stretch(self, direction: Floats, stretches: Sequence[float]) -> tuple[Floats, Floats]:
        """Weights with a low bound, and the stretch of `direction` that is their prior's mean.

        It starts from the longest stretch, and stops at the first that does no better.
        """
        best = math.inf, direction, direction
        for stretch in sorted(stretches, reverse=True):
            centre = stretch * direction
            value, weights = self.minimise(centre, centre, to_beat=best[0])
            if value >= best[0]:
                break
            best = value, weights, centre
        return best[1:]

    def minimise(self, start: Floats, centre: Floats, to_beat: float = 1) -> tuple[float, Floats]:
        """About the least bound near `start` under a prior around `centre`, and its weights.

        Only rows near the boundary are visited. They are chosen again while the weights move far.
        """
        near, weights = np.zeros(len(self.signs), bool), start
        for _ in range(_MOST_ROUNDS):
            margins, before = self.margins(weights), weights
            near |= np.abs(margins) < _NEAR
            lost = int(np.count_nonzero(~near & (margins < 0)))
            value, weights = self._descend(np.flatnonzero(near), lost, weights, centre, to_beat)
            if np.linalg.norm(weights - before) < _NEAR / 2:
                break
        return value, weights

    def _descend(
        self, near: Ints, lost: int, start: Floats, centre: Floats, to_beat: float
    ) -> tuple[float, Floats]:
        n, rows, scales = len(self.signs), self.rows[near], self._signed_scales[near]

        def terms(weights: Floats) -> tuple[Floats, float, float]:
            margins, shift = (rows @ weights[:-1] + weights[-1]) * scales, weights - centre
            return margins, ndtr(-margins).sum() + lost, float(shift @ shift) / 2 + self._fixed

        def objective(weights: Floats) -> tuple[float, Floats]:
            margins, loss, complexity = terms(weights)
            pull = np.exp(-(margins**2) / 2) * scales * (rate / math.sqrt(2 * math.pi))
            gradient = weights - centre - np.append(pull @ rows, pull.sum())
            return rate * loss + complexity, gradient

        def bound(total: float) -> float:
            """For every rate λ, (1 − e^{−(λ loss + complexity)/n})/(1 − e^{−λ}) is a bound."""
            return math.expm1(-total / n) / math.expm1(-rate)

        weights, (_, loss, complexity) = start, terms(start)
        for _ in range(_MOST_ROUNDS):
            rate, ratio = min(best_rate(loss / n, complexity / n), 30), loss / complexity
            # Steps too small to catch up with `to_beat` are not worth taking.
            behind = 1 - to_beat / bound(rate * loss + complexity)
            options: Any = {"maxiter": 200, "ftol": max(_LEAST_GAIN, behind / 10)}
            weights = minimize(objective, weights, jac=True, method="L-BFGS-B", options=options).x
            _, loss, complexity = terms(weights)
            if ratio / 1.5 <= loss / complexity <= ratio * 1.5:
                break
        return bound(rate * loss + complexity), weights


def _total_loss(margins: Floats) -> float:
    """About Σ Φ(−margin)."""
    near = margins[np.abs(margins) < _NEAR]
    return float(ndtr(-near).sum() + np.count_nonzero(margins <= -_NEAR))
