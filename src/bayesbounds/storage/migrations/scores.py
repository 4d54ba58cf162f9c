"""Migrations of score certificates."""

from typing import Any


def to_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 did not list the shares of δ, and left out a last row of sums or means unasked."""
    left_out = any("totals row" in note for note in fields["notes"])
    reading = fields["settings"]["reading"] | {"last_row": "summary" if left_out else "example"}
    return fields | {"shares": {}, "settings": fields["settings"] | {"reading": reading}}
