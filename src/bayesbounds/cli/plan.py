"""bayesbounds plan"""

from dataclasses import asdict

from bayesbounds.cli import options as o
from bayesbounds.cli.running import show


def plan(
    *pilot: str,
    margin: float,
    score: float | None = None,
    candidates: int | None = None,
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
        margin: The wanted distance between the observed score and its bound.
        score: Without a pilot, a guess at the winner's score.
        candidates: How many candidates there will be; by default the pilot's, or 1.
    """
    from bayesbounds.batch import planning

    result = planning.plan(
        list(pilot) or None,
        margin=margin,
        score=score,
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
