"""What is bounded: a score, its mirror, or a lead. Each is a value whose mean is wanted from below.

A value that is not known lies between a `low` and a `high`; each quantity takes the one that counts
against it.
"""

from dataclasses import dataclass

from bayesbounds.core.arrays import Floats


def mirror(high: Floats) -> Floats:
    """1 − x. A lower bound on its mean is an upper bound on the mean of x."""
    return 1 - high


def lead(own: Floats, rival_mirrored: Floats) -> Floats:
    """(x + (1 − rival))/2, whose mean is (1 + the lead of x over the rival)/2.

    Either term may carry an importance weight. `Scale.of_leads` maps the result back.
    """
    return (own + rival_mirrored) / 2


@dataclass(frozen=True)
class View:
    """A quantity for each candidate, on [0, 1].

    It is the score or, with a `rival` column, the lead over it. `mirrored` is 1 less that.
    """

    rival: int | None = None
    mirrored: bool = False

    def values(self, low: Floats, high: Floats) -> Floats:
        """From rows × candidates, in which a missing score is 0 in `low` and 1 in `high`."""
        if self.rival is None:
            return mirror(high) if self.mirrored else low
        if self.mirrored:
            return lead(low[:, [self.rival]], mirror(high))
        return lead(low, mirror(high[:, [self.rival]]))
