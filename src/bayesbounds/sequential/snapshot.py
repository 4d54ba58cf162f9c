"""What a monitor says at one moment, and the band that it has traced."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from bayesbounds.certificate import Candidate
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.display import Displayed
from bayesbounds.sequential.streams import Settings
from bayesbounds.storage import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Snapshot(msgspec.Struct, Displayed, frozen=True, kw_only=True):
    """The intervals after n rows. They hold together, and at all times at once.

    Attributes:
        best: The candidate with the best observed mean.
        estimate: Its observed mean or lead; or the mixture's.
        lower, upper: The interval for the best true value among the candidates; or the mixture's.
        weights: The mixture's weights, if one was asked for.
        candidates: Every candidate, best first.
        decision: With a gate: "met", "refuted" or "undecided".
        finished_file: Whether the rows were shuffled, so that the claim covers this file alone.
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
    settings: Settings
    at_least: float | None = None
    at_most: float | None = None
    decision: str | None = None
    finished_file: bool = False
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
