"""The roles in a table of one model's scores beside the truth."""

from dataclasses import replace

from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.cells import Spelling, is_number
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.ids import ATTEMPT, ID
from bayesbounds.tables.columns.resolver import Columns, Role, Said, resolve
from bayesbounds.tables.columns.scores import GROUP, TRUTH
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

_MOST_READINGS = 6
_SCORE_WORDS = frozenset({*names.PROBABILITY_WORDS, "logit", "logprob", "margin", "decision"})


def _find_score(columns: Columns) -> list[str]:
    table = columns.table
    if not any(table.head.values()):
        raise InputError(f"{table.name} has no rows.")
    found = [
        column
        for column in columns.free
        if _could_hold_scores(table, column)
        and (hints.is_output(column) or not hints.describes_rows(table, column))
    ]
    if len(found) > 1:
        found = _without_labels_or_features({c: _first_numbers(table, c) for c in found})
    if not found:
        raise InputError(
            f"{table.name} has no column of scores. Its columns are: {listed(table.columns)}. If "
            "one was taken for an id or a label, name it with --column."
        )
    if len(found) > 1:
        raise AmbiguousError(
            f"{table.name} has several columns that could be the score: {listed(found)}.",
            *(Reading(f"it is {quoted(c)}", {"column": c}) for c in found[:_MOST_READINGS]),
        )
    return found


def _could_hold_scores(table: Table, column: str) -> bool:
    """A column that starts blank does only if its name says so."""
    if hints.filled_cells(table, column):
        return table.holds_numbers(column)
    return bool(hints.words(column) & _SCORE_WORDS)


def _without_labels_or_features(values: dict[str, set[float]]) -> list[str]:
    """Beside graded numbers, labels are no scores; nor are features beside one probability."""
    graded = [column for column, own in values.items() if not own or own - {0, 1}] or list(values)
    on_unit = [column for column in graded if all(0 <= value <= 1 for value in values[column])]
    named = [column for column in graded if hints.words(column) & _SCORE_WORDS]
    return named if named and named == on_unit else graded


def _first_numbers(table: Table, column: str) -> set[float]:
    cells = {cell for cell in hints.filled_cells(table, column) if is_number(cell)}
    return set(map(Spelling(Spelling.infer(cells, ",", None).mark, doubted="").number, cells))


def _find_model(columns: Columns) -> list[str]:
    return [c for c in columns.named(names.MODEL_NAMES) if not columns.table.holds_numbers(c)][:1]


SCORE = Role("score", "column", _find_score, is_exclusive=True)
MODEL = Role("model", find=_find_model)


def threshold_columns(table: Table, said: Said) -> Columns:
    """Resolve a table for `threshold`."""
    truth = replace(TRUTH, is_exclusive=True)
    return resolve(table, (truth, GROUP, MODEL, ATTEMPT, ID, SCORE), said)
