"""The certificate of a comparison between two runs, and the rule for its verdict."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from msgspec import structs

from bayesbounds.batch.changes import Change
from bayesbounds.batch.settings import CompareSettings
from bayesbounds.certificate import Candidate, Certificate
from bayesbounds.ranking import Standing
from bayesbounds.storage import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Verdict = Literal["better", "no worse", "worse", "undecided"]
PASSING = ("better", "no worse")


def verdict_of(lower: float, upper: float, margin: float) -> Verdict:
    """What an interval on the lead of new over old shows."""
    if lower > 0:
        return "better"
    if lower >= -margin:
        return "no worse"
    return "worse" if upper < -margin else "undecided"


def joint_verdict(overall: Verdict, slices: Iterable[Verdict]) -> Verdict:
    """The verdict when every slice must pass too."""
    verdicts = {overall, *slices}
    if "worse" in verdicts:
        return "worse"
    return "undecided" if "undecided" in verdicts else overall


class JudgedLead(Candidate, frozen=True, kw_only=True):
    """The lead of new over old on some examples: all of them, or the slice called `name`.

    Attributes:
        n: The number of observations.
        verdict: What the interval shows.
    """

    lower: float
    upper: float
    n: int
    verdict: Verdict

    @classmethod
    def of(cls, standing: Standing, margin: float) -> JudgedLead:
        fields: dict[str, Any] = structs.asdict(standing.winner) | {"name": standing.name}
        verdict = verdict_of(fields["lower"], fields["upper"], margin)
        return cls(**fields, n=standing.n, verdict=verdict)


class Comparison(Certificate, frozen=True, kw_only=True, tag="bayesbounds.comparison"):
    """The result of `compare`. A positive lead is an improvement, whichever way is good.

    Attributes:
        verdict: "better", "no worse", "worse" or "undecided". With `each_slice`, a slice that
            does not pass decides it.
        old, new: The two runs' names.
        estimate: The observed lead of new over old. Missing scores count against it.
        lower, upper: The true lead is between these. `bound` is `lower`.
        margin: The loss that still counts as no worse.
        old_estimate, new_estimate: Each run's observed score, with missing ones as the worst.
        fixed, broken: How many observations scored better, and worse, in the new run. None for
            AUC, which gives no score to a single example.
        changes: The largest of those changes.
        slices: With `by`, each slice's lead and verdict.
        passing_margin: If undecided, the least margin at which these data would pass.
        examples_to_settle: If undecided, about how many observations in all would give a verdict
            four times in five, were the true lead the observed one. None if no number would.
        missing: The number of missing scores, for each run that has any.
        settings: The options used.
        percent: Whether scores from 0 to 1 are shares, to be printed as percentages.
    """

    version: int = 1

    verdict: Verdict
    old: str
    new: str
    lower: float
    upper: float
    margin: float
    old_estimate: float
    new_estimate: float
    fixed: int | None
    broken: int | None
    changes: tuple[Change, ...]
    slices: tuple[JudgedLead, ...]
    passing_margin: float | None
    examples_to_settle: int | None
    missing: dict[str, int]
    settings: CompareSettings
    percent: bool

    reported_in = "comparison"

    @property
    def passed(self) -> bool:
        """Whether the verdict is "better" or "no worse"."""
        return self.verdict in PASSING

    @property
    def overall(self) -> JudgedLead:
        """The lead on all the examples, with its own verdict."""
        return JudgedLead(
            name="",
            n=self.n,
            estimate=self.estimate,
            bound=self.bound,
            lower=self.lower,
            upper=self.upper,
            verdict=verdict_of(self.lower, self.upper, self.margin),
        )

    def plot(self, path: PathLike | None = None) -> Figure:
        """Draw the lead and its interval, overall and by slice, and save it if a path is given."""
        figure: Figure = self._reports().plot(self, path)
        return figure
