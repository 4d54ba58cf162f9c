"""`certify_policies`: the best policy from a log, with a lower bound on its value."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from msgspec import structs

from bayesbounds.certificate import Candidate, Selection, ranked
from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import (
    Weights,
    failure_probability,
    number,
    one_of,
    plain_weights,
    prior_weights,
    whole_number,
)
from bayesbounds.core.digest import spell_digest
from bayesbounds.core.lemma import divergence
from bayesbounds.core.rounding import EPSILON, round_down
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.inequalities.clusters import power_sums
from bayesbounds.inequalities.methods import METHODS, Bounds, Question, Sample
from bayesbounds.reports import policies as reports
from bayesbounds.reports.layout import Report
from bayesbounds.sequential.decisions import Decisions, Log, Settings, log_table
from bayesbounds.tables.opening import open_table
from bayesbounds.wording import applicable, counted, listed, quoted

_Terms: TypeAlias = Callable[[Floats, Floats], Floats]

# By Markov's inequality, a weight above this many times n occurs in under 1 log in this many.
_IMPLAUSIBLE = 1000
_MOST_MEAN_WEIGHT = 1.25
_KEPT_CELLS = 2**24
_ASSUMPTIONS = {
    "betting": "The logger may have adapted, and the log may have ended at any time. Values are "
    "averages over the logged rounds.",
    "exact-tail": "Assumes a fixed logger, independent rounds like your future ones, and a number "
    "of rounds fixed in advance.",
    "pac-bayes-bernstein": "Assumes a number of rounds fixed in advance, and that no action ever "
    "had less than the stated least probability.",
}


class PolicyCertificate(Selection, frozen=True, kw_only=True, tag="bayesbounds.policies"):
    """The result of `certify_policies`. Estimates weight each reward by its importance.

    Attributes:
        lead: The lead of the best policy, or of the mixture, over the logging policy.
        leads: Each policy's lead over it.
        logged_value: The mean reward in the log.
        effective_sample_size: For each policy, (Σ w)²/Σ w² of its importance weights.
        settings: The options used.
    """

    lead: Candidate
    leads: tuple[Candidate, ...]
    logged_value: float
    effective_sample_size: dict[str, float]
    settings: Settings

    def report(self) -> Report:
        return reports.describe(self)


def certify_policies(
    rewards: Any,
    logged: Any,
    targets: Any,
    *,
    actions: Any = None,
    confidence: float = 0.95,
    score_range: tuple[float, float] = (0, 1),
    lower_is_better: bool = False,
    fixed_logger: bool = False,
    least_probability: float | None = None,
    method: str | None = None,
    mixture: bool = False,
    prior: Weights | None = None,
    two_sided: bool = False,
) -> PolicyCertificate:
    """Pick the best target policy from a log, and bound its value and its lead over the logger.

    δ is split equally between the values, the leads and, if asked for, the upper ends.

    Args:
        rewards: n rewards.
        logged: The probability that the logger gave the action that it took, in each round.
        targets: n × K: each target's probability of that action; or, with `actions`, the action
            that it would have chosen.
        actions: The n logged actions.
        confidence: The chance that everything in the certificate is true.
        score_range: The lowest and highest possible reward.
        lower_is_better: Whether the rewards are costs.
        fixed_logger: State that the logger never adapted, which allows the exact tail.
        least_probability: The least probability that the logger could give any action.
        method: "betting", "exact-tail" or "pac-bayes-bernstein"; by default, what the two
            options above imply.
        mixture: Bound the best random draw among the policies.
        prior: Weights over the policies, fixed beforehand.
        two_sided: Bound the values from above too.

    >>> result = certify_policies([1, 0] * 200, [0.5] * 400, {"left": [1, 0] * 200})
    >>> result.estimate, round(result.bound, 2)
    (1.0, 0.83)
    """
    table, names = log_table(rewards, logged, targets, actions)
    settings = Settings(
        confidence=confidence,
        score_range=score_range,
        lower_is_better=bool(lower_is_better),
        method=method or "",
        fixed_logger=bool(fixed_logger),
        least_probability=least_probability,
        mixture=bool(mixture),
        two_sided=bool(two_sided),
        prior=plain_weights("prior", prior),
        target=names,
    )
    return certify_log(table, settings)


def certify_log(source: Any, settings: Settings) -> PolicyCertificate:
    """`certify_policies` on a file or a frame whose columns `settings` names."""
    settings = _checked(settings)
    log = Log(open_table(source, "log", settings.reading), settings)
    rounds, names, scale = _Rounds(log), log.names, log.scale
    prior = prior_weights("prior", settings.prior, names)
    question = Question(
        prior, failure_probability(settings.confidence) / (2 + settings.two_sided), anytime=True
    )

    rounds.check_weights()
    means, value = rounds.bounds(lambda w, r: w * r, replace(question, mixture=settings.mixture))
    lifts, lift = rounds.bounds(lambda w, r: w * r + (1 - r), question)
    mirrored = (
        rounds.bounds(lambda w, r: w * (1 - r), question)[1].each if settings.two_sided else None
    )
    if mirrored is not None:  # Lowering an end is safe, and keeps the two in order.
        value, mirrored = (
            replace(value, each=np.minimum(value.each, 1 - np.minimum(mirrored, 1))),
            np.minimum(mirrored, 1 - np.minimum(value.each, 1)),
        )
    candidates = ranked(names, scale, means, value.each, mirrored)
    leads = ranked(names, scale.of_leads, lifts / 2, lift.each / 2, None)
    winner, weights = candidates[0], value.weights
    lead = next(lead for lead in leads if lead.name == winner.name)
    if weights is None:
        weights = np.array([name == winner.name for name in names], dtype=float)
    else:
        far = None if mirrored is None else _average(weights, mirrored)
        (winner,) = ranked(
            ["mixture"], scale, _average(weights, means), np.array([value.mixture]), far
        )
        (lead,) = ranked(
            ["mixture"],
            scale.of_leads,
            _average(weights, lifts) / 2,
            _average(weights, lift.each) / 2,
            None,
        )
    return PolicyCertificate(
        subject="mixture" if settings.mixture else "policy",
        method=settings.method,
        confidence=settings.confidence,
        n=rounds.n,
        best=candidates[0].name,
        estimate=winner.estimate,
        bound=winner.bound,
        lower=winner.lower,
        upper=winner.upper,
        vacuous=winner.bound == scale.worst,
        weights={
            name: w
            for name, w in zip(names, weights.tolist(), strict=True)
            if w or settings.mixture
        },
        kl=float(divergence(weights, prior)),
        candidates=candidates,
        lead=lead,
        leads=leads,
        logged_value=float(scale.from_unit(rounds.fold(lambda _, r: r.sum(axis=0)) / rounds.n)[0]),
        effective_sample_size=dict(zip(names, rounds.effective_sizes().tolist(), strict=True)),
        assumptions=(
            "Assumes that the logged probabilities are the true ones, that the logger could take "
            "every action that a target takes, and that the targets were not fitted to this log.",
            _ASSUMPTIONS[settings.method],
        ),
        notes=rounds.notes(),
        digest=spell_digest(rounds.digest),
        settings=settings,
    )


class _Rounds:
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

    def bounds(self, terms: _Terms, question: Question) -> tuple[Floats, Bounds]:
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
        least = METHODS["betting"](sample, Question(np.ones(len(total)), 1e-9, anytime=True)).each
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


def _average(weights: Floats, values: Floats) -> Floats:
    return np.array([round_down(math.fsum(weights * values))])


def _checked(settings: Settings) -> Settings:
    """The settings, checked and with the method filled in."""
    failure_probability(settings.confidence)
    scale, least = Scale.of(settings.score_range), settings.least_probability
    if least is not None:
        least = number("least_probability", least, 1e-100, 1)
    if settings.uniform is not None:
        whole_number("uniform", settings.uniform, 1)
    implied = "exact-tail" if settings.fixed_logger and not settings.mixture else "betting"
    method = one_of(
        "method",
        settings.method or (implied if least is None else "pac-bayes-bernstein"),
        _ASSUMPTIONS,
    )
    if method == "exact-tail" and implied != method:
        raise InputError("The exact tail needs --fixed-logger, and cannot bound a mixture.")
    if method == "pac-bayes-bernstein" and least is None:
        raise InputError("pac-bayes-bernstein needs --least-probability.")
    return structs.replace(
        settings,
        method=method,
        confidence=float(settings.confidence),
        score_range=(scale.low, scale.high),
        least_probability=least,
    )
