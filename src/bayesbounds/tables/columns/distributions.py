"""Columns that hold one policy's probability of every action, and so are no targets."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.tables.cells import Spelling, is_number, plain_name
from bayesbounds.tables.columns.resolver import Columns
from bayesbounds.wording import listed, quoted

_ROUNDING, _MOST_ROUNDING = 0.00501, 0.05  # Of a probability with two decimals, and of a sum.
_FEWEST_ROWS = 5


def check_no_distribution(columns: Columns, targets: Sequence[str], action: str | None) -> None:
    """Refuse guessed targets that sum to 1 in each of the first rows, ignored columns included."""
    table = columns.table
    looked_at = {*targets, *columns.ignored} - table.opaque
    found = {c: _probabilities(table.head[c]) for c in table.columns if c in looked_at}
    chances = {column: values for column, values in found.items() if values is not None}
    for group in _summing_to_one(chances):
        values = np.column_stack([chances[column] for column in group])
        if set(group).isdisjoint(targets) or _mark_the_action(columns, values, action):
            continue
        readings = []
        if np.ptp(values, axis=0).any():
            meaning = "each is a different target's probability of the logged action"
            readings.append(Reading(meaning, {"target": list(targets)}))
        if not set(targets) <= set(group):
            unread = (column for column in group if column in targets)
            readings.append(columns.adding("they are no target", "ignore", *unread))
        raise AmbiguousError(
            f"In {table.name}, {listed(map(quoted, group))} sum to 1 in each row, so they seem to "
            "be one policy's probability of every action. A target is one column, with its "
            "probability of the action that was logged in that row. Add that column, and name it "
            "with --target; in pandas, for actions numbered from 0, log['target'] = "
            "log[COLUMNS].to_numpy()[range(len(log)), log[ACTION]].",
            *readings,
        )


def _probabilities(cells: list[str]) -> Floats | None:
    if len(cells) < _FEWEST_ROWS or not all(map(is_number, cells)):
        return None
    spelling = Spelling("," if any("," in cell for cell in cells) else ".", "")
    try:
        values = np.array([spelling.number(cell) for cell in cells])
    except ValueError:
        return None
    return values if ((values >= 0) & (values <= 1)).all() else None


def _summing_to_one(chances: dict[str, Floats]) -> Iterator[list[str]]:
    """Among columns that are named alike, and then among those that stand side by side."""
    families: dict[str, list[str]] = {}
    for column in chances:
        families.setdefault(re.sub(r"\d+|_[^_]*$", "", plain_name(column)), []).append(column)
    for family in families.values():
        if _is_one(sum(chances[column] for column in family), len(family)):
            yield family
    names = list(chances)
    for start, first in enumerate(names):
        total = chances[first]
        for end in range(start + 1, len(names)):
            total = total + chances[names[end]]
            if _is_one(total, end + 1 - start):
                yield names[start : end + 1]
            if total.max() >= 1:
                break


def _is_one(total: Floats | int, terms: int) -> bool:
    return terms > 1 and bool(np.abs(total - 1).max() <= min(terms * _ROUNDING, _MOST_ROUNDING))


def _mark_the_action(columns: Columns, values: Floats, action: str | None) -> bool:
    """The policies that each always take one action: just one of them agrees with each row."""
    if not np.isin(values, (0, 1)).all():
        return False
    if action is None:
        return True
    marks, actions = values.argmax(axis=1).tolist(), columns.table.head[action]
    return len(set(zip(marks, actions, strict=True))) == len(set(marks)) == len(set(actions))
