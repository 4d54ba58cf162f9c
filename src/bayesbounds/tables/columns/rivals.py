"""Signs, in a table's header and first rows, that its columns of numbers are not rivals' scores."""

from collections.abc import Iterator, Sequence

from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

_BINARY = {"0", "1"}
_AS_DIGITS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_MOST_LOOKED_AT, _MOST_READINGS, _LONG_RUN = 200, 6, 100
_FEWEST_IN_CLASS, _PREDICTIVE_GAP = 10, 0.5


def check_no_truth(columns: Columns, scores: Sequence[str]) -> None:
    """Beside a truth, columns of the same values may be predictions: always saying 1 would win."""
    table = columns.table
    for truth, others in _possible_truths(columns, scores):
        alike = [c for c in others[:_MOST_LOOKED_AT] if _could_predict(table, c, truth)]
        if alike and not (columns.said.get("explicit") and truth in scores):
            raise _predictions_of(columns, truth, alike)


def check_no_classes(columns: Columns, scores: Sequence[str]) -> None:
    """Values near 1 for one class and near 0 for the other are probabilities of that class."""
    table = columns.table
    graded = [c for c in scores[:_MOST_READINGS] if _holds_fractions(table, c)]
    # A truth stands before or after the predictions, and each column looked at costs time.
    ends = (*scores[:_MOST_READINGS], *scores[-_MOST_READINGS:])
    others = dict.fromkeys((*columns.free[:_MOST_LOOKED_AT], *ends) if graded else ())
    for truth in others:
        if len(_values(table, truth)) != 2 or hints.is_output(truth) or hints.is_category(truth):
            continue
        if alike := [c for c in graded if _gap(table, c, truth) > _PREDICTIVE_GAP]:
            raise _predictions_of(columns, truth, alike)


def check_no_measures(columns: Columns, candidates: Sequence[str]) -> None:
    """A score beside a confidence or a latency is one model measured twice, and not two models."""
    parts = {column: hints.measure_in(column) for column in candidates}
    measured = {column: part for column, part in parts.items() if part[0]}
    owners = [owner for _, owner in set(measured.values())]
    is_series = len({column.rstrip("0123456789") for column in parts}) < 2  # Such as f1, f2, f3.
    if (is_series and len(measured) < 2) or (all(owners) and len(set(owners)) == len(owners)):
        return
    if len(measured) == len(parts) and len({measure for measure, _ in measured.values()}) == 1:
        return
    shown = [*measured, *(column for column in parts if column not in measured)]
    raise AmbiguousError(
        f"In {columns.table.name}, {quoted(shown[0])} is named like a measure, so "
        f"{listed(candidates)} may be measures of one model rather than rival candidates.",
        *(Reading(f"{quoted(c)} is the score", {"metric": c}) for c in shown[:_MOST_READINGS]),
        *_without(columns, [column for column in measured if len(measured) < len(parts) - 1]),
        Reading("they are all candidates", {"column": list(candidates)}),
    )


def _predictions_of(columns: Columns, truth: str, alike: Sequence[str]) -> AmbiguousError:
    readings = [columns.adding("they are scores already", "ignore", truth)]
    if "truth" in columns.said:
        readings.insert(0, Reading("they are predictions of it", {"truth": truth}))
    return AmbiguousError(
        f"In {columns.table.name}, {quoted(truth)} looks like the truth, and {listed(alike)} could "
        "be predictions of it rather than scores.",
        *readings,
    )


def _possible_truths(columns: Columns, scores: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each column that is named like a truth, or stands beside some named like predictions."""
    table, looked_at = columns.table, dict.fromkeys((*columns.free, *scores))
    is_lettered = bool(table.named(["x"]))  # Beside x, y is one more name.
    for truth in filter(hints.is_truth, looked_at):
        if not (is_lettered and truth.casefold() == "y"):
            yield truth, [column for column in scores if column != truth]
    if predictions := [column for column in scores if hints.is_prediction(column)]:
        for truth in [column for column in scores if column not in predictions][:_MOST_READINGS]:
            if _values(table, truth) == _BINARY and not hints.words(truth) & names.GRADE_WORDS:
                yield truth, predictions


def _without(columns: Columns, measures: list[str]) -> list[Reading]:
    meaning = f"the candidates are all but {listed(measures)}"
    return [columns.adding(meaning, "ignore", *measures)] if measures else []


def _could_predict(table: Table, column: str, truth: str) -> bool:
    own, classes = _values(table, column), _values(table, truth)
    if classes < _BINARY and len(table.head[truth]) >= _LONG_RUN:  # It may be sorted by class.
        classes = _BINARY
    words = hints.words(column)
    if not own or len(classes) < 2 or words & names.GRADE_WORDS:
        return False
    if classes == _BINARY:
        is_graded = "score" in words and own <= _BINARY and _has_predictions(table)
        return not is_graded and (own <= _BINARY or hints.holds_unit_scores(table, column))
    if len(classes) == 2 and hints.holds_unit_scores(table, column) and not own <= _BINARY:
        return bool(words & names.PROBABILITY_WORDS)
    return not own <= _BINARY and 2 * len(own & classes) > len(own)


def _holds_fractions(table: Table, column: str) -> bool:
    return hints.holds_unit_scores(table, column) and len(_values(table, column)) > _FEWEST_IN_CLASS


def _gap(table: Table, column: str, classes: str) -> float:
    """How far apart a column's means are in the two classes, if each has enough rows."""
    by_class: dict[str, list[float]] = {}
    for label, cell in zip(table.head[classes], table.head[column], strict=True):
        if label and cell[:1].isdecimal():
            by_class.setdefault(label, []).append(float(cell.replace(",", ".")))
    means = [sum(own) / len(own) for own in by_class.values() if len(own) >= _FEWEST_IN_CLASS]
    return max(means) - min(means) if means else 0.0


def _has_predictions(table: Table) -> bool:
    return any(hints.is_output(c) and not hints.is_truth(c) for c in table.columns)


def _values(table: Table, column: str) -> set[str]:
    cells = {cell.casefold() for cell in hints.filled_cells(table, column)}
    return {_AS_DIGITS.get(cell, cell) for cell in cells}
