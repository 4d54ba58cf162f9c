"""Hashes of one model's scored rows: how many ids they have, and their digest."""

import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.digest import Hashes, mix, spell_digest

_IF_POSITIVE = np.uint64(0x9E3779B97F4A7C15)


def distinct_count(keys: Hashes) -> int:
    ordered = np.sort(keys)
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def scored_digest(scores: Floats, is_positive: Flags, groups: Ints | None) -> str:
    """It depends on which rows share a group, but not on their order or on any name."""
    total, size = 0, 2**15
    sums = np.zeros(0 if groups is None else groups.max() + 1, np.uint64)
    for rows in (slice(start, start + size) for start in range(0, len(scores), size)):
        hashes = mix((scores[rows] + 0.0).view(np.uint64) + is_positive[rows] * _IF_POSITIVE)
        total += int(hashes.sum())
        if groups is not None:
            np.add.at(sums, groups[rows], hashes)
    return spell_digest(total + int(mix(sums).sum()))
