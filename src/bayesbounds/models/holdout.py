"""Reserve rows at random, and bound a model's error on them."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bayesbounds.certificate import ModelCertificate
from bayesbounds.claims.budget import Budget
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.checks import number
from bayesbounds.core.digest import column_keys, digest_rows, spell_digest
from bayesbounds.core.scale import Scale
from bayesbounds.inequalities.gaffke import exact_tail
from bayesbounds.models.copies import Copies

INDEPENDENT_ROWS = (
    "Assumes independent rows like your future ones, and that nothing else was fitted or tuned on "
    "them: no scaler, no feature selection, no choice of settings."
)
FITTED_APART = "The model was fitted without the reserved rows."


@dataclass(frozen=True)
class Reserve:
    """A random split of the rows. Stratifying would tie it to the labels.

    Attributes:
        fitted: The rows to learn from, in their order.
        reserved: The others, in their order.
        copies: The copies among all rows, if they might be oversampling.
        unseen: With `copies`, the places in `reserved` of the distinct rows with no fitted copy.
    """

    fitted: Ints
    reserved: Ints
    copies: Copies | None
    unseen: Ints | None

    @classmethod
    def draw(
        cls,
        rows: Any,
        labels: Ints,
        share: float,
        copies: str,
        random_state: Any,
        groups: Ints | None = None,
    ) -> Reserve:
        """Reserve a share of the rows, or of whole `groups`, which are numbered from 0."""
        random = check_random_state(random_state)
        units = len(labels) if groups is None else int(groups.max()) + 1
        drawn = random.permutation(units)[: int(number("reserve", share, 0, 1) * units)]
        is_reserved = np.zeros(units, bool)
        is_reserved[drawn] = True
        if groups is not None:
            is_reserved = is_reserved[groups]
            drawn = random.permutation(np.flatnonzero(is_reserved))
        fitted, reserved = np.flatnonzero(~is_reserved), np.flatnonzero(is_reserved)
        if (found := Copies.among(rows, labels, copies)) is None:
            return cls(fitted, reserved, None, None)
        unseen = np.searchsorted(reserved, np.sort(found.unseen(drawn, fitted)))
        return cls(fitted, reserved, found, unseen)

    def certificate(
        self,
        certify: Callable[[Ints | slice], ModelCertificate],
        badness: Callable[[ModelCertificate], float] = attrgetter("bound"),
    ) -> ModelCertificate:
        """The worse result of `certify`, which takes places in `reserved`, for either reading."""
        as_given = certify(slice(None))
        if self.copies is None or self.unseen is None:
            return as_given
        return self.copies.worse(as_given, certify(self.unseen), badness)

    def error_certificate(self, wrong: Flags, confidence: float) -> ModelCertificate:
        """A bound on the error rate, from whether each reserved row's prediction is wrong."""
        return self.certificate(lambda places: holdout_certificate(wrong[places], confidence))


def digest_of(values: Floats) -> str:
    return spell_digest(digest_rows(values[:, None], column_keys(["row"])))


def holdout_certificate(wrong: Flags, confidence: float) -> ModelCertificate:
    """Clopper–Pearson's bound: the largest p with P(Binomial(n, p) ≤ errors) ≥ δ.

    The n rows must be independent of each other and of the model. It is `exact_tail` on 0/1 values.
    """
    budget, bound = Budget.of(confidence), 1.0
    delta = budget.split("hold-out")["hold-out"].spend()
    if len(wrong):
        bound = Scale(1.0, 0.0).pessimistic(float(exact_tail(~wrong, delta)))
    return ModelCertificate(
        subject="model",
        method="exact-tail",
        confidence=confidence,
        n=len(wrong),
        estimate=float(wrong.sum() / max(len(wrong), 1)),
        bound=bound,
        vacuous=bound >= 1,
        weights={"model": 1.0},
        kl=0.0,
        assumptions=(INDEPENDENT_ROWS,),
        notes=(FITTED_APART,),
        digest=digest_of(wrong.astype(float)),
        shares=budget.shares,
    )
