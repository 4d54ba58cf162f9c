"""Which column names each example. A wrong guess would count repeats as evidence, so doubt asks."""

from bayesbounds.errors import InputError
from bayesbounds.tables import names as roles
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.table import Table
from bayesbounds.wording import listed, quoted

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
