"""Every example in the README and the docs runs, and prints what the page shows."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pages_with("pycon")
def test_python_examples(page):
    test = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, str(page), 0
    )
    assert doctest.DocTestRunner().run(test).failed == 0


@pages_with("console")
def test_command_examples(page, cli):
    for step in "".join(blocks(page, "console")).split("$ ")[1:]:
        line, _, shown = step.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        exits = re.search(r"# exits (\d)$", line)
        if program == "python":
            printed = subprocess.check_output([sys.executable, *arguments], text=True)
        else:
            ran = cli(*arguments)
            assert ran.status == (int(exits[1]) if exits else 0), ran.err
            printed = ran.out + ran.err
        for excerpt in re.split(r"(?m)^…\n", shown):
            assert excerpt in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_files_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / link for link in re.findall(r"\]\(([^)#:]+)[)#]", text)]
    tests = [ROOT / "tests" / name for name in re.findall(r"`(\w+/test_\w+\.py)`", text)]
    assert [path for path in links + tests if not path.exists()] == []
