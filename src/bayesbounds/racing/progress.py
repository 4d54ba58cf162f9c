"""A live line or two that say who is still in the race."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bayesbounds.racing.course import Course
from bayesbounds.wording import counted, listed

_EVERY_SECONDS = 0.2


def status(course: Course) -> str:
    names, board = course.candidates.names, course.board
    contenders = [_inert(names[h]) for h in course.schedule.contenders()]
    share = board.cells / (board.n * len(names))
    return (
        f"{counted(board.cells, 'cell')} scored ({share:.1%}). "
        f"{len(contenders):,} of {len(names):,} still in: {listed(contenders)}"
    )


def _inert(name: str) -> str:
    """The name, with any character that could redraw a terminal spelled out."""
    return name if name.isprintable() else repr(name)[1:-1]


@contextmanager
def showing(course: Course, progress: bool | None) -> Iterator[Callable[[], None]]:
    """Yield what to call after each score. By default it shows in a terminal or a notebook."""
    if progress is None:
        progress = sys.stderr.isatty()
        if not progress and "ipykernel" in sys.modules:
            from importlib.util import find_spec

            progress = find_spec("ipywidgets") is not None  # rich needs it there.
    if not progress:
        yield lambda: None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console, due = Console(stderr=True), 0.0
    live: Any = None

    def update() -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            if live is None:
                console.print(Text(status(course)))
            else:
                live.update(Text(status(course)), refresh=True)
            due = now + _EVERY_SECONDS * (50 if live is None else 1)

    with ExitStack() as stack:
        if console.is_terminal or console.is_jupyter:
            live = stack.enter_context(
                Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False)
            )
        update()
        yield update
