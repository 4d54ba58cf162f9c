"""Reserve rows at random, and bound a model's error on them."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bayesbounds.certificate import ModelCertificate
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.checks import failure_probability, number
from bayesbounds.core.digest import column_keys, digest_rows, spell_digest
from bayesbounds.core.scale import Scale
from bayesbounds.inequalities.gaffke import exact_tail

INDEPENDENT_ROWS = (
    "Assumes independent rows like your future ones, and that nothing else was fitted or tuned on "
    "them: no scaler, no feature selection, no choice of settings."
)


def split(rows: int, reserve: float, random_state: Any) -> tuple[Ints, Ints]:
    """The rows to learn from, and those reserved. Stratifying would tie the split to the labels."""
    order = check_random_state(random_state).permutation(rows)
    reserved = int(number("reserve", reserve, 0, 1) * rows)
    return np.sort(order[reserved:]), np.sort(order[:reserved])


def digest_of(values: Floats) -> str:
    return spell_digest(digest_rows(values[:, None], column_keys(["row"])))


def holdout_certificate(wrong: Flags, confidence: float) -> ModelCertificate:
    """The exact-tail bound, which on errors is Clopper–Pearson's."""
    delta, bound = failure_probability(confidence), 1.0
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
        notes=("The model was fitted without the reserved rows.",),
        digest=digest_of(wrong.astype(float)),
    )
