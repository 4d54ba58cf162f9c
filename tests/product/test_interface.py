"""What holds across commands: quick help, named extras, and users' text staying text."""

import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

import bayesbounds as bb
from bayesbounds.claims.methods import METHODS
from bayesbounds.cli import aggregate, app, certify
from bayesbounds.online.settings import LOSSES

HOSTILE = "_<b>[red]\x1b[2J$\\frac{$"


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script]).decode().split())


def test_import_and_help_load_nothing_heavy():
    helps = f"for name in {app._COMMANDS}: run([name, '--help'])"
    loaded = loaded_by(f"from bayesbounds.cli.app import run\nrun(['--help'])\n{helps}")
    assert not loaded & {"numba", "numpy", "pyarrow", "sklearn", "matplotlib", "dask"}


def test_certify_loads_neither_numba_nor_pandas(write):
    path = write("s.csv", "id,a,b\n1,0.5,\n2,1,0\n")
    assert not loaded_by(f"import bayesbounds\nbayesbounds.certify({str(path)!r})") & {
        "numba",
        "pandas",
    }


@pytest.mark.parametrize("command", app._COMMANDS)
def test_help_has_an_example(cli, command):
    assert "Example:" in cli(command, "--help").out


def test_the_command_offers_every_method_and_loss():
    assert (set(get_args(certify.Method)), get_args(aggregate.Loss)) == (set(METHODS), LOSSES)


def test_every_public_name_loads():
    assert sorted(name for name in dir(bb) if callable(getattr(bb, name))) == sorted(bb.__all__)


@pytest.mark.parametrize(
    ("module", "option", "extra"),
    [("matplotlib", "--plot=p.png", "plot"), ("distributed", "--scheduler=127.0.0.1:1", "cluster")],
)
def test_a_missing_extra_is_named_with_its_install_command(
    cli, write, monkeypatch, module, option, extra
):
    monkeypatch.setitem(sys.modules, module, None)
    ran = cli("certify", write("s.csv", "a\n1\n"), option)
    assert (ran.status, f'pip install ".[{extra}]"' in ran.err) == (2, True)


def results():
    table = {HOSTILE: np.linspace(0.5, 1, 30), "b": np.full(30, 0.25)}
    yield bb.certify(table, against_all=True, two_sided=True)
    yield bb.monitor(table)
    yield bb.aggregate(table, np.ones(30))
    yield bb.certify_policies(np.ones(30), np.ones(30), table)


def test_names_stay_text_in_terminals_notebooks_and_plots(tmp_path):
    for result in results():
        assert "_<b>[red]\\x1b[2J" in str(result)
        assert "\x1b" not in str(result)
        assert "&lt;b&gt;" in result._repr_html_()
        if hasattr(result, "plot"):
            result.plot(tmp_path / "plot.svg")
            assert "[red]" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
