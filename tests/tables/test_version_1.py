"""Tables that version 1 read in another way still give the figures in its certificates."""

from pathlib import Path

import pytest

import bayesbounds as bb

FOLDER = Path(__file__).parent / "version_1"


@pytest.mark.parametrize("name", ["dashes", "pivot", "mean", "partitions"])
def test_a_certificate_verifies(name):
    assert bb.verify(FOLDER / f"{name}.json", FOLDER / name)
