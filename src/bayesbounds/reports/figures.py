"""The frame that every plot is drawn in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bayesbounds.core.checks import one_of
from bayesbounds.errors import import_extra
from bayesbounds.reports.layout import printable
from bayesbounds.storage import PathLike, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_LABEL = 40
_STYLE = {
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.alpha": 0.3,
    "legend.frameon": False,
}


def check_plot_path(path: PathLike) -> None:
    """Refuse a plot that could not be written, before any work is done."""
    import_extra("matplotlib", "plot")
    one_of("The plot file's ending", Path(path).suffix.lower(), (".png", ".svg", ".pdf"))


@contextmanager
def drawing(path: PathLike | None, width: float = 8, height: float = 4.5) -> Iterator[Figure]:
    """Yield a figure to draw on, then save it to `path` if there is one."""
    if path is not None:
        check_plot_path(path)
    with import_extra("matplotlib", "plot").rc_context(_STYLE):
        from matplotlib.figure import Figure

        figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
        yield figure
        from bayesbounds.reports.fonts import add_fallback_fonts

        add_fallback_fonts(figure)
        if path is not None:
            with replacing(path) as draft:
                figure.savefig(draft)


def label(name: str) -> str:
    """A user's name, fit for an axis or a legend: short, and never read as a formula."""
    text = printable(name)
    short = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
    return short.replace("$", r"\$")
