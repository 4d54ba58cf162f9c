"""Each round's time, origin and series, from the columns that have those roles."""

from collections.abc import Sequence

import numpy as np

from bayesbounds.certificate import Account
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.errors import InputError
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.outcomes import is_table, join_outcomes, step_of
from bayesbounds.online.wanted import Wanted
from bayesbounds.tables.arrow import categories, joined_cells, take_text
from bayesbounds.tables.columns.clocks import HORIZON, ORIGIN, TIME, clock
from bayesbounds.tables.columns.held import held, joint_codes, ranks, shared_values
from bayesbounds.tables.columns.hubs import naming_columns
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.formats.header import check_distinct
from bayesbounds.wording import quoted


def describe_rounds(
    read: Forecasts,
    columns: Columns,
    wanted: Wanted,
    series: Sequence[str],
    labels: Sequence[str],
    rows: Ints | slice,
) -> None:
    """Fill in all that identifies the rounds, which are these rows of the table."""
    table = held(columns)
    batch = table.hold(text=labels)
    read.labels = {column: take_text(batch.text[column], rows) for column in labels}
    read.account = Account(roles=columns.account(), rows=len(batch))
    read.notes[:0] = table.notes
    if batch.totals:
        read.notes.append(f"Totals rows left out: {batch.totals:,}.")
    if series:
        for column in set(series) - set(columns[HORIZON]):
            batch.filled(column)
        read.series_names, read.series = categories(joined_cells([read.labels[c] for c in series]))
        check_distinct("series", read.series_names)
    if columns[TIME]:
        read.times = clock(table, columns[TIME])[rows]
        if not table.holds_numbers(first := columns[TIME][0]) or len(columns[TIME]) == 1:
            read.stamps = table.times(first)[rows]
    for origin in columns[ORIGIN]:
        read.origins = table.times(origin)[rows]
    keys = [column for column in series if column not in columns[HORIZON]]
    step = None
    if columns[HORIZON] and (read.times is None) != (read.origins is None) and not wanted.delay:
        step = _count_horizons(read, columns, keys, rows)
    if read.origins is not None and (read.times is None or wanted.delay):
        raise InputError(
            f"{read.name} says when each forecast was made, so it sets its own delays and needs "
            "the time that each is for (--time). Or --ignore its column of origins."
        )
    if len(columns[TIME]) == 1 and columns[ORIGIN]:
        time, origin = columns[TIME][0], columns[ORIGIN][0]
        if table.holds_numbers(time) != table.holds_numbers(origin):
            raise InputError(
                f"In {read.name}, only one of {quoted(origin)} and {quoted(time)} holds dates, so "
                "they cannot be compared. Write both in one way, or --ignore the origins."
            )
    if is_table(wanted.outcomes) or wanted.is_tracked:
        naming = [*keys, *naming_columns(columns, labels)]
        text = table.hold(text=naming).text
        read.naming = {column: take_text(text[column], rows) for column in naming}
    if is_table(wanted.outcomes):
        join_outcomes(read, wanted, keys, columns[TIME], step)


def _count_horizons(
    read: Forecasts, columns: Columns, keys: Sequence[str], rows: Ints | slice
) -> float:
    """Work out the missing one of time and origin, and return the length of a horizon."""
    table, column = held(columns), columns[HORIZON][0]
    horizons = table.times(column)[rows]
    stated = np.asarray(read.origins if read.times is None else read.times)
    step, places = step_of(stated), table.groups(keys)[rows]

    def fits(times: Floats) -> bool:
        """Whether the rounds of one place and time agree on the outcome."""
        if not len(read.outcomes):
            return True
        return (
            shared_values(joint_codes([places, ranks(times)], len(times)), read.outcomes)[1] is None
        )

    if read.times is not None and fits(stated):
        read.origins, known = _moved(stated, -horizons, step), "is for"
    elif fits(times := _moved(stated, horizons, step)):
        read.origins, read.times, read.stamps, known = stated, times, times, "was made"
    else:
        raise InputError(
            f"In {read.name}, the outcomes do not fit {quoted(column)} as a count of steps between "
            "the times. Add columns that say when each forecast was made and what time it is for, "
            "and name them with --origin and --time."
        )
    read.notes.append(
        f"The time is when each forecast {known}, and {column} counts steps between such times."
    )
    return step


def _moved(times: Floats, steps: Floats, step: float) -> Floats:
    """Times some steps on, drawn to a time that occurs if one is near: months differ in length."""
    grid, moved = np.unique(times), times + steps * step
    nearest = grid[np.searchsorted(grid, moved - 0.3 * step).clip(max=len(grid) - 1)]
    return np.where(np.abs(nearest - moved) <= 0.3 * step, nearest, moved)
