"""Linear classifiers with a bound on the error of `predict`."""

from operator import attrgetter
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesbounds.certificate import ModelCertificate
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import number, one_of
from bayesbounds.errors import InputError
from bayesbounds.models.gaussian_margin import MarginBound
from bayesbounds.models.holdout import Reserve
from bayesbounds.models.logistic import logistic_weights
from bayesbounds.models.rows import summed
from bayesbounds.models.tables import check_labels, check_same_order

_ROWS = {"accept_sparse": "csr", "dtype": np.float64}
_RESERVES = {"margin": 0.5, "holdout": 0.2}
_PRIOR_STRETCHES = (4.0, 16.0, 64.0, 256.0)
_STOCHASTIC = attrgetter("stochastic_bound")


class MarginClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A binary linear classifier trained by minimising its own PAC-Bayes margin bound.

    Logistic regression on some rows gives the prior's mean. The weights then minimise the bound
    on the reserved rows, so every row is learned from.

    Args:
        method: "margin"; or "holdout", which keeps the logistic regression and tests it on the
            reserved rows.
        reserve: The share of rows that the bound is computed on: by default 0.5, or 0.2 for
            "holdout". With 1, the prior is centred on 0.
        confidence: The chance that the bound is true.
        copies: "independent" states that equal rows are separate observations. By default they
            may be oversampling, and the bound allows for that.
        random_state: Seeds the split. Trying several and keeping the best voids the bound.

    Attributes:
        certificate_: The certificate, with `stochastic_bound` for the method "margin".
        coef_: The weights, as 1 × features.
        intercept_: The intercept.
    """

    def __init__(
        self,
        *,
        method: str = "margin",
        reserve: float | None = None,
        confidence: float = 0.95,
        copies: str = "unknown",
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.reserve = reserve
        self.confidence = confidence
        self.copies = copies
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the weights, and set `certificate_`."""
        usual = _RESERVES[one_of("method", self.method, _RESERVES)]
        reserve = number("reserve", usual if self.reserve is None else self.reserve, 0, 1, "(]")
        check_same_order(X, y=y)
        rows, labels = validate_data(self, X, y, **_ROWS)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(f"Only binary classification is supported; y has {found}.")
        rows, classes = summed(rows), (labels == self.classes_[1]).astype(np.int64)
        split = Reserve.draw(rows, classes, reserve, self.copies, self.random_state)
        signs = 2.0 * classes - 1
        weights = logistic_weights(_take(rows, split.fitted), signs[split.fitted])
        rows, signs = _take(rows, split.reserved), signs[split.reserved]
        if self.method == "holdout" or not len(signs):
            wrong = (rows @ weights[:-1] + weights[-1] > 0) != (signs > 0)
            self.certificate_ = split.error_certificate(wrong, self.confidence)
        else:
            weights, self.certificate_ = self._minimise(rows, signs, weights, split)
        self.coef_, self.intercept_ = weights[None, :-1], weights[-1:]
        return self

    def decision_function(self, X: Any) -> Floats:
        """w·x plus the intercept; positive for `classes_[1]`."""
        check_is_fitted(self)
        return np.asarray(
            validate_data(self, X, reset=False, **_ROWS) @ self.coef_[0] + self.intercept_[0]
        )

    def predict(self, X: Any) -> Any:
        """The labels whose error `certificate_` bounds."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def _minimise(
        self, rows: Any, signs: Floats, learned: Floats, split: Reserve
    ) -> tuple[Floats, ModelCertificate]:
        if learned.any():
            bound = MarginBound(rows, signs, self.confidence, len(_PRIOR_STRETCHES))
            weights, centre = bound.best_stretch(learned, _PRIOR_STRETCHES)
            notes = [
                f"The prior's mean was learned on the other rows, and is one of {bound.priors} "
                "stretches."
            ]
        else:
            bound, centre, notes = MarginBound(rows, signs, self.confidence), learned, []
            _, weights = bound.minimise(bound.along(logistic_weights(rows, signs)), centre)
        return weights, split.certificate(
            lambda places: bound.on(places).certificate(weights, centre, *notes), _STOCHASTIC
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.classifier_tags.multi_class = True, False
        return tags


def certify_linear(
    model: Any, X: Any, y: Any, *, confidence: float = 0.95, copies: str = "unknown"
) -> ModelCertificate:
    """Bound the error of a fitted binary linear classifier, by choosing the posterior's scale.

    The weights may have been fitted or tuned on these rows in any way. The features may not.

    Args:
        model: A classifier with `coef_` and `intercept_`.
        X: Rows, such as those that it was fitted on.
        y: Their labels.
        confidence: The chance that the bound is true.
        copies: "independent" states that equal rows are separate observations. By default they
            may be oversampling, and the bound allows for that.
    """
    check_same_order(X, y=y)
    if not hasattr(model, "coef_") or not is_classifier(model) or len(model.classes_) != 2:
        raise InputError(
            "certify_linear needs a fitted linear classifier of two classes. In a pipeline, a step "
            "fitted on the same rows voids the bound: fit it on other rows, and pass transformed X."
        )
    try:
        rows, predicted = summed(check_array(X, **_ROWS)), model.predict(X)
    except (TypeError, ValueError) as error:
        raise InputError(f"X does not suit this model: {error}") from None
    labels = np.asarray(y).ravel()
    check_labels("the model", labels, model.classes_)
    if len(labels) != len(predicted) or not np.isin(labels, model.classes_).all():
        raise InputError("y must hold one of the model's two classes for each row of X.")
    coefficients = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    weights = np.append(coefficients, model.intercept_).astype(float)
    classes = (labels == model.classes_[1]).astype(np.int64)
    bound = MarginBound(rows, 2.0 * classes - 1, confidence)
    if np.any((bound.margins(weights) > 1e-5 * np.linalg.norm(weights)) & (predicted != labels)):
        raise InputError("This model's predict is not the sign of coef_·x + intercept_.")

    def certify(places: Ints | slice) -> ModelCertificate:
        on_these = bound.on(places)
        return on_these.certificate(on_these.along(weights), 0 * weights)

    return Reserve.draw(rows, classes, 1, copies, 0).certificate(certify, _STOCHASTIC)


def _take(rows: Any, places: Ints) -> Any:
    return rows.take(places, axis=0) if isinstance(rows, np.ndarray) else rows[places]
