"""Rows sorted by a hash and set aside, on disk if many, so that each id's rows can be reunited."""

import uuid
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.digest import Hashes
from bayesbounds.errors import InputError

PART_BYTES = 24 * 2**20
_BUCKET_BITS = 12


@dataclass(frozen=True)
class Rows:
    """Values with keys beside them. Rows with the same first key always stay together."""

    keys: Hashes
    values: Floats

    @classmethod
    def joined(cls, parts: list["Rows"]) -> "Rows":
        return cls(
            np.concatenate([p.keys for p in parts]), np.concatenate([p.values for p in parts])
        )

    @property
    def size(self) -> int:
        return self.keys.nbytes + self.values.nbytes


@dataclass(frozen=True)
class Run:
    """Rows in order of bucket, each as one line of words: its keys and then its values."""

    words: Hashes | Path
    key_width: int
    width: int
    offsets: Ints

    def read(self, buckets: range) -> Rows:
        start, stop = int(self.offsets[buckets.start]), int(self.offsets[buckets.stop])
        if isinstance(self.words, Path):
            flat = np.fromfile(
                self.words, np.uint64, (stop - start) * self.width, offset=8 * start * self.width
            )
            words = flat.reshape(-1, self.width)
        else:
            words = self.words[start:stop]
        return Rows(words[:, : self.key_width], words[:, self.key_width :].view(float))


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
    sizes = np.sum([8 * run.width * run.offsets for run in runs], axis=0)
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
    key_width = held[0].keys.shape[1]
    shape = key_width, key_width + held[0].values.shape[1]
    words, places = np.empty((len(order), shape[1]), np.uint64), np.empty_like(order)
    places[order] = np.arange(len(order))
    for rows in held:
        own, places = places[: len(rows.keys)], places[len(rows.keys) :]
        words[own, :key_width], words[own, key_width:] = rows.keys, rows.values.view(np.uint64)
    if folder is None:
        return Run(words, *shape, offsets)
    path = folder / uuid.uuid4().hex  # A task that runs twice must not write one file twice.
    try:
        words.tofile(path)
    except OSError as error:
        raise InputError(
            f"Cannot set rows aside in {folder}: {error}. Point TMPDIR at a folder with room for "
            "the scores, which every worker can reach."
        ) from None
    return Run(path, *shape, offsets)
