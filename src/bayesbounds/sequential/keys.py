"""A stream's text cells that identify something: a unit, a slate or an action."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesbounds.core.digest import Hashes
from bayesbounds.errors import InputError
from bayesbounds.tables.table import Batch

_POINT_ZERO = r"^(-?(?:0|[1-9]\d*))[.,]00?$"
_EXPONENT = r"^-?[1-9](\.\d+)?e\+\d\d?$"
_EXACT_INTEGERS = 2**53


def filled(batch: Batch, column: str, advice: str) -> Any:
    """A text column in which no cell may be blank."""
    from bayesbounds.tables.arrow import is_blank

    if (blank := is_blank(batch.text[column])).any():
        raise InputError(f"{batch.place(int(blank.argmax()), column)} is empty. {advice}")
    return batch.text[column]


def id_hashes(batch: Batch, columns: tuple[str, ...], is_kept: bool = False) -> Hashes:
    """A hash of each row's id. 11, 11.0 and 1.1e+01 are one id, but 007 is not 7.

    Ids that are kept for a later run must not have lost digits, or it would not know them.
    """
    text = {column: _plain_ids(batch, column, is_kept) for column in columns}
    return replace(batch, text=text).hashes(columns)


def _plain_ids(batch: Batch, column: str, is_kept: bool) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    from bayesbounds.tables.arrow import matches

    text = filled(batch, column, "Fill it in, or delete the row if it holds totals.")
    letters = bytes(text.buffers()[2] or b"")  # Searching these is far quicker than a pattern.
    if b".0" in letters or b",0" in letters:
        text = pc.replace_substring_regex(text, _POINT_ZERO, r"\1")
    if b"+" not in letters or not (rows := np.flatnonzero(matches(text, _EXPONENT))).size:
        return text
    cells = text.to_pylist()
    for row in rows.tolist():
        value = float(cells[row])
        if is_kept and abs(value) > _EXACT_INTEGERS:
            raise InputError(
                f"{batch.place(row, column)}: the id {cells[row]} has lost digits as a float, so a "
                "state could count its unit twice. Keep the ids as text or as integers."
            )
        if value.is_integer():
            cells[row] = str(int(value))
    return pa.array(cells, pa.string())
