"""What a run did to its input, in words."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.series import Series, SeriesRun
from bayesbounds.online.settings import Recipe
from bayesbounds.wording import counted, listed

_NAMED = 5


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
    if passed := [row for one in prepared for row in _passed(read, one)]:
        yield (
            f"The state goes past {counted(len(passed), unit)} without an outcome, as later ones "
            f"have theirs, and can no longer learn from that: {_places(read, sorted(passed))}."
        )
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
            if read.times is None
            else f"The state keeps the last {counted(unsettled, unit)} open, as outcomes are still "
            "to come: give those with --outcomes in a later run, or feed the rows again."
        )


def _passed(read: Forecasts, one: Series) -> list[int]:
    """The rounds that were open, and that the state now counts without an outcome."""
    if read.reopened is None or isinstance(one.rows, slice):
        return []
    rows = one.rows[: one.settled]
    rows = rows[np.isnan(read.outcomes[rows])]
    return [*rows[np.isin(rows, read.reopened.rows)].tolist()] if len(rows) else []


def _places(read: Forecasts, rows: Sequence[int]) -> str:
    more = f"; and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else ""
    return "; ".join(read.place(row, None) for row in rows[:_NAMED]) + more


def changed_notes(read: Forecasts, at: Ints | slice, predictions: Floats) -> Iterator[str]:
    """Whether open rounds now have other forecasts than those that the last run issued."""
    if read.reopened is None or (before := read.reopened.kept.issued) is None:
        return
    rounds, rows = np.arange(len(read.outcomes))[at], read.reopened.rows
    is_issued = np.isin(rows, rounds)
    rows, before = rows[is_issued], before[is_issued]
    now = predictions[np.searchsorted(rounds, rows)].reshape(before.shape)
    if len(changed := rows[~np.isclose(now, before, 1e-9, 0, equal_nan=True).all(axis=1)]):
        advice = " If outcomes are always late, start a state with --delay."
        yield (
            f"Issued again with another forecast, which is the one scored: "
            f"{counted(len(changed), 'open round')}, the first at "
            f"{read.place(int(changed[0]), None)}. An outcome came after it was due, or a row "
            f"changed.{advice if read.origins is None else ''}"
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
