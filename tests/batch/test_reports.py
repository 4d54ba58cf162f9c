"""What `certify` prints: Markdown, long tables, units, frames and plots."""

import re

import numpy as np
import pytest
from markdown_it import MarkdownIt

import bayesbounds as bb
from bayesbounds.reports.layout import MARKDOWN_MARK, Grid
from bayesbounds.reports.markdown import as_markdown

HOSTILE = [
    "@octocat",
    "fixes #12",
    "GH-12",
    "[click here](https://example.com)",
    "![x](y)",
    "www.example.com",
    "me@example.com",
    "<img src=x>",
    "</details>",
    "a|b",
    "`tick`` @team",
    "**bold** _slant_ ~~gone~~",
    ":tada:",
    "$x^2$",
    "&amp;",
    "# title",
    "- item",
    "1. item",
    "> quote",
    "===",
    "back\\",
]
TABLE = "id,topic,a,b,c\n" + "".join(
    f"{i},{'xy'[i % 2]},{int(i % 10 > 0)},{int(i % 3 > 0)},{int(i % 7 < 3)}\n" for i in range(200)
)


@pytest.mark.parametrize("name", HOSTILE)
def test_a_name_stays_text_in_markdown(name):
    report = [[f"{name} wins", f"It beats {name}.", name], Grid(["who", "n"], [[name, "1"]])]
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(as_markdown(report))
    assert [t.content.strip() for t in tokens if t.type == "html_block"] == [
        MARKDOWN_MARK,
        "<details><summary>Details</summary>",
        "</details>",
    ]
    assert [t.tag for t in tokens if t.nesting == 1 and t.level == 0] == ["p", "table"]
    parts = [part for t in tokens for part in t.children or ()]
    kinds = {"text", "code_inline", "hardbreak", "strong_open", "strong_close"}
    assert {part.type for part in parts} <= kinds
    assert "".join(part.content for part in parts).count(name) == 4
    prose = "".join(part.content for part in parts if part.type == "text")
    assert not re.search(r"[@#$]|:\w|www|://|GH-", prose)


def test_a_comment_has_the_gate_and_the_answer_in_view(cli, write):
    ran = cli("certify", write("s.csv", TABLE), "--markdown", "--at-least", "95%")
    in_view, folded = ran.out.split("<details>")
    assert (ran.status, in_view.splitlines()[0]) == (1, MARKDOWN_MARK)
    assert in_view.index("Gate not met") < in_view.index("Best: a")
    assert "| a | 90.00% |" in folded


def test_a_comment_fits_in_a_pull_request():
    report = [["Answer"], Grid(["slice", "best"], [["s" * 5000, "b"]] * 1000)]
    assert len(as_markdown(report)) < 10_000
    assert "960 more" in as_markdown(report)


def test_an_output_that_ends_in_md_is_markdown_and_can_be_replaced(cli, write, tmp_path):
    table, saved = write("s.csv", TABLE), tmp_path / "report.md"
    assert [cli("certify", table, "--output", saved).status for _ in range(2)] == [0, 0]
    assert saved.read_text(encoding="utf-8") == cli("certify", table, "--markdown").out
    assert cli("certify", table, "--json", "--markdown").status == 2


@pytest.mark.parametrize(
    ("arguments", "level"),
    [
        ("--baseline b --at-least -2%", -0.02),
        ("--baseline b --at-least=-2%", -0.02),
        ("--baseline b --at-least -0.02", -0.02),
        ("--at-least 70.7%", 0.707),
        ("--score-range 0 100 --at-least 70%", 70),
    ],
)
def test_a_gate_may_be_a_percentage(cli, write, arguments, level):
    ran = cli("certify", write("s.csv", TABLE), "--json", *arguments.split())
    assert ran.json["gate"]["at_least"] == level


@pytest.mark.parametrize("arguments", ["--score-range 0 5 --at-least 2%", "--at-least two%"])
def test_a_percentage_with_no_plain_meaning_is_refused(cli, write, arguments):
    ran = cli("certify", write("s.csv", TABLE), *arguments.split())
    assert (ran.status, "--at-least" in ran.err) == (2, True)


def test_top_sets_the_rows_shown_and_no_figure(rng):
    table = rng.random((50, 14))
    assert "4 more" in str(bb.certify(table))
    assert "11 more" in str(bb.certify(table, top=3))
    assert "more;" not in str(bb.certify(table, top=14))
    assert bb.certify(table, top=3).candidates == bb.certify(table).candidates
    assert len(bb.certify(table, top=3).plot().axes[0].get_yticks()) == 3


def test_money_and_time_are_not_printed_as_percentages(rng):
    def shows_percent(table, **options):
        return "%" in str(bb.certify(table, **options)).splitlines()[0]

    amounts, errors = rng.random(50) / 10, rng.random(50) < 0.2
    assert not shows_percent({"small": amounts, "large": 2 * amounts}, lower_is_better=True)
    assert not shows_percent({"revenue_usd": amounts}, lower_is_better=False)
    assert shows_percent({"small": amounts})
    assert shows_percent({"small": errors}, lower_is_better=True)


def test_slices_are_in_the_plot_and_the_frame(write):
    result = bb.certify(write("s.csv", TABLE), by="topic")
    assert [text.get_text() for text in result.plot().axes[1].get_yticklabels()] == ["x: a", "y: a"]
    frame = result.to_frame()
    assert frame.slice.fillna("all").tolist() == [*np.repeat(["all", "x", "y"], 3)]
    assert frame.bound[:3].tolist() == [one.bound for one in result.candidates]


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_a_plan_and_a_mixture_have_frames(rng, backend):
    assert len(bb.plan(score=0.5, margin=0.1).to_frame(backend)) == 1
    result = bb.certify(rng.random((30, 3)), mixture=True, method="pac-bayes-kl")
    assert sum(np.asarray(result.to_frame(backend)["weight"])) == pytest.approx(1)
