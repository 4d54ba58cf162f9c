"""A monitor's interval, in words and as a picture."""

from typing import TYPE_CHECKING

import numpy as np

from bayesbounds.claims.settings import Settings
from bayesbounds.core.scale import Scale
from bayesbounds.reports.figures import drawing, label
from bayesbounds.reports.frames import FrameColumns, columns_of
from bayesbounds.reports.layout import Grid, Paragraph, Report
from bayesbounds.reports.numbers import confidence_words
from bayesbounds.reports.reading import reading_words
from bayesbounds.reports.selection import METHOD_NAMES, RANDOM_DRAW, Wording, weight_cells
from bayesbounds.sequential.snapshot import Band, Snapshot
from bayesbounds.storage import PathLike
from bayesbounds.wording import applicable, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_DRAWN, _MOST_POINTS = 3, 4000


def describe(now: Snapshot) -> Report:
    settings = now.settings
    words = Wording.fitting((now.upper - now.lower) / 2, Scale.of(settings.score_range))
    report: Report = [[*_decision(now, words), *_interval(now, words)]]
    if len(now.candidates) > 1:
        extra = {} if now.weights is None else {"weight": weight_cells(now.weights)}
        report += words.table("lead of" if now.arms else "candidate", now.candidates, extra)
    if now.arms:
        report.append(_arms(now, words))
    assumptions = {
        "The truth here is the average of the rows' true means so far, which may drift.": True,
        "Assumes that each row's arm was drawn afresh, with the stated probabilities.": now.arms,
        "Missing values count against each end.": settings.missing == "worst",
        f"Method: {METHOD_NAMES['betting']}.": True,
    }
    return [*report, [*_reading(now), *now.notes], applicable(assumptions)]


def tabulate(result: Snapshot | Band) -> FrameColumns:
    """A snapshot has a row for each candidate; a band, for each moment and candidate."""
    if isinstance(result, Snapshot):
        return columns_of(result.candidates)
    names = ("mixture",) if result.final.settings.mixture else result.names
    return {
        "n": np.repeat(result.n, len(names)),
        "name": list(names) * len(result.n),
        "estimate": result.estimate.ravel(),
        "lower": result.lower.ravel(),
        "upper": result.upper.ravel(),
    }


def _interval(now: Snapshot, words: Wording) -> Paragraph:
    settings, count = now.settings, len(now.candidates)
    quantity = "mean" if settings.baseline is None else f"lead over {settings.baseline}"
    who = "the best mixture" if settings.mixture else now.best
    terms = f"{confidence_words(now.confidence)}, however often you look"
    if count > 1:
        terms += f", allowing for the choice among {count:,}"
    observed = f"After {counted(now.n, 'row')}, the observed {quantity} is "
    observed += words.style.nearest(now.estimate)
    is_named = count > 1 or settings.baseline is not None
    lines = {
        "No rows yet.": not now.n,
        f"{observed} for {who}." if is_named else f"{observed}.": now.n,
        f"{'Its' if is_named else 'The'} true {quantity} is {words.ends(now.lower, now.upper)} "
        f"({terms}).": True,
        direction_words(settings, settings.baseline is not None): is_named,
        "The split test failed, so this is the whole range.": now.failed_split,
        RANDOM_DRAW: settings.mixture,
    }
    return applicable(lines)


def direction_words(settings: Settings, has_leads: bool) -> str:
    """Without this, a lead in churn would read as good news."""
    side, change = ("Lower", "fall") if settings.lower_is_better else ("Higher", "rise")
    lead = f", so a positive lead is a {change}" if has_leads else ""
    return f"{side} is taken as better{lead}."


def _decision(now: Snapshot, words: Wording) -> Paragraph:
    if now.gate is None:
        return []
    levels = (("at least", now.at_least), ("at most", now.at_most))
    wanted = " and ".join(
        f"{side} {words.style.exactly(level)}" for side, level in levels if level is not None
    )
    rows, judged = counted(now.n, "row"), now.gate.judged
    lines = [
        {
            "met": f"Met after {rows}: {judged} is {wanted}.",
            "refuted": f"Refuted after {rows}: it is false that {judged} is {wanted}.",
            "undecided": f"Undecided after {rows} whether {judged} is {wanted}.",
        }[str(now.decision)]
    ]
    if (first := now.first_settled) is not None:
        when = f"at row {first.row:,} or earlier" if first.or_earlier else f"at row {first.row:,}"
        lines.append(f"In time order, the gate was first {first.decision} {when}.")
    return lines


def _arms(now: Snapshot, words: Wording) -> Grid:
    rows = [
        [
            arm.name,
            arm.metric,
            f"{arm.n:,}",
            "" if arm.mean is None else words.style.nearest(arm.mean),
            "" if arm.relative_lead is None else f"{arm.relative_lead:+z,.1%}",
        ]
        for arm in now.arms
    ]
    return Grid(["arm", "metric", "rows", "observed", "observed relative lead"], rows, (0, 1))


def _reading(now: Snapshot) -> Paragraph:
    if now.read is None:
        return []
    new = counted(now.read.rows - now.skipped, "observation")
    if now.read.rows - now.skipped < now.n:
        new += f", for {now.n:,} in all"
    return reading_words(now.read, new)


def plot(band: Band, path: PathLike | None) -> Figure:
    final = band.final
    rows = np.unique(np.linspace(0, len(band.n) - 1, _MOST_POINTS).astype(int))
    n = band.n[rows]
    estimate, lower, upper = (
        a[rows].reshape(len(n), -1) for a in (band.estimate, band.lower, band.upper)
    )
    drawn, title = {"best mixture" if final.settings.mixture else "observed": 0}, "The band holds"
    if lower.shape[1] > 1:
        drawn = {c.name: band.names.index(c.name) for c in final.candidates[:_DRAWN]}
        title = f"The best {len(drawn)} of {len(band.names):,} candidates; all bands hold"
    levels = [level for level in (final.at_least, final.at_most) if level is not None]
    # The first rows' wide interval would squeeze the rest.
    later = np.ix_(n >= n[-1] / 6, list(drawn.values()))
    low, high = min([lower[later].min(), *levels]), max([upper[later].max(), *levels])
    with drawing(path) as figure:
        axes = figure.subplots()
        lines = []
        for place, column in enumerate(drawn.values()):
            colour = f"C{place}"
            axes.fill_between(
                n,
                lower[:, column],
                upper[:, column],
                color=colour,
                alpha=0.2 if place == 0 else 0,
                linewidth=0,
            )
            axes.plot(
                n, lower[:, column], n, upper[:, column], color=colour, linewidth=0.7, linestyle=":"
            )
            lines += axes.plot(n, estimate[:, column], color=colour, linewidth=1.4)
        lines += [axes.axhline(level, color="0.2", linestyle="--", linewidth=1) for level in levels]
        baseline = final.settings.baseline
        axes.set(
            xlabel="rows", ylabel="mean" if baseline is None else f"lead over {label(baseline)}"
        )
        axes.set_ylim(low - 0.08 * (high - low), high + 0.08 * (high - low))
        axes.set_title(
            f"{title} at all times, at {confidence_words(final.confidence)}", fontsize=11
        )
        axes.margins(x=0)
        names = [*map(label, drawn), *(f"gate at {level:g}" for level in levels)]
        figure.legend(lines, names, loc="outside lower center", ncols=4)
    return figure
