"""From fitted models and held-out rows to a table of scores."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import as_floats
from bayesbounds.errors import InputError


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
        scores = as_floats(
            "scores", predicted == truth if score is None else score(truth, predicted)
        )
        if scores.shape != (len(truth),):
            raise InputError(
                f"score must give one number for each row; for {name} it gave shape {scores.shape}."
            )
        table[str(name)] = scores
    return table
