"""Migrations of aggregator states."""

from base64 import b64encode
from typing import Any

import numpy as np

from bayesbounds.storage.migrations import bookmarks


def to_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 named the numbers anew for each series, and spelled them out in decimals."""
    first = next(iter(fields["series"].values()))
    vectors, scalars = list(first["vectors"]), list(first["scalars"])
    series = {name: _series(one, vectors, scalars) for name, one in fields["series"].items()}
    return fields | {"vectors": vectors, "scalars": scalars, "series": series}


def _series(old: dict[str, Any], vectors: list[str], scalars: list[str]) -> dict[str, Any]:
    new = dict(old)
    rows, cells = new.pop("vectors"), new.pop("scalars")
    numbers = [number for name in vectors for number in rows[name]]
    bookmark, last_time = new.pop("bookmark"), new.pop("last_time")
    tail = np.frombuffer(bytes.fromhex(bookmark["tail"]), ">u8")
    recent = tail[max(len(tail) - bookmark["whole"]["rows"], 0) :]
    return new | {
        "numbers": _packed([*numbers, *(cells[name] for name in scalars)]),
        "waiting": [_packed(part) for part in old["waiting"]],
        "history": {
            "bookmark": bookmarks.to_version_2(bookmark, last_time[0] if last_time else None),
            "recent": _packed(recent, "<u8"),
        },
    }


def _packed(numbers: Any, kind: str = "<f8") -> str:
    return b64encode(np.array(numbers, kind).tobytes()).decode()
