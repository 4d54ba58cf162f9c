"""From voters' predictions to blocks of their losses."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Flags
from bayesbounds.core.checks import as_names, within
from bayesbounds.errors import InputError
from bayesbounds.tables.aligning import aligned

_CELLS, _LEAST_ROWS = 2**15, 4096


def voter_losses(
    predictions: Any, labels: Any, out_of_bag: Any, classes: Any
) -> tuple[tuple[str, ...], Iterator[tuple[Any, Flags]]]:
    """The voters' names, and blocks of rows × voters losses, each with its out-of-bag mask."""
    predictions, labels, out_of_bag = aligned(
        predictions=predictions, labels=labels, out_of_bag=out_of_bag
    )
    voters = getattr(predictions, "column_names", getattr(predictions, "columns", None))
    if isinstance(predictions, Mapping):
        voters = list(predictions)
        predictions = np.moveaxis(_as_array("predictions", list(predictions.values())), 0, 1)
    votes, truth = _as_array("predictions", predictions), _as_array("labels", labels)
    if (
        votes.ndim not in (2, 3)
        or not votes.size
        or truth.shape not in ((len(votes),), (len(votes), 1))
    ):
        raise InputError(
            "predictions must be rows × voters (× classes), with one label for each row; got "
            f"shapes {votes.shape} and {truth.shape}."
        )
    names = as_names(range(votes.shape[1]) if voters is None else voters)
    mask = np.broadcast_to(True, votes.shape[:2]) if out_of_bag is None else np.asarray(out_of_bag)
    if mask.shape != votes.shape[:2] or (mask.dtype != bool and not np.isin(mask, (0, 1)).all()):
        raise InputError(
            f"out_of_bag must be true or false for each row and voter: shape {votes.shape[:2]}."
        )
    return names, _losses(votes, truth.ravel(), mask.astype(bool, copy=False), classes)


def _as_array(name: str, values: Any) -> Any:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} is ragged: its rows differ in length.") from None
    if array.dtype.kind == "O":
        try:
            array = np.array(array.tolist())
        except ValueError:
            raise InputError(f"{name} must hold plain labels or numbers.") from None
    if array.dtype.kind == "O" or (array.dtype.kind == "f" and np.isnan(array.sum())):
        raise InputError(f"{name} has a missing value.")
    return array


def _losses(votes: Any, truth: Any, mask: Flags, classes: Any) -> Iterator[tuple[Any, Flags]]:
    if votes.ndim == 3:
        truth = _class_indices(
            truth,
            np.arange(votes.shape[2]) if classes is None else np.asarray(classes),
            votes.shape[2],
        )
    elif (votes.dtype.kind in "US") != (truth.dtype.kind in "US"):
        raise InputError("predictions and labels must both be text, or both be numbers.")
    for rows in _row_blocks(*votes.shape[:2]):
        if votes.ndim == 2:
            if (
                votes.dtype.kind == "f"
                and np.any(votes[rows] % 1)
                and not np.isin(votes[rows], truth).all()
            ):
                raise InputError(
                    "predictions are not labels. Give probabilities as rows × voters × classes."
                )
            yield votes[rows] != truth[rows, None], mask[rows]
            continue
        chances = within("predictions (probabilities)", votes[rows], 0, 1)
        totals = chances.sum(axis=2)
        if np.any(np.abs(totals - 1) > 1e-3):
            raise InputError("Each voter's probabilities must sum to 1 in every row.")
        right = np.take_along_axis(chances, truth[rows, None, None], axis=2)[:, :, 0]
        yield np.minimum(1 - right + np.maximum(totals - 1, 0) / 2, 1), mask[rows]


def _class_indices(truth: Any, classes: Any, count: int) -> Any:
    index = {label: place for place, label in enumerate(classes.tolist())}
    labels, rows = np.unique(truth, return_inverse=True)
    if len(index) != count or not all(label in index for label in labels.tolist()):
        raise InputError(
            f"Every label must be one of the {count} classes; name them in order with classes."
        )
    return np.array([index[label] for label in labels.tolist()])[rows]


def _row_blocks(rows: int, voters: int) -> list[slice]:
    size = max(_CELLS // voters, min(_LEAST_ROWS, 4 * voters))
    return [slice(start, start + size) for start in range(0, rows, size)]
