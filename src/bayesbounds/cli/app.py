"""The `bayesbounds` command: routing, and errors without tracebacks."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from bayesbounds.cli.options import BAD_INPUT, FAILED
from bayesbounds.cli.refusals import refusal_text
from bayesbounds.errors import AmbiguousError, InputError, MissingExtraError
from bayesbounds.reports.layout import printable

_COMMANDS = (
    "compare",
    "certify",
    "race",
    "threshold",
    "verify",
    "plan",
    "monitor",
    "policy",
    "aggregate",
    "bounds",
)
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def _version() -> str:
    from importlib.metadata import version

    return version("bayesbounds")


def _build_app(arguments: Sequence[str]) -> App:
    app = App(
        name="bayesbounds",
        help="Pick or blend models from data, with a guarantee that still holds after the picking."
        "\n\nExample: bayesbounds certify scores.csv",
        version=_version,
        help_format="markdown",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for order, name in enumerate(_COMMANDS):
        if name in arguments[:1] or not set(arguments[:1]) & set(_COMMANDS):
            app.command(getattr(import_module(f"bayesbounds.cli.{name}"), name), sort_key=order)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        return int(_build_app(arguments)(arguments, exit_on_error=False, print_error=False) or 0)
    except AmbiguousError as error:
        print("Error:", refusal_text(error, arguments), file=sys.stderr)
        return BAD_INPUT
    except (InputError, MissingExtraError, CycloptsError) as error:
        print("Error:", _one_line(str(error)), file=sys.stderr)
        return BAD_INPUT


def _one_line(text: str) -> str:
    return printable(" ".join(text.splitlines()))


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory."
    return f"{type(error).__name__}: {error}. This is a fault in bayesbounds, not in your input."


def _discard_output() -> None:
    """Python flushes standard output as it exits, and a failure then would change the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    """The console entry point."""
    # Idle BLAS threads spin, and starve the threads that read files.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 50, 100)  # Importing makes many objects, and none is garbage.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        status = _PIPE_CLOSED
    except Exception as error:  # A crash is never a verdict.
        _discard_output()
        with suppress(OSError):
            print("Failed:", _one_line(_cause(error)), file=sys.stderr)
        status = FAILED
    gc.freeze()  # Nothing needs collecting on the way out.
    sys.exit(status)
