"""Rows sorted by a hash and set aside, on disk if many, so that each id's rows can be reunited."""

import uuid
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesbounds.batch.examples import cache_sized
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.digest import Hashes
from bayesbounds.errors import MachineError

PART_BYTES = 24 * 2**20
_BUCKET_BITS = 12
# Most scores are 0/1 or have few decimals. Those are set aside as their place in this list.
_STEPS = 10_000
_LEVELS = np.append(np.arange(_STEPS + 1) / _STEPS, np.nan)


@dataclass(frozen=True)
class Rows:
    """Values with keys beside them. Rows with the same first key always stay together."""

    keys: Hashes
    values: Floats

    @classmethod
    def joined(cls, parts: list[Rows]) -> Rows:
        return cls(
            np.concatenate([p.keys for p in parts]), np.concatenate([p.values for p in parts])
        )

    @property
    def size(self) -> int:
        return self.keys.nbytes + self.values.nbytes


@dataclass(frozen=True)
class Run:
    """Rows in order of bucket, each as one record of keys and values."""

    records: NDArray[np.void] | Path
    kind: np.dtype[np.void]
    offsets: Ints

    def read(self, buckets: range) -> Rows:
        start, stop = int(self.offsets[buckets.start]), int(self.offsets[buckets.stop])
        if isinstance(self.records, Path):
            part = np.fromfile(
                self.records, self.kind, stop - start, offset=start * self.kind.itemsize
            )
        else:
            part = self.records[start:stop]
        values = part["values"]
        return Rows(part["keys"], values if values.dtype == float else _LEVELS.take(values))

    @property
    def row_bytes(self) -> int:
        """The size of a row once it is read."""
        return 8 * int(self.kind["keys"].shape[0] + self.kind["values"].shape[0])


def set_aside(batches: Iterable[Rows], folder: Path, memory: float) -> list[Run]:
    """Sort rows into runs. They go to `folder` unless all of them fit in `memory` bytes."""
    held: list[Rows] = []
    runs: list[Future[Run]] = []
    size = total = 0
    with ThreadPoolExecutor(1) as writer:  # One run is written while the next is read.
        for rows in batches:
            held.append(rows)
            size, total = size + rows.size, total + rows.size
            if size >= PART_BYTES:
                if runs:
                    runs[-1].result()
                runs.append(writer.submit(_run, held, folder))
                held, size = [], 0
        last = [_run(held, folder if total > memory else None)] if size else []
    return [run.result() for run in runs] + last


def parts(runs: list[Run]) -> list[range]:
    """Ranges of buckets that each hold about `PART_BYTES`."""
    sizes = np.sum([run.row_bytes * run.offsets for run in runs], axis=0)
    if not runs:
        return []
    cuts = np.searchsorted(sizes, np.arange(PART_BYTES, sizes[-1], PART_BYTES))
    edges = np.unique([0, *cuts, 2**_BUCKET_BITS]).tolist()
    return [range(a, b) for a, b in pairwise(edges) if sizes[b] > sizes[a]]


def _run(held: list[Rows], folder: Path | None) -> Run:
    firsts = np.concatenate([rows.keys[:, 0] for rows in held])
    buckets = (firsts >> np.uint64(64 - _BUCKET_BITS)).astype(np.uint16)
    order = np.argsort(buckets, kind="stable")
    offsets = np.searchsorted(buckets[order], np.arange(2**_BUCKET_BITS + 1))
    stored = _compact([rows.values for rows in held])
    first = {"keys": held[0].keys, "values": stored[0]}
    kind = np.dtype([(name, a.dtype, a.shape[1:]) for name, a in first.items()], align=True)
    records, places = np.empty(len(order), kind), np.empty_like(order)
    places[order] = np.arange(len(order))
    for rows, values in zip(held, stored, strict=True):
        own, places = places[: len(values)], places[len(values) :]
        records["keys"][own], records["values"][own] = rows.keys, values
    if folder is None:
        return Run(records, kind, offsets)
    path = folder / uuid.uuid4().hex  # A task that runs twice must not write one file twice.
    try:
        records.tofile(path)
    except OSError as error:
        raise MachineError(
            f"Cannot set rows aside in {folder}: {error}. Point TMPDIR at a folder with room for "
            "the scores, which every worker can reach."
        ) from None
    return Run(path, kind, offsets)


def _compact(parts: list[Floats]) -> list[NDArray[Any]]:
    """Places in `_LEVELS`, if those give back every bit of every value."""
    coded = []
    for values in parts:
        codes = np.empty(values.shape, np.uint16)
        for rows in cache_sized(values):
            codes[rows] = np.fmin(values[rows].clip(0, 1) * _STEPS + 0.5, _STEPS + 1)
            if np.any(_LEVELS.take(codes[rows]).view(np.uint64) != values[rows].view(np.uint64)):
                return parts
        coded.append(codes)
    return coded
