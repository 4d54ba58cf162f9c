"""A comparison of two runs in words, as a table and as a picture."""

import math
from typing import TYPE_CHECKING

from bayesbounds.batch.comparison import PASSING, Comparison
from bayesbounds.reports.figures import drawing, label
from bayesbounds.reports.frames import FrameColumns
from bayesbounds.reports.intervals import MOST_DRAWN, ROW_HEIGHT, draw_intervals
from bayesbounds.reports.layout import Grid, Report
from bayesbounds.reports.numbers import confidence_words
from bayesbounds.reports.reading import reading_words
from bayesbounds.reports.selection import METHOD_NAMES, Wording, names_a_unit
from bayesbounds.storage import PathLike
from bayesbounds.wording import counted, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = {"better": "C2", "no worse": "C2", "worse": "C3", "undecided": "0.4"}
_WORST_FIRST = ("worse", "undecided", "no worse", "better")


def describe(result: Comparison) -> Report:
    metric = None if result.read is None else result.read.metric
    has_unit = result.settings.truth is None and names_a_unit(metric, (result.old, result.new))
    are_shares = result.percent and not has_unit
    words = Wording.fitting(result.estimate - result.lower, result.settings.scale, are_shares)
    direction = "lower" if result.settings.lower_is_better else "higher"
    observations = f"{counted(result.n, _unit(result))} × 2 runs; {direction} is better"
    return [
        [_verdict(result, words), *_figures(result, words), *_advice(result, words)],
        *_slices(result, words),
        *_changes(result),
        [*reading_words(result.read, observations), *result.notes],
        [*result.assumptions, f"Method: {METHOD_NAMES[result.method]}, {_pairing(result)}."],
    ]


def _pairing(result: Comparison) -> str:
    statistic = result.settings.statistic
    return "on paired examples" if statistic is None or statistic.is_paired else "on each run"


def _unit(result: Comparison) -> str:
    return "example" if result.settings.group is None else "group"


def _verdict(result: Comparison, words: Wording) -> str:
    old, new, margin = result.old, result.new, words.style.exactly(result.margin)
    where = ""
    if result.verdict != result.overall.verdict:
        deciding = [one.name for one in result.slices if one.verdict == result.verdict]
        where = f" where {result.settings.by} is {listed(deciding)}"
    beyond = f" by more than {margin}" if result.margin else ""
    return {
        "better": f"Better: {new} surely beats {old}.",
        "no worse": f"No worse: {new} is surely not behind {old}{beyond}.",
        "worse": f"Worse: {new} is surely behind {old}{beyond}{where}.",
        "undecided": f"Undecided: {new} may or may not be behind {old}{beyond}{where}.",
    }[result.verdict]


def _figures(result: Comparison, words: Wording) -> list[str]:
    spell, noun = words.style.nearest, result.settings.noun
    lines = [
        f"The observed {noun} went from {spell(result.old_estimate)} to "
        f"{spell(result.new_estimate)}, a lead of {spell(result.estimate)}.",
        f"The true lead is {words.ends(result.lower, result.upper)} "
        f"({confidence_words(result.confidence)}).",
    ]
    if result.fixed is not None:
        lines.append(
            f"Of {counted(result.n, _unit(result))}, {result.fixed:,} got better (fixed) and "
            f"{result.broken:,} got worse (broken)."
        )
    if result.missing:
        count = counted(
            sum(result.missing.values()),
            "missing score" if result.settings.truth is None else "missing prediction",
        )
        lines.append(f"{count} counted against the lead, and against each end.")
    worse = [one.name for one in result.slices if one.verdict == "worse"]
    if worse and not result.settings.each_slice:
        lines.append(f"It is surely worse where {result.settings.by} is {listed(worse)}.")
    return lines


def _advice(result: Comparison, words: Wording) -> list[str]:
    if result.passing_margin is None:
        return []
    if math.isinf(result.passing_margin):
        return ["No margin would pass, because these data do not bound the lead from below."]
    if result.examples_to_settle is not None:
        size = counted(result.examples_to_settle, _unit(result))
        settling = f"A fresh run on about {size} would probably settle it."
    elif result.missing:
        settling = "More examples would not settle it while this share of the scores is missing."
    else:
        settling = "More examples would not settle it if the true lead is the observed one."
    return [f"A margin of {words.style.up(result.passing_margin)} would pass. {settling}"]


def _slices(result: Comparison, words: Wording) -> Report:
    if not result.slices:
        return []
    header = [str(result.settings.by), "n", "lead", "at least", "at most", "verdict"]
    ordered = sorted(result.slices, key=lambda one: _WORST_FIRST.index(one.verdict))
    rows = [[one.name, f"{one.n:,}", *words.cells(one), one.verdict] for one in ordered]
    return [
        ["By slice; these hold together with the interval above."],
        Grid(header, rows, left=(0, 5)),
    ]


def _changes(result: Comparison) -> Report:
    if not result.changes:
        return []
    rows = [
        [one.id, f"{one.old:zg}", f"{one.new:zg}", "fixed" if one.is_fixed else "broken"]
        for one in result.changes
    ]
    count = (result.fixed or 0) + (result.broken or 0)
    title = "The changes:" if len(rows) == count else f"The largest of the {count:,} changes:"
    return [[title], Grid([_unit(result), result.old, result.new, "change"], rows, left=(0, 3))]


def tabulate(result: Comparison) -> FrameColumns:
    """A row for all the examples, whose `slice` is null, and then one for each slice."""
    leads = (result.overall, *result.slices)
    fields = ("n", "estimate", "lower", "upper", "verdict")
    columns = {field: [getattr(one, field) for one in leads] for field in fields}
    if not result.slices:
        return columns
    return {"slice": [None, *(one.name for one in result.slices)], **columns}


def plot(result: Comparison, path: PathLike | None) -> Figure:
    most = max(result.settings.top or 0, MOST_DRAWN)
    slices = sorted(result.slices, key=lambda one: (one.verdict in PASSING, one.estimate))[:most]
    leads = [result.overall, *slices]
    with drawing(path, height=2.1 + ROW_HEIGHT * len(leads)) as figure:
        axes = figure.subplots()
        draw_intervals(axes, [f"all {_unit(result)}s", *(label(one.name) for one in slices)], leads)
        axes.axvline(0, color="0.3", linewidth=1)
        if result.margin:
            axes.axvline(-result.margin, color="0.3", linewidth=1, linestyle="--", label="margin")
        beside = axes.secondary_yaxis("right")
        beside.set_yticks(range(len(leads)), [one.verdict for one in leads])
        for text, one in zip(beside.get_yticklabels(), leads, strict=True):
            text.set_color(_COLOURS[one.verdict])
        axes.set_xlabel(
            f"{result.settings.lead_noun} of {label(result.new)} over {label(result.old)}"
        )
        title = f"{result.verdict.capitalize()}, at {confidence_words(result.confidence)}"
        if len(slices) < len(result.slices):
            title += f"; the {len(slices)} weakest of {len(result.slices):,} slices"
        axes.set_title(title, fontsize=11)
        figure.legend(loc="outside lower center", ncols=3)
    return figure
