import shutil

import pytest

collect_ignore = ["writers"]  # Each needs its tool.


@pytest.fixture
def logs(samples):
    """The folder of logs that the tools wrote themselves."""
    return samples / "logs"


@pytest.fixture
def copied(logs, tmp_path):
    """A copy of one tool's logs, to edit: copied("deepeval")."""
    return lambda folder: shutil.copytree(logs / folder, tmp_path / folder)
