"""What the commands do alike: show progress, print results and apply gates."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from bayesbounds.cli.options import DONE, NOT_MET
from bayesbounds.cli.outputs import is_markdown

_PATIENCE = 0.3


@contextmanager
def progress_bar() -> Iterator[Callable[[float], None] | None]:
    """On a terminal, a callback that shows a bar once reading has taken a noticeable time."""
    started, done = time.monotonic(), 0.0
    bar: Any = None

    def advance(share: float) -> None:
        nonlocal bar, done
        done += share
        if bar is None and time.monotonic() - started > _PATIENCE:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task("Reading", total=1)
        if bar is not None:
            again = done > 1.001
            bar.update(
                bar.task_ids[0],
                completed=done % 1 if again else done,
                description="Reading again" if again else "Reading",
            )

    with ExitStack() as stack:
        yield advance if sys.stderr.isatty() else None


def show(result: Any, as_json: bool, markdown: bool = False) -> None:
    from bayesbounds.reports.markdown import comment
    from bayesbounds.storage import to_json

    print(to_json(result) if as_json else comment(result) if markdown else result)


def deliver(result: Any, as_json: bool, output: Path | None, markdown: bool = False) -> None:
    """Save and print a certificate, with its gate. A path that ends in .md gets Markdown."""
    from bayesbounds.reports.layout import as_text
    from bayesbounds.reports.markdown import comment
    from bayesbounds.reports.verdicts import gate_line
    from bayesbounds.storage import replacing

    if output is not None and is_markdown(output):
        with replacing(output) as draft:
            draft.write_text(comment(result) + "\n", encoding="utf-8")
    elif output is not None:
        result.save(output)
    show(result, as_json, markdown)
    if result.gate is not None and not markdown:
        line = as_text([gate_line(result)])
        print("\n" + line, file=sys.stderr if as_json else sys.stdout)


def conclude(
    result: Any,
    as_json: bool,
    output: Path | None,
    at_least: float | str | None,
    at_most: float | str | None,
    markdown: bool = False,
) -> int:
    """Judge and `deliver` a certificate, and return the exit status that its gate gives it."""
    from msgspec.structs import replace

    from bayesbounds.claims.gates import judge
    from bayesbounds.claims.levels import gate_levels
    from bayesbounds.core.scale import check_levels

    levels = gate_levels(at_least, at_most, result.settings.bound_scale)
    check_levels(*levels, result.settings.bound_scale)
    gate = judge(result.claim, result.lower, result.upper, *levels)
    deliver(replace(result, gate=gate), as_json, output, markdown)
    return DONE if gate is None or gate.met else NOT_MET
