"""Forecasts, outcomes, times and series, as they are once read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesbounds.certificate import Account
from bayesbounds.core.arrays import Floats, Ints


@dataclass(frozen=True)
class LongForm:
    """The columns of a table that had one forecast to a row, to write the result in that form.

    Attributes:
        order: Its columns, in their order.
        rows: The first of its rows for each round.
        point_level: The level in the rows of point forecasts: 0.5, or NaN for none.
    """

    order: tuple[str, ...]
    model: str
    level: str | None
    value: str
    rows: Ints
    point_level: float


@dataclass(frozen=True)
class Reopened:
    """What became of the rounds that a state kept open.

    Attributes:
        rows: Each one's place among this run's rounds, or −1 if it was given up.
        added: How many of them the input lacked, which now follow its own.
    """

    kept: Forecasts
    rows: Ints
    added: int


@dataclass
class Forecasts:
    """All rounds, in the input's order, and then those that only a state had.

    Attributes:
        values: Rounds × classes or levels × experts.
        classes: The classes' names, or none for plain numbers.
        levels: The levels of quantiles, from the lowest.
        endings: In a wide table of quantiles, what followed a model's name for each level.
        place: Names a round's row, and perhaps a column.
        times, origins: When each outcome happens, and when its forecasts were made.
        stamps: The first of the columns of time, which goes into a row's hash.
        series: Each round's index into `series_names`.
        labels: The text columns that identify a round, to copy to the output.
        naming: The text columns that a table of outcomes is matched by, if it has them.
        values_as_read: For quantiles that a state may keep, the values before they were completed.
        issued: For a state's open rounds, the combined forecasts that they got.
        medians: For quantiles, the plain median at each level, NaN where a round lacks the level.
    """

    name: str
    values: Floats
    experts: tuple[str, ...]
    place: Callable[[int, str | None], str]
    outcomes: Floats = field(default_factory=lambda: np.empty(0))
    classes: tuple[str, ...] = ()
    levels: tuple[float, ...] = ()
    endings: tuple[str, ...] = ()
    outcome_name: str = "outcome"
    times: Floats | None = None
    origins: Floats | None = None
    stamps: Floats | None = None
    series: Ints | None = None
    series_names: list[str] = field(default_factory=lambda: [""])
    labels: dict[str, Any] = field(default_factory=dict)
    naming: dict[str, Any] = field(default_factory=dict)
    values_as_read: Floats | None = None
    issued: Floats | None = None
    reopened: Reopened | None = None
    medians: Floats | None = None
    long_form: LongForm | None = None
    account: Account | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def own_rounds(self) -> int:
        """How many rounds came from the input."""
        return len(self.outcomes) - (self.reopened.added if self.reopened else 0)
