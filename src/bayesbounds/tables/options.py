"""What a user can say about a file that its contents leave open."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from bayesbounds.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read files. Each setting is needed only when an error asks for it.

    Args:
        sheet: The sheet of a workbook.
        separator: The character between cells; "tab" for a tab.
        decimal: The decimal mark.
        encoding: The text encoding, such as cp1252.
        date_order: How to read 01/02/2024: day first or month first.
        metric: The score to use, where a log or a long table has several.
        filter: The filter to use, where an lm-evaluation-harness log has several.
    """

    sheet: str | None = None
    separator: str | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    metric: str | None = None
    filter: str | None = None

    @classmethod
    def of(cls, options: dict[str, Any]) -> ReadOptions:
        """From the keywords that a function did not know itself."""
        for name in options.keys() - {field.name for field in fields(cls)}:
            raise InputError(f"There is no option {name!r} here.")
        return cls(**options)
