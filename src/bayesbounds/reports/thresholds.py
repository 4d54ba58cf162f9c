"""A threshold and its guarantee, in words and as a plot of the trade-off."""

from typing import TYPE_CHECKING

import numpy as np

from bayesbounds.batch.targets import TARGETS
from bayesbounds.batch.thresholds import OperatingPoint, ThresholdCertificate
from bayesbounds.reports.figures import drawing
from bayesbounds.reports.frames import FrameColumns
from bayesbounds.reports.layout import Grid, Paragraph, Report
from bayesbounds.reports.numbers import Style, confidence_words
from bayesbounds.reports.reading import reading_words
from bayesbounds.storage import PathLike
from bayesbounds.wording import counted, quoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PERCENT = Style(percent=True, places=2)
_NOUNS = {name: target.noun for name, target in TARGETS.items()} | {"flagged": "rows flagged"}
_TRADED_FOR = {"precision": "recall", "recall": "precision", "false_positive_rate": "recall"}
_METHOD_NAMES = {
    "fallback": "exact tests on a fixed grid of thresholds, by the fallback procedure",
    "order-statistic": "an order statistic of that class's scores",
}


def describe(result: ThresholdCertificate) -> Report:
    rates = {noun: getattr(result, name) for name, noun in _NOUNS.items()}
    observed = [[noun, _PERCENT.nearest(rate)] for noun, rate in rates.items() if rate is not None]
    return [
        _none_is_safe(result) if result.threshold is None else _answer(result),
        Grid(["at this threshold", "observed"], observed) if observed else [],
        [
            *reading_words(result.read, counted(result.n, "observation")),
            f"The positive label is {quoted(result.positive)}.",
            *result.notes,
        ],
        [*result.assumptions, f"Method: {_METHOD_NAMES[result.method]}."],
    ]


def tabulate(result: ThresholdCertificate) -> FrameColumns:
    """What was observed at a range of thresholds, and which of them is the chosen one."""
    names = OperatingPoint.__struct_fields__
    columns = {name: _column(result, name) for name in names}
    return columns | {"chosen": columns["threshold"] == result.threshold}


def plot(result: ThresholdCertificate, path: PathLike | None) -> Figure:
    from matplotlib.ticker import PercentFormatter

    target, traded = result.target, _TRADED_FOR[result.target]
    with drawing(path, 10, 4.2) as figure:
        trade, by_threshold = figure.subplots(1, 2, sharey=True)
        values, level = _column(result, target), result.settings.level
        trade.plot(_column(result, traded), values, color="C0", label="observed")
        trade.set(xlabel=_NOUNS[traded], ylabel=_NOUNS[target], xlim=(-0.02, 1.02))
        trade.xaxis.set_major_formatter(PercentFormatter(1))
        trade.yaxis.set_major_formatter(PercentFormatter(1))
        by_threshold.plot(_column(result, "threshold"), values, color="C0")
        by_threshold.set(xlabel="threshold")
        for axes, at in ((trade, getattr(result, traded)), (by_threshold, result.threshold)):
            axes.axhline(level, color="C3", linestyle="--", linewidth=1, label="target")
            if at is not None and result.estimate is not None:
                axes.plot(at, result.estimate, "o", color="C3", label="safe threshold")
        if TARGETS[target].worst:
            trade.set_ylim(-level / 10, min(5 * level, 1.02))
        trade.legend()
        start = "No threshold surely gives" if result.vacuous else "The marked threshold gives"
        figure.suptitle(f"{start} {_goal(result, level)} ({confidence_words(result.confidence)})")
    return figure


def _answer(result: ThresholdCertificate) -> Paragraph:
    """The threshold is printed in full: a rounded one could flag other rows."""
    return [
        f"Flag scores at or above {result.threshold!r}.",
        f"The true {_NOUNS[result.target]} is then {_reaches(result, result.bound)} "
        f"({confidence_words(result.confidence)}).",
    ]


def _none_is_safe(result: ThresholdCertificate) -> Paragraph:
    advice = "These rows would support no target. More rows, or a better model, may."
    if result.best_target is not None:
        advice = (
            f"The best target that they suggest is {_PERCENT.exactly(result.best_target)}. Try it "
            "on fresh rows: a target chosen from these has no guarantee."
        )
    return [
        f"No threshold is safe: these rows do not show {_goal(result, result.settings.level)} at "
        f"any ({confidence_words(result.confidence)}).",
        advice,
    ]


def _goal(result: ThresholdCertificate, level: float) -> str:
    return f"a {_NOUNS[result.target]} of {_reaches(result, level)}"


def _reaches(result: ThresholdCertificate, level: float) -> str:
    return f"at {'most' if TARGETS[result.target].worst else 'least'} {_PERCENT.exactly(level)}"


def _column(result: ThresholdCertificate, name: str) -> np.ndarray:
    return np.array([getattr(point, name) for point in result.curve], dtype=float)
