"""The errors that users see."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

_MOST_LISTED = 12
_LONGEST_QUOTE = 80


class InputError(ValueError):
    """Input that is unreadable, ambiguous or outside a theorem's conditions."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the extra '{extra}' ({error}). In your checkout of bayesbounds, "
            f'run: pip install ".[{extra}]"'
        ) from error


def quoted(value: object) -> str:
    """A user's text in quotes, shortened to fit in a message."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def listed(names: Iterable[object]) -> str:
    """The first few names, separated by commas."""
    texts = [str(name)[:_LONGEST_QUOTE] for name in names]
    rest = len(texts) - _MOST_LISTED
    return ", ".join(texts[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
