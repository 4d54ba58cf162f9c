"""bayesbounds policy"""

from typing import Literal

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import certificate_at, check_outputs
from bayesbounds.cli.running import conclude


def policy(
    file: o.File,
    /,
    *,
    reward: str | None = None,
    logged: str | None = None,
    action: str | None = None,
    target: list[str] | None = None,
    target_action: list[str] | None = None,
    uniform: int | None = None,
    ignore: o.Ignore = None,
    fixed_logger: bool = False,
    least_probability: float | None = None,
    method: Literal["betting", "exact-tail", "pac-bayes-bernstein"] | None = None,
    mixture: bool = False,
    prior: o.Prior = None,
    confidence: o.Confidence = 0.95,
    score_range: o.ScoreRange = (0, 1),
    lower_is_better: o.Direction = None,
    two_sided: o.TwoSided = False,
    at_least: o.AtLeast = None,
    at_most: o.AtMost = None,
    json: o.Json = False,
    output: o.Output = None,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Pick the best policy from a log of decisions, even one that a bandit wrote.

    The table has a row for each decision, with its reward, the probability that the logger gave
    it, and a column for each target policy.

    Example: bayesbounds policy log.csv --target-action greedy --uniform 3

    Args:
        reward: The column of rewards; by default reward or click.
        logged: The column of logged probabilities; by default logged or propensity_score.
        action: The column of logged actions; by default action or item_id.
        target: A column with a target's probability of the logged action; repeatable.
        target_action: A column with the action that a target would choose; repeatable.
        uniform: Add the policy that picks one of this many actions at random.
        fixed_logger: State that the logger never adapted, which allows a tighter bound.
        least_probability: The least probability that the logger could give any action.
        method: The theorem; by default, what the two options above imply.
        mixture: Bound the best random draw among the policies.
    """
    from bayesbounds.core.checks import as_names
    from bayesbounds.sequential.decisions import Settings
    from bayesbounds.sequential.policies import certify_log

    check_outputs([file], certificate_at(output))
    settings = Settings(
        confidence=confidence,
        score_range=score_range,
        lower_is_better=lower_is_better,
        method=method or "",
        fixed_logger=fixed_logger,
        least_probability=least_probability,
        mixture=mixture,
        two_sided=two_sided,
        prior=o.named_weights("--prior", prior),
        reward=reward,
        logged=logged,
        action=action,
        target=as_names(target),
        target_action=as_names(target_action),
        uniform=uniform,
        ignore=as_names(ignore),
        reading=reading,
    )
    return conclude(certify_log(file, settings), json, output, at_least, at_most)
