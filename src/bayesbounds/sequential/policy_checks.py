"""Signs that a would-be target is no policy, or that the logged probabilities are wrong."""

import numpy as np

from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.sequential.policy_log import PolicyLog
from bayesbounds.sequential.weighting import ODDS, WeightedRounds
from bayesbounds.wording import quoted


def check_weights(rounds: WeightedRounds) -> None:
    """Refuse a target whose importance weights surely average more than 1."""
    log = rounds.log
    for at in np.flatnonzero(rounds.overweight())[:1]:
        name, mean = log.names[at], rounds.total_weight[at] / rounds.n
        digits = max(2, 1 - int(np.floor(np.log10(mean - 1))))
        raise AmbiguousError(
            f"{quoted(name)} cannot be a policy for this log: its probabilities average "
            f"{mean:,.{digits}f} times the logged ones, where 1 is the most, and an honest log is "
            f"that far off under once in {ODDS:,}. Its value would be overstated. The logged "
            "probabilities may be wrong or rounded: log those that were used, with all their "
            "digits. Or rows may have been filtered by their action, or repeated.",
            *log.columns.if_no_target(name),
        )


def check_best(log: PolicyLog, name: str) -> None:
    """A constant column is a policy only if it picks among some number of actions at random."""
    chance = log.constant(name)
    if not (
        log.columns.are_found and name in log.columns.chances and chance and len(log.names) > 1
    ):
        return
    if abs(chance * round(1 / chance) - 1) > 0.02:
        raise AmbiguousError(
            f"{quoted(name)} would be the best policy, but it is {chance:g} in every row, like a "
            "setting.",
            *log.columns.if_no_target(name),
            Reading("it is a policy's probability of each logged action", {"column": log.names}),
        )
