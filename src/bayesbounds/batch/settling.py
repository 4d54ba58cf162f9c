"""About how many examples would settle a comparison that is undecided."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from bayesbounds.batch.claims import Claims
from bayesbounds.batch.comparison import JudgedLead
from bayesbounds.claims.methods import Sample
from bayesbounds.claims.power import MOST_EXAMPLES, USUAL_POWER, Law, least_size, rounded_up

_DRAWS = 1000


def examples_to_settle(
    claims: Claims, unsettled: Sequence[JudgedLead], overall: JudgedLead, margin: float
) -> int | None:
    """The observations in all that these leads need, were the true ones the observed ones."""
    totals = []
    for lead in unsettled:
        needed = _needed(claims, lead, lead is overall, margin)
        if needed is None:
            return None
        totals.append(math.ceil(max(needed, lead.n + 1) * overall.n / lead.n))
    return rounded_up(max(totals), figures=2) if totals else None


def _needed(claims: Claims, lead: JudgedLead, is_overall: bool, margin: float) -> float | None:
    key = None if is_overall else claims.slice_keys[lead.name]
    alpha = claims.level("leads" if is_overall else "slices")
    is_passing = lead.estimate > -margin
    near, far = claims.contest.views
    sample = claims.sample(near if is_passing else far, key)
    if not isinstance(sample, Sample):
        gap = lead.estimate - lead.lower if is_passing else lead.upper - lead.estimate
        return _by_square_root(lead.n, gap, abs(lead.estimate + margin), alpha)
    law = Law.like(sample, int(claims.contest.competing[0]), 1 / 2)
    offset = margin / claims.contest.settings.bound_scale.span
    level = 1 / 2 - offset if is_passing else 1 / 2 + offset
    if law.mean <= level:
        return None
    return least_size(lambda n: law.pass_rate(n, level, alpha, _DRAWS) >= USUAL_POWER, precision=30)


def _by_square_root(n: int, gap: float, room: float, alpha: float) -> float | None:
    """For a measure that is no mean: its gap is taken to shrink as a normal interval's does."""
    z, z_power = -NormalDist().inv_cdf(alpha), NormalDist().inv_cdf(USUAL_POWER)
    ratio = gap / room * (1 + z_power / z) if room > 0 else math.inf
    return n * ratio * ratio if n * ratio * ratio < MOST_EXAMPLES else None
