"""Evidence that a table of forecasts has another reading: a series, a clock or a covariate."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, pairwise

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.tables.cells import is_missing
from bayesbounds.tables.columns.clocks import HORIZON, ORIGIN, TIME, clock, time_columns
from bayesbounds.tables.columns.forecasts import EXPERTS, OUTCOME, SERIES
from bayesbounds.tables.columns.held import has_repeats, held, joint_codes, ranks, shared_values
from bayesbounds.tables.columns.hubs import MODEL_NAMES
from bayesbounds.tables.columns.quantiles import bare_levels, possible_ends
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.names import ID_NAMES, ROW_NUMBER_NAMES
from bayesbounds.wording import listed, quoted

_FEWEST_JUDGED, _MOST_JUDGED, _MOST_KEYS, _MOST_VALUES = 8, 2000, 6, 3
_CURRENCY, _DIGITS = r"(?:[A-Z]{0,3}[$¢-¥₠-⃀])", r"\d[\d.,'\s]*"
_UNIT = r"(?:[^\W\d]|°){1,4}"
_AMOUNT = re.compile(
    rf"[-+(]?(?:{_CURRENCY}\s?-?{_DIGITS}[kKMB]?|{_DIGITS}{_CURRENCY}"
    rf"|[A-Z]{{3}}\s-?[\d,.]*\d[.,]\d+|[\d,.]*\d[.,]\d+\s?{_UNIT})\)?"
)


def check_one_row_each(columns: Columns) -> None:
    """Refuse rows that share a time but are told apart by columns with few values."""
    table = held(columns)
    if not columns[TIME]:
        return
    times = ranks(clock(table, columns[TIME]))
    rounds = table.groups([*columns[SERIES], *columns[ORIGIN], *columns[HORIZON]], times)
    count = int(rounds.max()) + 1
    if count <= 2 or not has_repeats(rounds):
        return
    timely = time_columns(table)
    keys = [column for column in columns.free if column not in timely]
    table.hold(text=keys)
    codes = {key: table.categories(key)[1] for key in keys}
    if not columns.is_stated(EXPERTS):
        numbers = table.numbers(columns[EXPERTS])
        whole = np.flatnonzero((numbers == np.rint(numbers)).all(axis=0))
        codes |= {columns[EXPERTS][at]: ranks(numbers[:, at]) for at in whole}

    def is_few(code: Ints) -> bool:
        """Whether a series would have enough of the times. Panels may be ragged."""
        return 1 < int(code.max()) + 1 <= len(code) / min(max(count / 10, 2), 10)

    few = [key for key in table.columns if key in codes and is_few(codes[key])][:_MOST_KEYS]
    for chosen in chain.from_iterable(combinations(few, size) for size in (1, 2, 3)):
        series = joint_codes([codes[key] for key in chosen], len(rounds))
        is_panel = (int(series.max()) + 1) * count <= 4 * len(series)
        if is_panel and not has_repeats(joint_codes([rounds, series], len(rounds))):
            readings = [
                *_as_models(columns, rounds, {key: codes[key] for key in chosen}),
                Reading("each value is a series", {"series": [*columns[SERIES], *chosen]}),
                columns.adding("the rows are one sequence, to take in turn", "ignore", *chosen),
            ]
            if all(cell.isdecimal() and len(cell) <= 2 for c in chosen for cell in table.head[c]):
                parts = [*columns[TIME], *chosen]
                readings.append(Reading("it is a finer part of the time", {"time": parts}))
            raise AmbiguousError(
                f"Times repeat in {table.name}, and {listed(chosen)} tells those rows apart.",
                *readings,
            )


def _as_models(columns: Columns, rounds: Ints, keys: dict[str, Ints]) -> Iterator[Reading]:
    """The readings in which one of these columns names the model. Models share an outcome."""
    table, values = held(columns), [c for c in columns[EXPERTS] if c not in keys]
    options: dict[str, object] = {"column": None} if columns.is_stated(EXPERTS) else {}
    for key in keys:
        others = [other for other in keys if other != key]
        tasks = joint_codes([rounds, *(keys[other] for other in others)], len(rounds))
        if columns[OUTCOME] and table.holds_numbers(columns[OUTCOME][0]):
            if shared_values(tasks, table.numbers(columns[OUTCOME])[:, 0])[1] is not None:
                continue
        elif len(values) > 1 and not bare_levels(values):
            continue
        series = {"series": [*columns[SERIES], *others]} if columns.is_stated(SERIES) else {}
        if bare_levels(values):
            yield Reading(f"{key} names the model", {"model": key, **series, **options})
            continue
        for value in values[:_MOST_VALUES]:
            meaning = f"{key} names the model, and {value} is its forecast"
            yield Reading(meaning, {"model": key, "value": value, **series, **options})


def check_levels(columns: Columns, experts: Sequence[str]) -> None:
    """Refuse would-be experts that are named as the levels of one forecast's quantiles."""
    if not (levels := [*bare_levels(experts)]):
        return
    table, readings = columns.table, []
    for column in columns[SERIES]:
        if column in table.named(MODEL_NAMES):
            others = [other for other in columns[SERIES] if other != column] or None
            readings.append(
                Reading(f"{column} names the model", {"model": column, "series": others})
            )
    if len(levels) < len(columns[EXPERTS]):
        readings.append(columns.adding("they are to be left out", "ignore", *levels))
    raise AmbiguousError(
        f"In {table.name}, {listed(map(quoted, levels))} are named as levels of quantiles, and "
        "not as experts. To combine quantiles, give each model its own rows, with a column for "
        "--model, or its own columns, such as MODEL-q-90.",
        *readings,
        Reading("each is to be a point forecast", {"column": list(columns[EXPERTS])}),
    )


def check_amounts(columns: Columns) -> None:
    """Refuse a column of amounts such as $101.20, which would be left out as text."""
    table = held(columns)
    for column in columns.free:
        if column in table.source.opaque or table.holds_numbers(column):
            continue
        cells = [cell for cell in table.head[column] if not is_missing(cell)]
        amounts = [*filter(_AMOUNT.fullmatch, cells)]
        if 2 * len(amounts) > len(cells):
            raise AmbiguousError(
                f"In {table.name}, {quoted(column)} holds amounts such as {quoted(amounts[0])}. If "
                "it is an expert, write them as plain numbers, without a currency or a unit.",
                columns.adding("it is no forecast", "ignore", column),
            )


def check_scales(columns: Columns, experts: Sequence[str], outcomes: Floats) -> None:
    """Refuse would-be experts that are far off the outcomes' scale, as covariates are."""
    rows = np.flatnonzero(np.isfinite(outcomes))
    rows = rows[:: 1 + len(rows) // _MOST_JUDGED]
    if len(experts) < 2 or len(rows) < _FEWEST_JUDGED:
        return
    table = held(columns)
    numbers, y = table.numbers(experts)[rows], outcomes[rows]
    pairs = {}
    for column, x in zip(experts, numbers.T, strict=True):
        if (spoke := np.isfinite(x)).sum() >= _FEWEST_JUDGED:
            pairs[column] = x[spoke], y[spoke]
    errors = {column: _size(x - y) for column, (x, y) in pairs.items()}
    least = min(errors.values(), default=0.0)
    suspects = [c for c, pair in pairs.items() if errors[c] > 3 * least and _is_off_scale(*pair)]
    if suspects:
        x, y = pairs[suspects[0]]
        meaning = "they are covariates" if len(suspects) > 1 else "it is a covariate"
        readings = [
            columns.adding(meaning, "ignore", *suspects),
            Reading("all are forecasts", {"column": list(columns[EXPERTS])}),
        ]
        parts = sorted(suspects, key=lambda column: -_size(pairs[column][0]))
        if not columns[TIME] and _direction(columns, parts):
            readings.insert(0, Reading("that is the time", {"time": parts}))
        raise AmbiguousError(
            f"In {table.name}, {listed(map(quoted, suspects))} may be no forecast: the middle "
            f"half of {quoted(suspects[0])} runs from {_middle(x)}, and that of the outcomes from "
            f"{_middle(y)}.",
            *readings,
        )


def _size(values: Floats) -> float:
    """A typical magnitude, which a few wild values do not move."""
    return float(np.sort(np.abs(values))[3 * len(values) // 4])


def _middle(values: Floats) -> str:
    ordered = np.sort(values)
    return f"{ordered[len(values) // 4]:.4g} to {ordered[3 * len(values) // 4]:.4g}"


def _is_off_scale(x: Floats, y: Floats) -> bool:
    """Whether x is of another size than y, or sits apart from y and does not follow it."""
    size, own = _size(y), _size(x)
    if size > 0 and not size / 5 <= own <= 20 * size:
        return True
    centre = np.sort(y)[len(y) // 2]
    spread, offset = _size(y - centre), abs(np.sort(x - y)[len(y) // 2])
    if spread == 0 or offset < max(2 * spread, size / 4):
        return False
    return (
        np.ptp(x) == 0
        or not np.corrcoef(ranks(x), ranks(y))[0, 1] > 0.7
        or not 0.5 < own / size < 2
    )


def check_order(columns: Columns) -> None:
    """With no time, refuse a column that counts down: the newest row may be the first."""
    table = columns.table
    if columns[TIME]:
        return
    # A frame keeps its own row numbers apart, so "(index)" holds labels such as periods.
    labels = set(table.named((*ROW_NUMBER_NAMES, *ID_NAMES))) - {"(index)"}
    for column in columns.free:
        if column not in labels and _direction(columns, [column]) < 0:
            raise AmbiguousError(
                f"In {table.name}, {quoted(column)} counts down, so the newest row may be first.",
                Reading("it is the time", {"time": column}),
                columns.adding("the rows are already in order", "ignore", column),
            )


def _direction(columns: Columns, parts: Sequence[str]) -> int:
    """1 or −1 if the first rows' whole numbers in these columns count up or down, else 0."""
    cells = [columns.table.head[column] for column in parts]
    if len(cells[0]) < _FEWEST_JUDGED or not all(map(str.isdecimal, chain(*cells))):
        return 0
    rows = [tuple((len(cell), cell) for cell in row) for row in zip(*cells, strict=True)]
    signs = [1 if later > row else -1 for row, later in pairwise(rows) if later != row]
    is_steady = len(signs) >= _FEWEST_JUDGED - 1 and abs(sum(signs)) >= 0.8 * len(signs)
    return int(np.sign(sum(signs))) if is_steady else 0


def check_ends(columns: Columns, experts: Sequence[str]) -> None:
    """Refuse would-be experts whose names could be levels, if they never cross."""
    suspects: list[str] = []
    for ends in possible_ends(experts):
        widths = np.diff(held(columns).numbers(ends), axis=1)
        if (widths > 0).all(axis=1).sum() >= _FEWEST_JUDGED and not (widths < 0).any():
            suspects += ends
    if suspects:
        raise AmbiguousError(
            f"In {columns.table.name}, {listed(map(quoted, suspects))} may be the ends of "
            "intervals: their names could be levels, and they never cross.",
            columns.adding("they are", "ignore", *suspects),
            Reading("all are forecasts", {"column": list(columns[EXPERTS])}),
        )
