"""`Certified`: any classifier, with a bound from rows that its fitting never saw."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_array, check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from bayesbounds.core.arrays import Ints
from bayesbounds.core.checks import number
from bayesbounds.errors import InputError
from bayesbounds.models.holdout import Reserve
from bayesbounds.models.measuring import Measuring
from bayesbounds.models.tables import check_same_order


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class Certified(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier, pipeline or search that is fitted on some rows and certified on the rest.

    Every step is fitted without the reserved rows, so no scaler or tuning inside `estimator` can
    void the bound. The model is not fitted again on all rows: the bound would not cover that one.

    Args:
        estimator: A scikit-learn classifier. A clone of it is fitted.
        reserve: The share of rows, or of groups, that is set aside for the bound.
        measure: "accuracy", "precision", "recall", "specificity", "f1", "macro-f1",
            "balanced-accuracy", "auc" or "brier".
        positive: The label that the measure is about, unless the labels are 0/1 or true/false.
        confidence: The chance that the bound is true.
        copies: "independent" states that equal rows are separate observations. By default they
            may be oversampling, and the bound allows for that.
        random_state: Seeds the split. Trying several and keeping the best voids the bound.

    Attributes:
        certificate_: The certificate, with `estimate` and `bound` in that measure.
        estimator_: The fitted clone.
        reserved_: The positions of the reserved rows.
    """

    def __init__(
        self,
        estimator: Any,
        reserve: float = 0.2,
        measure: str = "accuracy",
        *,
        positive: Any = None,
        confidence: float = 0.95,
        copies: str = "unknown",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.reserve = reserve
        self.measure = measure
        self.positive = positive
        self.confidence = confidence
        self.copies = copies
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Self:
        """Fit a clone of the estimator, and set `certificate_`.

        Args:
            X: The rows, in any form that the estimator takes.
            y: Their labels.
            groups: A value for each row, such as its patient. Whole groups are reserved, and each
                counts once. A search whose splitter needs groups gets them too.
            params: For the estimator's `fit`. Weights shape the fit, but not the measure.
        """
        self._check_estimator()
        check_same_order(X, y=y, groups=groups)
        labels = _labels(y)
        X, labels, groups = indexable(X, labels, groups)
        measuring = Measuring.of(self.measure, labels, self.positive, self.confidence)
        numbered = None if groups is None else _numbered(groups)
        random = check_random_state(self.random_state)
        share = number("reserve", self.reserve, 0, 1, "()")
        split = Reserve.draw(X, measuring.truth, share, self.copies, random, numbered)
        if groups is not None and (keyword := _keyword_for_groups(self.estimator)):
            params = {keyword: groups} | params
        own = {name: _of_rows(value, split.fitted, len(labels)) for name, value in params.items()}
        self._fitted_rows = split.fitted
        self.estimator_ = clone(self.estimator).fit(
            self._inputs(_safe_indexing(X, split.fitted)), labels[split.fitted], **own
        )
        self.classes_, self.reserved_ = self.estimator_.classes_, split.reserved
        self.certificate_ = measuring.certificate(
            self, _safe_indexing(X, split.reserved), split, numbered, random
        )
        return self

    def predict(self, X: Any) -> Any:
        """The fitted estimator's labels."""
        return self._ask("predict", X)

    @available_if(_inner_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The fitted estimator's probabilities, in the order of `classes_`."""
        return self._ask("predict_proba", X)

    @available_if(_inner_has("predict_log_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of those probabilities."""
        return self._ask("predict_log_proba", X)

    @available_if(_inner_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """The fitted estimator's scores."""
        return self._ask("decision_function", X)

    @property
    def n_features_in_(self) -> int:
        if get_tags(self).input_tags.pairwise:
            return len(self._fitted_rows) + len(self.reserved_)
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    def _ask(self, method: str, X: Any) -> Any:
        check_is_fitted(self, "estimator_")
        return getattr(self.estimator_, method)(self._inputs(X))

    def _inputs(self, X: Any) -> Any:
        """A precomputed kernel has a column for every row, but the estimator knows only its own."""
        if not get_tags(self.estimator).input_tags.pairwise:
            return X
        return check_array(X, accept_sparse="csr")[:, self._fitted_rows]

    def _check_estimator(self) -> None:
        if _holds_frozen(self.estimator):
            raise InputError(
                "A frozen estimator is not fitted again, so it may have seen the reserved rows. If "
                "it is a step that was fitted on other rows, apply it to X first. If it is the "
                "model, score it on rows that it has not seen with score_table, and certify those."
            )
        if not hasattr(self.estimator, "__sklearn_tags__") or not is_classifier(self.estimator):
            raise InputError(f"Certified needs a classifier; got {type(self.estimator).__name__}.")

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = deepcopy(inner.input_tags)
        tags.non_deterministic = inner.non_deterministic
        if inner.classifier_tags is not None:
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
            tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
        return tags


def _labels(y: Any) -> Any:
    if y is None:
        raise InputError("Certified requires y to be passed, but the target y is None.")
    labels = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    check_classification_targets(labels)
    return labels


def _numbered(groups: Any) -> Ints:
    """Each row's group, numbered from 0."""
    values = np.asarray(groups)
    if values.ndim != 1:
        raise InputError(f"groups must hold one value for each row; got shape {values.shape}.")
    try:
        names, numbers = np.unique(values, return_inverse=True)
        if np.all(names == names) and names[0] is not None:
            return numbers
    except TypeError:
        pass
    raise InputError("groups has a missing value, or mixes text with numbers.")


def _holds_frozen(part: Any) -> bool:
    """Whether an estimator is frozen, or has a step, a member or a grid's entry that is."""
    if isinstance(part, FrozenEstimator):
        return True
    if isinstance(part, BaseEstimator):
        part = part.get_params(deep=False)
    if isinstance(part, dict):
        part = list(part.values())
    return isinstance(part, list | tuple) and any(map(_holds_frozen, part))


def _keyword_for_groups(estimator: Any) -> str | None:
    """How `fit` takes groups, for a search that splits by them or a pipeline that ends in one."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        keyword = _keyword_for_groups(last)
        return f"{name}__{keyword}" if keyword and not _routes_metadata() else keyword
    is_search = hasattr(estimator, "refit") and hasattr(estimator, "scoring")
    if not is_search or not hasattr(getattr(estimator, "cv", None), "split"):
        return None
    return "groups" if get_routing_for_object(estimator.cv).consumes("split", ["groups"]) else None


def _routes_metadata() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def _of_rows(value: Any, rows: Ints, count: int) -> Any:
    """These rows of a fit parameter, if it has a value for each row."""
    has_rows = isinstance(value, list | tuple) or bool(getattr(value, "shape", ()))
    return _safe_indexing(value, rows) if has_rows and len(value) == count else value
