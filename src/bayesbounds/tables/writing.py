"""Write a table of results, and read it back to add to it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from bayesbounds.core.checks import one_of
from bayesbounds.storage import PathLike, replacing
from bayesbounds.tables.arrow import from_numpy, matches

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NEGATIVE_NUMBER = r"^-[\d.]+$"


def check_table_path(path: PathLike) -> str:
    return one_of(
        "The output file's ending", Path(path).suffix.lower(), (".csv", ".tsv", ".parquet")
    )


def as_written(path: PathLike, columns: Mapping[str, Any]) -> Any:
    """NumPy numbers and Arrow text, as the Arrow table that a file with this ending is to hold.

    In a text file, text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    arrays = [_numbers(c) if isinstance(c, np.ndarray) else c for c in columns.values()]
    if check_table_path(path) == ".parquet":
        return pa.Table.from_arrays(arrays, list(columns))
    names = _inert(pa.array(list(columns), pa.string())).to_pylist()
    return pa.Table.from_arrays(
        [_inert(a) if pa.types.is_string(a.type) else a for a in arrays], names
    )


def write_table(path: PathLike, table: Any) -> None:
    """Write a table from `as_written` atomically, in the format that the ending names."""
    ending = check_table_path(path)
    with replacing(path) as draft:
        if ending == ".parquet":
            from pyarrow import parquet

            parquet.write_table(table, draft)
        else:
            csv.write_csv(table, draft, csv.WriteOptions(delimiter=_DELIMITERS[ending]))


def read_written(path: PathLike, schema: Any = None) -> Any:
    """What `write_table` wrote, with these columns' types. None if it cannot have written this."""
    ending = check_table_path(path)
    try:
        if ending == ".parquet":
            from pyarrow import parquet

            table = parquet.ParquetFile(path).read()
            return table if schema is None else table.cast(schema)
        return csv.read_csv(
            path,
            parse_options=csv.ParseOptions(delimiter=_DELIMITERS[ending], newlines_in_values=True),
            convert_options=csv.ConvertOptions(column_types=schema),
        )
    except pa.ArrowException, ValueError:
        return None


def _numbers(values: Any) -> Any:
    missing = np.isnan(values)
    return pa.array(values, mask=missing) if missing.any() else from_numpy(values)


def _inert(text: Any) -> Any:
    risky = matches(text, _FORMULA) & ~matches(text, _NEGATIVE_NUMBER)
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text) if risky.any() else text
