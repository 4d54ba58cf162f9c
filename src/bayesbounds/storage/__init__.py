"""What users keep: versioned documents, their migrations, and the rows that a state has seen."""

from bayesbounds.storage.atomic import PathLike, replacing
from bayesbounds.storage.documents import (
    Document,
    check_same_settings,
    checksum,
    format_of,
    load,
    restoring,
    to_json,
)

__all__ = [
    "Document",
    "PathLike",
    "check_same_settings",
    "checksum",
    "format_of",
    "load",
    "replacing",
    "restoring",
    "to_json",
]
