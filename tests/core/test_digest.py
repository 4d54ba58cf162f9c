import numpy as np
import pyarrow as pa
import pytest

from bayesbounds.core.digest import column_keys, digest_rows
from bayesbounds.tables.arrow import hash_text

KEYS = column_keys(["a", "b", "c"])
TABLE = np.array([[0.0, 1, -2], [3, 0, 1], [1, 1, 0], [2, 5, 7]])


@pytest.mark.parametrize(
    "same",
    [
        np.where(TABLE == 0, -0.0, TABLE),
        TABLE[::-1],
        np.asfortranarray(TABLE),
        np.repeat(TABLE, 2, axis=1)[:, ::2],
        TABLE.astype(int),
        TABLE.astype(np.float32),
        TABLE.astype(TABLE.dtype.newbyteorder()),
    ],
)
def test_how_values_are_held_does_not_change_the_digest(same):
    before = same.tobytes()
    assert digest_rows(same, KEYS) == digest_rows(TABLE, KEYS)
    assert same.tobytes() == before


def test_text_hashes_are_those_that_stored_digests_hold():
    texts = ["", "a", "q17", "é" * 300]
    stored = [0, 3968569444155250104, 9109892232925164131, 813712100802087173]
    assert hash_text(pa.array(texts)).tolist() == stored
    mixed = pa.array(["cut off", *texts, "é" * 310, "abcd", *texts[::-1]])[1:]
    assert hash_text(mixed)[[0, 1, 2, 3, 9, 8, 7, 6]].tolist() == stored * 2


def test_every_cell_changes_the_digest():
    digests = [digest_rows(TABLE, KEYS)]
    for cell in np.ndindex(TABLE.shape):
        for other in (np.nan, np.nextafter(TABLE[cell], 9), TABLE[cell] + 1):
            changed = TABLE.copy()
            changed[cell] = other
            digests.append(digest_rows(changed, KEYS))
    assert len(set(digests)) == len(digests)
