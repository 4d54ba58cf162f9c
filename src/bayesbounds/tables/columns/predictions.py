"""Which columns, beside a truth, hold predictions of it."""

from collections import Counter

from bayesbounds.errors import AmbiguousError, InputError
from bayesbounds.tables import names
from bayesbounds.tables.cells import is_missing, is_number
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.labels import loose_code
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

_FEWEST_TO_JUDGE, _MOST_STRAY_LABELS = 20, 5
# A model's certainty in its own answer goes by these names, and so does a probability.
_CERTAINTIES = {"confidence", "score"}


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
        found = [c for c in found if not _is_beside(columns, c, found, labels)] or found
        _check_are_alike(columns, found, labels)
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


def _is_beside(columns: Columns, column: str, found: list[str], labels: set[float]) -> bool:
    """Whether a column only goes with the predictions. A confidence would flag every row."""
    measure, owner = hints.measure_in(column)
    is_only_a_measure = bool(measure) and not owner and columns.table.holds_numbers(column)
    if is_only_a_measure and not measure & names.PROBABILITY_WORDS:
        return True
    if columns.said.get("needs_probabilities"):
        return False
    if is_only_a_measure and measure <= _CERTAINTIES:
        return any(map(hints.is_output, found)) or not all(map(columns.table.holds_numbers, found))
    return _holds_amounts(columns.table, column, labels)


def _holds_amounts(table: Table, column: str, labels: set[float]) -> bool:
    """Whether, beside two classes, it holds many whole numbers that are neither."""
    strays = _labels(table, column) - labels
    return (
        len(labels) == 2
        and len(strays) > _MOST_STRAY_LABELS
        and hints.holds_whole_numbers(table, column)
    )


def _check_are_alike(columns: Columns, found: list[str], labels: set[float]) -> None:
    """A grade or a feature could win, if it were taken for a model."""
    table = columns.table
    odd = [
        column
        for column in filter(table.holds_numbers, found)
        if "correct" in hints.words(column)
        or (bool(names.sounding_like_losses([column])) and not _labels(table, column) <= labels)
        or _holds_amounts(table, column, labels)
    ]
    if 0 < len(odd) < len(found):
        raise AmbiguousError(
            f"In {table.name}, {listed(odd)} may describe the examples rather than predict them.",
            columns.adding("they are no predictions", "ignore", *odd),
            columns.adding("they are all candidates", "column", *found),
        )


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
