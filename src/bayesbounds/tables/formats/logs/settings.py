"""A run's settings as short text that is fit to print."""

import json
import re
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from typing import Any

_LONGEST = 40
_SECRET = re.compile(
    r"(api|access|private|subscription)[_-]?key|(^|[._-])key$|secret|password|credential"
    r"|authorization|header"
    r"|(^|\.|(hf|api|auth|access|bearer|session)_)token$",
    re.IGNORECASE,
)
# Where and how fast a model runs. A setting that is not known to be harmless makes another model.
_PLUMBING = re.compile(
    r"(max_|override_)?batch(_size)?|device(_map)?|\w*parallel\w*|\w*memory\w*|swap_space"
    r"|max_num_(seqs|batched_tokens)|enforce_eager|distributed_executor_backend|offload_folder"
    r"|(num|max)_concurrent\w*|\w+_connections|\w*retr(y|ies)\w*|\w*timeout|verbose"
    r"|cache(_dir|_prompt)?|download_dir|trust_remote_code|verify_certificate"
)
_DEFAULTS = {("revision", "main"), ("dtype", "auto")}


def model_settings(values: Mapping[str, Any]) -> dict[str, str | None]:
    """The settings that can change what a model answers."""
    kept = {key: value for key, value in values.items() if not _PLUMBING.fullmatch(key)}
    return {
        key: text
        for key, text in _flat(kept)
        if (key, text) not in _DEFAULTS and not _SECRET.search(key)
    }


def spelled(values: Mapping[str, Any]) -> tuple[str, ...]:
    """Each setting that has a value, as "key=value"."""
    return tuple(f"{key}={text}" for key, text in _flat(values))


def short(text: str, longest: int = _LONGEST) -> str:
    """The text, or its start and a hash of the whole."""
    return text if len(text) <= longest else f"{text[:longest]}…{mark(text)}"


def mark(text: str | bytes) -> str:
    """Twelve characters that stand for a text."""
    encoded = text.encode(errors="replace") if isinstance(text, str) else text
    return blake2b(encoded, digest_size=6).hexdigest()


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Certificates get shared, so whatever could hold a key or an address is hashed."""
    for key, value in values.items():
        if value is None:
            continue
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
            continue
        text = " ".join(value.split()) if isinstance(value, str) else json.dumps(value)
        if text.lower() in ("true", "false"):
            text = text.lower()
        is_private = "://" in text or (isinstance(value, list) and "{" in text)
        is_secret = _SECRET.search(prefix + key)
        yield prefix + key, mark(text) if is_private or is_secret else short(text)
