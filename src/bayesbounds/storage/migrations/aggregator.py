"""Migrations of aggregator states."""

from typing import Any


def to_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Every field of version 1 keeps its meaning."""
    return fields
