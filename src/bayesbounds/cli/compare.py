"""bayesbounds compare"""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Group

from bayesbounds.cli import options as o
from bayesbounds.cli.measures import THE_MEAN, Measuring
from bayesbounds.cli.outputs import certificate_at, check_outputs, plot_at
from bayesbounds.cli.running import deliver, progress_bar

_RUNS = o.option(Group("The two runs", sort_key=0))
_STATUS = {"better": o.DONE, "no worse": o.DONE, "worse": o.NOT_MET, "undecided": o.UNDECIDED}


def compare(
    first: str,
    second: str | None = None,
    /,
    *,
    old: Annotated[str | None, _RUNS] = None,
    new: Annotated[str | None, _RUNS] = None,
    common: Annotated[bool, _RUNS] = False,
    margin: Annotated[o.Level, o.option(o.GATE)] = 0,
    each_slice: Annotated[bool, o.option(o.GATE)] = False,
    confidence: o.Confidence = 0.95,
    score_range: o.ScoreRange = (0, 1),
    lower_is_better: o.Direction = None,
    by: o.By = None,
    measuring: Measuring = THE_MEAN,
    column: o.Column = None,
    id: o.Id = None,
    model: o.Model = None,
    group: o.GroupColumn = None,
    ignore: o.Ignore = None,
    repeats: o.Repeats = None,
    skip_unscored: o.SkipUnscored = False,
    json: o.Json = False,
    markdown: o.Markdown = False,
    top: o.Top = None,
    output: o.Output = None,
    plot: o.Plot = None,
    scheduler: o.Scheduler = None,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Did my change make it worse? Compare two runs on the same examples.

    Exit 0 if the new run is surely better or no worse, 1 if it is surely worse, and 3 if undecided.

    Example: bayesbounds compare main.csv branch.csv --margin 2%

    Args:
        first: The old run's table, log or folder; or one table that holds both runs.
        second: The new run's.
        old: The old run's column or model, where a table holds several.
        new: The new run's.
        common: Use only the examples that both runs have.
        margin: The loss that still counts as no worse: 0.02 or 2%. Choose it before looking.
        each_slice: Pass only if every slice of --by passes too.
    """
    from bayesbounds.batch import comparing

    check_outputs(filter(None, (first, second)), certificate_at(output), plot_at(plot))
    with progress_bar() as progress:
        result = comparing.compare(
            first,
            second,
            old=old,
            new=new,
            common=common,
            margin=margin or 0,
            each_slice=each_slice,
            confidence=confidence,
            score_range=score_range,
            lower_is_better=lower_is_better,
            by=by,
            column=column,
            id=id,
            model=model,
            group=group,
            ignore=ignore,
            repeats=repeats,
            skip_unscored=skip_unscored,
            top=top,
            scheduler=scheduler,
            progress=progress,
            **asdict(measuring),
            **asdict(reading),
        )
    if plot is not None:
        result.plot(plot)
    deliver(result, json, output, markdown)
    return _STATUS[result.verdict]
