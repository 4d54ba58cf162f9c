"""Line up arguments that describe the same rows: by index where they have one, else by place."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from bayesbounds.errors import InputError
from bayesbounds.wording import quoted

_BY_POSITION = "To match rows by position instead, pass each one's .to_numpy()."


def aligned(**arguments: Any) -> tuple[Any, ...]:
    """The arguments, each of its own type, with rows in the order of the first that has an index.

    An argument may be a pandas Series or frame, a dict of columns, or anything else, which comes
    back as it is. Lengths are the caller's to check.

    Raises:
        InputError: If two indexes differ in more than their order, or if they differ beside an
            array without one, which could then follow either.
    """
    columns = dict(_columns(arguments))
    if (differing := _differing(columns)) is None:
        return tuple(arguments.values())
    first = differing[0]
    order = columns[first].index
    for name, column in columns.items():
        if _has_index(column):
            _check_same_labels(first, order, name, column.index)
    return tuple(map(partial(_reordered, order), arguments.values()))


def joined(name: str, columns: Mapping[Any, Any]) -> tuple[dict[Any, Any], list[Any] | None]:
    """A dict's columns on one set of rows, and those rows' labels if they had to be matched.

    Columns that are dicts or Series are joined by label, with None where one lacks a label.
    """
    keyed = [column for column in columns.values() if hasattr(column, "items")]
    if not any(isinstance(column, Mapping) for column in keyed):
        if _differing(dict(_columns({name: columns}))) is None:
            return dict(columns), None
    elif len(keyed) < len(columns):
        raise InputError(f"Some columns of {name} are dicts and others have no keys to match by.")
    by_key = {label: dict(column.items()) for label, column in columns.items()}
    if any(len(by_key[label]) < len(column) for label, column in columns.items()):
        raise InputError(f"The columns of {name} have different indexes, in which labels repeat.")
    keys = list({key: None for column in by_key.values() for key in column})
    return {label: [*map(column.get, keys)] for label, column in by_key.items()}, keys


def _has_index(value: object) -> bool:
    return hasattr(value, "reindex") and hasattr(value, "iloc")


def _has_rows(value: Any) -> bool:
    if hasattr(value, "shape"):
        return bool(value.shape)
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def _columns(arguments: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Everything among the arguments that has rows, with a name for messages."""
    for name, value in arguments.items():
        if isinstance(value, Mapping):
            yield from _columns({f"{name}[{key!r}]": item for key, item in value.items()})
        elif isinstance(value, list | tuple) and value and _has_index(value[0]):
            yield from _columns({f"{name}[{place}]": item for place, item in enumerate(value)})
        elif _has_rows(value):
            yield name, value


def _differing(columns: Mapping[str, Any]) -> tuple[str, str] | None:
    """The first column that has an index and one whose index differs, if there are such."""
    indexes = {name: column.index for name, column in columns.items() if _has_index(column)}
    first = next(iter(indexes), "")
    other = next((name for name in indexes if not indexes[name].equals(indexes[first])), None)
    if other is None:
        return None
    if plain := next((name for name in columns if name not in indexes), None):
        raise InputError(
            f"{first} and {other} have different indexes, and {plain} has none, so its rows could "
            f"follow either. Give it an index, or give those two the same one. {_BY_POSITION}"
        )
    return first, other


def _check_same_labels(first: str, order: Any, name: str, index: Any) -> None:
    if index.equals(order):
        return
    problem = f"{first} and {name} have different indexes"
    for owner, labels in ((first, order), (name, index)):
        if not labels.is_unique:
            label = quoted(str(labels[np.argmax(labels.duplicated())]))
            raise InputError(f"{problem}, and {owner} repeats the label {label}. {_BY_POSITION}")
    for owner, labels, others in ((first, order, index), (name, index, order)):
        if (unmatched := others.get_indexer(labels) < 0).any():
            label = quoted(str(labels[np.argmax(unmatched)]))
            raise InputError(f"{problem}: only {owner} has the label {label}. {_BY_POSITION}")


def _reordered(order: Any, value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _reordered(order, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_reordered(order, item) for item in value]
    return value.reindex(order) if _has_index(value) else value
