"""The errors that users see."""

from importlib import import_module
from types import ModuleType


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
