"""From whatever the user passed to `Forecasts`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds.core.checks import as_floats
from bayesbounds.errors import InputError
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.indexes import with_index, with_periods_spelled
from bayesbounds.online.outcomes import given_outcomes, is_table
from bayesbounds.online.wanted import Wanted
from bayesbounds.tables.aligning import aligned
from bayesbounds.tables.formats.arrays import ArrayTable
from bayesbounds.tables.opening import is_path, open_table, open_tables
from bayesbounds.tables.table import Table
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
    is_explicit = isinstance(source, Mapping | np.ndarray)
    source = with_periods_spelled(with_index(source, given, wanted), wanted)
    table = _opened(source, wanted)
    if isinstance(table, ArrayTable) and not any(wanted.said.values()):
        read = Forecasts(
            "forecasts", np.asarray(table.values, float)[:, None], table.columns, _place
        )
        return _with_outcomes(read, given, wanted)

    from bayesbounds.online.long_tables import read_long
    from bayesbounds.online.wide_tables import read_wide
    from bayesbounds.tables.columns.held import HeldTable
    from bayesbounds.tables.columns.hubs import is_long, levels_by_model

    held = HeldTable.of(table, wanted.reading.date_order)
    was_wide = bool(wanted.known) and set(wanted.known) <= set(table.columns)
    if not was_wide and (levels := levels_by_model(held, wanted.said)):
        return _read_melted(held, levels, wanted, given)
    if not was_wide and is_long(held, wanted.said):
        return read_long(held, wanted, given)
    return read_wide(held, wanted, given, is_explicit or table.is_array)


def _opened(source: Any, wanted: Wanted) -> Table:
    if not (is_path(source) and Path(source).is_dir()):
        return open_table(source, "forecasts", wanted.reading)
    from bayesbounds.online.reshaping import stacked
    from bayesbounds.tables.columns.hubs import hub_values

    tables = open_tables(source, "forecasts", wanted.reading)
    if len(tables) == 1 and hub_values(tables[0]) is None:
        return tables[0]
    return stacked(str(source), tables, wanted.reading)


def _read_melted(table: Any, levels: dict[str, float], wanted: Wanted, given: Any) -> Forecasts:
    from bayesbounds.online.long_tables import read_long
    from bayesbounds.online.reshaping import melted
    from bayesbounds.tables.columns.held import HeldTable

    long = HeldTable.of(melted(table, levels, wanted.reading), wanted.reading.date_order)
    if given is not None and not is_table(given):
        given = np.repeat(given_outcomes(given, len(table.hold()), ()), len(levels))
    read = read_long(long, wanted, given)
    if (form := read.long_form) is not None and read.account is not None:
        read.long_form = replace(form, rows=form.rows // len(levels))
        read.account = structs.replace(read.account, rows=len(table.hold()))
    return read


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
