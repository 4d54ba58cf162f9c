"""Migrations of monitor states."""

from typing import Any

from bayesbounds.storage.migrations import bookmarks


def to_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept no ids, had one unnamed reward with arms, and did not say what it hashed."""
    kept = {name: value for name, value in fields.items() if name != "bookmark"}
    return kept | {
        "metrics": [] if fields["settings"]["arms"] is None else ["value"],
        "inputs": {"bookmark": bookmarks.to_version_2(fields["bookmark"]), "hashed": None},
    }
