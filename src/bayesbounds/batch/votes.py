"""`certify_vote`: a bound on the error of a weighted vote."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesbounds.certificate import Certificate
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.checks import (
    Weights,
    as_names,
    distribution,
    failure_probability,
    one_of,
    within,
)
from bayesbounds.core.digest import column_keys, digest_rows, mix, spell_digest
from bayesbounds.core.lemma import divergence
from bayesbounds.errors import InputError
from bayesbounds.inequalities.kl import kl_constant
from bayesbounds.inequalities.posteriors import best_kl_posterior
from bayesbounds.inequalities.tandem import best_tandem_weights, first_order_bound, tandem_bound
from bayesbounds.reports.error_rates import describe_vote
from bayesbounds.reports.layout import Report
from bayesbounds.wording import applicable

MOST_VOTERS = 10_000
_METHODS = ("first-order", "tandem")
_CELLS, _LEAST_ROWS = 2**15, 4096


class VoteCertificate(Certificate, frozen=True, kw_only=True, tag="bayesbounds.vote"):
    """A bound on a vote's error rate. `estimate` is its voters' mean loss, which is usually higher.

    Attributes:
        bounds: Each bound that was tried. They hold together, and `bound` is the least.
        constant: The constant of PAC-Bayes-kl.
    """

    bounds: dict[str, float]
    constant: str

    def report(self) -> Report:
        return describe_vote(self)


@dataclass(frozen=True)
class VoteRequest:
    """What to certify about a vote."""

    confidence: float = 0.95
    method: str | None = None
    optimise: bool = False
    constant: str = "exact"

    @property
    def methods(self) -> tuple[str, ...]:
        if self.method is not None:
            return (one_of("method", self.method, _METHODS),)
        return ("tandem",) if self.optimise else _METHODS


def certify_vote(
    predictions: Any,
    labels: Any,
    *,
    out_of_bag: Any = None,
    confidence: float = 0.95,
    method: str | None = None,
    optimise: bool = False,
    constant: str = "exact",
    weights: Weights | None = None,
    classes: Any = None,
) -> VoteCertificate:
    """Bound the error of a vote among voters, from their predictions on rows they did not see.

    Args:
        predictions: n × K labels for a vote by count, or n × K × classes probabilities for a vote
            that averages them.
        labels: The n true labels.
        out_of_bag: n × K, true where a row played no part in fitting a voter; by default, all.
            It must not depend on the data.
        confidence: The chance that the bound is true.
        method: "first-order" or "tandem". By default both are tried, each with half of δ; with
            `optimise`, the tandem bound alone.
        optimise: Fit the weights to the bound. The vote must then use `weights` from the result.
        constant: As in `pac_bayes_kl`.
        weights: The vote's own weights; by default equal.
        classes: The labels along the last axis of probabilities; by default 0, 1, …

    >>> truth = np.arange(3000) % 2
    >>> wrong = np.random.default_rng(0).random((3000, 9)) < 0.1
    >>> round(certify_vote(truth[:, None] ^ wrong, truth).bound, 2)
    0.13
    """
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
    if optimise and weights is not None:
        raise InputError("Give weights or optimise them, not both.")
    blocks = _losses(votes, truth.ravel(), mask.astype(bool, copy=False), classes)
    request = VoteRequest(confidence, method, optimise, constant)
    unseen = (
        "that no voter was fitted on"
        if out_of_bag is None
        else "and an out-of-bag mask drawn without looking at them"
    )
    assumption = (
        f"Assumes independent rows like your future ones{',' * (out_of_bag is not None)} {unseen}."
    )
    return certify_losses(
        blocks, names, distribution("weights", weights, names), request, assumption
    )


def certify_losses(
    blocks: Iterable[tuple[Any, Flags]],
    names: tuple[str, ...],
    weights: Floats,
    request: VoteRequest,
    assumption: str,
) -> VoteCertificate:
    """The certificate from blocks of rows × voters losses, each with its out-of-bag mask."""
    methods, constant = request.methods, request.constant
    delta = failure_probability(request.confidence) / len(methods)
    kl_constant(1, constant)
    if len(names) > MOST_VOTERS or len(set(names)) < len(names):
        raise InputError(f"Voters need distinct names, and the limit is {MOST_VOTERS:,} of them.")
    tally = _Tally(names, pairs="tandem" in methods)
    for losses, mask in blocks:
        tally.add(losses, mask)
    each, pairs = (
        total / np.maximum(count, 1)
        for total, count in ((tally.losses, tally.rows), (tally.pair_losses, tally.pair_rows))
    )
    sizes = {"first-order": int(tally.rows.min()), "tandem": int(tally.pair_rows.min())}
    if request.optimise and (n := sizes[methods[0]]):
        tandem = methods[0] == "tandem"
        weights = (
            best_tandem_weights(pairs, n, delta, constant)
            if tandem
            else best_kl_posterior(each, n, delta, constant).weights
        )
    bounds = {
        name: bound(losses, sizes[name], weights, delta, constant)
        for name, bound, losses in (
            ("first-order", first_order_bound, each),
            ("tandem", tandem_bound, pairs),
        )
        if name in methods
    }
    best = min(bounds, key=bounds.__getitem__)
    said = {
        "The bound is for the vote with these fitted weights, not for equal "
        "ones.": request.optimise,
        "Some voter, or pair of voters, has no out-of-bag row.": not sizes[best],
    }
    return VoteCertificate(
        subject="vote",
        method=best,
        confidence=request.confidence,
        n=sizes[best],
        estimate=float(weights @ each),
        bound=bounds[best],
        vacuous=bounds[best] >= 1,
        weights=dict(zip(names, weights.tolist(), strict=True)),
        kl=float(divergence(weights, np.full(len(names), 1 / len(names)))),
        assumptions=(assumption,),
        notes=applicable(said),
        digest=spell_digest(tally.digest),
        bounds=bounds,
        constant=constant,
    )


def _row_blocks(rows: int, voters: int) -> list[slice]:
    size = max(_CELLS // voters, min(_LEAST_ROWS, 4 * voters))
    return [slice(start, start + size) for start in range(0, rows, size)]


class _Tally:
    """Each voter's and each pair's total loss and number of out-of-bag rows."""

    def __init__(self, names: tuple[str, ...], pairs: bool) -> None:
        self._keys, self._pairs, self.digest = column_keys(names), pairs, 0
        self.losses, self.rows = np.zeros((2, len(names)))
        self.pair_losses, self.pair_rows = np.zeros((2, *[len(names) if pairs else 1] * 2))

    def add(self, losses: Any, mask: Flags) -> None:
        # Single precision counts exactly up to 2²⁴, and multiplies twice as fast.
        counted = (losses & mask).astype(np.float32) if losses.dtype == bool else losses * mask
        unseen = mask.astype(np.float32)
        self.losses += np.einsum("ij->j", counted)
        self.rows += np.einsum("ij->j", unseen)
        if losses.dtype == bool:
            codes = (losses & mask).view(np.uint8) + mask.view(np.uint8)
            self.digest += int(mix(np.einsum("ij,j->i", codes, self._keys, dtype=np.uint64)).sum())
        else:
            self.digest += digest_rows(counted + unseen, self._keys)
        if self._pairs:
            self.pair_losses += counted.T @ counted
            self.pair_rows += unseen.T @ unseen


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
