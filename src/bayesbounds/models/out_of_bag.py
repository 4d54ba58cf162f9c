"""`certify_forest`: a bound on a fitted ensemble's `predict`, from its out-of-bag rows."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.validation import has_fit_parameter, validate_data

from bayesbounds.batch.votes import VoteCertificate, VoteRequest, certify_losses
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.errors import InputError
from bayesbounds.models.copies import Copies
from bayesbounds.models.holdout import INDEPENDENT_ROWS
from bayesbounds.models.rows import summed

_TREES = (DecisionTreeClassifier, ExtraTreeClassifier)
_ROWS = 4096
_STEPS = 2**16 - 1  # Losses are kept in two bytes, rounded up.
_NOT_TRAINING_ROWS = "X and y are not the rows that this model was fitted on, in their order"


def certify_forest(
    forest: Any,
    X: Any,
    y: Any,
    *,
    confidence: float = 0.95,
    method: str | None = None,
    constant: str = "exact",
    copies: str = "unknown",
) -> VoteCertificate:
    """Bound the error of a fitted RandomForest, ExtraTrees or Bagging classifier's `predict`.

    Every member is checked against the rows that it drew, so other rows, another order or
    sample weights are refused.

    Args:
        forest: The fitted ensemble.
        X: The rows that it was fitted on, in their order.
        y: Their labels.
        confidence: The chance that the bound is true.
        method: As in `certify_vote`.
        constant: As in `certify_vote`.
        copies: "independent" states that equal rows are separate observations. By default they
            may be oversampling, and the bound allows for that.
    """
    _check_model(forest)
    rows, labels = _training_data(forest, X, y)
    found = Copies.among(rows, labels, copies)
    members = forest.estimators_
    features = getattr(forest, "estimators_features_", [None] * len(members))
    losses = np.empty((len(members), len(labels)), np.uint16)
    unseen = np.empty((len(members), len(labels)), bool)
    for place, (member, drawn, columns) in enumerate(
        zip(members, _draws(forest), features, strict=True)
    ):
        if drawn.max() >= len(labels):
            raise InputError(f"{_NOT_TRAINING_ROWS}: there are too few.")
        counts = np.bincount(drawn, minlength=len(labels))
        own = rows if columns is None else rows[:, columns]
        right = (
            _from_tree(member, own, labels, counts)
            if type(member) in _TREES and member.monotonic_cst is None
            else _from_refit(member, own, labels, drawn, counts)
        )
        losses[place], unseen[place] = np.ceil(np.clip(1 - right, 0, 1) * _STEPS), counts == 0
    if not unseen.any():
        raise InputError(
            "Every member was fitted on every row, so none is out of bag. Use bootstrap=True."
        )
    hard = all(np.all((row == 0) | (row == _STEPS)) for row in losses)

    def blocks(mask: Flags) -> Iterator[tuple[Any, Flags]]:
        for start in range(0, len(labels), _ROWS):
            block = losses[:, start : start + _ROWS].T
            yield block > 0 if hard else block / _STEPS, mask[:, start : start + _ROWS].T

    names = tuple(map(str, range(len(members))))
    request = VoteRequest(confidence, method, False, constant)
    weights = np.full(len(names), 1 / len(names))
    as_given = certify_losses(blocks(unseen), names, weights, request, INDEPENDENT_ROWS)
    if found is None:
        return as_given
    _keep_rows_with_no_drawn_copy(unseen, found)
    distinct = certify_losses(blocks(unseen), names, weights, request, INDEPENDENT_ROWS)
    return found.worse(as_given, distinct, attrgetter("bound"))


def _keep_rows_with_no_drawn_copy(unseen: Flags, copies: Copies) -> None:
    random = np.random.default_rng(0)  # Fixed, so that no retry can give a better bound.
    for mask in unseen:
        kept = copies.unseen(random.permutation(np.flatnonzero(mask)), np.flatnonzero(~mask))
        mask[:] = False
        mask[kept] = True


def _check_model(forest: Any) -> None:
    if type(forest) not in (RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier):
        raise InputError(
            "certify_forest needs scikit-learn's own RandomForestClassifier, ExtraTreesClassifier "
            f"or BaggingClassifier; got {type(forest).__name__}. In a pipeline, a step fitted on "
            "the same rows voids the bound."
        )
    if not hasattr(forest, "estimators_"):
        raise InputError("The forest is not fitted yet.")
    is_bagging = type(forest) is BaggingClassifier
    faults = {
        "It was fitted without a bootstrap, so no row is out of bag. Use bootstrap=True.": (
            not forest.bootstrap and not is_bagging
        ),
        "It has class weights, which tie the bootstrap or its members to the labels of all rows. "
        "Fit it without class_weight, or certify it on held-out rows.": any(
            value is not None
            for name, value in forest.get_params().items()
            if name.endswith("class_weight")
        ),
        "It was fitted with sample weights, which drive the bootstrap. Fit it without "
        "sample_weight, or certify it on held-out rows.": getattr(forest, "_sample_weight", None)
        is not None,
        "It encodes categories, with an encoder fitted on all rows. Wrap it in Certified "
        "instead.": getattr(forest, "is_categorical_", None) is not None,
        "It has several outputs.": getattr(forest, "n_outputs_", 1) != 1,
    }
    for fault, applies in faults.items():
        if applies:
            raise InputError(f"This model cannot be certified. {fault}")


def _training_data(forest: Any, X: Any, y: Any) -> tuple[Any, Ints]:
    try:
        dtype = None if type(forest) is BaggingClassifier else np.float32
        rows = validate_data(
            forest, X, reset=False, accept_sparse="csr", dtype=dtype, ensure_all_finite=False
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{_NOT_TRAINING_ROWS}: {error}") from None
    truth = np.asarray(y).ravel()
    if (
        len(truth) != rows.shape[0]
        or len(truth) != forest._n_samples
        or not np.isin(truth, forest.classes_).all()
    ):
        raise InputError(f"{_NOT_TRAINING_ROWS}: their number or their labels differ.")
    return summed(rows), np.searchsorted(forest.classes_, truth)


def _draws(forest: Any) -> Iterator[Ints]:
    """Each member's rows, one member at a time: `estimators_samples_` holds them all at once."""
    if type(forest) is not BaggingClassifier:
        return (rows for rows in forest._get_estimators_indices())
    if len(forest._seeds) != len(forest.estimators_):
        raise InputError("This model was grown with warm_start, so its earlier draws are lost.")
    return (rows for _, rows in forest._get_estimators_indices())


def _from_tree(tree: Any, rows: Any, labels: Ints, counts: Ints) -> Floats:
    """The true class's probability in each row. Each leaf must hold just the rows drawn into it."""
    leaves, shares = tree.apply(rows), tree.tree_.value[:, 0]
    place = np.minimum(np.searchsorted(tree.classes_, labels), len(tree.classes_) - 1)
    known = tree.classes_[place] == labels
    held = np.bincount(leaves * shares.shape[1] + place, counts * known, shares.size).reshape(
        shares.shape
    )
    is_leaf = tree.tree_.children_left < 0
    fitted = shares[is_leaf] * tree.tree_.weighted_n_node_samples[is_leaf, None]
    if np.abs(held[is_leaf] - fitted).max() > 1e-3:
        raise InputError(
            f"{_NOT_TRAINING_ROWS}, or it was fitted with sample weights: a tree's leaves do not "
            "match them."
        )
    return np.asarray(shares[leaves, place] * known)


def _from_refit(member: Any, rows: Any, labels: Ints, drawn: Ints, counts: Ints) -> Floats:
    """As `_from_tree`, for any classifier. Fitted again on its drawn rows alone, it must agree.

    Monotone trees come here too, because their leaves are clipped.
    """
    if has_fit_parameter(member, "sample_weight"):
        # A drawn row stands in for each of weight 0, since a member may depend on their number.
        blinded = np.where(counts > 0, np.arange(len(counts)), drawn[0])
        twin = clone(member).fit(rows[blinded], labels[blinded], sample_weight=counts)
    else:
        twin = clone(member).fit(rows[drawn], labels[drawn])
    right, again = (_true_class_chance(model, rows, labels) for model in (member, twin))
    if np.abs(right - again).max() > 1e-4:
        raise InputError(
            f"{_NOT_TRAINING_ROWS}, or its members depend on rows that they did not draw: fitted "
            "again on its drawn rows alone, a member predicts differently. Certify it on held-out "
            "rows."
        )
    return np.minimum(right, again)


def _true_class_chance(model: Any, rows: Any, labels: Ints) -> Floats:
    if not hasattr(model, "predict_proba"):
        return np.asarray(model.predict(rows) == labels, dtype=float)
    return np.asarray((model.predict_proba(rows) * (model.classes_ == labels[:, None])).sum(axis=1))
