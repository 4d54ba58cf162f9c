"""Damaged input gives a result or a clear error, never a traceback."""

import json

import numpy as np
import pytest

import bayesbounds as bb
from tests.tables.test_files import CLEAN, VARIANTS

PIECES = [
    b'"',
    b",",
    b";",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"{",
    b"]",
    b"null",
    b"-",
    b"1e999",
    b"%",
    b" ",
]
VALUES = [None, -1, 0, 1e308, 10**30, "x", "", [], {}, [[]], [1], {"a": {}}, True, "Infinity"]
FORECASTS = "unique_id,ds,cutoff,y,a,b\n" + "".join(
    f"s,2024-01-{d + 1:02},2024-01-{d:02},{d},1.5,2\n" for d in range(1, 9)
)
LOG = "action,reward,logged,p\n" + "a,1,0.5,a\nb,0,0.5,a\n" * 4
SEEDS = {
    **{
        name: ("certify", VARIANTS[name])
        for name in ("decimal commas", "utf-16", "gzip", "json lines", "mlflow", "parquet", "xlsx")
    },
    "csv": ("certify", CLEAN),
    "stream": ("monitor", "id,a,b\n1,1,0\n2,0.5,1\n3,1,1\n"),
    "forecasts": ("aggregate", FORECASTS),
    "log": ("policy", LOG),
}


def damaged_bytes(content, rng):
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(len(content))
        content = (
            content[:at]
            + PIECES[rng.integers(len(PIECES))]
            + content[at + rng.choice([0, 1, 1, 30]) :]
        )
    return content


def damaged_json(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return VALUES[rng.integers(len(VALUES))]
    copy = value.copy()
    key = list(copy)[rng.integers(len(copy))] if isinstance(copy, dict) else rng.integers(len(copy))
    copy[key] = damaged_json(copy[key], rng)
    if rng.random() < 0.05:
        del copy[key]
    return copy


def assert_handled(ran):
    assert ran.status in (0, 1) or (ran.status == 2 and ran.err.startswith("Error:"))


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_tables(cli, write, rng, seed):
    command, content = SEEDS[seed]
    for _ in range(30):
        assert_handled(
            cli(
                command,
                write(
                    "data",
                    damaged_bytes(content if isinstance(content, bytes) else content.encode(), rng),
                ),
            )
        )


@pytest.mark.parametrize(
    "pattern",
    ["inspect/document/*", "promptfoo/new.json", "deepeval/new/*", "lm_eval/new/*/samples_picks*"],
)
def test_damaged_logs(cli, write, rng, samples, pattern):
    (source,) = (samples / "logs").glob(pattern)
    text = source.read_text(encoding="utf-8")
    log = json.loads(text.partition("\n")[0] if source.suffix == ".jsonl" else text)
    for _ in range(40):
        assert_handled(cli("certify", write(source.name, json.dumps(damaged_json(log, rng)))))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["scores", "policies", "monitor", "aggregator"])
def test_damaged_certificates_and_states(cli, write, rng, samples, name, version):
    stored = json.loads((samples / f"{name}.v{version}.json").read_text(encoding="utf-8"))
    data = samples / f"{name}.csv"
    for _ in range(40):
        path = write("stored.json", json.dumps(damaged_json(stored, rng)))
        commands = {
            "monitor": ["monitor", data, "--state", path],
            "aggregator": ["aggregate", data, "--delay", 2, "--state", path],
        }
        assert_handled(cli(*commands.get(name, ["verify", path, data])))


@pytest.mark.parametrize(
    ("name", "load"), [("monitor", bb.Monitor.load), ("aggregator", bb.Aggregator.load)]
)
def test_a_changed_number_in_a_state_is_noticed(write, samples, name, load):
    stored = json.loads((samples / f"{name}.v1.json").read_text(encoding="utf-8"))
    numbers = (
        stored["wealth"][0] if name == "monitor" else stored["series"][""]["vectors"]["regret"]
    )
    numbers[0] = np.nextafter(numbers[0], np.inf)
    with pytest.raises(bb.InputError, match="damaged"):
        load(write("state.json", json.dumps(stored)))
