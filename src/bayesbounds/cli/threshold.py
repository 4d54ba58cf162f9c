"""bayesbounds threshold"""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Group, Parameter

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import certificate_at, check_outputs, plot_at
from bayesbounds.cli.running import deliver

_Target = Annotated[o.Level, o.option(Group("The target: give one", sort_key=0))]


def threshold(
    file: o.File,
    /,
    *,
    truth: Annotated[str, o.option(o.TABLE)],
    precision: _Target = None,
    recall: _Target = None,
    false_positive_rate: _Target = None,
    confidence: o.Confidence = 0.95,
    score_range: Annotated[
        tuple[float, float], o.option(o.CLAIM), Parameter(allow_leading_hyphen=True)
    ] = (0, 1),
    positive: Annotated[str | None, o.option(o.TABLE)] = None,
    column: Annotated[str | None, o.option(o.TABLE)] = None,
    id: o.Id = None,
    group: o.GroupColumn = None,
    ignore: o.Ignore = None,
    skip_unscored: Annotated[bool, o.option(o.TABLE)] = False,
    json: o.Json = False,
    markdown: o.Markdown = False,
    output: o.Output = None,
    plot: o.Plot = None,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Choose a threshold that surely meets a target; exit 1 if none is safe.

    The table has a row for each example, with its true label and a model's score.

    Example: bayesbounds threshold predictions.csv --truth label --precision 0.9

    Args:
        truth: The column of true labels.
        precision: At least this share of flagged rows must be positive: 0.9 or 90%.
        recall: At least this share of positive rows must be flagged.
        false_positive_rate: At most this share of negative rows may be flagged.
        score_range: For --precision, the range of scores: 0 100, or -inf inf for logits.
        positive: The label to flag, unless the labels are 0/1 or true/false.
        column: The column of scores, if there are several.
        skip_unscored: Leave out rows that have no truth.
    """
    from bayesbounds.batch import thresholds

    check_outputs([file], certificate_at(output), plot_at(plot))
    result = thresholds.threshold(
        file,
        truth,
        precision=precision,
        recall=recall,
        false_positive_rate=false_positive_rate,
        confidence=confidence,
        positive=positive,
        score_range=score_range,
        column=column,
        id=id,
        group=group,
        ignore=ignore,
        skip_unscored=skip_unscored,
        **asdict(reading),
    )
    if plot is not None:
        result.plot(plot)
    deliver(result, json, output, markdown)
    return o.NOT_MET if result.threshold is None else o.DONE
