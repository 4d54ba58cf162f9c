"""What the commands do alike: show progress, print results and apply gates."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from bayesbounds.cli.options import DONE, NOT_MET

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


def show(result: object, as_json: bool) -> None:
    from bayesbounds.storage import to_json

    print(to_json(result) if as_json else result)


def conclude(
    result: Any, as_json: bool, output: Path | None, at_least: float | None, at_most: float | None
) -> int:
    """Judge, save and print a certificate, and return the exit status that its gate gives it."""
    from msgspec.structs import replace

    from bayesbounds.claims.gates import judge
    from bayesbounds.core.scale import check_levels
    from bayesbounds.reports.layout import as_text
    from bayesbounds.reports.reading import gate_words

    check_levels(at_least, at_most, result.settings.bound_scale)
    gate = judge(result.claim, result.lower, result.upper, at_least, at_most)
    result = replace(result, gate=gate)
    if output is not None:
        result.save(output)
    show(result, as_json)
    if gate is not None:
        print("\n" + as_text([gate_words(gate)]), file=sys.stderr if as_json else sys.stdout)
    return DONE if gate is None or gate.met else NOT_MET
