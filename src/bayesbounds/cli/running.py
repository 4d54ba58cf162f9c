"""What the commands do alike: guard outputs, show progress, print results and apply gates."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from bayesbounds.cli.options import DONE, NOT_MET
from bayesbounds.errors import InputError

_PATIENCE = 0.3


def check_outputs(inputs: Iterable[str], *outputs: Path | None, plot: Path | None = None) -> None:
    """Refuse, before any work, to write over an input, twice to one file, or into no folder."""
    taken = {Path(name).resolve() for name in inputs}
    for output in filter(None, (*outputs, plot)):
        if output.resolve() in taken:
            raise InputError(f"{output} is already an input or an output; choose another name.")
        if not output.resolve().parent.is_dir():
            raise InputError(f"Cannot write {output}: its folder does not exist.")
        taken.add(output.resolve())
    if plot is not None:
        from bayesbounds.reports.figures import check_plot_path

        check_plot_path(plot)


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
                description="Reading" + " again" * again,
            )

    with ExitStack() as stack:
        yield advance if sys.stderr.isatty() else None


def show(result: object, as_json: bool) -> None:
    from bayesbounds.storage import to_json

    print(to_json(result) if as_json else result)


def conclude(
    result: Any, as_json: bool, output: Path | None, at_least: float | None, at_most: float | None
) -> int:
    """Save and print a certificate, and return the exit status that the gates give it."""
    from bayesbounds.core.scale import check_levels

    check_levels(at_least, at_most, result.settings.bound_scale)
    gates = []
    for name, level, end, sign in (
        ("least", at_least, result.lower, 1),
        ("most", at_most, result.upper, -1),
    ):
        if level is not None and end is None:
            raise InputError(
                f"--at-{name} needs a bound on that side. Add --two-sided, or use "
                f"--at-{'most' if sign > 0 else 'least'}."
            )
        if level is not None:
            gates.append((f"at {name} {level:g}", sign * end >= sign * level))
    if output is not None:
        result.save(output)
    show(result, as_json)
    for wanted, met in gates:
        verdict = f"Gate met: {wanted} is" if met else f"Gate not met: {wanted} is not"
        print(f"\n{verdict} guaranteed.", file=sys.stderr if as_json else sys.stdout)
    return DONE if all(met for _, met in gates) else NOT_MET
