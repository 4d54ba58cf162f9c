"""bayesbounds policy"""

from typing import Annotated, Literal

from cyclopts import Parameter

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import certificate_at, check_outputs
from bayesbounds.cli.running import conclude
from bayesbounds.errors import InputError
from bayesbounds.wording import listed

_Column = Annotated[str | None, o.option(o.TABLE)]
_Columns = Annotated[list[str] | None, o.option(o.TABLE)]
_Method = Literal["betting", "exact-tail", "pac-bayes-bernstein"]


def policy(
    file: o.File,
    /,
    *more: Annotated[str, Parameter(show=False)],
    confidence: o.Confidence = 0.95,
    score_range: o.ScoreRange = (0, 1),
    lower_is_better: o.Direction = None,
    two_sided: o.TwoSided = False,
    fixed_logger: Annotated[bool, o.option(o.CLAIM)] = False,
    least_probability: Annotated[float | None, o.option(o.CLAIM)] = None,
    method: Annotated[_Method | None, o.option(o.CLAIM)] = None,
    at_least: o.AtLeast = None,
    at_most: o.AtMost = None,
    uniform: Annotated[int | None, o.option(o.CHOICE)] = None,
    mixture: Annotated[bool, o.option(o.CHOICE)] = False,
    prior: o.Prior = None,
    reward: _Column = None,
    logged: _Column = None,
    action: _Column = None,
    column: _Columns = None,
    target: _Columns = None,
    target_action: _Columns = None,
    id: _Columns = None,
    group: _Column = None,
    ignore: o.Ignore = None,
    json: o.Json = False,
    markdown: o.Markdown = False,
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
        column: A target's column, of probabilities or of actions; repeatable.
        id: The column that names a decision, so that a repeat is refused; repeatable.
        group: Count the rows that share this column, such as a slate's, as one round.
        target: A column with a target's probability of the logged action; repeatable.
        target_action: A column with the action that a target would choose; repeatable.
        uniform: Add the policy that picks one of this many actions at random.
        fixed_logger: State that the logger never adapted, which allows a tighter bound.
        least_probability: The least probability that the logger could give any action.
        method: The theorem; by default, what the two options above imply.
        mixture: Bound the best random draw among the policies.
    """
    from bayesbounds.core.checks import as_names
    from bayesbounds.sequential.policies import certify_log
    from bayesbounds.sequential.settings import PolicySettings

    if more:
        raise InputError(
            f"policy reads one log, but got {listed([file, *more])}. Join them into one table, "
            "oldest rows first, under one header."
        )
    check_outputs([file], certificate_at(output))
    settings = PolicySettings(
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
        column=as_names(column),
        id=as_names(id),
        group=group,
        target=as_names(target),
        target_action=as_names(target_action),
        uniform=uniform,
        ignore=as_names(ignore),
        reading=reading,
    )
    return conclude(certify_log(file, settings), json, output, at_least, at_most, markdown)
