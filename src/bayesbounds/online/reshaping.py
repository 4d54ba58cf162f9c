"""Hubs' other layouts, as one long table: a folder of files, or a column for each level."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bayesbounds.errors import InputError
from bayesbounds.tables.arrow import from_numpy, take_text
from bayesbounds.tables.columns.held import HeldTable
from bayesbounds.tables.columns.hubs import LONG_LEVEL, LONG_MODEL, LONG_VALUE, hub_values
from bayesbounds.tables.formats.columnar import FrameTable
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Request, Table
from bayesbounds.wording import counted, listed


def stacked(name: str, tables: Sequence[Table], options: ReadOptions) -> Table:
    """A hub's files, one below another. A file that names no model has its folder's name."""
    parts, first = [], tables[0]
    for table in tables:
        if (found := hub_values(table)) is None:
            raise InputError(
                f"{name} holds {len(tables):,} tables, and {table.name} is no hub's, with "
                f"{LONG_LEVEL} and {LONG_VALUE}. Join them into one file, with a column "
                f"{LONG_MODEL} if they come from several models."
            )
        if differing := sorted(set(table.columns) ^ set(first.columns)):
            raise InputError(
                f"Only one of {first.name} and {table.name} has the columns {listed(differing)}. "
                "A hub's files must have the same ones."
            )
        value, has_model = found
        batch = table.read(Request((value,), tuple(c for c in table.columns if c != value)))
        part = {} if has_model else {LONG_MODEL: pa.repeat(_folder_of(table), len(batch))}
        own = {**batch.text, value: pa.array(batch.numbers[:, 0], from_pandas=True)}
        parts.append(pa.table(part | {column: own[column] for column in first.columns}))
    whole = FrameTable.open(name, pa.concat_tables(parts), options)
    whole.notes += dict.fromkeys(note for table in tables for note in table.notes)
    whole.notes.append(f"Its {counted(len(tables), 'file')} were joined, in the order of names.")
    return whole


def _folder_of(table: Table) -> str:
    return Path(table.name).absolute().parent.name


def melted(table: HeldTable, levels: Mapping[str, float], options: ReadOptions) -> Table:
    """A row for each of these columns in each row."""
    others = [c for c in table.columns if c not in levels and c not in table.source.opaque]
    batch = table.hold(levels, others)
    rows = np.repeat(np.arange(len(batch)), len(levels))
    columns: dict[str, Any] = {column: take_text(batch.text[column], rows) for column in others}
    columns[LONG_LEVEL] = from_numpy(np.tile([*levels.values()], len(batch)))
    columns[LONG_VALUE] = pa.array(table.numbers([*levels]).ravel(), from_pandas=True)
    long = FrameTable.open(f"{table.name} in long form", pa.table(columns), options)
    long.notes += table.notes
    long.notes.append(
        f"The columns {listed(levels)} are levels of quantiles, so each row was read as "
        f"{len(levels)} rows, with {LONG_LEVEL} and {LONG_VALUE}."
    )
    return long
