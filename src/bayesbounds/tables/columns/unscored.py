"""Signs, in a table's header and first rows, that numbers in range are still no scores."""

from collections.abc import Sequence

from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

_MOST_COMPARED, _FEWEST_ROWS = 100, 30


def check_are_scores(columns: Columns, scores: Sequence[str], option: str) -> None:
    """A prediction or a confidence says what a model thinks, and not whether it is right."""
    # To ignore the truth is to say that the others are scores already.
    is_told = any(
        hints.is_truth(c) or hints.distinct(columns.table, c) == 2 for c in columns.ignored
    )
    beliefs = {"confidence"} if is_told else {*names.PREDICTION_WORDS, "confidence"}
    for column in scores:
        words = hints.words(column)
        if words & beliefs and not words & names.GRADE_WORDS:
            sign = "is named like a prediction or a confidence, which need a --truth to be scored"
        elif columns.said.get("per") and words & names.RATE_WORDS:
            sign = "is named like a rate, and --per would divide it again; give the count instead"
        else:
            continue
        readings = [Reading("it is what you mean to bound", {option: list(scores)})]
        if len(scores) > 1:
            readings.insert(0, columns.adding("it is no candidate", "ignore", column))
        raise AmbiguousError(f"In {columns.table.name}, {quoted(column)} {sign}.", *readings)


def check_no_helpers(columns: Columns, candidates: Sequence[str]) -> None:
    """A flag, a property of the example or the best of each row would win the leaderboard."""
    helpers = [column for column in candidates if _is_named_as_helper(column)]
    sign = "is named like a flag or a property of the examples"
    if not 0 < len(helpers) < len(candidates):
        helpers, sign = _row_maxima(columns.table, candidates), "is the greatest value of each row"
    if helpers:
        raise AmbiguousError(
            f"In {columns.table.name}, {listed(map(quoted, helpers))} {sign}, so it may be no "
            "candidate.",
            columns.adding("it is no candidate", "ignore", *helpers),
            Reading("it is a candidate", {"column": list(candidates)}),
        )


def check_one_metric(columns: Columns) -> None:
    """Rows that measure different things have no common mean."""
    table = columns.table
    for column in columns.named(names.METRIC_NAMES):
        if hints.distinct(table, column) > 1 and not table.holds_numbers(column):
            by = [Reading("you want a bound for each", {"by": column})]
            raise AmbiguousError(
                f"In {table.name}, {quoted(column)} names several metrics, whose values would be "
                "pooled. To bound one of them, keep its rows alone.",
                *(by if "by" in columns.said else ()),
                columns.adding("they are to be pooled", "ignore", column),
            )


def check_no_runs_in(columns: Columns, runs: Sequence[str | None]) -> None:
    """A table that seems to hold one run may name the wanted ones in a column that has no role."""
    for column in columns.free:
        if set(runs).intersection(columns.table.head[column]):
            raise AmbiguousError(
                f"In {columns.table.name}, {quoted(column)} seems to name the runs.",
                Reading("it does", {"model": column}),
            )


def _is_named_as_helper(column: str) -> bool:
    name = plain_name(column)
    return name.startswith(("is_", "has_")) or name in names.CATEGORY_WORDS


def _row_maxima(table: Table, candidates: Sequence[str]) -> list[str]:
    if not 2 < len(candidates) <= _MOST_COMPARED or len(table.head[candidates[0]]) < _FEWEST_ROWS:
        return []
    if not all(hints.holds_unit_scores(table, column) for column in candidates):
        return []
    values = {column: [*map(_unit_value, table.head[column])] for column in candidates}
    best = max(candidates, key=lambda column: sum(values[column]))
    others = [values[column] for column in candidates if column != best]
    maxima = [max(row) for row in zip(*others, strict=True)]
    # A model that is merely the best seldom fails exactly where all the others do.
    is_telling = sum(value < 1 for value in maxima) >= 5 and maxima not in others
    return [best] if is_telling and values[best] == maxima else []


def _unit_value(cell: str) -> float:
    return float(cell.replace(",", ".")) if cell[:1].isdecimal() else float(cell == "True")
