"""The exact tail from counts, and the search that turns it into a bound on a ratio."""

from collections.abc import Callable

import numpy as np

from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.lemma import log_of
from bayesbounds.core.rounding import round_down
from bayesbounds.inequalities.dirichlet import quantiles
from bayesbounds.inequalities.power_sums import Clusters

_TAIL_TOLERANCE, _SEARCH_TOLERANCE = 1e-6, 1e-3
_MOST_STEPS = 60


def clopper_pearson(k: Floats, n: Floats, alpha: Floats) -> Floats:
    """The p at which P(Binomial(n, p) ≥ k) = α, or just below it; 0 where k or α is 0.

    For k successes in n independent trials of one chance, that chance is below p with probability
    at most α. See docs/theory/measures.md.
    """
    from scipy.special import betainc, betaincinv

    k, n, alpha = np.broadcast_arrays(k, n, alpha)
    shape = np.maximum(k, 1), n - k + 1
    proposed = betaincinv(*shape, alpha * (1 - 2e-9)) * (1 - 1e-13)
    is_certified = betainc(*shape, proposed) <= alpha * (1 - 1e-10)
    bounds = np.where(is_certified & (k > 0), proposed, 0.0)
    if (doubtful := ~is_certified & (k > 0)).any():
        counts = np.stack([k[doubtful], (n - k)[doubtful]], axis=-1)
        bounds[doubtful] = tail_of_counts(np.array([1.0, 0.0]), counts, alpha[doubtful])
    return bounds


def tail_of_counts(values: Floats, counts: Floats, alpha: Floats) -> Floats:
    """`exact_tail` for samples in which `values[..., j]` ≥ 0 occurs `counts[..., j]` times."""
    values, counts, levels = np.broadcast_arrays(values, counts, np.asarray(alpha)[..., None])
    mean = (values * counts).sum(axis=-1) / np.maximum(counts.sum(axis=-1), 1)
    bounds, wanted = np.zeros(mean.shape), (mean > 0) & (levels[..., 0] > 0)
    if wanted.any():
        points = np.where(counts > 0, values, 0)[wanted] / mean[wanted, None]
        exact = np.zeros_like(points)
        clusters = Clusters(points, counts[wanted], points, points, exact, exact, exact)
        found, _ = quantiles(clusters, log_of(levels[wanted][:, 0]), _TAIL_TOLERANCE)
        bounds[wanted] = round_down(found * mean[wanted], 64)
    return bounds


def greatest_proven(
    room: Callable[[Floats, Flags], Floats],
    estimate: Floats,
    slope: Floats,
    floor: float,
    wanted: Flags,
) -> Floats:
    """For each candidate, about the greatest m ≤ `estimate` with room(m) > 0, or else `floor`.

    The search only proposes: it returns no value at which it has not seen room. It stops within
    a thousandth of the distance from the estimate.

    Args:
        room: Falls as m rises, by about `slope`. It need work out only the flagged candidates.
        wanted: The candidates to search for.
    """
    active = wanted & (estimate > floor) & (slope > 0)
    proven, refused = np.full(len(estimate), floor), np.where(active, estimate, 0.0)
    trial, aim, last = refused, None, None
    for _ in range(_MOST_STEPS):
        if not active.any():
            break
        found = room(trial, active)
        aim = np.abs(found) * _SEARCH_TOLERANCE / 2 if aim is None else aim
        passes = active & (found > 0)
        proven = np.where(passes, trial, proven)
        refused = np.where(active & ~passes, trial, refused)
        with np.errstate(all="ignore"):
            is_narrow = refused - proven <= _SEARCH_TOLERANCE * (estimate - refused)
            active = active & ~is_narrow & ~(passes & (found <= 2 * aim))
            if last is not None:
                secant = (last[1] - found) / (trial - last[0])
                slope = np.where(secant > 0, secant, slope / 4)
            step = np.maximum(trial + (found - aim) / slope, floor)
            is_inside = (step < refused) & ((step > proven) | (proven == floor))
            last, step = (trial, found), np.where(is_inside, step, (proven + refused) / 2)
        active = active & np.isfinite(step)
        trial = np.where(active, step, trial)
    return proven
