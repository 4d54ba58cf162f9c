"""bayesbounds monitor"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from bayesbounds.cli import options as o
from bayesbounds.cli.outputs import check_outputs, plot_at, state_at
from bayesbounds.cli.running import show

_STATUS = {None: o.DONE, "met": o.DONE, "refuted": o.NOT_MET, "undecided": o.UNDECIDED}


def monitor(
    file: o.File = "-",
    /,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    confidence: o.Confidence = 0.95,
    score_range: o.ScoreRange = (0, 1),
    lower_is_better: o.Direction = None,
    column: list[str] | None = None,
    baseline: o.Baseline = None,
    mixture: bool = False,
    prior: o.Prior = None,
    arm: str | None = None,
    arms: list[str] | None = None,
    order: Literal["random", "time"] = "random",
    seed: int = 0,
    missing: Literal["refuse", "worst"] = "refuse",
    id: o.Id = None,
    ignore: o.Ignore = None,
    state: o.State = None,
    new_rows: o.NewRows = False,
    json: o.Json = False,
    plot: o.Plot = None,
    reading: o.Reading = o.AS_FOUND,
) -> int:
    """Watch scores as they arrive, with an interval that holds whenever you stop.

    With a gate, it stops once the question is settled: exit 0 if met, 1 if refuted, 3 if the
    rows end first. With several candidates, the question is about the best of them.

    Example: tail -n +1 -f scores.csv | bayesbounds monitor - --at-least 0.9

    Args:
        at_least: Stop once the true mean is surely at least this, or surely not.
        at_most: Stop once the true mean is surely at most this, or surely not.
        column: Watch only this column, chosen beforehand; repeatable.
        mixture: Watch the best random draw among the candidates.
        arm: For a randomised test, the column that names each row's arm.
        arms: Each arm's known probability, as control=0.5,new=1/2. The first is the baseline.
        order: How a gate goes through a finished file. A pipe is always taken as it comes.
        seed: The seed of the random order. Fix it beforehand.
        missing: Refuse a missing score, or count it against each end.
    """
    from bayesbounds.core.checks import as_names, whole_number
    from bayesbounds.sequential.feeds import Source
    from bayesbounds.sequential.watching import Gate, Watch

    check_outputs([file], state_at(state), plot_at(plot))
    source = Source(file, as_names(column), arm, as_names(id), as_names(ignore), reading)
    options = {
        "confidence": confidence,
        "score_range": score_range,
        "lower_is_better": lower_is_better,
        "baseline": baseline,
        "mixture": mixture,
        "prior": o.named_weights("--prior", prior),
        "arms": o.named_weights("--arms", arms),
        "missing": missing,
    }
    with _live_display() as display:
        watch = Watch(
            Gate(at_least, at_most),
            state,
            new_rows,
            order == "time",
            whole_number("--seed", seed),
            plot is not None,
            display,
        )
        final = watch.run(source, options)
    if plot is not None and (band := watch.band()) is not None:
        band.plot(plot)
    show(final, json)
    return _STATUS[final.decision]


@contextmanager
def _live_display() -> Iterator[Callable[[object], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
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
