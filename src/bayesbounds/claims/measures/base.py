"""What a measure is, and what it gives to the code that picks a winner and shares out δ."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, Self

from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.claims.methods import Bounds, BoundTerms
from bayesbounds.claims.quantities import View
from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.rounding import round_down
from bayesbounds.core.scale import Scale


class Rows(Protocol):
    """Observations × candidates. A missing cell is 0 in `low` and 1 in `high`.

    `beside` is what the measure needs of each row, such as its class or its weight. It has one
    column, or one for each candidate.
    """

    @property
    def low(self) -> Floats: ...
    @property
    def high(self) -> Floats: ...
    @property
    def beside(self) -> Floats: ...


@dataclass(frozen=True)
class Gathered:
    """What `Statistic.gather` gave, added over `n` rows.

    Attributes:
        fold: Adds another statistic over the same rows, reading them again if it must.
        in_memory: Whether `fold` is cheap.
    """

    total: Any
    n: int
    fold: Callable[[Callable[[Rows], Floats]], Floats]
    in_memory: bool


@dataclass(frozen=True)
class Measured:
    """A measure of each candidate in one view, in which higher is better.

    Attributes:
        means: The observed values.
        lower: Gives lower bounds on the true values, each false with at most its own chance α.
    """

    n: int
    means: Floats
    lower: Callable[[Floats], Floats]

    def bounds(self, terms: BoundTerms) -> Bounds:
        """Bounds that hold together with probability 1 − δ, by the union bound over the prior."""
        return Bounds(self.lower(round_down(terms.prior * terms.delta)))


class Statistic(ABC):
    """A function of the population that is not the mean of one score for each example.

    Attributes:
        method: The theorem's name in a certificate.
        is_paired: Whether it bounds a lead itself. If not, it is never given a view with a rival.
        takes_repeats, takes_groups: Whether its theorem holds for averages of several rows.
        scores_rows: Whether one example's prediction can be called better or worse on its own.
    """

    method: ClassVar[str]
    is_paired: ClassVar[bool] = False
    takes_repeats: ClassVar[bool] = False
    takes_groups: ClassVar[bool] = False
    scores_rows: ClassVar[bool] = True

    @abstractmethod
    def gather(self, rows: Rows, view: View) -> Any:
        """A summary of these rows. Summaries of disjoint rows add."""

    @abstractmethod
    def measured(self, gathered: Gathered, view: View) -> Measured:
        """The observed values and their bounds."""

    def scale(self, cells: Scale) -> Scale:
        """The scale of the result, given that of the cells."""
        return cells

    def row_scores(self, rows: Rows) -> tuple[Floats, Floats]:
        """The least and the most that each example's own score can be, on the cells' scale."""
        return rows.low, rows.high


class Measure:
    """What `--measure` names. Unless it is also a `Statistic`, it is the mean of its cells.

    Attributes:
        name: What the user types.
        noun: What a report calls it.
        reads: What the candidates' columns hold. "rankings" are any numbers that put the positive
            rows first.
        lower_is_better: Its direction, or None if that is the scores' own.
        needs_positive: Whether it is about one class.
    """

    name: str
    noun: str
    reads: ClassVar[Literal["labels", "probabilities", "rankings", "scores"]] = "labels"
    lower_is_better: ClassVar[bool | None] = False
    needs_positive: ClassVar[bool] = False

    @classmethod
    def named(cls, name: str) -> Self | None:
        """The measure, if it goes by this name."""
        return cls() if name == cls.name else None

    @property
    def needs_probabilities(self) -> bool:
        return self.reads in ("probabilities", "rankings")

    def cells(self, predictions: Predictions) -> Floats | Flags:
        """A value for each prediction. What it gives for a missing one is not used."""
        return predictions.right

    def beside(self, predictions: Predictions) -> Floats:
        """What each row's cells are judged by."""
        if self.needs_positive:
            return predictions.is_positive.astype(float)
        return predictions.truth
