"""What must be known of all rows before any is scored: the classes, and who gives probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from bayesbounds.batch.examples import add_up
from bayesbounds.batch.measured.predicting import Labelled, Predicting
from bayesbounds.batch.sources import Source, Sources
from bayesbounds.claims.measures.base import Measure
from bayesbounds.core.arrays import Floats
from bayesbounds.errors import InputError
from bayesbounds.tables.cells import Spelling, as_text, is_missing, is_number
from bayesbounds.tables.labels import MOST_CLASSES, Classes, distinct_numbers, too_many_classes
from bayesbounds.tables.table import Batch, Request
from bayesbounds.wording import counted, listed, quoted

_MOST_FRACTIONAL_CLASSES = 20


@dataclass
class Truths:
    """The truth's distinct cells. For each that may be missing, its count and where it first is."""

    labels: set[str] = field(default_factory=set)
    blanks: dict[str, tuple[int, str]] = field(default_factory=dict)

    def __add__(self, other: Truths) -> Truths:
        self.labels |= other.labels
        if len(self.labels) > MOST_CLASSES:
            raise too_many_classes()
        for label, (count, place) in other.blanks.items():
            known, first = self.blanks.get(label, (0, place))
            self.blanks[label] = known + count, first
        return self


def classes_of(sources: Sources, positive: str | None, skip_unscored: bool) -> tuple[Classes, int]:
    """The truth's classes, and how many rows are left out because they have none."""
    truths = add_up(sources.map(_truths)) or Truths()
    name = sources.each[0].table.name
    if all(map(is_missing, truths.labels)):
        raise InputError(f"{name} has no row with a truth.")
    classes = Classes.of(truths.labels, positive)
    fractional = sum(code % 1 > 0 for code in classes.names)
    if fractional > max(_MOST_FRACTIONAL_CLASSES, len(classes.names) / 2):
        raise InputError(
            f"The truth in {name} holds a quantity, not classes: {listed(classes.names.values())}. "
            "Work out each row's error, and certify that as a score with --lower-is-better."
        )
    blanks = [found for label, found in truths.blanks.items() if np.isnan(classes.code(label))]
    unknown = sum(count for count, _ in blanks)
    if unknown and not skip_unscored:
        raise InputError(
            f"{blanks[0][1]}: the truth is missing, in {counted(unknown, 'row')} in all. Fill it "
            "in, or pass --skip-unscored to bound the rows that have one."
        )
    return classes, unknown


def probability_columns(sources: Sources, measure: Measure) -> list[frozenset[str]]:
    """For each source, the columns that hold probabilities and not labels.

    The first cells settle nearly every column. All rows are read only for one that starts with
    nothing but zeros and ones, where those would mean something else as labels.
    """
    classes = _predicting(sources.each[0]).classes
    if measure.needs_probabilities or classes.is_zero_one:
        return [frozenset(source.request.numbers) for source in sources.each]
    if any(code % 1 for code in classes.names):
        return [frozenset()] * len(sources.each)
    shown = [_shown(source) for source in sources.each]
    if len(classes.names) > 2 and not measure.needs_positive:
        for source, kinds in zip(sources.each, shown, strict=True):
            _refuse_probabilities(source, kinds, classes, measure)
        return [frozenset()] * len(sources.each)
    if any("unsure" in kinds.values() for kinds in shown):
        seen = [*sources.map(_seen)]
        seen = seen if sources.frame is None else [set().union(*seen)]
        for kinds, found in zip(shown, seen, strict=True):
            kinds |= {c: _settled(c, found, classes) for c in kinds if kinds[c] == "unsure"}
    return [frozenset(c for c in kinds if kinds[c] == "probabilities") for kinds in shown]


def _truths(source: Source) -> Truths | None:
    scoring = source.scoring
    assert isinstance(scoring, Labelled)
    # Which rows a typed table has does not depend on the columns that are read.
    plain = Request((), (*source.request.text[:1],), source.request.label)
    is_typed = scoring.truth in source.table.numeric
    request = scoring.request(plain if is_typed else source.request)
    return add_up(source.table.map(request, partial(_truths_in, scoring)))


def _truths_in(scoring: Labelled, batch: Batch) -> Truths:
    def blank(rows: np.ndarray) -> tuple[int, str]:
        return int(rows.sum()), batch.place(int(rows.argmax()), scoring.truth)

    if scoring.truth in scoring.as_text:
        from bayesbounds.tables.arrow import categories

        labels, rows = categories(batch.text[scoring.truth])
        blanks = {label: blank(rows == at) for at, label in enumerate(labels) if is_missing(label)}
        return Truths({*labels}, blanks)
    values = batch.numbers[:, -1]
    batch.refuse(np.isinf(values), "is no label.", [scoring.truth])
    labels = [*map(as_text, distinct_numbers(values))]
    return Truths({*labels}, {"nan": blank(np.isnan(values))} if "nan" in labels else {})


def _predicting(source: Source) -> Predicting:
    assert isinstance(source.scoring, Predicting)
    return source.scoring


def _shown(source: Source) -> dict[str, str]:
    """What each column's first cells show it to hold."""
    kinds = {}
    for column in source.request.numbers:
        cells = [cell for cell in set(source.table.head[column]) if not is_missing(cell)]
        values = np.array([*_numbers_among(cells)])
        if _has_fractions(values):
            kinds[column] = "probabilities"
        else:
            is_zero_one = len(values) == len(cells) and np.isin(values, (0, 1)).all()
            kinds[column] = "unsure" if is_zero_one else "labels"
    return kinds


def _numbers_among(cells: list[str]) -> Iterator[float]:
    for cell in filter(is_number, cells):
        yield Spelling("," if cell.rfind(",") > cell.rfind(".") else ".", "").number(cell)


def _has_fractions(values: Floats) -> bool:
    return bool(np.any((values > 0) & (values < 1)))


def _seen(source: Source) -> set[tuple[str, str]]:
    """Which columns hold a fraction, and which hold a label."""
    classes = _predicting(source).classes

    def in_batch(batch: Batch) -> set[tuple[str, str]]:
        found = set()
        for column, values in zip(batch.columns, batch.numbers.T, strict=True):
            if _has_fractions(values):
                found.add((column, "fraction"))
            if classes.holds(values).any():
                found.add((column, "label"))
        return found

    return set().union(*replace(source, progress=None).map(in_batch))


def _settled(column: str, seen: set[tuple[str, str]], classes: Classes) -> str:
    """Beside a truth of words, zeros and ones can only be a sure model's probabilities."""
    are_words = not any(map(is_number, classes.names.values()))
    is_sure = are_words and (column, "label") not in seen
    return "probabilities" if (column, "fraction") in seen or is_sure else "labels"


def _refuse_probabilities(
    source: Source, kinds: dict[str, str], classes: Classes, measure: Measure
) -> None:
    for column in (column for column, kind in kinds.items() if kind == "probabilities"):
        values = np.array([*_numbers_among(source.table.head[column])])
        if np.all((values >= 0) & (values <= 1)):
            raise InputError(
                f"{source.table.name}: the column {quoted(column)} holds probabilities, but the "
                f"truth has {len(classes.names):,} classes, so {measure.noun} needs the predicted "
                "label itself. Give that in one column, and --ignore the probabilities."
            )
