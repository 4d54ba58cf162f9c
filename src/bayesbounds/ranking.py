"""From bounds on [0, 1] to candidates in the user's units, with a winner."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from bayesbounds.certificate import Candidate
from bayesbounds.core.arrays import Floats
from bayesbounds.core.lemma import divergence
from bayesbounds.core.rounding import round_down
from bayesbounds.core.scale import Scale
from bayesbounds.inequalities.methods import Bounds

_TIE = 1e-12


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    """The result on some rows: all of them, or one slice.

    Attributes:
        name: The slice's value.
        n: Its number of observations.
        winner: The best candidate, or the best mixture.
        weights: The winner's weights.
        kl: Their divergence from the prior.
        candidates: Every candidate, best first.
    """

    name: str
    n: int
    winner: Candidate
    weights: dict[str, float]
    kl: float
    candidates: tuple[Candidate, ...]

    @classmethod
    def of(
        cls,
        name: str,
        n: int,
        names: Sequence[str],
        scale: Scale,
        prior: Floats,
        means: Floats,
        bounds: Bounds,
        mirrored: Floats | None,
    ) -> "Standing":
        """The winner is the mixture, if `bounds` has one."""
        candidates = ranked(names, scale, means, bounds.each, mirrored)
        winner, weights = candidates[0], bounds.weights
        if weights is None:
            weights = np.array([own == winner.name for own in names], dtype=float)
            by_name = {winner.name: 1.0}
        else:
            winner = mixed(scale, weights, means, bounds.mixture, mirrored)
            by_name = dict(
                sorted(zip(names, weights.tolist(), strict=True), key=lambda item: -item[1])
            )
        kl = float(divergence(weights, prior))
        return cls(name=name, n=n, winner=winner, weights=by_name, kl=kl, candidates=candidates)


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
