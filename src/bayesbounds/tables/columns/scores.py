"""The roles in a table of scores: wide, with a column for each candidate, or long."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.ids import ATTEMPT, ID
from bayesbounds.tables.columns.predictions import prediction_columns, predicts
from bayesbounds.tables.columns.resolver import Columns, Role, Said, resolve
from bayesbounds.tables.columns.rivals import check_no_classes, check_no_measures, check_no_truth
from bayesbounds.tables.columns.unscored import check_are_scores, check_no_helpers, check_one_metric
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

_SUMMARY_COLUMN = re.compile(r"(split\d+|mean|std|rank)_test_\w+|datetime_start|fit_time")
_FOLD_NAMES = ("fold", "split", "trial", "cv_fold")
_MOST_READINGS = 6


def _find_model(columns: Columns) -> list[str]:
    """A column called "model" may also be one candidate's scores."""
    table = columns.table
    if len(columns[CANDIDATES]) > 1:
        return []
    for column in columns.named(names.MODEL_NAMES):
        if columns.said.get("per_file") and column in getattr(table, "keys", ()):
            continue
        if any(predicts(table, column, truth) for truth in columns[TRUTH]):
            continue
        is_text = not table.holds_numbers(column) and hints.filled_cells(table, column)
        has_scores = columns[METRIC] or table.named(names.SCORE_NAMES)
        if is_text or (has_scores and hints.holds_whole_numbers(table, column)):
            return [column]
        if has_scores and not hints.holds_unit_scores(table, column):
            return [column]
    return []


def _find_candidates(columns: Columns) -> list[str]:
    is_long = columns[MODEL] or columns[METRIC] or columns.said.get("one_candidate")
    return [] if is_long else _could_be_scores(columns)


def _find_metric(columns: Columns) -> list[str]:
    if columns[CANDIDATES]:
        return []
    found = _could_be_scores(columns)
    usual = [c for c in columns.named(["score", "value"]) if c in found and not columns[TRUTH]]
    if len(usual or found) == 1:
        return usual or found
    if not columns.said.get("is_stream"):
        _check_model(columns)
    readings = [Reading(f"it is {quoted(c)}", {"metric": c}) for c in found[:_MOST_READINGS]]
    if columns[MODEL]:
        readings.append(Reading("they are candidates", {"column": found, "model": None}))
    elif columns.said.get("is_stream") and columns.said.get("one_candidate"):
        readings.append(Reading("they are all metrics of the test", {"column": found}))
    raise AmbiguousError(
        f"{columns.table.name} has several columns that could be the score: {listed(found)}.",
        *readings,
    )


def _could_be_scores(columns: Columns) -> list[str]:
    truth = columns.one(TRUTH)
    if truth is not None:
        return prediction_columns(columns, truth)
    return _without_row_count(columns, number_columns(columns))


def _without_row_count(columns: Columns, found: list[str]) -> list[str]:
    """A first column of 1, 2, 3 and so on counts the rows, unless scores could go that high."""
    first, *others = found
    table, said = columns.table, columns.said
    is_explicit = said.get("explicit") or table.is_array or columns.is_version_1
    if (
        is_explicit
        or not others
        or first != table.columns[0]
        or not hints.counts_rows(table, first)
    ):
        return found
    if columns.is_settled or (said.get("score_range") == (0, 1) and not said.get("measure")):
        return others
    raise AmbiguousError(
        f"In {table.name}, {quoted(first)} goes up by one in each row.",
        columns.adding("it counts the rows", "ignore", first),
        Reading("it is a candidate", {"column": found}),
    )


def _check_model(columns: Columns) -> None:
    if columns[MODEL] and len(columns[CANDIDATES]) > 1:
        raise InputError("With --model, the scores lie in one column: name it with --metric.")
    if columns[MODEL] and not columns[ID]:
        raise InputError(
            f"{columns.table.name} names a model in each row but no example. Add a column of "
            "example ids, or name it with --id. One summary score for each model cannot be "
            "certified: give the score on each example. If each column is an example, transpose "
            "the table."
        )


def _check_candidates(columns: Columns) -> None:
    if columns.is_stated(CANDIDATES) and columns.is_stated(METRIC):
        raise InputError("--column names candidates and --metric one model's score: give one.")
    for role in BESIDE_SCORES:
        for column in set(columns[role]).intersection(scores_of(columns)):
            raise InputError(
                f"{quoted(column)} is given to --{role.option}, so it is no candidate."
            )
    if is_guessed(columns) and not columns[TRUTH]:
        check_no_truth(columns, scores_of(columns))
        if not columns.said.get("explicit"):
            check_no_measures(columns, columns[CANDIDATES])
            check_no_classes(columns, columns[CANDIDATES])
            check_no_helpers(columns, columns[CANDIDATES])
            check_are_scores(
                columns, scores_of(columns), "column" if columns[CANDIDATES] else "metric"
            )
    # Where ids repeat, the metric is found to tell their rows apart.
    if not (columns.is_settled or any(hints.repeats(columns.table, c) for c in columns[ID])):
        check_one_metric(columns)


MODEL = Role("model", "model", _find_model, _check_model, is_exclusive=True)
CANDIDATES = Role("candidates", "column", _find_candidates, _check_candidates, is_exclusive=True)
METRIC = Role("score", "metric", _find_metric, is_exclusive=True)
GROUP = Role("group", "group")
SLICE = Role("slice", "by")
TRUTH = Role("truth", "truth")
MACRO, WEIGHT, PER = Role("macro", "macro"), Role("weight", "weight"), Role("per", "per")
BESIDE_SCORES = (TRUTH, MACRO, WEIGHT, PER)


def score_columns(table: Table, said: Said, more: Sequence[Role] = ()) -> Columns:
    """Resolve a table of scores, for a job that may have `more` roles of its own.

    `said` has the user's options; a refusal offers only those whose keywords are in it. It may
    also say that the table is "one_candidate"'s, that its columns were named one by one
    ("explicit"), or that it "is_stream", in which a model's rows need no id.
    """
    _refuse_summaries(table)
    model = replace(MODEL, check=None) if said.get("is_stream") else MODEL
    roles = (GROUP, SLICE, *BESIDE_SCORES, *more, model, ATTEMPT, ID, CANDIDATES, METRIC)
    return resolve(table, roles, said)


def scores_of(columns: Columns) -> tuple[str, ...]:
    """The columns of scores: one for each candidate, or a single one."""
    return columns[CANDIDATES] or columns[METRIC]


def is_guessed(columns: Columns) -> bool:
    """Whether nobody has said which columns hold the scores."""
    is_said = columns.is_stated(CANDIDATES) or columns.is_stated(METRIC)
    return not (is_said or columns.is_settled or columns.table.is_array)


def number_columns(columns: Columns, drop_totals: bool = True) -> list[str]:
    """The free columns that hold numbers, and do not merely describe or total a row."""
    table = columns.table
    found = [
        c for c in columns.free if table.holds_numbers(c) and not hints.describes_rows(table, c)
    ]
    others = [column for column in found if not names.is_total(column)]
    if drop_totals and len(others) > 1:  # Beside fewer, "mean" has nothing to be the mean of.
        found = others
    if not found:
        check_no_truth(columns, columns.free)
        raise InputError(
            f"{table.name} has no column of numbers to use. Its columns are: "
            f"{listed(table.columns)}. Ids, labels and text do not count; if one was taken for "
            "those wrongly, name it with --column."
        )
    return found


def check_direction(measured: Sequence[str]) -> None:
    """With no direction given, refuse scores whose names suggest that lower is better."""
    if suspect := next(iter(names.sounding_like_losses(measured)), None):
        raise AmbiguousError(
            f"{quoted(suspect)} sounds like a loss or a cost, so the direction must be given.",
            Reading("lower is better", {"lower_is_better": True}),
            Reading("higher is better", {"lower_is_better": False}),
        )


def check_same_measure(runs: Sequence[Columns]) -> None:
    """One run's accuracy cannot be set against another's F1."""
    guessed = [scores_of(run)[0] for run in runs if is_guessed(run)]
    measures = {hints.measure_in(column)[0] - {"score"} for column in guessed} - {frozenset()}
    if len(measures) > 1:
        raise InputError(
            f"The runs' scores are named like different measures: {listed(guessed)}. "
            "If they are the same measure, give their columns one name."
        )


def measured_in(columns: Columns) -> list[str]:
    """Every name that says what the scores measure, for `check_direction`."""
    table = columns.table
    cells = [cell for column in table.named(names.METRIC_NAMES) for cell in set(table.head[column])]
    return [*scores_of(columns), *filter(None, [table.metric_name]), *cells]


def _refuse_summaries(table: Table) -> None:
    folds = [table.head[column] for column in table.named(_FOLD_NAMES)]
    per_fold = any(len(set(cells)) == len(cells) > 1 for cells in folds)
    marks = [c for c in table.columns if "_" in c and _SUMMARY_COLUMN.fullmatch(c)]
    searched = any(column.startswith(("param", "split0_", "test_")) for column in table.columns)
    if (marks and searched) or (per_fold and not table.named(names.ID_NAMES)):
        raise InputError(
            f"{table.name} holds a summary for each fold or trial, and those are not independent "
            "examples. Score the fitted models on held-out rows to get per-example scores: "
            "bayesbounds.models.score_table(models, X, y) does that."
        )
