"""Migrations of score certificates."""

from typing import Any


def to_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 did not list the shares of δ."""
    return fields | {"shares": {}}
