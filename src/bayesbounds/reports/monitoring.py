"""A monitor's interval, in words and as a picture."""

from typing import TYPE_CHECKING

import numpy as np

from bayesbounds.core.scale import Scale
from bayesbounds.reports.figures import drawing, label
from bayesbounds.reports.layout import Report
from bayesbounds.reports.numbers import confidence_words
from bayesbounds.reports.selection import METHOD_NAMES, RANDOM_DRAW, Wording, weight_cells
from bayesbounds.sequential.snapshot import Band, Snapshot
from bayesbounds.storage import PathLike
from bayesbounds.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_DRAWN, _MOST_POINTS = 3, 4000
_FINISHED = "Assumes a finished file. To look again as it grows, use --state or --order time."


def describe(now: Snapshot) -> Report:
    settings, several = now.settings, len(now.candidates) > 1
    words = Wording.fitting((now.upper - now.lower) / 2, Scale.of(settings.score_range))
    quantity = "mean" if settings.baseline is None else f"lead over {settings.baseline}"
    who = "the best mixture" if settings.mixture else now.best
    subject = "The mixture's" if settings.mixture else "The best" if several else "The"
    named = f" for {who}" * (several or settings.baseline is not None)
    looks = "" if now.finished_file else ", however often you look"
    extra = {} if now.weights is None else {"weight": weight_cells(now.weights)}
    return [
        now.notes,
        [
            *_decision(now, f"{subject.lower()} true {quantity}", words),
            f"After {counted(now.n, 'row')}, the observed {quantity} is "
            f"{words.style.nearest(now.estimate)}{named}."
            if now.n
            else "No rows yet.",
            f"{subject} true {quantity} is {words.ends(now.lower, now.upper)} "
            f"({confidence_words(now.confidence)}{looks}).",
            *[RANDOM_DRAW] * settings.mixture,
        ],
        *(words.table("candidate", now.candidates, extra) if several else []),
        [
            "The truth here is the average of the rows' true means so far, which may drift."
            + " Assumes arms drawn at random with the stated probabilities."
            * (settings.arms is not None)
            + " Missing values count against each end." * (settings.missing == "worst"),
            *[_FINISHED] * now.finished_file,
            f"Method: {METHOD_NAMES['betting']}.",
        ],
    ]


def _decision(now: Snapshot, subject: str, words: Wording) -> list[str]:
    levels = (("at least", now.at_least), ("at most", now.at_most))
    question = " and ".join(
        f"{side} {words.style.exactly(level)}" for side, level in levels if level is not None
    )
    rows = counted(now.n, "row")
    return {
        "met": [f"Met after {rows}: {subject} is {question}."],
        "refuted": [f"Refuted after {rows}: {subject} is not {question}."],
        "undecided": [f"Undecided after {rows} whether {subject} is {question}."],
    }.get(now.decision or "", [])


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
                alpha=0.2 * (place == 0),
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
