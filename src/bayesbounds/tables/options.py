"""What a user can say about a file that its contents leave open."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Literal

from bayesbounds.errors import InputError
from bayesbounds.wording import listed, quoted


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read files. Each setting is needed only when an error asks for it.

    Args:
        sheet: The sheet of a workbook.
        separator: The character between cells; "tab" for a tab.
        decimal: The decimal mark.
        encoding: The text encoding, such as cp1252.
        date_order: How to read 01/02/03: day, month or year first.
        last_row: What a last row is, where it equals the sum or mean of those above it.
        metric: The score to use, where a log or a long table has several. Repeat it for logs
            whose tasks name their scores differently: each task takes the first that it has.
        filter: The filter to use, where an lm-evaluation-harness log has several.
        run_names: How to name several runs of one model in logs: by the settings that differ,
            which is the default, or by their logs' dates and file names.
    """

    sheet: str | None = None
    separator: str | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    last_row: Literal["example", "summary"] | None = None
    metric: tuple[str, ...] | str | None = None
    filter: str | None = None
    run_names: Literal["settings", "logs"] | None = None

    def __post_init__(self) -> None:
        if self.last_row not in (None, "example", "summary"):
            raise InputError(f"--last-row takes example or summary; got {quoted(self.last_row)}.")
        if self.run_names not in (None, "settings", "logs"):
            raise InputError(f"--run-names takes settings or logs; got {quoted(self.run_names)}.")
        if self.metric is None or isinstance(self.metric, str):
            return
        if not isinstance(self.metric, Iterable):
            raise InputError(f"--metric takes a name or several names; got {quoted(self.metric)}.")
        # One spelling for each choice, so that stored options compare equal.
        names = tuple(dict.fromkeys(map(str, self.metric)))
        object.__setattr__(self, "metric", names if len(names) > 1 else next(iter(names), None))

    @property
    def metrics(self) -> tuple[str, ...]:
        """The metrics that the user named, in order."""
        return (self.metric,) if isinstance(self.metric, str) else self.metric or ()

    @property
    def single_metric(self) -> str | None:
        """The column of scores that the user named. Only logs take several, and state their own."""
        return next(iter(self.metrics), None)

    def check_one_metric(self, table: str) -> None:
        """Refuse several metrics for a table, which has no tasks to share them out among."""
        if len(self.metrics) > 1:
            raise InputError(
                f"{table} is no evaluation log, so --metric takes one column; got "
                f"{listed(self.metrics)}. To name several candidates, use --column."
            )

    @classmethod
    def of(cls, options: dict[str, Any]) -> ReadOptions:
        """From the keywords that a function did not know itself."""
        for name in options.keys() - {field.name for field in fields(cls)}:
            raise InputError(f"There is no option {name!r} here.")
        return cls(**options)
