"""`certify_policies`: the best policy from a log, with a lower bound on its value."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds.certificate import Candidate, Selection
from bayesbounds.claims.budget import Budget
from bayesbounds.claims.methods import BoundTerms
from bayesbounds.claims.quantities import mirror
from bayesbounds.claims.ranking import averaged, mixed, ranked
from bayesbounds.core.checks import Weights, as_names, plain_weights, prior_weights
from bayesbounds.core.digest import spell_digest
from bayesbounds.errors import InputError
from bayesbounds.ranking import Standing
from bayesbounds.sequential import weighting
from bayesbounds.sequential.policy_arrays import array_log
from bayesbounds.sequential.policy_checks import check_best, check_weights
from bayesbounds.sequential.policy_log import PolicyLog
from bayesbounds.sequential.python_rows import series_name
from bayesbounds.sequential.settings import Names, PolicySettings
from bayesbounds.tables.columns.scores import check_direction
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.options import ReadOptions

_ASSUMPTIONS = {
    "betting": "The logger may have adapted, and the log may have ended at any time. Values are "
    "averages over the logged rounds.",
    "exact-tail": "Assumes a fixed logger, independent rounds like your future ones, and a number "
    "of rounds fixed in advance.",
    "pac-bayes-bernstein": "Assumes a number of rounds fixed in advance, and that no action ever "
    "had less than the stated least probability.",
}
_ALWAYS = (
    "Assumes that the logged probabilities are the true ones, that the logger could take every "
    "action that a target takes, and that the targets were not fitted to this log."
)
_SLATES = (
    "A round's reward is the mean over its group. Assumes that the logger did not learn between a "
    "group's rows, and that a row's reward depends on that row's action alone."
)


class PolicyCertificate(Selection, frozen=True, kw_only=True, tag="bayesbounds.policies"):
    """The result of `certify_policies`. Estimates weight each reward by its importance.

    Attributes:
        lead: The best policy's lead, or the mixture's, over the logger's average over the log.
        leads: Each policy's lead over it.
        logged_value: The mean reward in the log.
        effective_sample_size: For each policy, (Σ w)²/Σ w² of its importance weights.
        mean_weight: For each policy, the mean of those weights. It is near 1 if the logged
            probabilities are right and the log covers all that the policy does.
        settings: The options used.
    """

    lead: Candidate
    leads: tuple[Candidate, ...]
    logged_value: float
    effective_sample_size: dict[str, float]
    mean_weight: dict[str, float]
    settings: PolicySettings

    reported_in = "policies"

    @property
    def claim(self) -> str:
        """What `bound` is a bound on, in words."""
        return f"the true value of {'the best mixture' if self.settings.mixture else self.best}"


def certify_policies(
    rewards: Any,
    logged: Any = None,
    targets: Any = None,
    *,
    actions: Any = None,
    id: Any = None,
    group: Any = None,
    confidence: float = 0.95,
    score_range: tuple[float, float] = (0, 1),
    lower_is_better: bool | None = None,
    fixed_logger: bool = False,
    least_probability: float | None = None,
    method: str | None = None,
    mixture: bool = False,
    prior: Weights | None = None,
    two_sided: bool = False,
    reward: str | None = None,
    action: str | None = None,
    column: Names = None,
    target: Names = None,
    target_action: Names = None,
    uniform: int | None = None,
    ignore: Names = None,
    **reading: Any,
) -> PolicyCertificate:
    """Pick the best target policy from a log, and bound its value and its lead over the logger.

    Pass arrays, or else a whole log as a frame or a path, which is read as the command reads it.
    δ is split equally between the values, the leads and, if asked for, the optimistic ends.

    Args:
        rewards: n rewards; or, without `targets`, the whole log.
        logged: The probability that the logger gave the action that it took, in each round;
            or that column of a whole log.
        targets: n × K: each target's probability of that action; or, with `actions`, the action
            that it would have chosen.
        actions: The n logged actions.
        id: The rows' ids, or their column. A repeat is refused.
        group: Each row's slate, or that column. The rows of a slate are one round.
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
        reward: In a whole log, the column of rewards.
        action: In a whole log, the column of logged actions.
        column: The targets' columns. Their values show whether they are probabilities or actions.
        target: Targets' columns that hold probabilities.
        target_action: Targets' columns that hold actions.
        uniform: Add the policy that picks one of this many actions at random.
        ignore: Columns to leave unread.
        **reading: The fields of `ReadOptions`.

    >>> result = certify_policies([1, 0] * 200, [0.5] * 400, {"left": [1, 0] * 200})
    >>> result.estimate, round(result.bound, 2)
    (1.0, 0.83)
    """
    settings = PolicySettings(
        confidence=confidence,
        score_range=score_range,
        lower_is_better=None if lower_is_better is None else bool(lower_is_better),
        method=method or "",
        fixed_logger=bool(fixed_logger),
        least_probability=least_probability,
        mixture=bool(mixture),
        two_sided=bool(two_sided),
        prior=plain_weights("prior", prior),
        uniform=uniform,
        reading=ReadOptions.of(reading),
    )
    one_each = {"reward": reward, "action": action}
    lists = {"column": column, "target": target, "target_action": target_action, "ignore": ignore}
    if targets is None:
        one_each |= {"logged": logged, "group": group}
        if actions is not None or not all(isinstance(n, str | None) for n in one_each.values()):
            raise InputError("Pass rewards, logged and targets, or a whole log and columns' names.")
        names = {option: as_names(given) for option, given in (lists | {"id": id}).items()}
        return certify_log(rewards, structs.replace(settings, **one_each, **names))
    for option, given in (one_each | lists).items():
        if given is not None:
            raise InputError(f"{option} names a column of a whole log; it cannot go with targets.")
    if lower_is_better is None:
        check_direction(series_name(rewards))
    table, columns = array_log(rewards, logged, targets, actions, id, group)
    settings = structs.replace(settings, target=columns.chances, group=columns.group)
    return _certified(PolicyLog(table, settings.checked(), columns))


def certify_log(source: Any, settings: PolicySettings) -> PolicyCertificate:
    """`certify_policies` on a file or a frame whose columns `settings` names."""
    return _certified(PolicyLog(open_table(source, "log", settings.reading), settings.checked()))


def _certified(log: PolicyLog) -> PolicyCertificate:
    settings, names, scale = log.settings, log.names, log.settings.scale
    rounds, prior = weighting.WeightedRounds(log), prior_weights("prior", settings.prior, names)
    if not settings.read_as_version_1:
        check_weights(rounds)
    budget = Budget.of(settings.confidence)
    claims = ["values", "leads", "optimistic ends"] if settings.two_sided else ["values", "leads"]
    asked = {
        claim: BoundTerms(prior, share.spend(), anytime=True)
        for claim, share in budget.split(*claims).items()
    }
    means, value = rounds.bounds(
        weighting.values, replace(asked["values"], mixture=settings.mixture)
    )
    lifts, lift = rounds.bounds(weighting.leads, asked["leads"])
    mirrored = None
    if settings.two_sided:  # Lowering an end is safe, and keeps the two in order.
        far = rounds.bounds(weighting.mirrored_values, asked["optimistic ends"])[1].each.clip(0, 1)
        mirrored = np.minimum(far, mirror(np.minimum(value.each, 1)))
        value = replace(value, each=np.minimum(value.each, mirror(far)))
    standing = Standing.of("", rounds.n, names, scale, prior, means, value, mirrored)
    winner, candidates = standing.winner, standing.candidates
    check_best(log, candidates[0].name)
    leads = ranked(names, scale.of_leads, lifts / 2, lift.each / 2, None)
    if value.weights is None:
        lead = next(lead for lead in leads if lead.name == winner.name)
    else:
        bound = averaged(value.weights, lift.each) / 2
        lead = mixed(scale.of_leads, value.weights, lifts / 2, bound, None)
    mean_weight = dict(zip(names, (rounds.total_weight / rounds.n).tolist(), strict=True))
    logged_value = rounds.fold(lambda part: part.rewards.sum(axis=0)) / rounds.n
    assumptions = (_ALWAYS, _ASSUMPTIONS[settings.method])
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
        logged_value=scale.from_unit(logged_value).item(),
        effective_sample_size=dict(zip(names, rounds.effective_sizes().tolist(), strict=True)),
        mean_weight={} if settings.read_as_version_1 else mean_weight,
        assumptions=(*assumptions, _SLATES) if log.is_grouped else assumptions,
        notes=rounds.notes(),
        digest=spell_digest(log.digest),
        shares=budget.shares,
        read=log.account(),
        settings=settings,
    )
