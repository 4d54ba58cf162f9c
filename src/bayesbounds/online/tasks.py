"""Which rows of a long table make up one round: those that share a task and a time."""

import re
from collections.abc import Sequence

import numpy as np

from bayesbounds.core.arrays import Ints
from bayesbounds.tables.columns.clocks import HORIZON, ORIGIN, TIME, time_columns
from bayesbounds.tables.columns.forecasts import SERIES
from bayesbounds.tables.columns.held import HeldTable, first_rows, has_repeats, joint_codes
from bayesbounds.tables.columns.resolver import Columns

_MIDNIGHT = re.compile(r"[ T]00:00(:00(\.0+)?)?Z?$")


def find_rounds(
    table: HeldTable, columns: Columns, at: Ints | slice, cells: Ints, notes: list[str]
) -> tuple[list[str], Ints, Ints]:
    """The columns of series, the round of each row `at`, and the row that stands for each round.

    `cells` has a code for each row's model and level. Rounds are in the order of their first rows.
    """
    times = [*columns[TIME], *columns[HORIZON]]
    series = _series(table, columns, at, cells, [*columns[ORIGIN], *times])
    rounds, firsts = _in_order(_codes(table, [*series, *columns[ORIGIN], *times], at))
    is_sparse = len(cells) < 0.9 * len(firsts) * (int(cells.max()) + 1)
    if not (is_sparse and columns[ORIGIN] and columns[TIME]):
        return series, rounds, firsts
    tasks = _series(table, columns, at, cells, times)
    merged = _in_order(_codes(table, [*tasks, *times], at))[0]
    if merged.max() >= rounds.max() or has_repeats(joint_codes([merged, cells], len(cells))):
        return series, rounds, firsts
    notes.append(
        "The models' forecasts for one task have different origins; each round has the latest."
    )
    latest_first = np.argsort(-table.times(columns[ORIGIN][0])[at], kind="stable")
    return tasks, merged, latest_first[first_rows(merged[latest_first])]


def _in_order(codes: Ints) -> tuple[Ints, Ints]:
    firsts = first_rows(codes)
    return np.argsort(np.argsort(firsts))[codes], np.sort(firsts)


def _series(
    table: HeldTable, columns: Columns, at: Ints | slice, cells: Ints, times: list[str]
) -> list[str]:
    """The columns that name a task. One that merely describes it, or its model, is not needed."""
    if columns.is_stated(SERIES):
        return list(columns[SERIES])
    timely, held = time_columns(table), table.hold().text
    free = [column for column in columns.free if column in held and column not in timely]
    keys = [column for column in free if len(table.categories(column)[0]) > 1]
    for column in sorted(keys, key=lambda key: (-len(table.categories(key)[0]), -keys.index(key))):
        others = [key for key in keys if key != column]
        if others and not has_repeats(
            joint_codes([_codes(table, others + times, at), cells], len(cells))
        ):
            keys = others
    if len(keys) == 1 and not has_repeats(
        joint_codes([_codes(table, times, at), cells], len(cells))
    ):
        keys = []
    return [*keys, *columns[HORIZON]]


def _codes(table: HeldTable, columns: Sequence[str], at: Ints | slice) -> Ints:
    codes = [_column_codes(table, column)[at] for column in columns]
    return joint_codes(codes, len(codes[0]))


def _column_codes(table: HeldTable, column: str) -> Ints:
    """A date has one code, with or without its midnight: a hub's files may differ in that."""
    cells, codes = table.categories(column)
    numbers: dict[str, int] = {}
    merged = [numbers.setdefault(_MIDNIGHT.sub("", cell), len(numbers)) for cell in cells]
    return codes if len(numbers) == len(cells) else np.array(merged)[codes]
