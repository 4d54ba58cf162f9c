"""Migrations of the bookmark that both kinds of state hold."""

from typing import Any


def to_version_2(bookmark: dict[str, Any], last_time: float | None = None) -> dict[str, Any]:
    """Version 1 also kept a sample of row hashes and its last eight inputs, to guess overlaps."""
    whole = bookmark["whole"]
    return {
        "whole": whole,
        "latest": bookmark["inputs"][-1] if bookmark["inputs"] else whole,
        "last_row": int(bookmark["tail"][-16:], 16) % 2**53 if whole["rows"] else 0,
        "last_time": last_time,
    }
