"""PAC-Bayes-kl where the posterior's empirical loss is itself estimated from draws."""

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

    It is `two_step_bound`, with δ_draws = `sampling_share` × δ and the rest of δ for the rows.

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
    total, share = broadcast(
        within("delta", delta, 0, 1, "()"), within("sampling_share", sampling_share, 0, 1, "()")
    )
    for_draws, for_rows = round_down(total * share, 2), round_down(total * (1 - share), 2)
    return two_step_bound(mean, draws, n, kl, for_draws, for_rows, constant)


def two_step_bound(
    mean: ArrayLike,
    m: ArrayLike,
    n: ArrayLike,
    kl: ArrayLike,
    delta_draws: ArrayLike,
    delta_rows: ArrayLike,
    constant: str = "exact",
) -> FloatOrArray:
    """With probability 1 − δ_draws − δ_rows, ρ's true loss is at most

        kl_upper(q, (KL + ln(C/δ_rows))/n),  where  q = kl_upper(mean, ln(1/δ_draws)/m).

    Given the rows, the m draws are independent and their losses lie in [0, 1], so by Chernoff's
    bound q is above ρ's loss on the rows. The outer step is `pac_bayes_kl`, which rises with q.
    Derived in docs/theory/pac-bayes.md, "Sampled losses".
    """
    budget = round_up(log_inverse(delta_draws) / counts("draws", m), 2)
    q = kl_upper(within("mean", mean, 0, 1), budget)
    return pac_bayes_kl(q, n, kl, delta_rows, constant)
