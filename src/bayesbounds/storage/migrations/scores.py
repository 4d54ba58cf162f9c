"""Migrations of score certificates."""

from typing import Any


def to_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 did not list the shares of δ.

    It left out a last row of sums or means unasked, and named one model's runs after their logs.
    """
    left_out = any("totals row" in note for note in fields["notes"])
    reading = fields["settings"]["reading"] | {
        "last_row": "summary" if left_out else "example",
        "run_names": "logs",
    }
    return fields | {"shares": {}, "settings": fields["settings"] | {"reading": reading}}
