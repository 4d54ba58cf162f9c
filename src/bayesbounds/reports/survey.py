"""The comparison of inequalities, in words and as a picture."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from bayesbounds.batch.survey import Survey
from bayesbounds.core.arrays import Floats
from bayesbounds.reports.figures import drawing
from bayesbounds.reports.frames import FrameColumns, columns_of
from bayesbounds.reports.layout import Grid, Report
from bayesbounds.reports.numbers import Style, confidence_words
from bayesbounds.storage import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Survey) -> Report:
    style = Style.resolving(10 * (result.bounds[0].bound - result.mean) or 1)
    rows = [
        [
            e.name,
            *([] if e.lower is None else [style.down(e.lower)]),
            style.up(e.bound),
            e.assumptions,
        ]
        for e in result.bounds
    ]
    ends = ["at least", "at most"] if result.two_sided else ["at most"]
    header = ["inequality", *ends, "needs"]
    notes = [
        "All need values in [0, 1] and an n fixed in advance; values may depend on earlier ones."
    ]
    if result.variance is not None:
        notes.append("A sample variance is not a sure variance bound.")
    if result.kl is not None:
        notes.append("The prior must be fixed before the data.")
    return [
        [f"Bounds on the true mean for {_case(result)}."],
        Grid(header, rows, left=(0, len(header) - 1)),
        [*notes, result.warning],
    ]


def tabulate(result: Survey) -> FrameColumns:
    return columns_of(result.bounds)


def plot(
    result: Survey,
    lines: Mapping[str, tuple[Floats, Mapping[str, Floats]]],
    means: Floats,
    variances: Floats,
    plane: Mapping[str, Floats],
    path: PathLike | None,
) -> Figure:
    colours = {name: f"C{place}" for place, name in enumerate(plane)}
    with drawing(path, width=9, height=7.5) as figure:
        from matplotlib.colors import ListedColormap

        *panels, atlas = figure.subplots(2, 2).flat
        for axes, (axis, (points, margins)) in zip(panels, lines.items(), strict=True):
            handles = [axes.plot(points, margins[name], color=colours[name])[0] for name in margins]
            axes.set(xlabel=axis, ylabel="bound less observed mean")
            axes.set(
                xscale="linear" if axis == "observed mean" else "log",
                yscale="log" if axis == "n" else "linear",
            )
        tightest = np.argmin(list(plane.values()), axis=0)
        palette = ListedColormap(list(colours.values()))
        atlas.pcolormesh(
            means, variances, tightest, cmap=palette, vmin=-0.5, vmax=len(plane) - 0.5, alpha=0.6
        )
        atlas.set(
            yscale="log",
            xlabel="observed mean",
            ylabel="sure variance bound",
            xlim=(0, 1),
            ylim=(variances[0], variances[-1]),
        )
        atlas.set_title("Which is tightest", fontsize=10)
        figure.suptitle(
            f"Around {_case(result)}\nFor choosing a method before seeing the data", fontsize=11
        )
        figure.legend(handles, list(plane), loc="outside lower center", ncols=3)
    return figure


def _case(result: Survey) -> str:
    given = {"mean": result.mean, "variance": result.variance, "KL": result.kl}
    parts = "".join(f", {name} {value:g}" for name, value in given.items() if value is not None)
    return f"n = {result.n:,}{parts}, at {confidence_words(result.confidence)}"
