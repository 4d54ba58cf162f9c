import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from bayesbounds.cli.app import run

# Small inputs would otherwise never reach the compiled kernels.
os.environ.setdefault("BAYESBOUNDS_COMPILE", "always")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command in this process: cli("certify", path, "--json")."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return call


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a new file: write("a.csv", "x\\n1\\n")."""

    def call(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return call


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def samples():
    """The folder of stored formats and small input files."""
    return Path(__file__).parent / "samples"


@pytest.fixture(scope="session")
def cluster():
    """A Dask cluster of two worker processes on this machine."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None
    ) as running:
        yield running
