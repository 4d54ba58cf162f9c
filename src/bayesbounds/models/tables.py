"""From fitted models and held-out rows to a table of scores."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import as_floats
from bayesbounds.errors import InputError
from bayesbounds.wording import listed


def score_table(
    models: Mapping[Any, Any] | Iterable[Any],
    X: Any,
    y: Any,
    score: Callable[[Any, Any], Any] | None = None,
) -> dict[str, Floats]:
    """Each model's score on each row, ready for `certify`.

    Args:
        models: Fitted models, by name or in a list.
        X: Rows that played no part in fitting or tuning any of them.
        y: Their targets.
        score: A function of all targets and all predictions that gives one score for each row.
            By default, 1 for a right label and 0 for a wrong one.
    """
    if not isinstance(models, Mapping):
        models = {f"{type(model).__name__} {place}": model for place, model in enumerate(models)}
    check_same_order(X, y=y)
    truth, table = np.asarray(y), {}
    truth = truth.ravel() if truth.shape[1:] == (1,) else truth
    for name, model in models.items():
        if score is None and not is_classifier(model):
            raise InputError(
                f"{name} is not a classifier, so pass score: a function of (y, prediction)."
            )
        predicted = np.asarray(model.predict(X))
        if len(predicted) != len(truth):
            raise InputError(f"X has {len(predicted):,} rows but y has {len(truth):,}.")
        if score is None:
            check_labels(str(name), truth, getattr(model, "classes_", predicted))
        scores = as_floats(
            "scores", predicted == truth if score is None else score(truth, predicted)
        )
        if scores.shape != (len(truth),):
            raise InputError(
                f"score must give one number for each row; for {name} it gave shape {scores.shape}."
            )
        table[str(name)] = scores
    return table


def check_labels(model: str, truth: Any, classes: Any) -> None:
    """Refuse true labels that no prediction could equal, such as "1" beside a model's 1."""
    labels, known = (set(np.ravel(values).tolist()) for values in (truth, classes))
    strangers = labels - known
    if any(not isinstance(label, str | int) and _is_missing(label) for label in strangers):
        raise InputError("y has a missing label. Leave that row out of X and y.")
    kinds = {isinstance(label, str) for label in known}
    if strangers == labels or any(isinstance(label, str) not in kinds for label in strangers):
        raise InputError(
            f"The labels do not match: y has {listed(sorted(map(repr, strangers)))}, but {model} "
            f"predicts {listed(sorted(map(repr, known)))}. Give y the type and spelling that the "
            "model was fitted on."
        )


def _is_missing(label: object) -> bool:
    return label is None or (label == label) is not True


def check_same_order(X: Any, **others: Any) -> None:
    """Scikit-learn pairs rows by position, so refuse an index that pairs them differently."""
    rows: Any = getattr(X, "index", None)
    for name, values in others.items():
        index: Any = getattr(values, "index", None)
        if not (hasattr(rows, "equals") and hasattr(index, "equals")) or rows.equals(index):
            continue
        if len(rows) == len(index) and index.isin(rows).all() and rows.isin(index).all():
            raise InputError(
                f"X and {name} have the same index in different orders. To match their rows by "
                f"index, pass {name}.loc[X.index]; to match them by position, {name}.to_numpy()."
            )
