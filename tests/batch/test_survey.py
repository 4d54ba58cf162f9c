import pytest

import bayesbounds as bb
from bayesbounds import inequalities


@pytest.mark.parametrize(
    ("case", "tightest"),
    [
        ({"mean": 0.5}, "Hoeffding–Azuma"),
        ({"mean": 0.01}, "kl, exact constant"),
        ({"mean": 0.5, "variance": 0.01}, "Bernstein, fixed λ"),
        ({"mean": 0.01, "kl": 5}, "PAC-Bayes-kl, exact constant"),
    ],
)
def test_each_inequality_wins_where_it_should(case, tightest):
    assert bb.survey(1000, **case).bounds[0].name == tightest


def test_the_table_is_a_frame():
    frame = bb.survey(1000, 0.5).to_frame()
    assert frame.name[0] == "Hoeffding–Azuma"
    assert frame.bound.is_monotonic_increasing


def test_the_command_shows_the_librarys_values_and_says_what_it_is_for(cli, tmp_path):
    arguments = ["bounds", "--n", 1000, "--mean", 0.5, "--two-sided"]
    bounds = {entry["name"]: entry for entry in cli(*arguments, "--json").json["bounds"]}
    assert bounds["Hoeffding–Azuma"]["lower"] == pytest.approx(0.5 - 0.0429, abs=1e-4)
    assert bounds["kl, Seeger's n + 1"]["bound"] == inequalities.kl_bound(
        0.5, 1000, 1 - 0.95, "seeger"
    )
    assert "before seeing the data" in cli(*arguments, "--plot", tmp_path / "b.png").out
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")
