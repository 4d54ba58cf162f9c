"""Which columns, beside a truth, hold predictions of it."""

from collections import Counter

from bayesbounds.errors import AmbiguousError, InputError
from bayesbounds.tables.cells import is_missing, is_number
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.labels import loose_code
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

_FEWEST_TO_JUDGE = 20


def prediction_columns(columns: Columns, truth: str) -> list[str]:
    """The free columns that hold the truth's labels, or numbers that could stand for them."""
    table = columns.table
    free = [column for column in columns.free if column not in table.opaque]
    if table.is_array or columns.said.get("explicit"):
        found = [c for c in free if not hints.describes_rows(table, c) or _is_named_so(c)]
    else:
        # The first rows of a sorted table may not show every class.
        alike = (c for c in free if not table.holds_numbers(c) and predicts(table, c, truth))
        labels = _labels(table, truth).union(*(_labels(table, column) for column in alike))
        found = [c for c in free if _could_be_read(columns, c, truth, labels)]
    if not found:
        raise InputError(
            f"{table.name} has no column of predictions beside the truth {quoted(truth)}, whose "
            f"labels are {listed(sorted(_counted_cells(table, truth)))}. Its columns are: "
            f"{listed(table.columns)}. Spell the predictions alike, or name them with --column."
        )
    for column in found:
        _check_is_no_copy(columns, column, truth)
    return found


def predicts(table: Table, column: str, truth: str) -> bool:
    """Whether most of a column's first cells are among the truth's."""
    labels, cells = _labels(table, truth), _counted_cells(table, column)
    return 2 * sum(n for cell, n in cells.items() if loose_code(cell) in labels) > cells.total()


def could_be_predictions(columns: Columns, column: str) -> bool:
    """Whether a column of many different words is a model's answers, and so no id."""
    table = columns.table
    return any(
        len(columns.free) == 1 or not _labels(table, truth).isdisjoint(_labels(table, column))
        for truth in columns.by_role.get("truth", ())
    )


def is_read_as_text(table: Table, column: str) -> bool:
    """Labels are, since a word may come in any row. Decimals follow the table's own spelling."""
    if column in table.numeric:
        return False
    cells = _counted_cells(table, column)
    has_decimals = any(not cell.isalnum() and not cell.lstrip("-").isdecimal() for cell in cells)
    return not (has_decimals and all(map(is_number, cells)))


def _could_be_read(columns: Columns, column: str, truth: str, labels: set[float]) -> bool:
    table = columns.table
    if hints.describes_rows(table, column) and not _is_named_so(column):
        return False
    if not table.holds_numbers(column):
        has_labels = not labels.isdisjoint(_labels(table, column))
        return has_labels and not columns.said.get("needs_probabilities")
    if len(_labels(table, truth)) <= 2 or columns.said.get("positive") is not None:
        return True
    # Beside many classes, of which none is singled out, a fraction is a confidence or a cost.
    return predicts(table, column, truth) or hints.holds_whole_numbers(table, column)


def _is_named_so(column: str) -> bool:
    return hints.is_output(column) or hints.is_truth(column)


def _labels(table: Table, column: str) -> set[float]:
    return set(map(loose_code, _counted_cells(table, column)))


def _counted_cells(table: Table, column: str) -> Counter[str]:
    cells = Counter(table.head[column])
    return Counter({cell: count for cell, count in cells.items() if not is_missing(cell)})


def _check_is_no_copy(columns: Columns, column: str, truth: str) -> None:
    """A second copy of the truth would win with a perfect score."""
    table = columns.table
    if not hints.is_truth(column) or len(table.head[column]) < _FEWEST_TO_JUDGE:
        return
    if [*map(loose_code, table.head[column])] == [*map(loose_code, table.head[truth])]:
        others = [c for c in columns.free if c != column and predicts(table, c, truth)]
        raise AmbiguousError(
            f"In {table.name}, {quoted(column)} is named like a truth and starts with the truth's "
            "own values.",
            columns.adding("it is a copy of the truth", "ignore", column),
            columns.adding("it is a candidate", "column", column, *others),
        )
