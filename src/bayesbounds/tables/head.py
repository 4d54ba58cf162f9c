"""A table's first cells as text, spelled alike whatever the format that held them."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from bayesbounds.tables.cells import as_text

HEAD_CELLS, HEAD_ROWS = 50_000, 500

_NEEDLESS_END = re.compile(r"(-?\d+)\.0|(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?", re.ASCII)
_USUAL = {"nan": "", "NaN": "", "true": "True", "TRUE": "True", "false": "False", "FALSE": "False"}


class Head(Mapping[str, list[str]]):
    """Each column's first cells, worked out when they are first asked for.

    Cells are trimmed. Null and NaN are "", 1.0 is "1", TRUE is "True", and midnight is its date.
    So they show what a column holds, but may differ from the text that its batches give.

    Args:
        places: Each column's name, and its key for `values`.
        values: Gives the first values of a column. It must pickle, to reach a cluster.
    """

    def __init__[Key](
        self, places: Mapping[str, Key], values: Callable[[Key], Iterable[object]]
    ) -> None:
        self._places, self._values = places, values
        self._known: dict[str, list[str]] = {}

    def __getitem__(self, column: str) -> list[str]:
        if column not in self._known:
            self._known[column] = [*map(_cell, self._values(self._places[column]))]
        return self._known[column]

    def __contains__(self, column: object) -> bool:
        return column in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __or__(self, more: Mapping[str, list[str]]) -> Mapping[str, list[str]]:
        """This head and then more columns, still worked out on demand."""
        return ChainMap(dict(more), cast(Any, self))


def head_size(columns: int) -> int:
    """How many rows to look at when judging what columns hold."""
    return max(8, min(HEAD_ROWS, HEAD_CELLS // max(columns, 1)))


def head_of(names: Sequence[str | None], rows: Sequence[Sequence[object]]) -> Head:
    """The head of a table, from its first rows. A column named None is left out."""
    places = {name: place for place, name in enumerate(names) if name is not None}
    sample = [row for row in rows[: head_size(len(places))] if len(row) == len(names)]
    columns = list(zip(*sample, strict=True)) or [()] * len(names)
    return Head(places, columns.__getitem__)


def _cell(value: object) -> str:
    text = (value if type(value) is str and value.isascii() else as_text(value)).strip()
    if text.endswith((".0", "00")) and (found := _NEEDLESS_END.fullmatch(text)):
        return found[1] or found[2]
    return _USUAL.get(text, text)
