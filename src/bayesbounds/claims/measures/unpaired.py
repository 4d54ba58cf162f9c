"""A lead in a measure that has no paired bound."""

import numpy as np

from bayesbounds.claims.measures.base import Measured
from bayesbounds.claims.quantities import lead
from bayesbounds.core.arrays import Floats
from bayesbounds.core.rounding import round_down


def unpaired_lead(own: Measured, rivals: Measured, rival: int) -> Measured:
    """Each candidate's lower bound less the rival's upper bound, each with half of α.

    `rivals` is the mirror of `own`. All candidates rest on the rival's one bound, so that bound
    has the sum of their halves.
    """

    def lower(alpha: Floats) -> Floats:
        half = round_down(alpha / 2)
        for_rival = np.zeros(len(alpha))
        for_rival[rival] = round_down(half.sum(), 64)
        return round_down(lead(own.lower(half), rivals.lower(for_rival)[[rival]]))

    return Measured(own.n, lead(own.means, rivals.means[[rival]]), lower)
