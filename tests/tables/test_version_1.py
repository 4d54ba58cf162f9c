"""Tables that version 1 read in another way still give the figures in its certificates."""

from pathlib import Path

import pytest

import bayesbounds as bb
from bayesbounds.tables.version_1 import as_version_1_read

FOLDER = Path(__file__).parent / "version_1"


@pytest.mark.parametrize("name", ["dashes", "pivot", "mean", "partitions"])
def test_a_certificate_verifies(name):
    stated = bb.load_certificate(FOLDER / f"{name}.json")
    assert bb.verify(stated, as_version_1_read(FOLDER / name, stated.settings.reading))
