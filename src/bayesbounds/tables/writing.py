"""Write a table of results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesbounds.core.checks import one_of
from bayesbounds.storage import PathLike, replacing
from bayesbounds.tables.arrow import from_numpy, matches

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NEGATIVE_NUMBER = r"^-[\d.]+$"


def check_table_path(path: PathLike) -> str:
    return one_of(
        "The output file's ending", Path(path).suffix.lower(), (".csv", ".tsv", ".parquet")
    )


def write_table(path: PathLike, columns: Mapping[str, Any]) -> None:
    """Write NumPy numbers and Arrow text atomically, in the format that the ending names.

    In a text file, text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    ending = check_table_path(path)
    arrays = [_numbers(c) if isinstance(c, np.ndarray) else c for c in columns.values()]
    with replacing(path) as draft:
        if ending == ".parquet":
            from pyarrow import parquet

            parquet.write_table(pa.Table.from_arrays(arrays, list(columns)), draft)
            return
        from pyarrow import csv

        names = _inert(pa.array(list(columns), pa.string())).to_pylist()
        table = pa.Table.from_arrays(
            [_inert(a) if pa.types.is_string(a.type) else a for a in arrays], names
        )
        csv.write_csv(table, draft, csv.WriteOptions(delimiter="\t" if ending == ".tsv" else ","))


def _numbers(values: Any) -> Any:
    missing = np.isnan(values)
    return pa.array(values, mask=missing) if missing.any() else from_numpy(values)


def _inert(text: Any) -> Any:
    risky = matches(text, _FORMULA) & ~matches(text, _NEGATIVE_NUMBER)
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text) if risky.any() else text
