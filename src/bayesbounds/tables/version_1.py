"""Files as version 1 certificates read them, so that those still verify."""

from dataclasses import asdict
from typing import Any

from bayesbounds.tables.formats.folders import PartitionTable
from bayesbounds.tables.formats.header import OneRowHeaders
from bayesbounds.tables.opening import is_dask_frame, open_tables
from bayesbounds.tables.options import ReadOptions


def as_version_1_read(data: Any, options: ReadOptions) -> Any:
    """The data, opened without what version 1 did not know.

    Its headers had one row, folders' names added no columns, and only CSV files and workbooks could
    end in an unlabelled row of sums or means.
    """
    if is_dask_frame(data):
        return data
    opened = open_tables(data, "scores", OneRowHeaders(**asdict(options)))
    tables = [table.stored if isinstance(table, PartitionTable) else table for table in opened]
    for table in tables:
        if not table.hand_made:
            table.last_row = "example"
    return tables
