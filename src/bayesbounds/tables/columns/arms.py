"""A column that may hold the arms of a randomised test, where none was declared."""

from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.tables.columns.scores import CANDIDATES, MODEL, is_guessed, scores_of
from bayesbounds.wording import listed, quoted

_ARM_WORDS = frozenset(
    ["arm", "treatment", "treated", "treat", "variant", "variation", "assignment", "assigned", "ab"]
)
# These name arms only if they would be scores otherwise, or if one of their values is "control".
_VAGUE_WORDS = frozenset(["group", "bucket", "condition", "cohort", "experiment", "exp", "holdout"])
_QUALIFIERS = frozenset(["is", "in", "test", "flag", "id", "name"])
_BASELINES = ("control", "ctrl", "baseline", "placebo", "holdout", "old", "off")
_MOST_ARMS = 10


class _EvenSplit(dict[str, float]):
    """The keyword `arms`, which prints as `--arms` takes it."""

    def __str__(self) -> str:
        return ",".join(f"{arm}=1/{len(self)}" for arm in self)


def check_no_arms(columns: Columns) -> None:
    """Refuse to take an arm for a candidate, or to pool the arms' rows unasked."""
    if not is_guessed(columns) or columns.said.get("baseline") is not None:
        return
    scores = scores_of(columns)
    for column in (*columns[MODEL], *scores, *columns.free):
        if (column,) == scores or not (arms := _arms_in(columns, column)):
            continue
        split = _EvenSplit(dict.fromkeys(arms, 1 / len(arms)))
        readings = [
            Reading("it names arms drawn with equal probabilities", {"arm": column, "arms": split}),
            columns.adding("you want the mean over all rows", "ignore", column),
        ]
        if column in columns[CANDIDATES]:
            readings.append(Reading("it holds a candidate's scores", {"column": list(scores)}))
        raise AmbiguousError(
            f"In {columns.table.name}, {quoted(column)} may say which arm of a test each row was "
            f"in: its first values are {listed(arms)}. In --arms, put the baseline first, and give "
            "the probabilities that were really used.",
            *readings,
        )


def _arms_in(columns: Columns, column: str) -> list[str]:
    """The arms that a column seems to name, with the likeliest baseline first."""
    table, is_score = columns.table, column in scores_of(columns)
    words = set(plain_name(column).split("_")) - _QUALIFIERS
    if not words or not words <= {*_ARM_WORDS, *_VAGUE_WORDS, "control"} or column in table.opaque:
        return []
    values = set(hints.filled_cells(table, column))
    if is_score:
        if _has_paired_scores(columns):
            return []
        for pair in ({"0", "1"}, {"False", "True"}):
            if values and values <= pair:
                return sorted(pair)
        if not all(value.isalnum() for value in values):  # Fractions are scores.
            return []
    elif not (words & _ARM_WORDS or "control" in map(str.casefold, values)):
        return []
    arms = sorted(values, key=lambda arm: (arm.casefold() not in _BASELINES, arm))
    return arms if 1 < len(arms) <= _MOST_ARMS else []


def _has_paired_scores(columns: Columns) -> bool:
    """Whether `control` and `treatment` score the same rows. As flags, they would never agree."""
    table, scores = columns.table, columns[CANDIDATES]
    controls = [table.head[c] for c in scores if plain_name(c) in _BASELINES]
    others = [table.head[c] for c in scores if plain_name(c) in _ARM_WORDS]
    if not controls:
        return False
    return not others or any(a == b for a, b in zip(controls[0], others[0], strict=True))
