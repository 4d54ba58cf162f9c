"""From the evidence of all rows to a refusal, where a table has another reading."""

from collections.abc import Sequence

import numpy as np

from bayesbounds.core.digest import mix
from bayesbounds.core.scale import Scale
from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.tables.columns import hints, repeats
from bayesbounds.tables.columns.evidence import Evidence, Extent, Witness
from bayesbounds.tables.columns.ids import ATTEMPT, ID, is_row_number
from bayesbounds.tables.columns.likeness import check_not_clustered
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.columns.samples import GroupSample
from bayesbounds.tables.columns.scores import CANDIDATES, MODEL, scores_of
from bayesbounds.wording import listed, quoted

_FEWEST_ROWS, _MOST_READINGS = 5, 3
_AS_REPEATS = Reading("they are repeats, to be averaged", {"repeats": "mean"})


def check_evidence(witnesses: Sequence[Witness], evidence: Evidence, scale: Scale) -> None:
    """Refuse tables whose rows show a doubtful candidate, or examples that are related."""
    first = witnesses[0].columns
    for names, extent in evidence.extents.items():
        columns = next(w.columns for w in witnesses if names[0] in w.scores)
        _check_not_blank(columns, names, extent)
    if all(witness.columns[CANDIDATES] for witness in witnesses):
        _check_no_constant(first, evidence, scale)
    for column, sample in evidence.groups.items():
        columns = next(w.columns for w in witnesses if column in w.grouping)
        check_not_clustered(columns, column, sample.trimmed(), bool(columns[ID]))
    for counter, sample in evidence.attempts.items():
        columns = next(w.columns for w in witnesses if counter in w.columns[ATTEMPT])
        _check_ids_repeat(columns, counter, sample.trimmed())


def check_repeats(witnesses: Sequence[Witness], evidence: Evidence) -> None:
    """Refuse to average one id's rows where a column or a file tells them apart."""
    samples = {column: sample.trimmed() for column, sample in evidence.repeats.items()}
    if (by_file := samples.pop("", None)) is None or not len(by_file.keys):
        return
    for column, sample in samples.items():
        columns = next(w.columns for w in witnesses if column in w.text)
        if len(sample.keys) and repeats.column_tells_apart(columns.table, column, sample):
            raise _told_apart(columns, column)
        if hints.holds_questions(columns.table, column) and repeats.differs_by_id(sample):
            raise AmbiguousError(
                f"In {columns.table.name}, one id has different values of {quoted(column)} in "
                "different rows or runs, so they were not asked the same questions.",
                columns.adding("they differ only in wording", "ignore", column),
            )
    columns = witnesses[0].columns
    tables = listed(witness.columns.table.name for witness in witnesses)
    if (
        len({w.scores for w in witnesses}) == 1
        and witnesses[0].guesses_scores
        and not columns[ATTEMPT]
    ):
        for place in repeats.settings_among(by_file)[:1]:
            if len(columns[CANDIDATES]) > 1:
                raise _told_apart(columns, sorted(columns[CANDIDATES])[place])
    own = _as_different_examples(columns)
    if repeats.files_tell_apart(by_file):
        if len(scores_of(columns)) == 1 and not columns.said.get("per_file"):
            ignored = (
                columns.adding("", "ignore", *columns[MODEL]).options if columns[MODEL] else {}
            )
            own.insert(0, Reading("each file is a candidate", {"per_file": True, **ignored}))
        raise AmbiguousError(
            f"The same ids have different scores in different files ({tables}), so the files may "
            "be models, splits or tasks rather than repeats.",
            *own,
            _AS_REPEATS,
        )
    if is_row_number(columns) and own and repeats.has_differing_repeats(by_file):
        raise AmbiguousError(
            f"In {tables}, the row numbers in {quoted(columns.one(ID))} start again, with other "
            "scores.",
            *own,
            _AS_REPEATS,
        )


def _check_ids_repeat(columns: Columns, counter: str, sample: GroupSample) -> None:
    """Where attempts are numbered, some id must have several, or the id merely counts rows."""
    attempts = sample.labels[:, 0]
    ids, pairs = (len(np.unique(keys)) for keys in (sample.keys, mix(sample.keys) + attempts))
    if pairs > ids or len(np.unique(attempts)) < 2 or columns.is_stated(ID):
        return
    others = [column for column in columns.free if hints.repeats(columns.table, column)]
    raise AmbiguousError(
        f"In {columns.table.name}, {quoted(counter)} numbers attempts, but no value of "
        f"{quoted(columns.one(ID))} has more than one. If that column counts rows, name the "
        "example's own with --id. If only each example's last attempt was kept, its scores are "
        "those of retrying.",
        *(Reading(f"{quoted(c)} names the example", {"id": [c]}) for c in others[:_MOST_READINGS]),
        columns.adding("every row is a different example", "ignore", counter),
    )


def _as_different_examples(columns: Columns) -> list[Reading]:
    if columns[MODEL] or columns.said.get("per_file"):
        return []
    options = columns.adding("", "ignore", *columns[ID]).options
    if columns.is_stated(ID):
        options = {**options, "id": None}
    return [Reading("every row is a different example", options)]


def _told_apart(columns: Columns, column: str) -> AmbiguousError:
    readings = [
        Reading("each of its values has examples of its own", {"id": [*columns[ID], column]})
    ]
    has_models = any(hints.distinct(columns.table, model) > 1 for model in columns[MODEL])
    is_one_score = len(set(scores_of(columns)) - {column}) == 1
    if is_one_score and not has_models and not columns.said.get("per_file"):
        readings.insert(0, Reading("it names the candidate", {"model": column}))
    return AmbiguousError(
        f"In {columns.table.name}, {quoted(column)} tells apart rows that have one id and "
        "different scores, so they may be splits, settings or models rather than repeats. To "
        "certify one split, keep its rows alone. If it is part of a candidate's name, join it to "
        "the column of models.",
        *readings,
        columns.adding("they are repeats, to be averaged", "ignore", column),
    )


def _check_not_blank(columns: Columns, names: tuple[str, ...], extent: Extent) -> None:
    skips = bool(columns.said.get("skip_unscored"))
    rows = extent.rows - extent.unscored if skips else extent.rows
    blank = [name for name, count in zip(names, extent.counts, strict=True) if 0 < 2 * count < rows]
    if not blank or rows < _FEWEST_ROWS:
        return
    option = "column" if columns[CANDIDATES] else "metric"
    readings = [
        Reading("a blank is a failure", {option: list(names) if option == "column" else names[0]})
    ]
    if "skip_unscored" in columns.said:
        alone = {option: blank[0], "skip_unscored": True}
        readings.insert(0, Reading(f"only the rows that {quoted(blank[0])} scores count", alone))
    if len(blank) < len(names):
        readings.insert(0, columns.adding("it is no candidate", "ignore", *blank))
    raise AmbiguousError(
        f"In {columns.table.name}, more than half of {listed(map(quoted, blank))} is blank, so it "
        "may be a partial labelling rather than a candidate's scores.",
        *readings,
    )


def _check_no_constant(columns: Columns, evidence: Evidence, scale: Scale) -> None:
    means: dict[str, float] = {}
    constant = []
    for names, extent in evidence.extents.items():
        with np.errstate(invalid="ignore", divide="ignore"):
            means |= zip(names, scale.to_unit(extent.sums / extent.counts), strict=True)
        is_constant = ~np.isnan(extent.constants) & (extent.counts >= _FEWEST_ROWS)
        constant += [names[place] for place in np.flatnonzero(is_constant)]
    said = columns.said
    vouched = {said.get("baseline"), *(said.get("exclude") or ()), *(said.get("prior") or ())}
    rivals = [mean for name, mean in means.items() if name not in constant] or [*means.values()]
    level = max(rivals, default=0) if len(constant) < len(means) else min(rivals, default=0)
    winners = [name for name in constant if means[name] > level + 1e-12 and name not in vouched]
    if winners:
        raise AmbiguousError(
            f"In {columns.table.name}, a column with one value in every row would beat the others, "
            f"so it may be a setting or a flag: {listed(map(quoted, winners))}.",
            columns.adding("it is no candidate", "ignore", *winners),
            Reading("it is a candidate", {"column": list(means)}),
        )
