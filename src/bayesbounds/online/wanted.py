"""What the user said about a table of forecasts."""

from dataclasses import dataclass
from typing import Any

from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.tables.columns.resolver import Said
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import listed


@dataclass(frozen=True)
class Wanted:
    """The options that bear on reading.

    Attributes:
        said: The options that name columns, by keyword.
        outcomes: Their values or a table of them, unless they are a column of the forecasts'.
        loss: None if the table's form is to decide.
        known: The experts of the state that is being resumed, if it holds point forecasts.
        is_tracked: Whether there is a state, in which models may be named before they join.
        kept: The state's open rounds. A table of outcomes fills in theirs too.
        is_untimed: Whether the state has counted rows that had no times.
        last_time: A time up to which the state has counted rows.
    """

    said: Said
    outcomes: Any
    reading: ReadOptions
    loss: str | None
    quantile: float | None
    delay: int
    known: tuple[str, ...]
    is_tracked: bool
    kept: Forecasts | None
    is_untimed: bool
    last_time: float | None

    @property
    def needs_outcomes(self) -> bool:
        return self.loss not in ("density", "given")

    @property
    def has_outcome_column(self) -> bool:
        return self.needs_outcomes and self.outcomes is None

    def level_among(self, levels: list[float], name: str) -> float:
        """The table's level that `quantile` asks for."""
        for level in levels:
            if self.quantile is not None and abs(level - self.quantile) < 1e-9:
                return level
        if not levels:
            raise InputError(f"{name} has no quantiles for --quantile {self.quantile:g}.")
        raise AmbiguousError(
            f"{name} has no quantile at {self.quantile:g}. Its levels are {listed(levels)}.",
            Reading("all of those are wanted", {"quantile": None}),
        )
