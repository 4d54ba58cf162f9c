"""Importance-weighted rounds, and lower bounds on the means of their terms."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bayesbounds.claims.methods import METHODS, Bounds, BoundTerms, Sample
from bayesbounds.core.arrays import Floats
from bayesbounds.core.rounding import EPSILON, round_down
from bayesbounds.errors import InputError
from bayesbounds.inequalities.power_sums import power_sums
from bayesbounds.sequential.decisions import Decisions, Log
from bayesbounds.wording import applicable, counted, listed, quoted

type _Terms = Callable[[Floats, Floats], Floats]

# By Markov's inequality, a weight above this many times n occurs in under 1 log in this many.
_IMPLAUSIBLE = 1000
_MOST_MEAN_WEIGHT = 1.25
_KEPT_CELLS = 2**24


class WeightedRounds:
    """The log's rounds, kept if they are few and otherwise read again for each statistic."""

    def __init__(self, log: Log) -> None:
        self.log, self.n, self.digest, self._totals = log, 0, 0, 0
        self._kept: list[Decisions] | None = []
        self._largest = np.zeros(len(log.names))
        for part in log.batches():
            self.n, self.digest = self.n + len(part.rewards), self.digest + part.digest
            self._totals += part.totals
            self._largest = np.maximum(self._largest, part.weights.max(axis=0, initial=0))
            fits = self._kept is not None and self.n * (len(log.names) + 1) <= _KEPT_CELLS
            self._kept = [*(self._kept or ()), part] if fits else None
        if not self.n:
            raise InputError(f"{log.table.name} has no rows.")

    def fold(self, statistic: Callable[[Floats, Floats], Floats]) -> Floats:
        """A statistic of (weights, rewards) added over all rounds. Dropping a weight is safe."""
        most = _IMPLAUSIBLE * self.n
        parts = (
            statistic(np.where(p.weights > most, 0, p.weights), p.rewards) for p in self._parts()
        )
        return np.asarray(sum(parts))

    def bounds(self, terms: _Terms, question: BoundTerms) -> tuple[Floats, Bounds]:
        """The mean of these non-negative terms for each policy, and lower bounds on its truth."""
        settings, top = self.log.settings, np.ones(len(self.log.names))
        if settings.method == "exact-tail":  # It is the same on any scale.
            top = np.clip(self._largest, 1, _IMPLAUSIBLE * self.n) * (1 + 4 * EPSILON)
        elif settings.least_probability is not None and settings.method != "betting":
            top *= (1 + 1e-11) / settings.least_probability
            question = replace(question, variance=settings.least_probability)

        def fold(statistic: Callable[[Floats], Floats]) -> Floats:
            return self.fold(lambda weights, rewards: statistic(terms(weights, rewards) / top))

        sample = Sample(fold(power_sums), fold, in_memory=self._kept is not None)
        found = METHODS[settings.method](sample, question)
        scaled = replace(
            found, each=round_down(found.each * top), mixture=round_down(found.mixture * top[0])
        )
        return sample.sums[1] / self.n * top, scaled

    def check_weights(self) -> None:
        """A policy's weights have a mean of at most 1; refuse a column surely far above that."""
        total = self.fold(lambda weights, _: weights.sum(axis=0))
        if total.max() <= _MOST_MEAN_WEIGHT * self.n:
            return
        sample = Sample(
            self.fold(lambda w, _: power_sums(w)), lambda f: self.fold(lambda w, _: f(w)), True
        )
        least = METHODS["betting"](sample, BoundTerms(np.ones(len(total)), 1e-9, anytime=True)).each
        for at in np.flatnonzero(least > _MOST_MEAN_WEIGHT)[:1]:
            raise InputError(
                f"{quoted(self.log.names[at])} cannot be a policy: its probabilities average "
                f"{total[at] / self.n:.2g} times the logged ones, where 1 is the most. Give its "
                "probability of the action that was logged; or name chosen actions with "
                "--target-action; or --ignore the column."
            )

    def effective_sizes(self) -> Floats:
        total, squares = self.fold(
            lambda weights, _: np.array([weights.sum(axis=0), (weights**2).sum(axis=0)])
        )
        return np.asarray(total**2 / np.maximum(squares, 1e-300))

    def notes(self) -> tuple[str, ...]:
        most, log = _IMPLAUSIBLE * self.n, self.log
        dropped = (
            sum(int((p.weights > most).any(axis=1).sum()) for p in self._parts())
            if self._largest.max() > most
            else 0
        )
        idle = [name for name, top in zip(log.names, self._largest, strict=True) if not top]
        said = {
            f"Never agreed with a logged action, so check the spelling: {listed(idle)}.": idle,
            f"{counted(dropped, 'round')} had a logged probability too small to turn up in a log "
            "this short, and earned the targets nothing. Check it.": dropped,
            f"{counted(self._totals, 'totals row')} left out.": self._totals,
            f"Not targets: {listed(log.unused)}.": log.unused,
        }
        return (*log.table.notes, *applicable(said))

    def _parts(self) -> Iterator[Decisions]:
        return self.log.batches() if self._kept is None else iter(self._kept)
