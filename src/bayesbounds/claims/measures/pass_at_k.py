"""pass@K: the chance that at least one of K tries at an example passes."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesbounds.claims.measures.base import Measure
from bayesbounds.core.arrays import Floats
from bayesbounds.errors import InputError

_NAME = re.compile(r"pass@(\d{1,9})", re.ASCII)


@dataclass(frozen=True)
class PassAtK(Measure):
    """The mean of a score for each example, worked out from its repeats."""

    name: str = "pass@1"
    noun: str = "pass@1"
    k: int = 1

    reads = "scores"

    @classmethod
    def named(cls, name: str) -> Self | None:
        if not (found := _NAME.fullmatch(name)):
            return None
        if int(found[1]) < 1:
            raise InputError(f"pass@K needs at least one try; got {name}.")
        return cls(name, name, int(found[1]))

    def ends(self, passes: Floats, missing: Floats, tries: Floats) -> tuple[Floats, Floats]:
        """Each example's score if its missing tries all failed, and if they all passed."""
        is_unscored = missing == tries
        tries = np.where(is_unscored, self.k, tries)
        low = self.score(passes, tries)
        if not missing.any():
            return low, low
        return low, self.score(np.where(is_unscored, tries, passes + missing), tries)

    def score(self, c: Floats, r: Floats) -> Floats:
        """1 − C(r − c, k)/C(r, k), for c passes in r ≥ k independent tries.

        It is the share of the sets of k tries that hold a pass, so its mean is pass@k.
        """
        if np.any(r < self.k):
            raise InputError(
                f"{self.name} needs at least {self.k} rows for each example and candidate, and "
                f"some example has {r.min():.0f}. Give every try as a row with its example's id, "
                "or ask for a smaller K."
            )
        all_fail = np.ones_like(c)
        for tried in range(self.k):
            all_fail *= np.maximum(r - c - tried, 0) / (r - tried)
        return 1 - all_fail
