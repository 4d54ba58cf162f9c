import io
import json
import os
import sys
import threading
from contextlib import suppress

import pandas as pd
import pytest

from bayesbounds.sequential import pipes


@pytest.fixture
def save(write):
    """Write a frame, or a dict of columns, as a CSV file."""
    return lambda table, name="rows.csv": write(name, pd.DataFrame(table).to_csv(index=False))


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.json"


@pytest.fixture
def feed(cli, save, state):
    """Run `monitor` on these rows, with a state."""

    def call(rows, *options, name="rows.csv"):
        return cli("monitor", save(rows, name), "--json", "--state", state, *options)

    return call


@pytest.fixture
def piped(cli, monkeypatch):
    """Run `monitor` in this process, on a pipe that `script(send)` writes to and then closes."""
    monkeypatch.setattr(pipes, "QUIET_SECONDS", 0.3)

    def call(script, *options):
        source, sink = os.pipe()

        def produce():
            with suppress(BrokenPipeError), os.fdopen(sink, "wb") as out:
                script(lambda text: (out.write(text.encode()), out.flush()))

        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(os.fdopen(source, "rb", closefd=False)))
        threading.Thread(target=produce, daemon=True).start()
        return cli("monitor", "-", "--json", *options)

    return call


@pytest.fixture
def saved_rows(state):
    return lambda: json.loads(state.read_text())["n"] if state.exists() else 0
