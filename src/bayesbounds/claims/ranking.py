"""From bounds on [0, 1] to candidates in the user's units, best first."""

import math
from collections.abc import Sequence

import numpy as np

from bayesbounds.certificate import Candidate
from bayesbounds.core.arrays import Floats
from bayesbounds.core.rounding import round_down
from bayesbounds.core.scale import Scale

_TIE = 1e-12


def ranked(
    names: Sequence[str], scale: Scale, means: Floats, bounds: Floats, mirrored: Floats | None
) -> tuple[Candidate, ...]:
    """Candidates, best first, from their means and lower bounds.

    `mirrored` holds lower bounds for 1 − x. The best has the best mean; within 1e-12 the better
    bound wins, and then the name.
    """
    tied = np.where(means >= means.max() - _TIE, np.inf, means)
    near = scale.pessimistic(bounds).tolist()
    far = [None] * len(names) if mirrored is None else scale.mirrored.pessimistic(mirrored).tolist()
    lower, upper = (near, far) if scale.worst < scale.best else (far, near)
    estimates = scale.from_unit(means).tolist()
    order = sorted(zip((-tied).tolist(), (-bounds).tolist(), names, range(len(names)), strict=True))
    return tuple(
        Candidate(
            name=name, estimate=estimates[at], bound=near[at], lower=lower[at], upper=upper[at]
        )
        for _, _, name, at in order
    )


def mixed(
    scale: Scale, weights: Floats, means: Floats, bound: float, mirrored: Floats | None
) -> Candidate:
    """A mixture as a candidate. Its optimistic end is the average of its members'."""
    far = None if mirrored is None else np.array([averaged(weights, mirrored)])
    return ranked(
        ["mixture"], scale, np.array([math.fsum(weights * means)]), np.array([bound]), far
    )[0]


def averaged(weights: Floats, bounds: Floats) -> float:
    """The weighted mean of lower bounds, rounded down."""
    return round_down(math.fsum(weights * bounds))
