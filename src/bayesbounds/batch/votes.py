"""`certify_vote`: a bound on the error of a weighted vote."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesbounds.batch.voters import voter_losses
from bayesbounds.certificate import Certificate
from bayesbounds.claims.budget import Budget
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.checks import Weights, distribution, one_of
from bayesbounds.core.digest import column_keys, digest_rows, mix, spell_digest
from bayesbounds.core.lemma import divergence
from bayesbounds.errors import InputError
from bayesbounds.inequalities.kl import kl_constant
from bayesbounds.inequalities.posteriors import best_kl_posterior
from bayesbounds.inequalities.tandem import best_tandem_weights, first_order_bound, tandem_bound
from bayesbounds.wording import applicable

MOST_VOTERS = 10_000
_METHODS = ("first-order", "tandem")
_HELD_OUT = "Assumes independent rows like your future ones that no voter was fitted on."
_OUT_OF_BAG = (
    "Assumes independent rows like your future ones, and an out-of-bag mask drawn without looking "
    "at them."
)


class VoteCertificate(Certificate, frozen=True, kw_only=True, tag="bayesbounds.vote"):
    """A bound on a vote's error rate. `estimate` is its voters' mean loss, which is usually higher.

    Attributes:
        bounds: Each bound that was tried. They hold together, and `bound` is the least.
        constant: The constant of PAC-Bayes-kl.
    """

    bounds: dict[str, float]
    constant: str

    reported_in = "error_rates"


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
    if optimise and weights is not None:
        raise InputError("Give weights or optimise them, not both.")
    names, blocks = voter_losses(predictions, labels, out_of_bag, classes)
    request = VoteRequest(confidence, method, optimise, constant)
    assumption = _HELD_OUT if out_of_bag is None else _OUT_OF_BAG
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
    budget = Budget.of(request.confidence)
    deltas = {name: share.spend() for name, share in budget.split(*methods).items()}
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
        tandem, delta = methods[0] == "tandem", deltas[methods[0]]
        weights = (
            best_tandem_weights(pairs, n, delta, constant)
            if tandem
            else best_kl_posterior(each, n, delta, constant).weights
        )
    bounds = {
        name: bound(losses, sizes[name], weights, deltas[name], constant)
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
        shares=budget.shares,
        bounds=bounds,
        constant=constant,
    )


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
