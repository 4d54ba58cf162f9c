"""What can be bounded besides a mean of scores: one module for each measure."""

from bayesbounds.claims.measures.accuracy import Accuracy
from bayesbounds.claims.measures.auc import Auc
from bayesbounds.claims.measures.balanced_accuracy import BalancedAccuracy
from bayesbounds.claims.measures.base import Measure
from bayesbounds.claims.measures.brier import Brier
from bayesbounds.claims.measures.f1 import F1
from bayesbounds.claims.measures.macro_f1 import MacroF1
from bayesbounds.claims.measures.pass_at_k import PassAtK
from bayesbounds.claims.measures.percentile import Percentile
from bayesbounds.claims.measures.precision import Precision
from bayesbounds.claims.measures.recall import Recall
from bayesbounds.claims.measures.specificity import Specificity
from bayesbounds.errors import InputError
from bayesbounds.wording import quoted

MEASURES: tuple[type[Measure], ...] = (
    Accuracy,
    Precision,
    Recall,
    Specificity,
    F1,
    MacroF1,
    BalancedAccuracy,
    Auc,
    Brier,
    Percentile,
    PassAtK,
)


def measure_named(name: str) -> Measure:
    """The measure that `--measure` names, in any letter case.

    >>> measure_named("Macro_F1").noun, measure_named("p99.9").noun
    ('macro-F1', 'p99.9')
    """
    plain = str(name).strip().casefold().replace("_", "-")
    for kind in MEASURES:
        if (measure := kind.named(plain)) is not None:
            return measure
    names = ", ".join(kind.name for kind in MEASURES if kind is not PassAtK)
    raise InputError(
        f"--measure must be one of {names}, a percentile such as p95, or pass@K such as pass@5; "
        f"got {quoted(name)}."
    )
