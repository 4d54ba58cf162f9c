"""Dask frames, read a partition at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

from bayesbounds.tables.formats.columnar import FrameTable
from bayesbounds.tables.head import HEAD_ROWS
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Piece, Request, Table


@dataclass(kw_only=True)
class DaskTable(Table):
    """The partitions in order. `start` holds the first rows, and is small enough to send."""

    frame: Any = field(repr=False)
    start: Table
    options: ReadOptions

    @classmethod
    def open(cls, name: str, frame: Any, options: ReadOptions) -> DaskTable:
        import pandas as pd

        parts: list[Any] = []
        for partition in frame.to_delayed():  # The first ones may be short, or empty.
            parts.append(partition.head(HEAD_ROWS).compute())
            if sum(map(len, parts)) >= HEAD_ROWS:
                break
        rows = pd.concat([part for part in parts if len(part)] or parts[:1])
        start = FrameTable.open(name, rows.head(HEAD_ROWS), options)
        described = {each.name: getattr(start, each.name) for each in fields(Table)}
        return cls(**described, frame=frame, start=start, options=options)

    def pieces(self, request: Request) -> Iterator[Piece]:
        for number, partition in enumerate(self.frame.to_delayed()):
            name = f"{self.name}, partition {number}"
            for piece in FrameTable.open(name, partition.compute(), self.options).pieces(request):
                yield partial(self._batch, piece)

    def _batch(self, piece: Piece) -> Batch:
        batch = piece()
        return replace(batch, progress=batch.progress / self.frame.npartitions)
