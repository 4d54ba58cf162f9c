"""A report as a comment for a pull request: the answer first, and the rest folded.

A backslash stops Markdown's own marks, but GitHub still turns the escaped text into mentions, links
and emoji. Only a code span stops those, so whatever could be taken for either goes into one.
"""

import re
from itertools import groupby

from bayesbounds.display import Displayed
from bayesbounds.reports.layout import MARKDOWN_MARK, Grid, Paragraph, Report, more_rows, printable
from bayesbounds.reports.verdicts import gate_line

# These keep a comment within GitHub's limit of 65,536 characters.
_MOST_ROWS, _LONGEST_CELL = 40, 100
_ACTIVE = re.compile(
    r"""
      [\\`*\[\]<>&|~#@$!^{}]               # markup, HTML, references and formulas
    | (?<![^\W_])_ | _(?![^\W_])           # emphasis; inside a word, _ is plain
    | :\S | //\S | www\. | \.[^\W\d]       # emoji and addresses
    | \bgh-\d | (?<![\w.])[\da-f]{7,40}\b  # issues and commits
    | ^--
    """,
    re.VERBOSE | re.IGNORECASE,
)
_OPENS_A_BLOCK = re.compile(r"[-+=:]+|\d+[.)]")


def comment(result: Displayed) -> str:
    """A result's report, headed by its verdict or else by its gate."""
    answer, *details = filter(None, result.report())
    gate = gate_line(result)
    return as_markdown(
        [[*answer, *gate] if hasattr(result, "verdict") else [*gate, *answer], *details]
    )


def as_markdown(report: Report) -> str:
    """The first block is the answer, and stays in view."""
    answer, *details = (
        _table(block) if isinstance(block, Grid) else _paragraph(block, is_headline=place == 0)
        for place, block in enumerate(filter(None, report))
    )
    folded = ["<details><summary>Details</summary>", *details, "</details>"] if details else []
    return "\n\n".join([f"{MARKDOWN_MARK}\n{answer}", *folded])


def _paragraph(lines: Paragraph, is_headline: bool = False) -> str:
    first, *rest = map(_line, lines)
    return "  \n".join([f"**{first}**" if is_headline else first, *rest])


def _line(text: str) -> str:
    words = printable(text).split()
    active = [
        bool(_ACTIVE.search(word) or (place == 0 and _OPENS_A_BLOCK.fullmatch(word)))
        for place, word in enumerate(words)
    ]
    runs = groupby(zip(active, words, strict=True), key=lambda pair: pair[0])
    joined = ((is_active, " ".join(word for _, word in run)) for is_active, run in runs)
    return " ".join(_code_in_sentence(run) if is_active else run for is_active, run in joined)


def _code_in_sentence(text: str) -> str:
    inside = text.rstrip(".,;") or text
    return _code(inside) + text[len(inside) :]


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _table(grid: Grid) -> str:
    rule = [":--" if place in grid.left else "--:" for place in range(len(grid.header))]
    rows = [map(_cell, grid.header), rule, *(map(_cell, row) for row in grid.rows[:_MOST_ROWS])]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    rest = more_rows(len(grid.rows) - _MOST_ROWS)
    return f"{table}\n\n{_paragraph(rest)}" if rest else table


def _cell(text: str) -> str:
    text = printable(text).strip()
    if len(text) > _LONGEST_CELL:
        text = text[: _LONGEST_CELL - 1] + "…"
    return _code(text).replace("|", r"\|") if _ACTIVE.search(text) else text
