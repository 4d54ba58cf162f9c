"""A standing: the candidates in order, with a winner."""

from collections.abc import Sequence

import msgspec
import numpy as np

from bayesbounds.certificate import Candidate
from bayesbounds.claims.methods import Bounds
from bayesbounds.claims.ranking import mixed, ranked
from bayesbounds.core.arrays import Floats
from bayesbounds.core.lemma import divergence
from bayesbounds.core.scale import Scale


class Ranked(Candidate, frozen=True, kw_only=True):
    """A candidate that may have been ranked.

    Attributes:
        best_rank, worst_rank: With `ranks`, its true rank is between these. The best is 1.
    """

    best_rank: int | None = None
    worst_rank: int | None = None

    @classmethod
    def of(cls, candidate: Candidate, ranks: tuple[int, int] | None) -> Ranked:
        best, worst = ranks or (None, None)
        return cls(**msgspec.structs.asdict(candidate), best_rank=best, worst_rank=worst)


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
    ) -> Standing:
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
