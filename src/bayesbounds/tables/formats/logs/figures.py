"""The check that scores, as read here, give the figure that their own tool reported."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.errors import InputError
from bayesbounds.tables.formats.logs.runs import Attempts, Figure, Metric, Run
from bayesbounds.wording import counted, listed, quoted

_TOLERANCE = 1e-6  # Tools may sum in single precision.
_MOST_NOTES = 4


def scores_of(run: Run, metric: Metric) -> Floats:
    """The metric's values as numbers, with NaN where there is none."""
    try:
        scores = _numbers(metric.values)
    except ValueError, TypeError, OverflowError:
        scores = np.empty((0, 0))
    if scores.ndim != 1:
        other = f"--metric {metric.name}/mean" if metric.is_reduced else "another --metric"
        raise InputError(
            f"In {run.source}, {quoted(metric.label)} is not one number for each example, so its "
            f"mean cannot be certified. Pass {other}."
        )
    return scores


def check_figures(
    runs: Sequence[Run], metrics: Sequence[Metric], scores: Sequence[Floats]
) -> list[str]:
    """Say how the scores stand to each log's own figure, and refuse a difference with no cause."""
    equal, unchecked, differences = [], [], []
    for run, metric, values in zip(runs, metrics, scores, strict=True):
        if (figure := metric.figure) is None:
            unchecked.append(run.source)
        elif (reason := _difference(run, metric, figure, values)) is None:
            equal.append((run.tool, figure.value))
        else:
            differences.append(
                f"{run.tool} reports {figure.value:.6g} for {run.source}. The score here can "
                f"differ, because {reason}."
            )
    notes = differences[:_MOST_NOTES]
    if rest := differences[_MOST_NOTES:]:
        notes.append(f"Such causes apply to {counted(len(rest), 'more run')}.")
    if len(runs) == len(equal) == 1:
        notes.append(f"The mean over examples is {equal[0][0]}'s own figure, {equal[0][1]:.6g}.")
    elif equal:
        tools = " and ".join(dict.fromkeys(f"{tool}'s" for tool, _ in equal))
        notes.append(
            f"The mean over examples is {tools} own figure in {counted(len(equal), 'run')}."
        )
    if unchecked:
        notes.append(
            f"The tool's own figure for this metric was not found, and so not checked, for: "
            f"{listed(dict.fromkeys(unchecked))}."
        )
    return notes


def _difference(run: Run, metric: Metric, figure: Figure, scores: Floats) -> str | None:
    """Why the observed score is not the tool's figure, or None if it is."""
    if figure.rows is not None and len(scores) < figure.rows:
        raise InputError(
            f"{run.tool} scored {counted(figure.rows, 'attempt')}, but {run.source} holds only "
            f"{len(scores):,}. The log was cut short or edited: use the whole one."
        )
    theirs = scores if figure.counted is None else _numbers(figure.counted)
    means = _means(metric.attempts, theirs)
    if not any(_close(mean, figure.value) for mean in means):
        if figure.excuse is not None:
            return figure.excuse
        raise InputError(
            f"{run.tool} reports {figure.value:.6g} for {quoted(metric.label)}, but the scores in "
            f"{run.source} average {means[0]:.6g}, and nothing in the log explains the "
            "difference. If the log was edited, use the original or have the tool score it again. "
            "If the tool computes that figure in its own way, export the scores as a table."
        )
    if missing := int(np.isnan(scores).sum()):
        return (
            f"it has no score for {missing:,} of {counted(len(scores), 'attempt')}, and a missing "
            "score counts against the claim unless it is skipped"
        )
    if not _close(means[0], figure.value):
        return "each example counts once here, however often it was tried"
    return None


def _numbers(values: Sequence[Any]) -> Floats:
    return np.array(values, dtype=float)


def _means(attempts: Attempts, scores: Floats) -> tuple[float, float]:
    """The mean of the scores that there are: with examples weighted alike, and with rows."""
    known = ~np.isnan(scores)
    if not known.any():
        return math.nan, math.nan
    by_row = float(scores[known].mean())
    if max(attempts.epochs) == 1:
        return by_row, by_row
    places: dict[str, int] = {}
    examples = np.array([places.setdefault(name, len(places)) for name in attempts.examples])[known]
    sums, counts = np.bincount(examples, scores[known]), np.bincount(examples)
    return float(np.mean(sums[counts > 0] / counts[counts > 0])), by_row


def _close(mean: float, figure: float) -> bool:
    return math.isclose(mean, figure, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
