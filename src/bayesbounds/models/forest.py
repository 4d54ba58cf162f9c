"""`CertifiedForest`: a random forest that comes with a bound on its error."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesbounds.certificate import Certificate
from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import failure_probability, number
from bayesbounds.models.holdout import Reserve
from bayesbounds.models.out_of_bag import certify_forest
from bayesbounds.models.rows import summed
from bayesbounds.models.tables import check_same_order

_ROWS = {"accept_sparse": "csr", "dtype": np.float32, "ensure_all_finite": "allow-nan"}
_OWN_SETTINGS = ("reserve", "confidence", "copies")


class CertifiedForest(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A random forest whose `fit` also bounds the error of its `predict`.

    Args:
        n_estimators: The number of trees.
        reserve: The share of rows set aside for the exact-tail bound. With 0, every row is
            used for fitting and the looser out-of-bag bound is given.
        confidence: The chance that the bound is true.
        copies: "independent" states that equal rows are separate observations. By default they
            may be oversampling, and the bound allows for that.
        max_features: As in scikit-learn's forest.
        max_depth: As in scikit-learn's forest.
        min_samples_leaf: As in scikit-learn's forest.
        n_jobs: As in scikit-learn's forest.
        random_state: Seeds the split and the trees. Trying several and keeping the best voids
            the bound.

    Attributes:
        certificate_: The certificate.
        forest_: The fitted `RandomForestClassifier`.
    """

    def __init__(
        self,
        n_estimators: int = 200,
        *,
        reserve: float = 0.16,
        confidence: float = 0.95,
        copies: str = "unknown",
        max_features: Any = "sqrt",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.reserve = reserve
        self.confidence = confidence
        self.copies = copies
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the forest, and set `certificate_`."""
        failure_probability(self.confidence)
        check_same_order(X, y=y)
        rows, labels = validate_data(self, X, y, **_ROWS)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        rows, random = summed(rows), check_random_state(self.random_state)
        share = number("reserve", self.reserve, 0, 1, "[)")
        split = Reserve.draw(rows, classes, share, self.copies, random)
        shared = {k: v for k, v in self.get_params().items() if k not in _OWN_SETTINGS}
        forest = RandomForestClassifier(**shared | {"random_state": random.randint(2**31 - 1)})
        self.forest_ = forest.fit(rows[split.fitted], labels[split.fitted])
        self.certificate_: Certificate
        if share == 0:
            self.certificate_ = certify_forest(
                forest, rows, labels, confidence=self.confidence, copies=self.copies
            )
        else:
            truth = labels[split.reserved]
            predicted = forest.predict(rows[split.reserved]) if len(truth) else truth
            self.certificate_ = split.error_certificate(predicted != truth, self.confidence)
        return self

    def predict(self, X: Any) -> Any:
        """The labels whose error `certificate_` bounds."""
        rows = self._rows(X)
        return self.forest_.predict(rows)

    def predict_proba(self, X: Any) -> Floats:
        """The trees' mean probabilities, in the order of `classes_`."""
        rows = self._rows(X)
        chances = np.zeros((rows.shape[0], len(self.classes_)))
        chances[:, np.searchsorted(self.classes_, self.forest_.classes_)] = (
            self.forest_.predict_proba(rows)
        )
        return chances

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return summed(validate_data(self, X, reset=False, **_ROWS))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
