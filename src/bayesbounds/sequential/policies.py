"""`certify_policies`: the best policy from a log, with a lower bound on its value."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds.certificate import Candidate, Selection
from bayesbounds.claims.methods import BoundTerms
from bayesbounds.claims.ranking import averaged, mixed, ranked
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
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.ranking import Standing
from bayesbounds.sequential.decisions import Log, Settings, log_table
from bayesbounds.sequential.weighting import WeightedRounds
from bayesbounds.tables.opening import open_table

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

    reported_in = "policies"

    @property
    def claim(self) -> str:
        """What `bound` is a bound on, in words."""
        return f"the true value of {'the best mixture' if self.settings.mixture else self.best}"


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
    rounds, names, scale = WeightedRounds(log), log.names, log.scale
    prior = prior_weights("prior", settings.prior, names)
    question = BoundTerms(
        prior, failure_probability(settings.confidence) / (2 + settings.two_sided), anytime=True
    )

    rounds.check_weights()
    means, value = rounds.bounds(lambda w, r: w * r, replace(question, mixture=settings.mixture))
    lifts, lift = rounds.bounds(lambda w, r: w * r + (1 - r), question)
    mirrored = None
    if settings.two_sided:  # Lowering an end is safe, and keeps the two in order.
        far = np.minimum(rounds.bounds(lambda w, r: w * (1 - r), question)[1].each, 1)
        mirrored = np.minimum(far, 1 - np.minimum(value.each, 1))
        value = replace(value, each=np.minimum(value.each, 1 - far))
    standing = Standing.of("", rounds.n, names, scale, prior, means, value, mirrored)
    winner, candidates = standing.winner, standing.candidates
    leads = ranked(names, scale.of_leads, lifts / 2, lift.each / 2, None)
    if value.weights is None:
        lead = next(lead for lead in leads if lead.name == winner.name)
    else:
        lead = mixed(
            scale.of_leads, value.weights, lifts / 2, averaged(value.weights, lift.each) / 2, None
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
        weights=standing.weights,
        kl=standing.kl,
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
