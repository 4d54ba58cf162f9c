"""A race's certificate."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from bayesbounds.certificate import Candidate, Selection
from bayesbounds.core.rounding import round_up
from bayesbounds.racing.scoreboard import SLACK, Scoreboard
from bayesbounds.racing.settings import RaceSettings
from bayesbounds.storage import PathLike
from bayesbounds.wording import applicable, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class RaceCandidate(Candidate, frozen=True, kw_only=True):
    """One candidate's result. It is not fit for ranking the losers, who stopped early.

    Attributes:
        n: The size of the random sample behind `estimate`. At 0, `estimate` is the worst score.
        cells: How many of its cells were scored, with those picked for being hard.
        failed: How many of those have no score.
    """

    n: int
    cells: int
    failed: int


class RaceCertificate(Selection, frozen=True, kw_only=True, tag="bayesbounds.race"):
    """Who won a race, and what is guaranteed of them. `n` is the number of examples.

    Attributes:
        best: The candidate with the least shortfall.
        shortfall: The most by which any candidate can be better than `best`, in the user's units.
        decided: Whether the shortfall is within the tolerance.
        ended_by: "decision", "budget" or "examples"; None if the race could go on.
        cells: How many cells were scored, with those that failed.
        all_cells: Candidates × examples.
        failed: How many cells have no score.
        candidates: The winner, and then the others by `estimate`.
    """

    version: int = 1

    shortfall: float
    decided: bool
    ended_by: Literal["decision", "budget", "examples"] | None
    cells: int
    all_cells: int
    failed: int
    candidates: tuple[RaceCandidate, ...]
    settings: RaceSettings

    reported_in = "racing"

    def plot(self, path: PathLike | None = None) -> Figure:
        """Draw the cells that each candidate got, and save the picture if a path is given."""
        figure: Figure = self._reports().plot(self, path)
        return figure


def certificate_of(
    board: Scoreboard, names: Sequence[str], settings: RaceSettings, digest: str, is_over: bool
) -> RaceCertificate:
    """All that the scores so far guarantee."""
    pick, shortfall = board.surest()
    decided = shortfall <= settings.unit_tolerance + SLACK
    shortfall = 0.0 if shortfall <= SLACK else float(round_up(shortfall)) * settings.scale.span
    others = sorted((h for h in range(len(names)) if h != pick), key=lambda h: -board.estimate(h))
    candidates = tuple(_candidate(board, h, names[h], settings) for h in (pick, *others))
    winner, failed = candidates[0], sum(lane.failed for lane in board.lanes)
    ended_by: Literal["decision", "budget", "examples"] | None = None
    if decided:
        ended_by = "decision"
    elif settings.budget is not None and board.cells >= settings.budget:
        ended_by = "budget"
    elif is_over:
        ended_by = "examples"
    return RaceCertificate(
        subject="candidate",
        method="betting",
        confidence=settings.confidence,
        n=board.n,
        estimate=winner.estimate,
        bound=winner.bound,
        lower=winner.lower,
        upper=winner.upper,
        vacuous=winner.bound == settings.scale.worst,
        weights={winner.name: 1.0},
        kl=math.log(len(names)),
        assumptions=_assumptions(settings, failed),
        notes=applicable(
            {
                f"{counted(failed, 'cell')} had no score. Each counts as the worst score for its "
                "own candidate, and as the best when that candidate is the rival.": failed
            }
        ),
        digest=digest,
        shares=board.shares,
        best=winner.name,
        shortfall=min(shortfall, settings.tolerance if decided else settings.scale.span),
        decided=decided,
        ended_by=ended_by,
        cells=board.cells,
        all_cells=board.n * len(names),
        failed=failed,
        candidates=candidates,
        settings=settings,
    )


def _candidate(board: Scoreboard, h: int, name: str, settings: RaceSettings) -> RaceCandidate:
    scale, lane = settings.scale, board.lanes[h]
    bound = scale.pessimistic(board.lower(h))
    return RaceCandidate(
        name=name,
        estimate=scale.worst + board.estimate(h) * (scale.best - scale.worst),
        bound=bound,
        lower=None if settings.lower_is_better else bound,
        upper=bound if settings.lower_is_better else None,
        n=len(lane.prefix),
        cells=lane.cells,
        failed=lane.failed,
    )


def _assumptions(settings: RaceSettings, failed: int) -> tuple[str, ...]:
    return applicable(
        {
            "The examples are independent draws from the population, and the candidates were "
            "fixed without seeing them.": settings.population,
            "The claim is about the mean over these examples, each scored once; it says nothing "
            "of new ones.": not settings.population,
            "A cell's score does not depend on when it is asked for, and the seed was not picked "
            "for its result.": True,
            "Whether a cell failed does not depend on the scores of later examples.": failed,
        }
    )
