"""Migrations of policy certificates."""

from typing import Any


def to_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 listed neither the shares of δ nor the mean weights, and checked a log less.

    The targets that it found by itself are now named, so that `verify` takes the same ones.
    """
    settings = fields["settings"] | {"read_as_version_1": True}
    if not (settings["target"] or settings["target_action"] or settings["uniform"]):
        settings["column"] = list(fields["effective_sample_size"])
    return fields | {"shares": {}, "mean_weight": {}, "settings": settings}
