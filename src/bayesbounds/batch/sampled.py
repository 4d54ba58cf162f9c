"""`certify_sampled`: a stochastic network's true loss, from sampled losses and two Gaussians."""

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.certificate import Certificate
from bayesbounds.claims.budget import Budget
from bayesbounds.core.checks import number, whole_number, within
from bayesbounds.core.digest import column_keys, digest_rows, spell_digest
from bayesbounds.core.gaussian import Gaussian, gaussian_kl
from bayesbounds.core.rounding import round_up
from bayesbounds.errors import InputError
from bayesbounds.inequalities.sampled import two_step_bound


class SampledCertificate(Certificate, frozen=True, kw_only=True, tag="bayesbounds.sampled"):
    """A bound on the true loss of weights drawn afresh from the posterior.

    Attributes:
        draws: The number of networks that were drawn.
        sampling_share: The part of δ spent on them.
    """

    draws: int
    sampling_share: float

    reported_in = "error_rates"


def certify_sampled(
    losses: ArrayLike,
    n: int,
    posterior: Gaussian,
    prior: Gaussian,
    *,
    confidence: float = 0.95,
    sampling_share: float = 0.2,
) -> SampledCertificate:
    """Bound the true loss of a stochastic network, trained in any framework.

    Args:
        losses: For each independent draw of weights from the final posterior, its mean loss in
            [0, 1] on the n rows.
        n: The number of rows. The prior must not have been fitted on any of them.
        posterior: The distribution of the flattened weights.
        prior: Their distribution before seeing the rows.
        confidence: The chance, over rows and draws, that the bound is true.
        sampling_share: The part of δ spent on the draws.

    >>> posterior, prior = Gaussian([0.5] * 100, 0.01), Gaussian([0.4] * 100, 0.01)
    >>> round(certify_sampled([0.02] * 5000, 60_000, posterior, prior).bound, 3)
    0.034
    """
    sampled = within("losses", losses, 0, 1)
    if sampled.ndim != 1 or not sampled.size:
        raise InputError("losses must hold one mean loss for each draw.")
    rows = whole_number("n", n, 1)
    kl = gaussian_kl(posterior, prior)
    mean = float(np.sort(sampled).mean())
    budget, share = Budget.of(confidence), number("sampling_share", sampling_share, 0, 1, "()")
    parts = budget.split_by({"draws": share, "rows": 1 - share})
    raised = min(round_up(mean, 64), 1.0)
    bound = float(
        two_step_bound(
            raised, sampled.size, rows, kl, parts["draws"].spend(), parts["rows"].spend()
        )
    )
    return SampledCertificate(
        subject="stochastic network",
        method="pac-bayes-kl",
        confidence=confidence,
        n=rows,
        estimate=mean,
        bound=bound,
        vacuous=bound >= 1,
        weights={},
        kl=kl,
        assumptions=(
            "Assumes independent rows like your future ones, a prior fixed without them, and "
            "independent draws, their number fixed in advance.",
        ),
        notes=(),
        digest=spell_digest(digest_rows(sampled[:, None], column_keys(["loss"]))),
        shares=budget.shares,
        draws=sampled.size,
        sampling_share=share,
    )
