"""bayesbounds certify"""

from dataclasses import asdict
from typing import Annotated, Literal

from bayesbounds.cli import options as o
from bayesbounds.cli.measures import THE_MEAN, Measuring
from bayesbounds.cli.outputs import certificate_at, check_outputs, plot_at
from bayesbounds.cli.running import conclude, progress_bar

Method = Literal[
    "localised", "exact-tail", "betting", "pac-bayes-kl", "pac-bayes-azuma", "pac-bayes-bernstein"
]


def certify(
    file: o.Files,
    /,
    *more: str,
    confidence: o.Confidence = 0.95,
    score_range: o.ScoreRange = (0, 1),
    lower_is_better: o.Direction = None,
    baseline: o.Baseline = None,
    against_all: Annotated[bool, o.option(o.CLAIM)] = False,
    ranks: Annotated[bool, o.option(o.CLAIM)] = False,
    mixture: Annotated[bool, o.option(o.CLAIM)] = False,
    method: Annotated[Method | None, o.option(o.CHOICE)] = None,
    prior: o.Prior = None,
    variance_bound: Annotated[float | None, o.option(o.CHOICE)] = None,
    two_sided: o.TwoSided = False,
    by: o.By = None,
    exclude: Annotated[list[str] | None, o.option(o.CHOICE)] = None,
    tried: Annotated[int | None, o.option(o.CHOICE)] = None,
    measuring: Measuring = THE_MEAN,
    column: o.Column = None,
    id: o.Id = None,
    model: o.Model = None,
    group: o.GroupColumn = None,
    ignore: o.Ignore = None,
    repeats: o.Repeats = None,
    skip_unscored: o.SkipUnscored = False,
    per_file: o.PerFile = False,
    at_least: o.AtLeast = None,
    at_most: o.AtMost = None,
    json: o.Json = False,
    markdown: o.Markdown = False,
    top: o.Top = None,
    output: o.Output = None,
    plot: o.Plot = None,
    scheduler: o.Scheduler = None,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Pick the best model from per-example scores, and bound how good it really is.

    The table has a column for each candidate, or the columns example, model and score.

    Example: bayesbounds certify scores.csv --baseline production --at-least 0

    Args:
        more: More of them, joined by example id.
        against_all: Pay for every pair, and list who is surely beaten by the winner.
        ranks: Pay for every pair, and give each candidate's possible ranks.
        mixture: Bound the best random draw among the candidates.
        method: The theorem; by default localised where it applies, or betting for a mixture.
        variance_bound: For pac-bayes-bernstein, a sure bound on one score's variance.
        exclude: A candidate that may not win but still counts in the choice; repeatable.
        tried: How many candidates were tried in all, with a baseline and those not in the file.
    """
    from bayesbounds.batch import scores

    check_outputs([file, *more], certificate_at(output), plot_at(plot))
    with progress_bar() as progress:
        result = scores.certify(
            [file, *more],
            confidence=confidence,
            score_range=score_range,
            lower_is_better=lower_is_better,
            baseline=baseline,
            against_all=against_all,
            ranks=ranks,
            top=top,
            mixture=mixture,
            method=method,
            prior=o.named_weights("--prior", prior),
            variance_bound=variance_bound,
            two_sided=two_sided,
            by=by,
            exclude=exclude,
            tried=tried,
            column=column,
            id=id,
            model=model,
            group=group,
            ignore=ignore,
            repeats=repeats,
            skip_unscored=skip_unscored,
            per_file=per_file,
            scheduler=scheduler,
            progress=progress,
            **asdict(measuring),
            **asdict(reading),
        )
    if plot is not None:
        result.plot(plot)
    return conclude(result, json, output, at_least, at_most, markdown)
