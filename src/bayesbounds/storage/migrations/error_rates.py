"""Migrations of vote, model and sampled-loss certificates."""

from typing import Any


def to_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 did not list the shares of δ, but its other fields give them."""
    if fields["format"] == "bayesbounds.vote":
        parts = {name: 1 / len(fields["bounds"]) for name in fields["bounds"]}
    elif fields["format"] == "bayesbounds.sampled":
        parts = {"draws": fields["sampling_share"], "rows": 1 - fields["sampling_share"]}
    else:
        parts = {"margin" if fields["method"] == "margin" else "hold-out": 1}
    delta = 1 - fields["confidence"]
    return fields | {"shares": {name: delta * part for name, part in parts.items()}}
