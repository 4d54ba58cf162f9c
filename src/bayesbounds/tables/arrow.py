"""From Arrow columns to batches.

The usual ways between Arrow and NumPy import pandas if it is installed, which takes longer than
reading most files. These go through buffers.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.digest import Hashes, mix
from bayesbounds.errors import InputError
from bayesbounds.tables.cells import Spelling, as_text
from bayesbounds.tables.names import TOTALS_LABEL
from bayesbounds.tables.table import Batch, Request
from bayesbounds.tables.totals import FOOT_ROWS
from bayesbounds.wording import quoted

_FLOAT = pa.float64()
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
_SHORT = 12
_LENGTH_KEY = np.uint64(0x9E3779B97F4A7C15)


def to_batch(
    columns: Any,
    request: Request,
    spelling: Spelling,
    locate: Callable[[int], str],
    origin: Ints,
    totals: int = 0,
    progress: float = 0.0,
) -> Batch:
    """The requested columns of an Arrow table or record batch, checked and converted."""
    text = {name: _text(columns[name]) for name in request.text}
    if request.label is not None:
        is_total = _totals_rows(text[request.label])
        if is_total.any():
            kept = np.flatnonzero(~is_total)
            columns, origin = columns.take(from_numpy(kept)), origin[kept]
            text = {name: take_text(array, kept) for name, array in text.items()}
            totals += int(is_total.sum())
    numbers = _numbers(columns, request, spelling, lambda row: locate(int(origin[row])))
    return Batch(request.numbers, numbers, text, locate, origin, totals, progress)


def from_numpy(values: Ints | Floats) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def is_numeric(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def is_opaque(kind: Any) -> bool:
    """Whether a type holds lists or bytes. Sixteen bytes are a UUID."""
    kind = getattr(kind, "storage_type", kind)
    return bool(pa.types.is_nested(kind) or kind in _BYTES)


def python_values(array: Any) -> list[Any]:
    """An array's values, such that `as_text` gives the cells of a CSV file."""
    if array.type in (pa.float16(), pa.float32()):  # Or 0.1 would become 0.10000000149.
        array = array.cast(pa.float32()).cast(pa.string()).cast(_FLOAT)
    try:
        values = array.to_pylist()
    except ValueError, OverflowError:  # Python's times have no nanoseconds, and end at 9999.
        values = array.cast(pa.string()).to_pylist()
    return [_readable(value) if isinstance(value, bytes) else value for value in values]


def matches(text: Any, pattern: str) -> Flags:
    """Which strings match a regular expression, whatever their case."""
    found = pc.match_substring_regex(text, pattern, ignore_case=True)
    return np.asarray(_to_numpy(found.cast(pa.uint8())).astype(bool))


def is_blank(text: Any) -> Flags:
    return np.asarray(_to_numpy(pc.binary_length(text)) == 0)


def take_text(text: Any, rows: Ints | slice) -> Any:
    return text[rows] if isinstance(rows, slice) else text.take(from_numpy(rows))


def join_text(parts: Sequence[Any]) -> Any:
    return pa.concat_arrays(parts)


def joined_cells(columns: Sequence[Any]) -> Any:
    """Each row's cells as one string, with "/" between them."""
    return columns[0] if len(columns) == 1 else pc.binary_join_element_wise(*columns, "/")


def categories(text: Any) -> tuple[list[str], Ints]:
    """The distinct strings in order of appearance, and each row's index among them."""
    encoded = text.dictionary_encode()
    return encoded.dictionary.to_pylist(), _to_numpy(encoded.indices).astype(np.int64)


def hash_text(text: Any) -> Hashes:
    """A 64-bit hash of each string, from Σ key(place) × byte. Stored digests depend on it."""
    if not len(text):
        return np.empty(0, np.uint64)
    _, offset_buffer, data = text.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[text.offset : text.offset + len(text) + 1]
    starts, lengths = (offsets[:-1] - offsets[0]).astype(np.intp), np.diff(offsets)
    letters = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    letters = np.concatenate([letters, np.zeros(lengths.max(), np.uint8)])
    keys = mix(np.arange(1, lengths.max() + 1, dtype=np.uint64) * _LENGTH_KEY)
    sums = lengths.astype(np.uint64)
    for place in range(min(lengths.max(), _SHORT)):
        sums += keys[place] * (letters[place:].take(starts) * (lengths > place))
    # The rest of each longer string becomes a row of a matrix, with others of about its length.
    longer = np.flatnonzero(lengths > _SHORT)
    sizes = np.frexp(lengths[longer].astype(float) ** 2)[1]
    for size in np.flatnonzero(np.bincount(sizes)):
        rows = longer[sizes == size]
        ends = lengths[rows] - _SHORT
        least, width = ends.min(), ends.max()
        matrix = sliding_window_view(letters[_SHORT:], width)[starts[rows]]
        matrix[:, least:] *= np.arange(least, width, dtype=np.int32) < ends[:, None]
        sums[rows] += np.einsum("ij,j->i", matrix, keys[_SHORT : _SHORT + width])
    return mix(sums)


def _totals_rows(labels: Any) -> Flags:
    """Among ids that are all words, "mean" may be one more: there, only the last rows count."""
    is_total = matches(labels, TOTALS_LABEL)
    if is_total.any() and matches(labels, r"\d").sum() <= (~is_total).sum() / 2:
        closing = np.logical_and.accumulate(is_total[::-1])[::-1]
        return np.asarray(closing & (closing.sum() <= FOOT_ROWS) & (closing == is_total).all())
    return is_total


def _to_numpy(array: Any) -> Any:
    """A view of an array of numbers that has no nulls."""
    kind = "f" if pa.types.is_floating(array.type) else "i"
    values = np.frombuffer(
        array.buffers()[1] or b"", f"{kind}{array.type.byte_width}", len(array) + array.offset
    )
    return values[array.offset :]


def _readable(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return str(UUID(bytes=value)) if len(value) == 16 else value.hex()


def _text(array: Any) -> Any:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    strings = None
    if array.type != pa.uuid():
        with suppress(pa.ArrowException):
            strings = array.cast(pa.string())
    if strings is None:
        strings = pa.array(map(as_text, python_values(array)), pa.string())
    return pc.utf8_trim_whitespace(strings.fill_null("") if strings.null_count else strings)


def _numbers(
    columns: Any, request: Request, spelling: Spelling, locate: Callable[[int], str]
) -> Floats:
    if not columns.num_rows or not request.numbers:
        return np.empty((columns.num_rows, len(request.numbers)))
    wanted = columns.select(request.numbers)
    if any(kind != _FLOAT for kind in wanted.schema.types):
        arrays = [
            _as_floats(array, name, request, spelling, locate)
            for name, array in zip(request.numbers, wanted.columns, strict=True)
        ]
        wanted = pa.Table.from_arrays(arrays, names=list(request.numbers))
    return np.asarray(wanted.to_tensor(null_to_nan=True, row_major=False))


def _as_floats(
    array: Any, name: str, request: Request, spelling: Spelling, locate: Callable[[int], str]
) -> Any:
    if is_numeric(array.type) or pa.types.is_boolean(array.type):
        return array.cast(_FLOAT, safe=False)
    cells, rows = categories(_text(array))
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        try:
            values[index] = spelling.number(cell, request.percent_in(name))
        except InputError as error:
            row = int(np.argmax(rows == index))
            raise InputError(f"{locate(row)}, column {quoted(name)}: {error}") from None
    return from_numpy(values[rows])
