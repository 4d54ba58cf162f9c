"""Rows of observed values with their guaranteed ends, as one panel of a plot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayesbounds.certificate import Candidate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DRAWN, ROW_HEIGHT = 30, 0.26


def draw_intervals(axes: Axes, labels: Sequence[str], results: Sequence[Candidate]) -> None:
    """One row for each result, from the top down. An infinite end is left undrawn."""
    rows = np.arange(len(results))
    values = np.array([(one.estimate, one.lower, one.upper) for one in results], dtype=float)
    values[np.isinf(values)] = np.nan
    observed, ends = values[:, 0], values[:, 1:]
    spans = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    axes.hlines(rows, *spans, color="C0", alpha=0.35, linewidth=5)
    axes.plot(observed, rows, "o", color="C0", label="observed")
    axes.plot(
        ends.ravel(),
        rows.repeat(2),
        "|",
        color="C3",
        markersize=12,
        markeredgewidth=2,
        label="guaranteed",
    )
    axes.set_yticks(rows, labels)
    axes.set_ylim(len(results) - 0.4, -0.6)
