"""bayesbounds monitor"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from cyclopts import Parameter

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import check_outputs, plot_at, state_at
from bayesbounds.cli.running import show
from bayesbounds.errors import InputError
from bayesbounds.wording import listed

_STATUS = {None: o.DONE, "met": o.DONE, "refuted": o.NOT_MET, "undecided": o.UNDECIDED}
_TERMINATED = 143


def monitor(
    file: o.File = "-",
    /,
    *more: Annotated[str, Parameter(show=False)],
    confidence: o.Confidence = 0.95,
    score_range: o.ScoreRange = (0, 1),
    lower_is_better: o.Direction = None,
    baseline: o.Baseline = None,
    arm: Annotated[str | None, o.option(o.CLAIM)] = None,
    arms: Annotated[list[str] | None, o.option(o.CLAIM)] = None,
    at_least: o.AtLeast = None,
    at_most: o.AtMost = None,
    order: Annotated[Literal["time"] | None, o.option(o.GATE)] = None,
    mixture: Annotated[bool, o.option(o.CHOICE)] = False,
    prior: o.Prior = None,
    column: Annotated[list[str] | None, o.option(o.TABLE)] = None,
    id: o.Id = None,
    ignore: o.Ignore = None,
    missing: Annotated[Literal["refuse", "worst"], o.option(o.TABLE)] = "refuse",
    json: o.Json = False,
    markdown: o.Markdown = False,
    plot: o.Plot = None,
    state: o.State = None,
    new_rows: o.NewRows = False,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Watch scores or an A/B test as rows arrive, with an interval that holds whenever you stop.

    A gate exits 0 if it is met, 1 if it is refuted, and 3 if it is undecided. A file is judged
    whole. A pipe is judged when it ends or goes quiet, and about once a second, until that settles
    the gate.

    Example: tail -n +1 -f scores.csv | bayesbounds monitor - --at-least 0.9

    Args:
        arm: For a randomised test, the column that names each row's arm.
        arms: Each arm's known probability, as control=0.5,new=1/2. The first is the baseline.
        order: Say that the rows are in time order, to see which row first settled the gate.
        mixture: Watch the best random draw among the candidates.
        column: A candidate's column or, with arms, a metric's; repeatable.
        missing: Refuse a missing score, or count it against each end.
    """
    from bayesbounds.sequential.bands import BandPoints
    from bayesbounds.sequential.gate import Levels
    from bayesbounds.sequential.pipes import Terminated, stopped_by_sigterm
    from bayesbounds.sequential.runs import Run
    from bayesbounds.sequential.settings import MonitorSettings

    if more:
        raise InputError(
            f"monitor reads one table, but got {listed([file, *more])}. Run it on each in turn, "
            "oldest first, with the same --state FILE: the last run covers them all."
        )
    check_outputs([file], state_at(state), plot_at(plot))
    settings = MonitorSettings.of(
        confidence=confidence,
        score_range=score_range,
        lower_is_better=lower_is_better,
        baseline=baseline,
        mixture=mixture,
        prior=o.named_weights("--prior", prior),
        arm=arm,
        arms=o.named_weights("--arms", arms),
        missing=missing,
        column=column,
        id=id,
        ignore=ignore,
        reading=reading,
    )
    points = BandPoints(is_thinned=True)
    levels = Levels.of(at_least, at_most, settings)
    run = Run(settings, levels, order, state, new_rows, None if plot is None else points)
    try:
        with stopped_by_sigterm(), _live_display() as display:
            final, names = run.on(file, display)
    except Terminated:
        return _TERMINATED
    show(final, json, markdown)
    if plot is not None and len((band := points.band(names, final)).n):
        band.plot(plot)
    elif plot is not None:
        print(f"No row was new, so {plot} was not drawn.", file=sys.stderr)
    return _STATUS[final.decision]


@contextmanager
def _live_display() -> Iterator[Callable[[object], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(
        Text("Waiting for rows…"),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=8,
    ) as live:
        yield lambda watched: live.update(Text(str(watched)))
