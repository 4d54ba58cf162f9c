"""What a run did to its input, in words."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.series import Series, SeriesRun
from bayesbounds.online.settings import Recipe
from bayesbounds.wording import counted, listed


def timing_notes(
    read: Forecasts, recipe: Recipe, prepared: Sequence[Series], runs: Sequence[SeriesRun]
) -> Iterator[str]:
    if read.origins is not None:
        yield (
            "An outcome is used only for forecasts that were made at or after its time, and are "
            "for a later one."
        )
    elif not (read.times is None or recipe.delay or recipe.pool) and any(
        np.any(np.diff(read.times[one.rows]) == 0) for one in prepared
    ):
        yield (
            "Rows that share a time are taken in turn; if their outcomes arrive together, use "
            "--delay."
        )
    if any(run.scorecard.rounds for run in runs) and not any(run.has_learned for run in runs):
        yield (
            "Nothing could be learned: no outcome was known before a forecast was due, so every "
            "forecast has the prior's weights. Add earlier cutoffs or rounds."
        )


def state_notes(
    read: Forecasts, prepared: Sequence[Series], saved: Collection[str]
) -> Iterator[str]:
    """`saved` names the series of the state that was resumed."""
    overlaps = [one.overlap for one in prepared]
    unit = "row" if read.long_form is None else "round"
    if saved and (fresh := [one.name for one in prepared if one.name not in saved]):
        yield f"New to the state, so starting from the prior: the series {listed(fresh)}."
    if skipped := sum(overlap.seen for overlap in overlaps):
        yield f"{counted(skipped, unit)} skipped: the state had counted them."
    if filled := [row for one in prepared for row in one.filled]:
        yield (
            f"Not learned from: {counted(len(filled), 'outcome')} filled in after the state had "
            f"gone past them, the first at {read.place(min(filled), None)}. To use them, start a "
            "new state on the whole history."
        )
    if any(overlap.are_revised for overlap in overlaps):
        yield (
            "Some of those differ from what it counted. A forecast or an outcome that was revised "
            "or filled in is not learned from, unless you start a new state on the whole history."
        )
    if unchecked := sum(overlap.unchecked for overlap in overlaps):
        yield f"The oldest {unchecked:,} of those were matched by their times alone."
    if unsettled := sum(len(one.rounds) - one.settled for one in prepared):
        yield (
            f"The state does not count the last {counted(unsettled, unit)}, as outcomes are still "
            "to come: feed them again in the next run."
        )


def round_notes(
    read: Forecasts, recipe: Recipe, at: Ints | slice, weights: Floats
) -> Iterator[str]:
    if open_rows := int(np.isnan(read.outcomes[at]).sum()):
        unit = "row" if read.long_form is None else "round"
        yield f"{counted(open_rows, unit)} without an outcome: forecast, but not scored."
    if not recipe.screens:
        return
    places, experts = np.nonzero(weights == 0)
    rows = np.arange(len(read.outcomes))[at][places]
    is_wild = ~np.isnan(read.values[rows, :, experts]).all(axis=1)
    if is_wild.any():
        rows, experts = rows[is_wild], experts[is_wild]
        names = listed(read.experts[k] for k in np.unique(experts))
        first = read.place(int(rows[0]), read.experts[experts[0]])
        yield (
            f"Treated as a gap: {counted(len(rows), 'wild forecast')} from {names}, far from the "
            f"others'. The first is at {first}."
        )
