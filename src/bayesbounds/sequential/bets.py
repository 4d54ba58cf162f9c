"""What a monitor bets on: non-negative values whose means give the quantities that it tracks.

Each quantity has a column for its lower end and a mirrored one for its upper end.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesbounds.claims.budget import Budget
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.checks import one_of, prior_weights
from bayesbounds.errors import InputError
from bayesbounds.inequalities import betting
from bayesbounds.sequential.settings import MonitorSettings
from bayesbounds.tables.table import Batch


@dataclass(frozen=True)
class Rows:
    """Checked rows: values on [0, 1] and, in a randomised test, the index of each row's arm."""

    unit: Floats
    arms: Ints | None = None

    def __len__(self) -> int:
        return len(self.unit)

    def __getitem__(self, rows: slice | Flags) -> Rows:
        return Rows(self.unit[rows], None if self.arms is None else self.arms[rows])


@dataclass(frozen=True)
class Bets:
    """Candidates scored on every row: each one's score, or its lead over the baseline.

    Attributes:
        columns: The names of the values in each row.
    """

    settings: MonitorSettings
    columns: tuple[str, ...]

    centres = 1

    def __post_init__(self) -> None:
        if self.settings.baseline is not None:
            one_of("baseline", self.settings.baseline, self.candidates)
        if not self.tracked or len(set(self.columns)) < len(self.columns):
            raise InputError(
                "At least one candidate is needed beside the baseline, each with its own name."
            )

    @property
    def candidates(self) -> tuple[str, ...]:
        return self.columns

    @property
    def metrics(self) -> int:
        """How many quantities in a row of `tracked` belong to one candidate."""
        return 1

    @cached_property
    def tracked(self) -> tuple[str, ...]:
        """The names of the quantities."""
        return tuple(self.candidates[at] for at in self._rest)

    @property
    def tally_width(self) -> int:
        return len(self.tracked)

    def stakes(self, budget: Budget) -> Floats:
        """δ is split between the two sides, then among metrics and centres, then by the prior."""
        prior, baseline = self.settings.prior, self.settings.baseline
        if isinstance(prior, dict):
            prior = {name: weight for name, weight in prior.items() if name != baseline}
        weights = prior_weights("prior", prior, [self.candidates[at] for at in self._rest])
        events = self.metrics * self.centres
        sides = budget.split("pessimistic ends", "optimistic ends").values()
        return np.vstack(
            [
                betting.stakes(
                    np.repeat(weights, events),
                    betting.anytime_weights(),
                    side.spend_on_each(events),
                )
                for side in sides
            ]
        )

    def unit_values(self, batch: Batch) -> Floats:
        """A batch's values on [0, 1], or an error that names the row."""
        scale = self.settings.scale
        if batch.check_scores(scale) and self.settings.missing == "refuse":
            problem = "cannot be monitored."
            if self.settings.arms is None:
                problem += " To count it against each end, pass --missing worst."
            else:
                problem += (
                    ' Write 0 if it means "did not convert". If the result is not known yet, '
                    "leave out every row from that time on, in all arms."
                )
            batch.refuse(np.isnan(batch.numbers), problem)
        return scale.to_unit(batch.numbers)

    def values(self, rows: Rows) -> Floats:
        """Rows × columns of values to bet on. A missing score counts against each end."""
        low = high = rows.unit
        if self.settings.missing == "worst":
            low, high = np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=1)
        sides = [View(self._rival, mirrored).values(low, high) for mirrored in (False, True)]
        return np.hstack(sides if self._rival is None else [side[:, self._rest] for side in sides])

    def tallies(self, rows: Rows, values: Floats) -> Floats:
        """Rows × columns whose running sums give `means`."""
        return values[:, : len(self.tracked)]

    def means(self, sums: Floats, n: Floats) -> Floats:
        """The observed quantities on [0, 1], along the last axis."""
        return np.asarray(np.where(n > 0, sums / np.maximum(n, 1), 0.5))

    def ends(self, bounds: Floats, means: Floats) -> tuple[Floats, Floats]:
        """From the columns' bounds to lower bounds on each quantity and on its mirror."""
        count = len(self.tracked)
        return bounds[..., :count], bounds[..., count : 2 * count]

    @cached_property
    def _rival(self) -> int | None:
        baseline = self.settings.baseline
        return None if baseline is None else self.candidates.index(baseline)

    @cached_property
    def _rest(self) -> list[int]:
        return [at for at in range(len(self.candidates)) if at != self._rival]
