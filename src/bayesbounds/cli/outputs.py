"""Paths that a command will write, checked before it does any work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from bayesbounds.errors import InputError
from bayesbounds.reports.layout import MARKDOWN_MARK

_STATES = ("bayesbounds.monitor", "bayesbounds.aggregator", "bayesbounds.race_state")
_PLOT_STARTS = (b"\x89PNG", b"%PDF", b"<?xml", b"<svg")


@dataclass(frozen=True)
class Output:
    """A path to write, if one was given. `is_own` says whether a file there may be replaced."""

    path: Path | None
    kind: str
    is_own: Callable[[Path], bool]


def certificate_at(path: Path | None) -> Output:
    """A certificate as JSON or, for a path that ends in .md, its report as Markdown."""
    if is_markdown(path):
        return Output(path, "a report", lambda file: MARKDOWN_MARK.encode() in _start(file))
    return Output(path, "a certificate", lambda file: _format(file) not in (None, *_STATES))


def state_at(path: Path | None) -> Output:
    return Output(path, "a state", lambda file: _format(file) in _STATES)


def plot_at(path: Path | None) -> Output:
    if path is not None:
        from bayesbounds.reports.figures import check_plot_path

        check_plot_path(path)
    return Output(path, "a plot", _is_plot)


def is_markdown(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in (".md", ".markdown")


def check_outputs(inputs: Iterable[str], *outputs: Output) -> None:
    """Refuse to write over an input or another kind of file, twice to one file, or to no folder."""
    taken = {Path(name).resolve() for name in inputs}
    for output in outputs:
        if output.path is None:
            continue
        path = output.path.resolve()
        if path in taken:
            raise InputError(
                f"{output.path} is already an input or an output; choose another name."
            )
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {output.path}: its folder does not exist.")
        if not _may_replace(path, output):
            raise InputError(
                f"{output.path} holds something other than {output.kind} from bayesbounds, so it "
                "is left as it is. Choose another name, or delete it first."
            )
        taken.add(path)


def _may_replace(path: Path, output: Output) -> bool:
    try:
        if not path.exists():
            return True
        return path.is_file() and (not path.stat().st_size or output.is_own(path))
    except OSError as error:
        raise InputError(f"Cannot read {output.path}: {error.strerror}.") from None


def _is_plot(path: Path) -> bool:
    """Matplotlib signs what it draws: a PDF near its end, other files near their start."""
    return _start(path).startswith(_PLOT_STARTS) and b"Matplotlib" in path.read_bytes()


def _format(path: Path) -> str | None:
    from bayesbounds.storage import format_of

    return format_of(path)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)
