"""Rows of features in any form that scikit-learn takes: a hash of each, and sparse rows' sums."""

import math
from collections.abc import Iterable
from typing import Any

import narwhals
import numpy as np
from scipy.sparse import issparse

from bayesbounds.core.digest import Hashes, cell_sums, mix

_CELLS = 2**15


def summed(rows: Any) -> Any:
    """The rows, with a sparse matrix's repeated indices added up, as its products add them."""
    if getattr(rows, "has_canonical_format", True):
        return rows
    canonical = rows.copy()
    canonical.sum_duplicates()
    return canonical


def row_hashes(rows: Any) -> Hashes:
    """A 64-bit hash of each row of an array, a sparse matrix, a frame or a list of anything."""
    if issparse(rows):
        return _sparse_hashes(summed(rows.tocsr()))
    frame = narwhals.from_native(rows, pass_through=True, eager_only=True)
    if isinstance(frame, narwhals.DataFrame):
        return _joined(row_hashes(column.to_numpy()) for column in frame.iter_columns())
    if isinstance(rows, list | tuple):
        return _object_hashes(rows)
    values = np.asarray(rows)
    values = values.reshape(len(values), math.prod(values.shape[1:]))
    if values.dtype.kind not in "biuf":
        return _joined(map(_object_hashes, values.T))
    if not values.size:
        return np.zeros(len(values), np.uint64)
    keys, size = _keys(values.shape[1]), max(_CELLS // values.shape[1], 1)
    blocks = (
        np.ascontiguousarray(values[start : start + size], float)
        for start in range(0, len(values), size)
    )
    return np.concatenate([cell_sums(block, keys, bool(np.isnan(block.min()))) for block in blocks])


def _keys(columns: int) -> Hashes:
    return mix(np.arange(1, columns + 1, dtype=np.uint64)) | np.uint64(1)


def _joined(columns: Iterable[Hashes]) -> Hashes:
    total: Any = np.uint64(0)
    for column in columns:
        total = mix(total + column)
    return np.asarray(total)


def _sparse_hashes(rows: Any) -> Hashes:
    words = (rows.data.astype(float) + 0.0).view(np.uint64)  # A stored zero adds nothing.
    running = np.zeros(len(words) + 1, np.uint64)
    np.cumsum(mix(words) * _keys(rows.shape[1])[rows.indices], out=running[1:])
    return np.asarray(np.diff(running[rows.indptr]))


def _object_hashes(cells: Iterable[Any]) -> Hashes:
    """The same number for cells that are spelled alike, as two NaNs are."""
    seen: dict[Any, int] = {}
    spelled = (cell.tobytes() if isinstance(cell, np.ndarray) else repr(cell) for cell in cells)
    return np.array([seen.setdefault(text, len(seen)) for text in spelled], np.uint64)
