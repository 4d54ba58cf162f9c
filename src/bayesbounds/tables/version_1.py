"""Files as version 1 certificates read them, so that those still verify."""

from dataclasses import asdict
from typing import Any

from bayesbounds.tables.formats.folders import PartitionTable
from bayesbounds.tables.formats.header import OneRowHeaders
from bayesbounds.tables.opening import is_dask_frame, is_frame, open_tables
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Table


def as_version_1_read(data: Any, options: ReadOptions) -> Any:
    """The data, opened without what version 1 did not know.

    Its headers had one row, folders' names added no columns, JUnit reports were passed over, and
    only CSV files and workbooks could end in an unlabelled row of sums or means.
    """
    if is_dask_frame(data):
        return data
    opened = open_tables(_unlabelled(data), "scores", OneRowHeaders(**asdict(options)))
    opened = [table for table in opened if not _is_junit(table)] or opened
    tables = [table.stored if isinstance(table, PartitionTable) else table for table in opened]
    for table in tables:
        if not table.hand_made:
            table.last_row = "example"
    return tables


def _unlabelled(data: Any) -> Any:
    """A pivot's columns were named by whole tuples, and rows that are Series went by position."""
    if is_frame(data) and hasattr(type(data), "droplevel"):
        return data.set_axis(data.columns.to_flat_index(), axis=1)
    if isinstance(data, list | tuple) and all(hasattr(type(row), "to_frame") for row in data):
        return [row.to_numpy() for row in data]
    return data


def _is_junit(table: Table) -> bool:
    return all(path.endswith(".xml") for path in getattr(table, "sources", [""]))
