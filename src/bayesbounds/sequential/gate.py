"""A monitor's gate, which the rows can meet, refute or leave undecided."""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from bayesbounds.certificate import Gate
from bayesbounds.claims.levels import Level, gate_levels
from bayesbounds.claims.settings import Settings
from bayesbounds.core.arrays import Flags
from bayesbounds.core.scale import check_levels
from bayesbounds.sequential.sequence import ConfidenceSequence, Intervals, leaders
from bayesbounds.sequential.snapshot import Settled, Snapshot


@dataclass(frozen=True)
class Levels:
    """What a gate asks of the best candidate, on every metric.

    It is met only by the candidate that the result names, and only if no other is beyond the
    levels on the good side. It is refuted only if no choice of candidate could meet it.
    """

    at_least: float | None
    at_most: float | None

    @classmethod
    def of(cls, at_least: Level | None, at_most: Level | None, settings: Settings) -> Levels | None:
        """The user's levels, checked, or None if there is no gate."""
        if at_least is None and at_most is None:
            return None
        levels = gate_levels(at_least, at_most, settings.scale)
        check_levels(*levels, settings.bound_scale)
        return cls(*levels)

    def are_those_of(self, settled: Settled | None) -> bool:
        return settled is not None and self == Levels(settled.at_least, settled.at_most)

    def decision(self, sequence: ConfidenceSequence) -> str:
        met, refuted = self._verdicts(sequence, sequence.now())
        return "met" if met[0] else "refuted" if refuted[0] else "undecided"

    def settled_already(self, sequence: ConfidenceSequence) -> Settled | None:
        found = self.first_settled(sequence, sequence.now()) if sequence.n else None
        return None if found is None else structs.replace(found, or_earlier=True)

    def first_settled(self, sequence: ConfidenceSequence, traced: Intervals) -> Settled | None:
        met, refuted = self._verdicts(sequence, traced)
        for at in np.flatnonzero(met | refuted)[:1]:
            return Settled(
                row=int(traced.n[at]),
                decision="met" if met[at] else "refuted",
                at_least=self.at_least,
                at_most=self.at_most,
            )
        return None

    def judged(self, sequence: ConfidenceSequence, now: Snapshot) -> Snapshot:
        """The snapshot with its gate."""
        decision, levels = self.decision(sequence), vars(self)
        gate = Gate(judged=_subject(sequence, now), met=decision == "met", **levels)
        return structs.replace(now, gate=gate, decision=decision, **levels)

    def _verdicts(self, sequence: ConfidenceSequence, seen: Intervals) -> tuple[Flags, Flags]:
        """At each moment, whether the gate is met, and whether it is refuted."""
        least = -np.inf if self.at_least is None else self.at_least
        most = np.inf if self.at_most is None else self.at_most
        means, lower, upper = seen.estimate, seen.lower, seen.upper
        scale, metrics = sequence.settings.bound_scale, sequence.bets.metrics
        if scale.best < scale.worst:
            means, lower, upper, least, most = -means, -upper, -lower, -most, -least
        named = lower[np.arange(len(lower)), leaders(means / scale.span, lower, metrics)]
        best_possible = upper.reshape(len(upper), -1, metrics).min(axis=2).max(axis=1)
        met = (named >= least) & (upper.max(axis=1) <= most)
        return met, (best_possible < least) | (lower.max(axis=1) > most)


def _subject(sequence: ConfidenceSequence, now: Snapshot) -> str:
    bets, baseline = sequence.bets, now.settings.baseline
    who = now.best
    if bets.metrics > 1:
        contenders = [name for name in bets.candidates if name != baseline]
        who = contenders[bets.tracked.index(now.best) // bets.metrics]
    if now.settings.mixture:
        who = "the best mixture"
    elif len(bets.tracked) > bets.metrics:
        who = f"the best {'arm' if now.arms else 'candidate'} ({who})"
    if baseline is None:
        return f"the true mean of {who}"
    subject = f"the true lead of {who} over {baseline}"
    return subject if bets.metrics == 1 else f"{subject}, on every metric,"
