"""A digest of a table that ignores the order of rows and columns, and merges by addition.

It detects accidents, not forgery.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from bayesbounds.core.arrays import Floats

type Hashes = NDArray[np.uint64]

_MODULUS = 2**64
_REVERSED = np.dtype(np.uint64).newbyteorder()
_MINUS_ZERO = np.float64(-0.0).view(np.int64)  # The least 64-bit integer.


def column_keys(names: Iterable[str]) -> Hashes:
    """An odd 64-bit key for each column name."""
    hashed = (blake2b(name.encode(errors="replace"), digest_size=8).digest() for name in names)
    return np.asarray(np.frombuffer(b"".join(hashed), dtype="<u8") | np.uint64(1))


def mix(words: Hashes) -> Hashes:
    """Scramble each word with SplitMix64's finaliser, a bijection."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def cell_sums(values: Floats, keys: Hashes, has_missing: bool = True) -> Hashes:
    """Σ key × word(value) along each row, a missing value adding nothing.

    Sums add, so an example gets the same one whether its cells lie in one row or in many.
    """
    values = np.asarray(values, float)
    if values.view(np.int64).min(initial=0) == _MINUS_ZERO:
        values = values + 0.0  # Turns −0 into 0.
    # Round numbers differ only in high bits, which a product would lose, so the bytes are
    # reversed: by a cast, because `byteswap` holds the GIL.
    words = values.view(_REVERSED).astype(np.uint64)
    if has_missing:
        words[np.isnan(values)] = _MODULUS - 1
    return np.asarray(np.einsum("ij,j->i", words, keys) + keys.sum())


def digest_rows(values: Floats, keys: Hashes) -> int:
    """The sum of the rows' hashes."""
    return int(mix(cell_sums(values, keys)).sum())


def spell_digest(total: int) -> str:
    """A sum of `digest_rows` results, as certificates hold it."""
    return f"{total % _MODULUS:016x}"
