"""The hashes by which a monitor's bookmark knows a file's rows."""

from collections.abc import Iterable

from bayesbounds.core.digest import Hashes, cell_sums, column_keys, mix
from bayesbounds.storage.resumption import OPENING_ROWS, Bookmark
from bayesbounds.tables.columns.monitors import MonitorColumns, keys_of_version_1
from bayesbounds.tables.table import Batch, Request, Table


def row_hashes(batch: Batch, text: Iterable[str]) -> Hashes:
    """Of each row's numbers, by their columns' names, and of its cells in these text columns."""
    total = cell_sums(batch.numbers, column_keys(batch.columns))
    for column in text:
        from bayesbounds.tables.arrow import hash_text

        total = mix(total) + hash_text(batch.text[column])
    return mix(total)


def hashed_by_version_1(
    table: Table, columns: MonitorColumns, percent_of: float, bookmark: Bookmark
) -> tuple[str, ...] | None:
    """The text columns with which this table's first rows give the bookmark's opening, if any."""
    if table.live:
        return None
    choices = keys_of_version_1(table, columns)
    text = tuple({column: None for choice in choices for column in choice})
    request = Request(columns.scores, text, next(iter(columns.ids), None), percent_of=percent_of)
    for batch in table.batches(request):
        start = batch.take(slice(OPENING_ROWS))
        for choice in choices:
            hashes = row_hashes(start, choice)
            if bookmark.whole.starts_like(hashes) or bookmark.latest.starts_like(hashes):
                return choice
        break
    return None
