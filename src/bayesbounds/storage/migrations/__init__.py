"""The steps that bring a stored document from each earlier version to the next."""

from collections.abc import Callable
from typing import Any

from bayesbounds.storage.migrations import aggregator, error_rates, monitor, policies, scores

type Fields = dict[str, Any]

# For each format, the step from version 1 to 2, then from 2 to 3, and so on. A format that is
# still at version 1 has none.
MIGRATIONS: dict[str, list[Callable[[Fields], Fields]]] = {
    "bayesbounds.scores": [scores.to_version_2],
    "bayesbounds.policies": [policies.to_version_2],
    "bayesbounds.vote": [error_rates.to_version_2],
    "bayesbounds.model": [error_rates.to_version_2],
    "bayesbounds.sampled": [error_rates.to_version_2],
    "bayesbounds.monitor": [monitor.to_version_2],
    "bayesbounds.aggregator": [aggregator.to_version_2],
}


class MigrationError(Exception):
    """A document lacks something that its version always had."""


def migrated(fields: Fields, version: int) -> Fields:
    """A document's fields, as `version` of its format has them."""
    try:
        for step in MIGRATIONS.get(fields["format"], [])[fields["version"] - 1 : version - 1]:
            fields = step(fields)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise MigrationError(f"it is damaged ({error})") from None
    return fields | {"version": version}
