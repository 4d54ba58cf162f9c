"""Which column names each example. A wrong guess would count repeats as evidence, so doubt asks."""

from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables import names
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.columns import hints
from bayesbounds.tables.columns.predictions import could_be_predictions
from bayesbounds.tables.columns.resolver import Columns, Role
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

_FEWEST_IDS, _LONG_RUN = 5, 100


def _find_attempt(columns: Columns) -> list[str]:
    table = columns.table
    usual = [c for c in columns.named(names.REPEAT_NAMES) if hints.counts_attempts(table, c)]
    if usual:
        return usual
    counters = [c for c in columns.free if hints.counts_attempts(table, c)]
    others = (c for c in columns.free if c not in counters)
    has_id = columns.said.get("id") or table.named(names.QUESTION_NAMES)
    return (
        counters
        if counters and (has_id or any(hints.is_named_as_id(table, c) for c in others))
        else []
    )


ATTEMPT = Role("attempt", find=_find_attempt)


def _find_id(columns: Columns) -> list[str]:
    table, free = columns.table, columns.free
    numbered = columns.named(names.ROW_NUMBER_NAMES)
    suffixed = [c for c in free if c not in numbered and hints.is_named_as_id(table, c)]
    named = list(dict.fromkeys((*columns.named(names.ID_NAMES), *suffixed)))
    if named := [c for c in named if columns.is_version_1 or _values_agree(columns, c)]:
        return [_among_several(columns, named)]
    if questions := columns.named(names.QUESTION_NAMES):
        return questions[:1]
    counters = [c for c in columns[ATTEMPT] if plain_name(c) in names.ATTEMPT_NAMES]
    has_repeats = any(hints.repeats(table, counter) for counter in counters[:1])
    for column in (column for column in free[:8] if _could_name_examples(table, column)):
        if could_be_predictions(columns, column):
            continue
        if hints.is_time(column) and not columns.is_version_1:
            continue
        distinct, rows = hints.distinct(table, column), len(table.head[column])
        if distinct >= max(_FEWEST_IDS, rows / 2) or (has_repeats and distinct > 1):
            return [column]
    if has_repeats and not numbered:
        raise InputError(
            f"In {table.name}, {quoted(counters[0])} numbers repeats, but no column says of which "
            "example. Name that column with --id or, if the rows are all different examples, "
            f"--ignore {quoted(counters[0])}."
        )
    return numbered[:1]


ID = Role("id", "id", _find_id)


def attempt_order(columns: Columns) -> str | None:
    """The column that says which attempt came first. A seed or a run's number does not."""
    ordered = (c for c in columns[ATTEMPT] if not hints.words(c) & {"seed", "run"})
    return next(ordered, None)


def is_row_number(columns: Columns) -> bool:
    """Whether the id was guessed to be a count of rows, which may start again in each part."""
    counts = columns.table.named(names.ROW_NUMBER_NAMES)
    return not columns.is_stated(ID) and columns.one(ID) in counts


def _values_agree(columns: Columns, column: str) -> bool:
    """Scores are no ids, and nor is one value for a whole run."""
    table = columns.table
    if any(columns.by_role.values()):  # A model or an attempt may explain a long run of one id.
        return True
    is_constant = hints.distinct(table, column) == 1 and len(table.head[column]) >= _LONG_RUN
    rows = len(table.head[column])
    return not is_constant and not (rows >= _LONG_RUN and hints.holds_unit_scores(table, column))


def _among_several(columns: Columns, named: list[str]) -> str:
    """The likeliest. Where it repeats and cuts across another, either might name the examples."""
    table = columns.table
    first, *others = [column for column in named if hints.distinct(table, column) > 1] or named
    known = [
        table.head[c] for role in ("model", ATTEMPT.name) for c in columns.by_role.get(role, ())
    ]
    cells = list(zip(table.head[first], *known, strict=True))  # With its model and attempt.
    for other in others:
        pairs = set(zip(cells, table.head[other], strict=True))
        crosses = len(pairs) > len(set(cells)) and hints.repeats(table, other)
        if crosses and not columns.is_settled:
            raise AmbiguousError(
                f"In {table.name}, either of {listed([first, other])} might name the examples.",
                *(Reading(f"{quoted(c)} names them", {"id": [c]}) for c in (first, other)),
                Reading("the two name them together", {"id": [first, other]}),
            )
    return first


def _could_name_examples(table: Table, column: str) -> bool:
    other_roles = (
        *names.OUTPUT_NAMES,
        *names.CATEGORY_NAMES,
        *names.TIME_NAMES,
        *names.REPEAT_NAMES,
        *names.ROW_NUMBER_NAMES,
    )
    if table.holds_numbers(column) or column in table.opaque or plain_name(column) in other_roles:
        return False
    return all(table.head[column][:-1])
