"""Which columns of a table of scores are ids, candidates and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bayesbounds.errors import InputError
from bayesbounds.tables import names as roles
from bayesbounds.tables.cells import is_missing, plain_name
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

_SUMMARY_COLUMN = re.compile(r"(split\d+|mean|std|rank)_test_\w+|datetime_start|fit_time")
_FOLD_NAMES = ("fold", "split", "trial", "cv_fold")


@dataclass(frozen=True)
class Layout:
    """The roles of a table's columns.

    Attributes:
        scores: The columns of scores: one for each candidate, or a single one beside `model`.
        ids: The columns that together name an example.
        model: The column that names each row's candidate.
        repeat: The column that numbers an example's repeats.
        labels: Text columns with few values, which might be what tells an id's rows apart.
        unused: The columns that are not candidates.
    """

    scores: tuple[str, ...]
    ids: tuple[str, ...]
    model: str | None
    repeat: str | None
    labels: tuple[str, ...]
    unused: tuple[str, ...]

    @property
    def is_anonymous(self) -> bool:
        """Whether the table holds scores without saying whose they are."""
        return (
            self.model is None
            and len(self.scores) == 1
            and plain_name(self.scores[0]) in roles.SCORE_NAMES
        )


def score_layout(
    table: Table,
    ids: Sequence[str] = (),
    model: str | None = None,
    metric: str | None = None,
    reserved: Sequence[str] = (),
    single: bool = False,
) -> Layout:
    """The layout that the user's options and the columns' names and contents imply.

    `reserved` columns have another use or none. With `single`, the table holds one candidate.
    """
    _refuse_summaries(table)
    id_columns = tuple(table.find(name, "--id") for name in ids)
    taken = {*reserved, *id_columns}
    if model is not None:
        model = table.find(model, "--model")
    else:
        named = (c for c in table.named(roles.MODEL_NAMES) if c not in taken)
        model = next((c for c in named if _names_models(table, c)), None)
    taken.add(model or "")
    repeat = next((c for c in table.named(roles.REPEAT_NAMES) if c not in taken), None)
    id_columns = id_columns or guess_id(table, taken, repeat)
    taken.update(id_columns)
    if table.score_column is not None:
        scores = [table.score_column]
    elif metric is not None:
        scores = [table.find(metric, "--metric")]
    else:
        scores = number_columns(table, taken)
        scores = _one_metric(table, scores) if model is not None or single else scores
    if model is not None and not id_columns:
        raise InputError(
            f"{table.name} names a model in each row but no example. Add a column of example ids, "
            "or name it with --id. One summary score for each model cannot be certified: give "
            "the score on each example."
        )
    used = {*scores, model}
    unused = tuple(column for column in table.columns if column not in used)
    labels = [c for c in unused if c not in taken and repeat is None and _is_label(table, c)]
    return Layout(tuple(scores), id_columns, model, repeat, tuple(labels[:4]), unused)


def number_columns(table: Table, taken: set[str], drop_totals: bool = True) -> list[str]:
    """The columns that hold numbers and do not merely describe or total a row."""
    found = [
        column
        for column in table.columns
        if column not in taken and not _describes(table, column) and table.holds_numbers(column)
    ]
    others = [column for column in found if not roles.is_total(column)]
    if drop_totals and len(others) > 1:  # Beside fewer, "mean" has nothing to be the mean of.
        found = others
    if not found:
        raise InputError(
            f"{table.name} has no column of numbers to use. Its columns are: "
            f"{listed(table.columns)}. Ids, labels and text do not count; rename a column that "
            "was taken for one."
        )
    return found


def check_direction(columns: Sequence[str]) -> None:
    """With no direction given, refuse columns whose names suggest that lower is better."""
    if suspect := next(filter(roles.sounds_like_loss, columns), None):
        raise InputError(
            f"The column {quoted(suspect)} sounds like a loss, so the direction must be given: "
            "pass --lower-is-better or --higher-is-better (in Python, lower_is_better=True or "
            "False)."
        )


def _describes(table: Table, column: str) -> bool:
    """A name such as llama_index is a candidate's if its values are not an index's."""
    if not roles.is_descriptive(column):
        return False
    cells = table.head[column]
    scores_only = len(cells) > 4 and all(
        cell.strip()[:2] in ("0", "1", "0.", "1.", "") for cell in cells
    )
    return not (scores_only and plain_name(column).endswith("_index") and len(set(cells)) > 1)


def _is_label(table: Table, column: str) -> bool:
    cells, name = table.head[column], plain_name(column)
    varies_by_nature = name in (*roles.OUTPUT_NAMES, *roles.TIME_NAMES, *roles.ROW_NUMBER_NAMES)
    few = len(set(cells)) <= min(50, max(2, len(cells) / 2))
    return few and not varies_by_nature and not table.holds_numbers(column)


def _names_models(table: Table, column: str) -> bool:
    """A column called "model" may also be one candidate's scores."""
    cells = [cell for cell in table.head[column] if not is_missing(cell)]
    scored = any(c != column for c in table.named(roles.SCORE_NAMES))
    return scored or (bool(cells) and not table.holds_numbers(column))


def _one_metric(table: Table, columns: list[str]) -> list[str]:
    usual = [column for column in table.named(["score", "value"]) if column in columns]
    if len(usual or columns) > 1:
        raise InputError(
            f"{table.name} has several columns that could be the score. Pass --metric with one "
            f"of: {listed(columns)}. If they are candidates, --ignore the column that names a "
            "model."
        )
    return usual or columns


def _refuse_summaries(table: Table) -> None:
    folds = [table.head[column] for column in table.named(_FOLD_NAMES)]
    per_fold = any(len(set(cells)) == len(cells) > 1 for cells in folds)
    marks = [c for c in table.columns if "_" in c and _SUMMARY_COLUMN.fullmatch(c)]
    searched = any(column.startswith(("param", "split0_", "test_")) for column in table.columns)
    if (marks and searched) or (per_fold and not table.named(roles.ID_NAMES)):
        raise InputError(
            f"{table.name} holds a summary for each fold or trial, and those are not independent "
            "examples. Score the fitted models on held-out rows to get per-example scores: "
            "bayesbounds.models.score_table(models, X, y) does that."
        )


_FEWEST_IDS, _MOST_CATEGORIES = 5, 20


def guess_id(table: Table, taken: set[str], repeat: str | None) -> tuple[str, ...]:
    """The id column among those not `taken`, if there is one."""
    free = [column for column in table.columns if column not in taken]
    numbered = [column for column in table.named(roles.ROW_NUMBER_NAMES) if column not in taken]
    suffixed = [c for c in free if plain_name(c).endswith("_id") and c not in numbered]
    named = list(
        dict.fromkeys(c for c in (*table.named(roles.ID_NAMES), *suffixed) if c not in taken)
    )
    if named:
        return (_among_several(table, named),)
    for column in (c for c in table.named(roles.QUESTION_NAMES) if c not in taken):
        return (column,)
    repeats = (
        repeat is not None and plain_name(repeat) in roles.ATTEMPT_NAMES and _repeats(table, repeat)
    )
    for column in (column for column in free[:8] if _could_name_examples(table, column)):
        distinct, rows = len(set(table.head[column])), len(table.head[column])
        if distinct >= max(_FEWEST_IDS, rows / 2) or (repeats and distinct > 1):
            return (column,)
        if distinct > _MOST_CATEGORIES:
            raise _which(
                table, f"the values of {quoted(column)} repeat, and it might name examples"
            )
    if repeats and not numbered:
        raise _which(
            table, f"{quoted(repeat)} numbers repeats, but no column says of which example"
        )
    return tuple(numbered[:1])


def _among_several(table: Table, columns: list[str]) -> str:
    """The likeliest, unless another that repeats may tie its examples together."""
    varied = [column for column in columns if len(set(table.head[column])) > 1] or columns
    first, *others = varied
    ids = table.head[first]
    for other in others:
        cells = table.head[other]
        same = len(set(zip(ids, cells, strict=False))) == len(set(ids)) == len(set(cells))
        if not same and _repeats(table, other):
            raise _which(table, f"any of {listed(varied)} might name examples")
    return first


def _could_name_examples(table: Table, column: str) -> bool:
    other_roles = (
        *roles.OUTPUT_NAMES,
        *roles.CATEGORY_NAMES,
        *roles.TIME_NAMES,
        *roles.REPEAT_NAMES,
        *roles.ROW_NUMBER_NAMES,
    )
    filled = all(map(str.strip, table.head[column][:-1]))
    return filled and not table.holds_numbers(column) and plain_name(column) not in other_roles


def _repeats(table: Table, column: str) -> bool:
    return 1 < len(set(table.head[column])) < len(table.head[column])


def _which(table: Table, doubt: str) -> InputError:
    return InputError(
        f"In {table.name}, {doubt}. Name the example's column with --id; if a column marks related "
        "examples, pass it as --group; if it does neither, --ignore it."
    )
