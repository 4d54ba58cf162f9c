"""The long table that evaluation logs become."""

from dataclasses import dataclass, field

from bayesbounds.tables.formats.records import RowsTable


@dataclass(kw_only=True)
class LogTable(RowsTable):
    """A row for each candidate's attempt at an example.

    Attributes:
        candidates_by_path: The candidates found under each path, spelt as the user gave it.
    """

    candidates_by_path: dict[str, tuple[str, ...]] = field(default_factory=dict)
