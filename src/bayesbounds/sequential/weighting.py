"""Importance-weighted rounds, and lower bounds on the means of their terms."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bayesbounds.claims.methods import METHODS, Bounds, BoundTerms, Sample
from bayesbounds.claims.quantities import lead, mirror
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.rounding import EPSILON, round_down
from bayesbounds.errors import InputError
from bayesbounds.inequalities import betting
from bayesbounds.inequalities.power_sums import power_sums
from bayesbounds.sequential.policy_log import PolicyLog
from bayesbounds.sequential.rounds import Rounds
from bayesbounds.wording import applicable, counted, listed

type Terms = Callable[[Rounds], Floats]

# An honest log is refused, or has a weight that is dropped, at most once in this many.
ODDS = 1000
_KEPT_CELLS = 2**24


def values(rounds: Rounds) -> Floats:
    """w r, whose mean is the target's value."""
    return rounds.earned


def mirrored_values(rounds: Rounds) -> Floats:
    """w (1 − r), whose mean is 1 less the target's value."""
    return rounds.forgone


def leads(rounds: Rounds) -> Floats:
    """w r + (1 − r), whose mean is 1 plus the target's lead over the logger."""
    return 2 * lead(rounds.earned, mirror(rounds.rewards))


class WeightedRounds:
    """The log's rounds, kept if they are few and otherwise read again for each statistic.

    Attributes:
        total_weight: Σ w for each target.
    """

    def __init__(self, log: PolicyLog) -> None:
        self.log, self.n = log, 0
        self._kept: list[Rounds] | None = []
        self._largest = np.zeros(len(log.names))
        for part in log.first_pass():
            self.n += len(part)
            self._largest = np.maximum(self._largest, part.weights.max(axis=0, initial=0))
            fits = log.is_grouped or self.n * (3 * len(log.names) + 1) <= _KEPT_CELLS
            self._kept = [*self._kept, part] if fits and self._kept is not None else None
        if not self.n:
            raise InputError(f"{log.table.name} has no rows.")
        self._most = ODDS * self.n  # By Markov's inequality.
        self.total_weight, self._squares = self.fold(
            lambda part: np.array([part.weights.sum(axis=0), (part.weights**2).sum(axis=0)])
        )

    def fold(self, statistic: Callable[[Rounds], Floats]) -> Floats:
        """A statistic added over all rounds. Dropping an implausible weight is safe."""
        parts = self._parts()
        if self._largest.max() > self._most:
            parts = (part.without(part.weights > self._most) for part in parts)
        return np.asarray(sum(map(statistic, parts)))

    def bounds(self, terms: Terms, asked: BoundTerms) -> tuple[Floats, Bounds]:
        """The mean of these non-negative terms for each policy, and lower bounds on its truth."""
        settings, top = self.log.settings, np.ones(len(self.log.names))
        if settings.method == "exact-tail":  # It is the same on any scale.
            top = np.clip(self._largest, 1, self._most) * (1 + 4 * EPSILON)
        elif settings.least_probability is not None and settings.method != "betting":
            top *= (1 + 1e-11) / settings.least_probability
            asked = replace(asked, variance=settings.least_probability)

        def fold(statistic: Callable[[Floats], Floats]) -> Floats:
            return self.fold(lambda part: statistic(terms(part) / top))

        sample = Sample(fold(power_sums), fold, in_memory=self._kept is not None)
        found = METHODS[settings.method](sample, asked)
        scaled = replace(
            found, each=round_down(found.each * top), mixture=round_down(found.mixture * top[0])
        )
        return sample.sums[1] / self.n * top, scaled

    def overweight(self) -> Flags:
        """The targets whose weights surely have a mean above 1, which no policy's have.

        If the logged probabilities are true, Π (1 + λw)/(1 + λ) is a supermartingale for each λ.
        By Ville's inequality, its average over the rates and the targets reaches `ODDS` in at
        most one log in `ODDS`. The test only refuses, so it takes no share of δ.
        """
        suspects: Flags = self.total_weight > self.n  # Otherwise no such product is above 1.
        if not suspects.any():
            return suspects
        wealth = self.fold(lambda part: betting.log_wealth(part.weights[:, suspects]))
        prior = np.full(len(wealth), 1 / len(suspects))
        stakes = betting.stakes(prior, betting.anytime_weights(), 1 / ODDS)
        suspects[suspects] = betting.candidate_bounds(wealth, self.n, stakes) > 1
        return suspects

    def effective_sizes(self) -> Floats:
        return np.asarray(self.total_weight**2 / np.maximum(self._squares, 1e-300))

    def notes(self) -> tuple[str, ...]:
        dropped = 0
        if self._largest.max() > self._most:
            dropped = sum(int((p.weights > self._most).any(axis=1).sum()) for p in self._parts())
        idle = [name for name, top in zip(self.log.names, self._largest, strict=True) if not top]
        said = {
            f"Never agreed with a logged action, so check the spelling: {listed(idle)}.": idle,
            f"{counted(dropped, 'round')} had a logged probability too small to turn up in a log "
            "this short, and earned the targets nothing. Check it.": dropped,
        }
        return (*self.log.notes(), *applicable(said))

    def _parts(self) -> Iterator[Rounds]:
        return self.log.again() if self._kept is None else iter(self._kept)
