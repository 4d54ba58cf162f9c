"""The fallback procedure: many tests in a fixed order, each handing its level on if it passes."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import betainc

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.rounding import round_down, round_up

LOGITS = np.arange(140, -141, -1) / 10  # From the strictest threshold to the loosest.
_TAIL_ERROR = 1e-10


def last_to_pass(w: Floats, delta: float, passes: Callable[[int, float], bool]) -> int | None:
    """The last of the tests j = 0, 1, … that passes. With probability 1 − δ, none passes falsely.

    Test j has the level α_j = δ w_j, plus α_{j−1} if test j − 1 passed. The order and the weights,
    which sum to at most 1, must be fixed before the data. If its claim is false, `passes(j, α)`
    must have a chance of at most α, and must not fall as α rises. The tests may depend on each
    other in any way. Proved in docs/theory/thresholds.md, equation 1.
    """
    last, alpha = None, 0.0
    for j, own in enumerate(round_down(delta * w, 2 * len(w)).tolist()):
        alpha += own
        if passes(j, alpha):
            last = j
        else:
            alpha = 0.0
    return last


def precision_weights(p: float) -> Floats:
    """w_j ∝ 1/(1 + (LOGITS_j − logit p)²). A calibrated model's best threshold is near p."""
    w = 1 / (1 + (LOGITS - math.log(p / (1 - p))) ** 2)
    return np.asarray(w / math.fsum(w))


def binomial_tail(k: Ints, n: Ints, p: float) -> Floats:
    """P(Binomial(n, p) ≥ k), rounded up."""
    tail = betainc(np.maximum(k, 1), n - k + 1, p) * (1 + _TAIL_ERROR)
    return np.where(k > 0, round_up(tail), 1.0)
