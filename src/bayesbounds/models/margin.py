"""Linear classifiers with a bound on the error of `predict`."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesbounds.certificate import ModelCertificate
from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import number, one_of
from bayesbounds.errors import InputError
from bayesbounds.models.gaussian_margin import MarginBound
from bayesbounds.models.holdout import holdout_certificate, split

_ROWS = {"accept_sparse": "csr", "dtype": np.float64}
_RESERVES = {"margin": 0.5, "holdout": 0.2}
_PRIOR_STRETCHES = (4.0, 16.0, 64.0, 256.0)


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
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.reserve = reserve
        self.confidence = confidence
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the weights, and set `certificate_`."""
        usual = _RESERVES[one_of("method", self.method, _RESERVES)]
        reserve = number("reserve", usual if self.reserve is None else self.reserve, 0, 1, "(]")
        rows, labels = validate_data(self, X, y, **_ROWS)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(f"Only binary classification is supported; y has {found}.")
        signs = 2.0 * indices - 1
        learning, reserved = split(len(signs), reserve, self.random_state)
        weights = _logistic(rows[learning], signs[learning])
        if self.method == "holdout" or not len(reserved):
            positive = rows[reserved] @ weights[:-1] + weights[-1] > 0
            self.certificate_ = holdout_certificate(
                positive != (signs[reserved] > 0), self.confidence
            )
        else:
            weights, self.certificate_ = self._minimise(rows[reserved], signs[reserved], weights)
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
        self, rows: Any, signs: Floats, learned: Floats
    ) -> tuple[Floats, ModelCertificate]:
        if learned.any():
            bound = MarginBound(rows, signs, self.confidence, len(_PRIOR_STRETCHES))
            starts = centres = [stretch * learned for stretch in _PRIOR_STRETCHES]
            notes = [
                f"The prior's mean was learned on the other rows, and is one of {len(centres)} "
                "stretches."
            ]
        else:
            bound = MarginBound(rows, signs, self.confidence)
            starts, centres, notes = [bound.along(_logistic(rows, signs))], [learned], []
        fitted = [
            bound.minimise(start, centre) for start, centre in zip(starts, centres, strict=True)
        ]
        certified = [
            (w, bound.certificate(w, c, *notes)) for w, c in zip(fitted, centres, strict=True)
        ]
        return min(certified, key=lambda pair: pair[1].stochastic_bound or 0)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.classifier_tags.multi_class = True, False
        return tags


def certify_linear(model: Any, X: Any, y: Any, *, confidence: float = 0.95) -> ModelCertificate:
    """Bound the error of a fitted binary linear classifier, by choosing the posterior's scale.

    The weights may have been fitted or tuned on these rows in any way. The features may not.

    Args:
        model: A classifier with `coef_` and `intercept_`.
        X: Rows, such as those that it was fitted on.
        y: Their labels.
        confidence: The chance that the bound is true.
    """
    if not hasattr(model, "coef_") or not is_classifier(model) or len(model.classes_) != 2:
        raise InputError(
            "certify_linear needs a fitted linear classifier of two classes. In a pipeline, a step "
            "fitted on the same rows voids the bound: fit it on other rows, and pass transformed X."
        )
    try:
        rows, predicted = check_array(X, **_ROWS), model.predict(X)
    except (TypeError, ValueError) as error:
        raise InputError(f"X does not suit this model: {error}") from None
    labels = np.asarray(y).ravel()
    if len(labels) != len(predicted) or not np.isin(labels, model.classes_).all():
        raise InputError("y must hold one of the model's two classes for each row of X.")
    coefficients = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    weights = np.append(coefficients, model.intercept_).astype(float)
    bound = MarginBound(rows, np.where(labels == model.classes_[1], 1.0, -1.0), confidence)
    if np.any((bound.margins(weights) > 1e-5 * np.linalg.norm(weights)) & (predicted != labels)):
        raise InputError("This model's predict is not the sign of coef_·x + intercept_.")
    return bound.certificate(bound.along(weights), 0 * weights)


def _logistic(rows: Any, signs: Floats) -> Floats:
    """Logistic regression's weights and intercept. Any weights are valid, converged or not."""
    if len(set(signs.tolist())) < 2:
        return np.append(np.zeros(rows.shape[1]), signs[:1].sum())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(alpha=0.05, max_iter=500).fit(rows, signs)
    return np.append(model.coef_, model.intercept_)
