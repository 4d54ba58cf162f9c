"""From whatever the user passed to `Forecasts`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesbounds.core.checks import as_floats
from bayesbounds.errors import InputError
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.outcomes import given_outcomes, is_table
from bayesbounds.online.wanted import Wanted
from bayesbounds.tables.aligning import aligned
from bayesbounds.tables.formats.arrays import ArrayTable
from bayesbounds.tables.opening import open_table
from bayesbounds.wording import quoted


def read_forecasts(source: Any, wanted: Wanted) -> Forecasts:
    if not wanted.needs_outcomes and (wanted.outcomes is not None or wanted.said.get("outcome")):
        raise InputError(f"The loss {wanted.loss} needs no outcomes; leave them out.")
    given = wanted.outcomes
    if given is not None and not is_table(given):
        source, given = aligned(forecasts=source, outcomes=given)
    members = list(source.values()) if isinstance(source, dict) else source
    if isinstance(members, np.ndarray | list) and len(members) and np.ndim(members[0]) == 2:
        cube = as_floats("forecasts", members)
        cube = cube if members is source else cube.swapaxes(0, 1)
        experts, classes = (tuple(map(str, range(count))) for count in cube.shape[1:])
        experts = experts if members is source else tuple(map(str, source))
        read = Forecasts("forecasts", cube.transpose(0, 2, 1), experts, _place)
        read.classes = classes if len(classes) > 1 else ()
        return _with_outcomes(read, given, wanted)
    table = open_table(source, "forecasts", wanted.reading)
    if isinstance(table, ArrayTable) and not any(wanted.said.values()):
        read = Forecasts(
            "forecasts", np.asarray(table.values, float)[:, None], table.columns, _place
        )
        return _with_outcomes(read, given, wanted)

    from bayesbounds.online.long_tables import read_long
    from bayesbounds.online.wide_tables import read_wide
    from bayesbounds.tables.columns.held import HeldTable
    from bayesbounds.tables.columns.hubs import is_long

    held = HeldTable.of(table, wanted.reading.date_order)
    was_wide = bool(wanted.known) and set(wanted.known) <= set(table.columns)
    if not was_wide and is_long(held, wanted.said):
        return read_long(held, wanted, given)
    return read_wide(held, wanted, given, isinstance(source, Mapping) or table.is_array)


def _with_outcomes(read: Forecasts, given: Any, wanted: Wanted) -> Forecasts:
    if not wanted.needs_outcomes:
        read.outcomes = np.ones(len(read.values))
    elif given is None or is_table(given):
        raise InputError('Give the outcomes\' values. For a table of losses, pass loss="given".')
    else:
        read.outcomes = given_outcomes(given, len(read.values), read.classes)
    return read


def _place(row: int, column: str | None) -> str:
    return f"forecasts, row {row}" + ("" if column is None else f", column {quoted(column)}")
