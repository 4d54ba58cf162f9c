"""A monitor's interval, in words and as a picture."""

from typing import TYPE_CHECKING

from bayesbounds.core.scale import Scale
from bayesbounds.reports.figures import drawing, label
from bayesbounds.reports.layout import Report
from bayesbounds.reports.numbers import confidence_words, counted
from bayesbounds.reports.selection import METHOD_NAMES, RANDOM_DRAW, Wording, weight_cells
from bayesbounds.storage import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayesbounds.sequential.snapshot import Band, Snapshot

_DRAWN, _MOST_POINTS = 4, 4000


def describe(now: "Snapshot") -> Report:
    settings, several = now.settings, len(now.candidates) > 1
    words = Wording.fitting((now.upper - now.lower) / 2, Scale.of(settings.score_range))
    quantity = "mean" if settings.baseline is None else f"lead over {settings.baseline}"
    who = "the best mixture" if settings.mixture else now.best
    subject = "The mixture's" if settings.mixture else "The best" if several else "The"
    named = f" for {who}" * (several or settings.baseline is not None)
    extra = {} if now.weights is None else {"weight": weight_cells(now.weights)}
    return [
        now.notes,
        [
            *_decision(now),
            f"After {counted(now.n, 'row')}, the observed {quantity} is "
            f"{words.style.nearest(now.estimate)}{named}."
            if now.n
            else "No rows yet.",
            f"{subject} true {quantity} is {words.ends(now.lower, now.upper)} "
            f"({confidence_words(now.confidence)}, however often you look).",
            *[RANDOM_DRAW] * settings.mixture,
        ],
        *(words.table("candidate", now.candidates, extra) if several else []),
        [
            "The truth here is the average of the rows' true means so far, which may drift."
            + " Assumes arms drawn at random with the stated probabilities."
            * (settings.arms is not None)
            + " Missing values count against each end." * (settings.missing == "worst"),
            f"Method: {METHOD_NAMES['betting']}.",
        ],
    ]


def _decision(now: "Snapshot") -> list[str]:
    levels = (("at least", now.at_least), ("at most", now.at_most))
    question = " and ".join(f"{side} {level:g}" for side, level in levels if level is not None)
    rows = counted(now.n, "row")
    return {
        "met": [f"Met after {rows}: it is {question}."],
        "refuted": [f"Refuted after {rows}: it is not {question}."],
        "undecided": [f"Undecided after {rows} whether it is {question}."],
    }.get(now.decision or "", [])


def plot(band: "Band", path: PathLike | None) -> "Figure":
    final, step = band.final, 1 + len(band.n) // _MOST_POINTS
    rows = sorted(
        {*range(min(len(band.n), _MOST_POINTS)), *range(0, len(band.n), step), len(band.n) - 1}
    )
    n = band.n[rows]
    estimate, lower, upper = (
        a[rows].reshape(len(n), -1) for a in (band.estimate, band.lower, band.upper)
    )
    drawn = {"best mixture" if final.settings.mixture else "observed": 0}
    if lower.shape[1] > 1:
        drawn = {c.name: band.names.index(c.name) for c in final.candidates[:_DRAWN]}
    with drawing(path) as figure:
        axes = figure.subplots()
        lines = []
        for place, column in enumerate(drawn.values()):
            axes.fill_between(
                n, lower[:, column], upper[:, column], color=f"C{place}", alpha=0.2, linewidth=0
            )
            lines += axes.plot(n, estimate[:, column], color=f"C{place}", linewidth=1.2)
        names = [*map(label, drawn)]
        for level in (level for level in (final.at_least, final.at_most) if level is not None):
            lines.append(axes.axhline(level, color="0.2", linestyle="--", linewidth=1))
            names.append(f"gate at {level:g}")
        baseline = final.settings.baseline
        axes.set(
            xscale="log",
            xlabel="rows",
            ylabel="mean" if baseline is None else f"lead over {label(baseline)}",
        )
        axes.set_title(
            f"The band holds at all times at once, at {confidence_words(final.confidence)}",
            fontsize=11,
        )
        axes.margins(x=0)
        figure.legend(lines, names, loc="outside lower center", ncols=3)
    return figure
