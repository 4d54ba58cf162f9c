"""A report is paragraphs and tables; it renders as plain text or as HTML."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

# It opens every Markdown report, so that a later run, or a bot, can find the one to replace.
MARKDOWN_MARK = "<!-- bayesbounds -->"
# Control characters and direction overrides, which could redraw a terminal.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Grid:
    """A table of text. Columns in `left` align left; the others hold numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: tuple[int, ...] = (0,)


type Paragraph = Sequence[str]
type Report = list[Paragraph | Grid]


def more_rows(count: int) -> Paragraph:
    """What follows a table that was cut short."""
    return [f"  … and {count:,} more; --json lists all."] if count > 0 else []


def printable(text: str) -> str:
    """The text with control characters spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], text)


def as_text(report: Report) -> str:
    """The report for a terminal. A paragraph is a list of lines; empty ones are left out."""
    blocks = (_grid_lines(b) if isinstance(b, Grid) else [*map(printable, b)] for b in report)
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def as_html(report: Report) -> str:
    """The report for a notebook."""
    blocks = (
        _grid_html(block)
        if isinstance(block, Grid)
        else f"<p>{'<br>'.join(map(_escaped, block))}</p>"
        for block in report
        if block
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _escaped(text: str) -> str:
    return html.escape(printable(text))


def _grid_lines(grid: Grid) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "".join(
            "  " + (cell.ljust(width) if place in grid.left else cell.rjust(width))
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def _grid_html(grid: Grid) -> str:
    def line(tag: str, row: Sequence[str]) -> str:
        cells = (
            f'<{tag} style="padding:0 .6em;text-align:{"left" if place in grid.left else "right"}">'
            f"{_escaped(cell)}</{tag}>"
            for place, cell in enumerate(row)
        )
        return f"<tr>{''.join(cells)}</tr>"

    return f"<table>{line('th', grid.header)}{''.join(line('td', r) for r in grid.rows)}</table>"
