"""Tables that version 1 read in another way still give the figures in its certificates."""

from pathlib import Path

import pandas as pd
import pytest

import bayesbounds as bb

FOLDER = Path(__file__).parent / "version_1"


@pytest.mark.parametrize("name", ["dashes", "pivot", "mean", "partitions", "junit"])
def test_a_certificate_verifies(name):
    assert bb.verify(FOLDER / f"{name}.json", FOLDER / name)


def test_a_frame_with_levels_of_columns_verifies():
    frame = pd.DataFrame({("score", "a"): [1, 1, 0], ("score", "b"): [0, 1, 0]})
    assert bb.verify(FOLDER / "levels.json", frame)


def test_rows_that_are_series_verify():
    row = pd.Series([1, 0.5, 0])
    assert bb.verify(FOLDER / "series.json", [row, row[::-1]])
