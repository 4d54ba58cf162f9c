"""What a column's name and first cells suggest. Roles ask these, and no job does."""

import re
from functools import lru_cache

from bayesbounds.tables import names
from bayesbounds.tables.cells import is_missing, plain_name
from bayesbounds.tables.table import Table

_FEWEST_TO_JUDGE, _SPACES_IN_A_SENTENCE = 5, 3


@lru_cache(maxsize=2**15)
def words(column: str) -> frozenset[str]:
    """The words of a name, each also without a plural s."""
    found = frozenset(re.findall(r"[^\W\d_]+", plain_name(column)))
    return found | {word.removesuffix("s") for word in found}


def filled_cells(table: Table, column: str) -> list[str]:
    return [cell for cell in table.head[column] if not is_missing(cell)]


def distinct(table: Table, column: str) -> int:
    return len(set(table.head[column]))


def repeats(table: Table, column: str) -> bool:
    """Whether the first cells vary, and some value comes twice."""
    return 1 < distinct(table, column) < len(table.head[column])


def holds_whole_numbers(table: Table, column: str) -> bool:
    return all(cell.removeprefix("-").isdecimal() for cell in filled_cells(table, column))


def holds_unit_scores(table: Table, column: str) -> bool:
    """Whether the first cells are several values from 0 to 1, as scores are and ids are not."""
    cells = filled_cells(table, column)
    on_unit = all(re.fullmatch(r"1|True|False|0([.,]\d+)?", cell) for cell in cells)
    return on_unit and len(cells) >= _FEWEST_TO_JUDGE and len(set(cells)) > 1


def is_named_as_id(table: Table, column: str) -> bool:
    """Like user_id; or like userid, above values that no "hybrid" or "valid" would have."""
    name = plain_name(column)
    if name in names.ID_NAMES or name.endswith("_id"):
        return True
    return (
        name.endswith("id")
        and holds_whole_numbers(table, column)
        and any(len(cell) > len("100") for cell in table.head[column])
    )


def describes_rows(table: Table, column: str) -> bool:
    """Whether a column is no candidate. One called llama_index is, if its values are scores."""
    if not names.is_descriptive(column):
        return is_named_as_id(table, column) or _holds_timestamps(table, column)
    return not (plain_name(column).endswith("_index") and holds_unit_scores(table, column))


def counts_rows(table: Table, column: str) -> bool:
    """Whether the first cells are 1, 2, 3 and so on, from any start."""
    cells = table.head[column]
    if len(cells) < _FEWEST_TO_JUDGE or not cells[0].isdecimal():
        return False
    return cells == [str(int(cells[0]) + step) for step in range(len(cells))]


def counts_attempts(table: Table, column: str) -> bool:
    """Whether it numbers an example's repeats. A `run` of "old" and "new" does not."""
    name = plain_name(column)
    if name in names.REPEAT_NAMES:
        stems = {re.sub(r"[\W\d_]", "", cell).casefold() for cell in filled_cells(table, column)}
        return len(stems) <= 1 and all(len(s) <= 1 or s in names.ATTEMPT_WORDS for s in stems)
    own = words(column) - names.NUMBERING_WORDS
    return (
        bool(own)
        and own <= names.ATTEMPT_WORDS
        and not _is_likeliest_id(table, column)
        and not re.search(r"^n(um)?_|\d", name)  # A count; or seed_1, which is a candidate.
        and holds_whole_numbers(table, column)
        and 2 * distinct(table, column) <= len(table.head[column])
        and (own != words(column) or not holds_unit_scores(table, column))
    )


def _holds_timestamps(table: Table, column: str) -> bool:
    """Whether it is named like a time, and counts seconds or finer since 1970."""
    return is_time(column) and all(re.match(r"\d{10}", c) for c in table.head[column][:3] or [""])


def _is_likeliest_id(table: Table, column: str) -> bool:
    """A `sample` names the examples, unless a likelier id has more values."""
    named = table.named(names.ID_NAMES)
    if column not in named:
        return False
    return distinct(table, named[0]) <= distinct(table, column)


def is_output(column: str) -> bool:
    return bool(words(column) & names.OUTPUT_WORDS)


def is_time(column: str) -> bool:
    name = plain_name(column)
    return name in (*names.TIME_NAMES, "ts") or name.endswith(
        ("_at", "_time", "_date", "_timestamp")
    )


def is_calendar(column: str) -> bool:
    return plain_name(column) in (*names.CALENDAR_NAMES, "step")


def is_truth(column: str) -> bool:
    own = words(column)
    return plain_name(column) in names.TRUTH_NAMES or (
        bool(own & names.TRUTH_WORDS) and own <= names.TRUTH_WORDS | names.TRUTH_QUALIFIERS
    )


def is_prediction(column: str) -> bool:
    return bool(words(column) & names.PREDICTION_WORDS)


def holds_sentences(table: Table, column: str) -> bool:
    cells = filled_cells(table, column)
    return sum(cell.count(" ") for cell in cells) > _SPACES_IN_A_SENTENCE * len(cells)


def is_category(column: str) -> bool:
    return bool(words(column) & names.CATEGORY_WORDS)


def is_question(column: str) -> bool:
    """Whether its values are the examples themselves, or their numbers."""
    own = {word.removesuffix("s") for word in words(column)} - names.NUMBERING_WORDS
    return bool(own) and own <= names.QUESTION_WORDS


def holds_questions(table: Table, column: str) -> bool:
    """Whether it is the question's own text. A prompt or an input may differ between models."""
    is_named = is_question(column) and not words(column) & {"prompt", "input"}
    return is_named and not is_named_as_id(table, column) and not table.holds_numbers(column)


def measure_in(column: str) -> tuple[frozenset[str], frozenset[str]]:
    """The words of a name that say what is measured, and those that say whose it is."""
    own = frozenset(re.findall(r"[^\W_]+", plain_name(column)))
    measure = own & names.MEASURE_WORDS
    return measure, own - measure - names.MEASURE_QUALIFIERS
