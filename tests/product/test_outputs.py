"""No output replaces another kind of file."""

import pytest

SCORES = "id,a,b\n" + "".join(f"q{i},{int(i % 5 > 0)},{i % 2}\n" for i in range(40))
FORECASTS = "y,a,b\n" + "".join(f"{i},{i + 1},{i - 2 + i % 3}\n" for i in range(40))
WRITERS = [
    ("certify", SCORES, "--output", "out.json"),
    ("certify", SCORES, "--output", "out.md"),
    ("certify", SCORES, "--plot", "out.png"),
    ("compare --old b --new a", SCORES, "--output", "out.json"),
    ("race --replay", SCORES, "--plot", "out.svg"),
    ("monitor", SCORES, "--state", "out.json"),
    ("aggregate", FORECASTS, "--output", "out.csv"),
    ("aggregate", FORECASTS, "--plot", "out.pdf"),
]
OTHERS = [SCORES, '[{"id": 1, "a": 1}]', "# Notes\n", "<svg></svg>", "%PDF-1.4"]


@pytest.mark.parametrize(("command", "table", "option", "name"), WRITERS)
def test_an_output_replaces_only_its_own_kind(cli, write, command, table, option, name):
    source = write("in.csv", table)
    for content in OTHERS:
        path = write(name, content)
        assert cli(*command.split(), source, option, path).status == 2
        assert path.read_text(encoding="utf-8") == content
    path.unlink()
    assert [cli(*command.split(), source, option, path).status for _ in range(2)] == [0, 0]


def test_a_certificate_and_a_state_do_not_replace_each_other(cli, write, tmp_path):
    source, state, certificate = write("in.csv", SCORES), tmp_path / "s.json", tmp_path / "c.json"
    cli("monitor", source, "--state", state)
    cli("certify", source, "--output", certificate)
    before = state.read_bytes(), certificate.read_bytes()
    assert cli("certify", source, "--output", state).status == 2
    assert cli("monitor", source, "--state", certificate).status == 2
    assert (state.read_bytes(), certificate.read_bytes()) == before
