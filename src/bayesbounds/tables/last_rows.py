"""Read a table while checking whether its last row is the sum or the mean of the others."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.parallel import on_threads
from bayesbounds.tables.totals import FOOT_ROWS, LastRow, nearby_rows, tally
from bayesbounds.wording import quoted

if TYPE_CHECKING:
    from bayesbounds.tables.table import Batch, Piece, Request, Table


def map_checking_last_row[Result](
    table: Table, request: Request, work: Callable[[Batch], Result]
) -> Iterator[Result]:
    """`work` on each batch. The last waits until the rows above it have been added up."""

    def run(task: tuple[Piece, Piece | None]) -> tuple[Batch, Floats, list[Result]]:
        piece, following = task
        batch = piece()
        if following is None:
            return batch, tally(batch.numbers[:-1]), []
        return batch, tally(batch.numbers), [work(batch)]

    above, before = np.zeros((2, len(request.numbers))), None
    tasks = pairwise(chain(table.pieces(request), [None]))
    for batch, counted, results in on_threads(run, tasks):  # type: ignore[arg-type]
        above += counted
        if results:
            before = _end(batch, request, before)
            yield from results
        elif len(batch) and _is_summary(table, batch, _end(batch, request, before), above):
            yield work(replace(batch.take(slice(-1)), totals=batch.totals + 1))
        else:
            yield work(batch)


def may_end_in_summary(table: Table, request: Request) -> bool:
    """From the closing part of a larger table, whether the whole must be read to be sure."""
    end = None
    for piece in table.pieces(request):
        end = _end(piece(), request, end)
    return end is None or end.may_summarise()


def _end(batch: Batch, request: Request, before: LastRow | None) -> LastRow:
    """The last rows so far, however the table was cut into batches."""
    rows = nearby_rows(batch.numbers)
    numbers = batch.numbers[-rows:]
    labels = batch.text[request.label][-FOOT_ROWS:].to_pylist() if request.label else []
    if before is None or len(numbers) == rows:
        return LastRow(numbers, labels)
    numbers = np.concatenate([before.numbers[len(numbers) - rows :], numbers])
    return LastRow(numbers, [*before.labels, *labels][-FOOT_ROWS:])


def _is_summary(table: Table, batch: Batch, row: LastRow, above: Floats) -> bool:
    kind = row.summarises(above)
    if kind is None:
        return False
    if table.last_row == "summary" or row.is_labelled_as_summary():
        return True
    if row.is_typical(kind):
        return False
    label = f", {quoted(row.labels[-1])}," if row.labels and row.labels[-1] else ""
    raise AmbiguousError(
        f"{batch.place(len(batch) - 1)}: this last row{label} equals the {kind} of the rows "
        "above it.",
        Reading("it is a row like the others", {"last_row": "example"}),
        Reading("it summarises them, and is to be left out", {"last_row": "summary"}),
    )
