"""bayesbounds plan"""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Group

from bayesbounds.cli import options as o
from bayesbounds.cli.running import show

_WANTED = o.option(Group("What to plan for", sort_key=0))


def plan(
    *pilot: str,
    margin: Annotated[float | str, _WANTED],
    power: Annotated[float | None, _WANTED] = None,
    score: Annotated[float | None, _WANTED] = None,
    disagree: Annotated[float | None, _WANTED] = None,
    candidates: Annotated[int | None, _WANTED] = None,
    confidence: o.Confidence = 0.95,
    score_range: o.ScoreRange = (0, 1),
    lower_is_better: o.Direction = None,
    baseline: o.Baseline = None,
    two_sided: o.TwoSided = False,
    column: o.Column = None,
    id: o.Id = None,
    model: o.Model = None,
    group: o.GroupColumn = None,
    ignore: o.Ignore = None,
    repeats: o.Repeats = None,
    skip_unscored: o.SkipUnscored = False,
    per_file: o.PerFile = False,
    json: o.Json = False,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Estimate how many examples a wanted margin needs.

    Example: bayesbounds plan --score 0.8 --margin 0.02 --candidates 10

    Args:
        pilot: A small table of scores, as for certify.
        margin: The wanted distance between the observed score and its bound: 0.02 or 2%.
        power: Plan for a gate set the margin short of the true value to pass this often.
        score: Without a pilot, a guess at the winner's score.
        disagree: Plan for compare: the share of examples on which two pass-or-fail runs differ.
        candidates: How many candidates there will be; by default the pilot's, or 1.
    """
    from bayesbounds.batch import planning

    result = planning.plan(
        list(pilot) or None,
        margin=margin,
        power=power,
        score=score,
        disagree=disagree,
        candidates=candidates,
        confidence=confidence,
        score_range=score_range,
        lower_is_better=lower_is_better,
        baseline=baseline,
        two_sided=two_sided,
        column=column,
        id=id,
        model=model,
        group=group,
        ignore=ignore,
        repeats=repeats,
        skip_unscored=skip_unscored,
        per_file=per_file,
        **asdict(reading),
    )
    show(result, json)
    return o.DONE
