"""What a release stored opens whole in every later one. Never regenerate these samples."""

import json
import shutil

import pytest
from msgspec.structs import fields

import bayesbounds as bb
from bayesbounds import storage, verification  # noqa: F401
from bayesbounds.online.rules import RULES
from bayesbounds.storage import migrations

# Later states hold these in another form; the tests of resuming cover them.
REPACKED = ("bookmark", "last_time", "vectors", "scalars", "waiting")


def documents(kind=storage.Document):
    for subclass in kind.__subclasses__():
        yield from documents(subclass)
        if "." in subclass.__struct_config__.tag:
            yield subclass


def without(stored, *names):
    if not isinstance(stored, dict):
        return stored
    return {name: without(value, *names) for name, value in stored.items() if name not in names}


def newest_version(kind):
    return next(field.default for field in fields(kind) if field.name == "version")


def holds(opened, stored):
    """Whether all that was stored is there. A later version may add fields."""
    if isinstance(stored, dict):
        return all(name in opened and holds(opened[name], stored[name]) for name in stored)
    if isinstance(stored, list):
        return len(opened) == len(stored) and all(map(holds, opened, stored, strict=True))
    return opened == stored


def test_every_format_has_a_sample_that_opens_whole(samples):
    assert bb.Monitor and bb.Aggregator  # noqa: PT018
    for kind in documents():
        name, newest = kind.__struct_config__.tag.partition(".")[2], newest_version(kind)
        for version in range(1, newest + 1):
            path = samples / f"{name}.v{version}.json"
            stored = json.loads(path.read_text(encoding="utf-8"))
            if version < newest:
                stored = without(stored, "version", *REPACKED)
            assert holds(json.loads(storage.load(path, kind).to_json()), stored), path.name


@pytest.mark.parametrize("name", ["scores", "policies"])
def test_stored_certificates_still_verify(samples, name):
    assert bb.verify(samples / f"{name}.v1.json", samples / f"{name}.csv")


@pytest.mark.parametrize(
    ("name", "command", "field", "tolerance"),
    [
        ("monitor", "monitor", "lower", 1e-9),
        ("aggregator", "aggregate --delay 2", "regret_bound", 1e-2),
    ],
)
def test_stored_states_resume_where_they_left_off(
    cli, samples, tmp_path, name, command, field, tolerance
):
    arguments = [*command.split(), samples / f"{name}.csv", "--json"]
    resumed = cli(*arguments, "--state", shutil.copy(samples / f"{name}.v1.json", tmp_path)).json
    assert "40 rows skipped" in " ".join(resumed["notes"])
    assert resumed[field] == pytest.approx(cli(*arguments).json[field], rel=tolerance)


@pytest.mark.parametrize("rule", RULES)
def test_each_rules_stored_memory_opens(samples, write, rule):
    stored = json.loads((samples / "rules.v1.json").read_text(encoding="utf-8"))[rule]
    resumed = bb.Aggregator.load(write("state.json", json.dumps(stored["state"])))
    assert resumed.weights == pytest.approx(stored["weights"])


def test_a_newer_version_or_another_format_is_refused(samples, write):
    stored = json.loads((samples / "scores.v1.json").read_text(encoding="utf-8"))
    with pytest.raises(bb.InputError, match="Upgrade"):
        bb.load_certificate(write("c.json", json.dumps(stored | {"version": 99})))
    with pytest.raises(bb.InputError, match=r"expected bayesbounds\.monitor"):
        bb.Monitor.load(samples / "scores.v1.json")


def test_infinity_is_spelled_out_and_read_back(tmp_path):
    result = bb.certify({"a": [1, 1], "b": [0, 1]}, prior=[0, 1])
    result.save(tmp_path / "c.json")
    assert json.loads(result.to_json())["kl"] == "Infinity"
    assert bb.load_certificate(tmp_path / "c.json") == result


@pytest.mark.parametrize("place", ["", "settings", "settings.reading", "candidates.0", "read"])
def test_an_unknown_field_is_refused_by_name(write, place):
    stored = part = json.loads(bb.certify({"a": [1, 0]}).to_json())
    for key in filter(None, place.split(".")):
        part = part[int(key) if key.isdecimal() else key]
    part["from_the_future"] = 1
    with pytest.raises(bb.InputError, match="from_the_future"):
        bb.load_certificate(write("c.json", json.dumps(stored)))


def test_each_earlier_version_has_a_step_to_the_next():
    newest = {kind.__struct_config__.tag: newest_version(kind) for kind in documents()}
    steps = {tag: len(steps) for tag, steps in migrations.MIGRATIONS.items()}
    assert steps == {tag: version - 1 for tag, version in newest.items() if version > 1}


def test_a_gate_that_was_edited_is_not_verified(cli, samples, tmp_path):
    table, path = samples / "scores.csv", tmp_path / "c.json"
    assert cli("certify", table, "--at-least", 0.999, "--output", path).status == 1
    assert bb.verify(path, table)
    path.write_text(path.read_text("utf-8").replace('"met": false', '"met": true'), "utf-8")
    assert bb.verify(path, table).differences == ("gate.met is True, but the data give False",)


def test_a_version_1_certificate_of_a_doubtful_table_verifies_with_a_warning(samples):
    verdict = bb.verify(samples / "doubtful.v1.json", samples / "doubtful.csv")
    assert verdict
    assert "temperature" in str(verdict)
