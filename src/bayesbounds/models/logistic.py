"""Logistic regression for a prior's mean. Any weights are valid there, so it stops early."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import issparse

from bayesbounds.core.arrays import Floats

_PENALTY = 0.05
_SAMPLE = 1000
_LEAST_GAIN = 1e-4


def logistic_weights(rows: Any, signs: Floats) -> Floats:
    """Weights, and last the intercept, that make Σ ln(1 + e^{−y w·x}) + 0.05 ‖w‖²/2 small."""
    if not len(signs) or signs.min() == signs.max():
        return np.append(np.zeros(rows.shape[1]), signs[:1].sum())
    # The search runs on centred and scaled features, where it needs far fewer steps.
    sample = rows[:: max(len(signs) // _SAMPLE, 1)]
    centre = np.asarray(sample.mean(axis=0)).ravel()
    squares = sample.multiply(sample) if issparse(sample) else sample**2
    spread = np.asarray(squares.mean(axis=0)).ravel() - centre**2
    scale = 1 / np.sqrt(np.maximum(spread, 0) + 0.01 * np.median(np.abs(spread)) + 1e-4)

    def weights_at(point: Floats) -> Floats:
        slopes = point[:-1] * scale
        return np.append(slopes, point[-1] - slopes @ centre)

    def objective(point: Floats) -> tuple[float, Floats]:
        weights = weights_at(point)
        slopes = weights[:-1]
        margins = (rows @ slopes + weights[-1]) * signs
        odds = np.exp(np.minimum(margins, 40))
        pull = signs / (1 + odds)
        loss = np.log1p(odds).sum() - np.minimum(margins, 40).sum()
        total = pull.sum()
        gradient = (_PENALTY * slopes - pull @ rows + total * centre) * scale
        return loss + _PENALTY * (slopes @ slopes) / 2, np.append(gradient, -total)

    options: Any = {"maxiter": 500, "ftol": _LEAST_GAIN}
    start = np.zeros(len(scale) + 1)
    return weights_at(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)
