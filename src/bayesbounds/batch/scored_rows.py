"""From a table to one model's checked scores, with each row's truth and group."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds.batch.scored_hashes import distinct_count, scored_digest
from bayesbounds.batch.sources import Settled
from bayesbounds.batch.threshold_settings import ThresholdSettings
from bayesbounds.certificate import Account
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.digest import Hashes, mix
from bayesbounds.core.scale import Scale
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables.arrow import categories, is_blank, join_text
from bayesbounds.tables.cells import is_missing
from bayesbounds.tables.columns.doubts import check_evidence, check_repeats
from bayesbounds.tables.columns.evidence import Evidence, Witness
from bayesbounds.tables.columns.ids import ID
from bayesbounds.tables.columns.scores import GROUP, TRUTH
from bayesbounds.tables.columns.thresholds import MODEL, SCORE, threshold_columns
from bayesbounds.tables.labels import Classes, distinct_numbers
from bayesbounds.tables.opening import open_tables
from bayesbounds.tables.table import Batch, Request
from bayesbounds.wording import applicable, counted, listed, quoted


@dataclass(frozen=True)
class Scored:
    """Rows with a truth.

    Attributes:
        scores: A missing one is −∞ on a positive row and +∞ on a negative one.
        groups: Each row's group or id, numbered from 0; None if every row stands alone.
        unit: What is assumed to be independent.
    """

    scores: Floats
    is_positive: Flags
    groups: Ints | None
    unit: str
    positive: str
    digest: str
    notes: tuple[str, ...]
    read: Account


@dataclass(frozen=True)
class _Part:
    """A batch with only its scores and truth, and what its other columns showed."""

    batch: Batch
    truth: Any
    ids: Hashes | None
    groups: Hashes | None
    models: frozenset[str]
    evidence: Evidence


def read_scored(data: Any, settings: ThresholdSettings) -> Scored:
    """Read all rows, and refuse a table that has another reading."""
    said = structs.asdict(settings) | {"settled": isinstance(data, Settled)}
    tables = open_tables(data.data if said["settled"] else data, "scores", settings.reading)
    with _offering_own_options(settings.id):
        readings = [threshold_columns(table, said) for table in tables]
    witnesses = [Witness(columns, columns[SCORE]) for columns in readings]
    first, name = readings[0], listed(table.name for table in tables)
    if any(columns[role] != first[role] for columns in readings for role in (SCORE, ID, GROUP)):
        raise InputError(f"{name} differ in their columns of scores or ids.")
    is_numeric = all(columns.one(TRUTH) in columns.table.numeric for columns in readings)
    parts = [
        part
        for file, witness in enumerate(witnesses)
        for part in _parts(witness, file, is_numeric, settings)
    ]
    if not (rows := sum(len(part.batch) for part in parts)):
        raise InputError(f"{name} has no rows.")
    if len(models := frozenset().union(*(part.models for part in parts))) > 1:
        raise InputError(
            f"{name} holds several models: {listed(sorted(models))}. A threshold belongs to one, "
            f"so keep its rows alone. If they are one model, --ignore {quoted(first.one(MODEL))}."
        )
    evidence = sum((part.evidence for part in parts), Evidence())
    with _offering_own_options(first[ID]):
        check_repeats(witnesses, evidence)
        check_evidence(witnesses, evidence, Scale(0, 1))

    classes, codes = _truth(parts, is_numeric, settings.positive)
    kept = _rows_with_truth(parts, codes, settings.skip_unscored, str(first.one(TRUTH)))
    is_positive = codes[kept] == classes.positive_code
    scores = np.concatenate([part.batch.numbers[:, 0] for part in parts])[kept]
    if (missing := int(np.count_nonzero(np.isnan(scores)))) == len(scores):
        raise InputError(f"No row of {name} has both a score and a truth.")
    if missing:
        scores = np.where(np.isnan(scores), np.where(is_positive, -np.inf, np.inf), scores)
    groups = _groups(parts, kept)
    unit, totals = "group" if first[GROUP] else "example", sum(p.batch.totals for p in parts)
    notes = {
        f"{counted(missing, 'missing score')} counted against the target: as not flagged on a "
        "positive row, and as flagged on a negative one.": missing,
        f"{counted(rows - len(scores), 'row')} without a truth: skipped, so the guarantee is for "
        "rows that have one.": rows > len(scores),
        f"Each {unit} counts once, and its rows share its weight equally.": groups is not None,
        f"{counted(totals, 'totals row')} left out.": totals,
    }
    return Scored(
        scores,
        is_positive,
        groups,
        unit,
        classes.positive_name,
        scored_digest(scores, is_positive, groups),
        (*dict.fromkeys(note for table in tables for note in table.notes), *applicable(notes)),
        Account(roles=first.account(), rows=rows),
    )


def _parts(
    witness: Witness, file: int, is_numeric: bool, settings: ThresholdSettings
) -> Iterator[_Part]:
    columns = witness.columns
    numbers, text = columns[SCORE], (*columns[ID], *columns[GROUP], *columns[MODEL], *witness.text)
    if is_numeric:
        numbers += columns[TRUTH]
    else:
        text += columns[TRUTH]
    percent_of = 100 if settings.score_range[1] == 100 else 1
    request = Request(numbers, tuple(dict.fromkeys(text)), columns.one(ID), percent_of=percent_of)
    return columns.table.map(request, partial(_part, witness, file, settings))


def _part(witness: Witness, file: int, settings: ThresholdSettings, batch: Batch) -> _Part:
    columns = witness.columns
    if settings.target == "precision":
        _check_range(batch, *settings.score_range)
    is_numeric = len(batch.columns) > 1
    truth = batch.numbers[:, 1] if is_numeric else batch.text[columns[TRUTH][0]]
    excused = settings.skip_unscored and (np.isnan(truth) if is_numeric else is_blank(truth))
    ids, groups = (batch.hashes(columns[r], excused) if columns[r] else None for r in (ID, GROUP))
    models = frozenset(name for c in columns[MODEL] for name in categories(batch.text[c])[0])
    evidence = witness.gather_repeats(batch, file, "", [0])
    if witness.grouping:
        evidence += witness.gather(batch)
    return _Part(replace(batch, text={}), truth, ids, groups, models, evidence)


def _check_range(batch: Batch, low: float, high: float) -> None:
    scores = batch.numbers[:, 0]
    if (outside := (scores < low) | (scores > high)).any():
        row = int(outside.argmax())
        raise AmbiguousError(
            f"{batch.place(row, batch.columns[0])}: {scores[row]:g} is outside the range {low:g} "
            f"to {high:g}. For a precision, the scores' range fixes the thresholds to try.",
            Reading("they are percentages", {"score_range": (0, 100)}),
            Reading("they are logits or margins", {"score_range": (-np.inf, np.inf)}),
            Reading("they are log-probabilities", {"score_range": (-np.inf, 0)}),
            Reading("they are any positive numbers", {"score_range": (0, np.inf)}),
        )


def _truth(
    parts: Sequence[_Part], is_numeric: bool, positive: str | None
) -> tuple[Classes, Floats]:
    if is_numeric:
        codes = np.concatenate([part.truth for part in parts])
        labels = distinct_numbers(codes)
        if positive is None and sum(0 < label % 1 < 1 for label in labels) > 2:
            raise InputError(
                "The truth holds fractions, as scores do, but it must hold each row's label. In "
                "Python, the scores come first: threshold(scores, truth)."
            )
        return Classes.of(labels, positive), codes
    text = join_text([part.truth for part in parts])
    spelled = categories(text)[0]
    if all(map(is_missing, spelled)):
        raise InputError("The truth is missing in every row.")
    classes = Classes.of(spelled, positive)
    return classes, classes.codes(text)


def _rows_with_truth(
    parts: Sequence[_Part], codes: Floats, skip_unscored: bool, column: str
) -> Flags | slice:
    if not (unlabelled := np.isnan(codes)).any():
        return slice(None)
    if skip_unscored:
        return np.asarray(~unlabelled)
    row, starts = int(unlabelled.argmax()), np.cumsum([0, *(len(part.batch) for part in parts)])
    at = int(np.searchsorted(starts, row, side="right")) - 1
    raise AmbiguousError(
        f"{parts[at].batch.place(row - starts[at], column)}: the truth is missing.",
        Reading("only rows that have a truth count", {"skip_unscored": True}),
    )


def _groups(parts: Sequence[_Part], kept: Flags | slice) -> Ints | None:
    """The groups, or else the ids, if any has several rows."""

    def joined(keys: list[Any]) -> Hashes | None:
        return None if keys[0] is None else np.concatenate(keys)[kept]

    ids, groups = joined([part.ids for part in parts]), joined([part.groups for part in parts])
    if (
        ids is not None
        and groups is not None
        and distinct_count(ids + mix(groups)) > distinct_count(ids)
    ):
        raise AmbiguousError(
            "One id appears in two groups, so those groups may not be independent.",
            Reading("the same id is the same example everywhere", {"group": None}),
        )
    keys = ids if groups is None else groups
    if keys is None or distinct_count(keys) == len(keys):
        return None
    return np.unique(keys, return_inverse=True)[1]


@contextmanager
def _offering_own_options(ids: Sequence[str]) -> Iterator[None]:
    """Reword the shared refusals for this job, in which naming the id accepts its repeats."""
    try:
        yield
    except AmbiguousError as error:
        own = set(ThresholdSettings.__struct_fields__)
        readings = [
            Reading("they are repeats", {"id": list(ids)}) if "repeats" in one.options else one
            for one in error.readings
        ]
        raise AmbiguousError(
            error.evidence, *(one for one in readings if one.options.keys() <= own)
        ) from None
