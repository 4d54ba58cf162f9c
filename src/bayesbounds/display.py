"""The one hook through which a result reaches its report."""

from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar


class Displayed:
    """Gives a result its printed, notebook and frame forms.

    `reported_in` names a module of `bayesbounds.reports`, which is loaded when it is first needed.
    That module has `describe(result)` and `tabulate(result)`, and may have `plot`.
    """

    __slots__ = ()

    reported_in: ClassVar[str]

    def report(self) -> Any:
        """The result in plain words, as paragraphs and tables."""
        return self._reports().describe(self)

    def to_frame(self, backend: str = "pandas") -> Any:
        """The result's table as a frame of "pandas", "polars" or "pyarrow"."""
        return _load("frames").as_frame(self._reports().tabulate(self), backend)

    def to_markdown(self) -> str:
        """A short comment, fit for a pull request: the answer first, and the details folded."""
        return str(_load("markdown").comment(self))

    def __str__(self) -> str:
        return str(_load("layout").as_text(self.report()))

    def _repr_html_(self) -> str:
        return str(_load("layout").as_html(self.report()))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _reports(self, name: str | None = None) -> Any:
        return _load(name or self.reported_in)


def _load(name: str) -> ModuleType:
    return import_module(f"bayesbounds.reports.{name}")
