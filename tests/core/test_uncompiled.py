"""Every job gives the same result whether its kernels are compiled or not."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bayesbounds as bb
from bayesbounds.core import jit
from bayesbounds.online.rules import RULES
from benchmarks.bench_first_run import COMMANDS

ROOT = Path(__file__).parents[2]
NEEDS = {"hedge": {"horizon": 60}, "bayes": {"loss": "log"}}


def assert_agree(first, second):
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = list(first.values()), [second[key] for key in first]
    if isinstance(first, list):
        for pair in zip(first, second, strict=True):
            assert_agree(*pair)
    elif isinstance(first, float):
        assert first == pytest.approx(second, rel=1e-9, abs=1e-12, nan_ok=True)
    else:
        assert first == second


def both_ways(run):
    results = []
    for mode in ("never", "always"):
        with jit.compiling(mode):
            results.append(run())
    return results


@pytest.mark.parametrize("job", COMMANDS)
def test_a_command_on_its_example(cli, monkeypatch, job):
    monkeypatch.chdir(ROOT)
    assert_agree(*both_ways(lambda: cli(*COMMANDS[job].split(), "--json").json))


def test_no_example_waits_for_the_compiler():
    script = """
import json, sys
from bayesbounds.cli.app import run
from bayesbounds.core import jit
for line in json.loads(sys.argv[1]):
    jit._process.spent = 0
    assert run(line.split()) in (0, 3) and "numba" not in sys.modules, line
"""
    arguments = [sys.executable, "-c", script, json.dumps(list(COMMANDS.values()))]
    env = os.environ | {"BAYESBOUNDS_COMPILE": "auto"}
    ran = subprocess.run(arguments, cwd=ROOT, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


def aggregated(forecasts, outcomes, **options):
    result = bb.aggregate(forecasts, outcomes, **options)
    return [result.total_loss, result.regret, result.regret_bound, result.predictions.tolist()]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", ["plain", "ties", "gaps", "late"])
def test_each_rule(rng, rule, kind):
    forecasts, outcomes = rng.random((60, 5)), rng.integers(2, size=60) * 1.0
    if kind == "ties":
        forecasts[:20], forecasts[:, 1] = 0.5, forecasts[:, 0].round()
    if kind == "gaps":
        outcomes[::7] = np.nan
        forecasts[5::3, 2] = np.nan if rule != "bayes-linear" else 0.5
    options = NEEDS.get(rule, {}) | {"rule": rule, "delay": 3 if kind == "late" else 0}
    assert_agree(*both_ways(lambda: aggregated(forecasts, outcomes, **options)))


@pytest.mark.parametrize("loss", ["absolute", "percentage", "log", "square"])
@pytest.mark.parametrize("size", [1e-55, 1, 1e55])
def test_each_loss_on_tiny_and_huge_values(rng, loss, size):
    forecasts, outcomes = rng.random((40, 3)) * size, (0.5 + rng.random(40)) * size
    if loss == "log":
        forecasts, outcomes = np.minimum(forecasts, 0.999), rng.integers(2, size=40) * 1.0
    assert_agree(*both_ways(lambda: aggregated(forecasts, outcomes, loss=loss)))


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_a_monitor_fed_one_value_at_a_time(rng, share):
    values = (rng.random(50) < share) * 1.0

    def bounds():
        monitor = bb.Monitor()
        return [(monitor.update(value), float(monitor.lower))[1] for value in values]

    assert_agree(*both_ways(bounds))
