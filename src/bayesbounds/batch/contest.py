"""The candidates of a table, and the prior over them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import prior_weights
from bayesbounds.core.rounding import round_down
from bayesbounds.errors import InputError
from bayesbounds.tables.cells import plain_name
from bayesbounds.wording import listed, quoted


@dataclass(frozen=True)
class Contest:
    """The candidates by column: who competes, who is the baseline, and the prior."""

    names: tuple[str, ...]
    settings: ScoreSettings

    @cached_property
    def baseline(self) -> int | None:
        return (
            None
            if self.settings.baseline is None
            else place_among(self.names, self.settings.baseline, "--baseline")
        )

    @cached_property
    def competing(self) -> Ints:
        out = [place_among(self.names, name, "--exclude") for name in self.settings.exclude]
        if self.baseline is not None:
            out.append(self.baseline)
        columns = np.delete(np.arange(len(self.names)), out)
        if not columns.size:
            raise InputError("No candidate is left beside the baseline and the excluded ones.")
        return columns

    @cached_property
    def compared(self) -> Ints:
        """The columns that are paired with each other: those that compete, and the baseline."""
        if self.baseline is None:
            return self.competing
        return np.append(self.competing, self.baseline)

    @property
    def views(self) -> list[View]:
        """What is bounded from below: the score or lead and, for two sides, its mirror."""
        near, far = View(self.baseline), View(self.baseline, mirrored=True)
        return [near, far] if self.settings.two_sided else [near]

    @cached_property
    def prior(self) -> Floats:
        """Over all that was tried. Where a fixed baseline is named, over all the others."""
        settings, given = self.settings, self.settings.prior
        if settings.tried is not None:
            if settings.tried < len(self.names):
                raise InputError(
                    f"--tried is the number of candidates tried in all, so it must be at least "
                    f"the {len(self.names):,} in the table; got {settings.tried}."
                )
            return np.full(len(self.names), 1 / settings.tried)
        if isinstance(given, dict) and self.baseline is not None and not settings.has_pairs:
            given = {self.names[self.baseline]: 0.0} | given
        return prior_weights("prior", given, self.names)

    def prior_against(self, rival: int | None) -> Floats:
        """The prior of the competing candidates, given that `rival` is not one of them."""
        weights = np.zeros(len(self.names))
        weights[self.competing] = self.prior[self.competing]
        if rival is not None:
            weights[rival] = 0
        if not weights.any():
            raise InputError("The prior must give weight to at least one competing candidate.")
        rest = 1.0 if rival is None else max(1 - self.prior[rival], math.fsum(weights))
        return round_down(weights / rest, 4)

    def pair_prior(self, leaders: Ints | int, rivals: Ints | int) -> Floats:
        """The weight of each leader's lead over its rival. Over ordered pairs it sums to 1 at most.

        The rival is drawn from the prior, and then the leader from the rest of it.
        """
        leader, rival = self.prior[leaders], self.prior[rivals]
        rest = np.maximum(np.maximum(1 - rival, leader), 1e-300)
        return np.where(leaders == rivals, 0, round_down(rival * leader / rest, 8))


def place_among(names: Sequence[str], name: str, option: str) -> int:
    """The candidate that the user means by `name`, whatever its case and spacing."""
    if name in names:
        return names.index(name)
    alike = [place for place, own in enumerate(names) if plain_name(own) == plain_name(name)]
    if len(alike) != 1:
        raise InputError(f"{option} {quoted(name)} is not among the candidates: {listed(names)}.")
    return alike[0]
