"""PAC-Bayes-kl where the posterior's empirical loss is itself estimated from draws."""

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import FloatOrArray, broadcast
from bayesbounds.core.binary_kl import kl_upper
from bayesbounds.core.checks import counts, within
from bayesbounds.core.recipe import log_inverse
from bayesbounds.core.rounding import round_down, round_up
from bayesbounds.inequalities.kl import pac_bayes_kl


def sampled_loss_bound(
    mean: ArrayLike,
    draws: ArrayLike,
    n: ArrayLike,
    kl: ArrayLike,
    delta: ArrayLike,
    constant: str = "exact",
    *,
    sampling_share: ArrayLike = 0.2,
) -> FloatOrArray:
    """With probability 1 − δ over the rows and the draws, an upper bound on ρ's true loss.

    Args:
        mean: The average, over independent draws of h from ρ, of h's mean loss on the n rows.
        draws: The number of draws, fixed beforehand and made after ρ is final.
        n: The number of rows.
        kl: KL(ρ‖π).
        delta: The failure probability, in total.
        constant: As in `kl_constant`.
        sampling_share: The part of δ spent on the draws, fixed beforehand.

    >>> round(sampled_loss_bound(mean=0.02, draws=10_000, n=60_000, kl=500, delta=0.05), 4)
    0.0503
    """
    total, share, count = broadcast(
        within("delta", delta, 0, 1, "()"),
        within("sampling_share", sampling_share, 0, 1, "()"),
        counts("draws", draws),
    )
    budget = round_up(log_inverse(round_down(total * share, 2)) / count, 2)
    raised = kl_upper(within("mean", mean, 0, 1), budget)
    return pac_bayes_kl(raised, n, kl, round_down(total * np.subtract(1, share), 2), constant)
