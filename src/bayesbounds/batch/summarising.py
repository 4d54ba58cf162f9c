"""From a table to its summary, and all that can be claimed of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from bayesbounds.batch.claims import Claims
from bayesbounds.batch.contest import Contest
from bayesbounds.batch.measured.options import check_measure
from bayesbounds.batch.measured.summary import MeasuredSummary
from bayesbounds.batch.observing import Observed, Work, observing
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Progress
from bayesbounds.batch.summary import Summary


@contextmanager
def summarised(
    scores: Any,
    settings: ScoreSettings,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Iterator[tuple[Observed[Summary], Claims]]:
    """The table as it was read, and all that can be claimed of it."""
    settings.check()
    check_measure(settings)
    with observing(scores, settings, _summary_for, scheduler, progress) as observed:
        contest = Contest(observed.examples.names, observed.settings)
        yield (
            observed,
            Claims(contest, observed.examples, replace(observed.total, tally=observed.tally)),
        )


def _summary_for(names: tuple[str, ...], settings: ScoreSettings) -> Work[Summary]:
    views = Contest(names, settings).views
    if (statistic := settings.statistic) is not None:
        return partial(MeasuredSummary.of_statistic, statistic, views)
    return partial(Summary.of, views)
