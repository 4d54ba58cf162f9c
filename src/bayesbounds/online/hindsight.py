"""The best fixed convex blend of the forecasts, found after the fact."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.online import losses
from bayesbounds.online.learner import Learner
from bayesbounds.online.quantile_losses import pinball
from bayesbounds.online.schedule import Rounds


class Mixture(NamedTuple):
    """Fixed weights by expert, and their mean loss."""

    weights: dict[str, float]
    loss: float


def best_mixture(learner: Learner, rounds: Rounds) -> Mixture:
    """In a round with gaps, the weights of the experts that spoke are scaled to sum to 1."""
    from scipy.optimize import minimize

    objective = _objective(learner, rounds[np.flatnonzero(~np.isnan(rounds.outcomes))])
    count = len(learner.experts)
    best = np.full(count, 1 / count)
    for _ in range(4):  # Restarts get past the kinks of losses such as the absolute.
        least, gradient = objective(best)
        unit = float(np.abs(gradient) @ best) or 1.0

        def scaled(
            masses: Floats, least: float = least, unit: float = unit
        ) -> tuple[float, Floats]:
            value, slope = objective(masses)
            return (value - least) / unit, slope / unit

        found = minimize(
            scaled,
            best,
            jac=True,
            method="L-BFGS-B",
            bounds=[(1e-12, None)] * count,
            options={"maxiter": 300, "ftol": 1e-12, "gtol": 1e-9, "maxcor": 30},
        )
        if not found.fun < -1e-7:
            break
        best = found.x / found.x.sum()
    return Mixture(
        dict(zip(learner.experts, best.round(10).tolist(), strict=True)), objective(best)[0]
    )


def _objective(learner: Learner, rounds: Rounds) -> Callable[[Floats], tuple[float, Floats]]:
    """The mean loss of masses that need not sum to 1, and its gradient."""
    terms, x, y, offset = learner.terms.copy(), rounds.forecasts, rounds.outcomes, 0.0
    count, levels = max(len(y), 1), None
    if learner.settings.levels:
        rows, places = np.nonzero(~np.isnan(x).all(axis=2))
        x, y, levels = x[rows, places], y[rows], np.array(learner.settings.levels)[places]
        shares = 1 / np.bincount(rows)[rows]
    elif x.shape[1] > 1 and terms[losses.KIND] == losses.LOG:
        x, y = x[np.arange(len(y)), y.astype(int)], np.ones(len(y))
    elif x.shape[1] > 1:
        x, y = x.reshape(-1, x.shape[2]), np.eye(x.shape[1])[y.astype(int)].ravel()
    else:
        x = x[:, 0]
    if terms[losses.KIND] == losses.MIXED:
        least = np.nanmin(x, axis=1, keepdims=True)
        x = np.exp(least - x)
        y = np.ones(len(y))
        offset = least.sum()
        terms[losses.KIND] = losses.LOG
    present = np.asarray(~np.isnan(x), dtype=float) if np.isnan(x).any() else None
    x = np.nan_to_num(x)

    def objective(masses: Floats) -> tuple[float, Floats]:
        spoke = masses.sum() if present is None else present @ masses
        blend = x @ masses / spoke
        if levels is not None:
            loss, slope = shares * pinball(levels, blend, y), shares * ((blend > y) - levels)
        elif learner.custom is None:
            loss, slope = losses.losses_and_slopes(terms, blend, np.array(y))
        else:
            loss, slope = learner.custom.losses_and_slopes(blend, y)
        pull = slope / spoke
        back = pull @ blend if present is None else (pull * blend) @ present
        return float(loss.sum() + offset) / count, (pull @ x - back) / count

    return objective
