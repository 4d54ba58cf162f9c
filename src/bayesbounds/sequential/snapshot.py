"""What a monitor says at one moment, and the band that it has traced."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from bayesbounds.certificate import Account, Candidate, Gate
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.display import Displayed
from bayesbounds.sequential.settings import MonitorSettings
from bayesbounds.sequential.split_test import FailedSplit
from bayesbounds.storage import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Arm(msgspec.Struct, frozen=True, kw_only=True):
    """What was observed in one arm of a randomised test, on one metric. None of it is a bound.

    Attributes:
        n: The arm's rows.
        mean: Their mean, if there are any.
        relative_lead: Its lead over the baseline, as a share of the baseline's mean if that is
            positive.
    """

    name: str
    metric: str
    n: int
    mean: float | None
    relative_lead: float | None


class Settled(msgspec.Struct, frozen=True, kw_only=True):
    """The row after which a gate with these levels was first "met" or "refuted".

    Attributes:
        or_earlier: Whether it was settled already by a state's rows, whose order is not known.
    """

    row: int
    decision: str
    at_least: float | None
    at_most: float | None
    or_earlier: bool = False


class Snapshot(msgspec.Struct, Displayed, frozen=True, kw_only=True):
    """The intervals after n rows. They hold together, and at all times at once.

    Attributes:
        best: The candidate with the best observed mean. With several metrics, the arm whose
            weakest lead is best, and the metric on which its guarantee is lowest.
        estimate, lower, upper: Its observed mean or lead, and its interval; or the mixture's.
        weights: The mixture's weights, if one was asked for.
        candidates: Every candidate, best first.
        arms: In a randomised test, each arm's count and mean.
        failed_split: Where the arms' counts contradicted their probabilities, if they did. Every
            interval is then the whole range.
        gate: What a gate judged, and whether it is met. `at_least` and `at_most` are its levels.
        decision: With a gate: "met", "refuted" or "undecided".
        first_settled: With a gate and rows in time order, the first row that settled it, if any.
        shares: Each kind of claim's share of δ = 1 − confidence.
        read: How the latest table was read.
        skipped: How many rows of the latest input had been counted before.
        notes: What was done to the input.
    """

    n: int
    confidence: float
    best: str
    estimate: float
    lower: float
    upper: float
    weights: dict[str, float] | None
    candidates: tuple[Candidate, ...]
    settings: MonitorSettings
    shares: dict[str, float]
    arms: tuple[Arm, ...] = ()
    failed_split: FailedSplit | None = None
    at_least: float | None = None
    at_most: float | None = None
    gate: Gate | None = None
    decision: str | None = None
    first_settled: Settled | None = None
    read: Account | None = None
    skipped: int = 0
    notes: tuple[str, ...] = ()

    reported_in = "monitoring"


@dataclass(frozen=True, repr=False)
class Band(Displayed):
    """The interval after each row.

    Attributes:
        n: The number of rows so far.
        estimate, lower, upper: One entry for each row; a row of entries for several candidates.
        final: The last moment in full.
    """

    n: Ints
    estimate: Floats
    lower: Floats
    upper: Floats
    names: tuple[str, ...]
    final: Snapshot

    reported_in = "monitoring"

    def report(self) -> Any:
        return self.final.report()

    def plot(self, path: PathLike | None = None) -> Figure:
        """Draw the band, and save it if a path is given."""
        figure: Figure = self._reports().plot(self, path)
        return figure
