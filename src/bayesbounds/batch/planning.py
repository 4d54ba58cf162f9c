"""`plan`: about how many examples a wanted margin needs."""

import math
from typing import Any

import msgspec
import numpy as np

from bayesbounds.batch.scores import summarised
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import as_names, failure_probability, number, whole_number
from bayesbounds.core.scale import Scale
from bayesbounds.display import Displayed
from bayesbounds.errors import InputError
from bayesbounds.inequalities.gaffke import spread_bound
from bayesbounds.inequalities.power_sums import POWERS
from bayesbounds.tables.options import ReadOptions

_MOST_EXAMPLES = 10**11


class Plan(msgspec.Struct, Displayed, frozen=True, kw_only=True):
    """An estimate, not a guarantee.

    Attributes:
        n: The number of examples at which the default bound should be within `margin`.
        margin: The wanted distance between the observed score and its bound.
        estimate: The score (or lead) that was assumed.
        candidates: The number of candidates that the choice is among.
        confidence: The bound's confidence.
        pilot: The number of examples in the pilot, if there was one.
        is_estimate: Always true.
    """

    n: int
    margin: float
    estimate: float
    candidates: int
    confidence: float
    pilot: int | None
    is_estimate: bool = True

    reported_in = "planning"


def plan(
    pilot: Any = None,
    *,
    margin: float,
    score: float | None = None,
    candidates: int | None = None,
    confidence: float = 0.95,
    score_range: tuple[float, float] = (0, 1),
    lower_is_better: bool | None = None,
    baseline: str | None = None,
    two_sided: bool = False,
    column: str | list[str] | None = None,
    id: str | list[str] | None = None,
    model: str | None = None,
    group: str | None = None,
    ignore: str | list[str] | None = None,
    repeats: str | None = None,
    skip_unscored: bool = False,
    per_file: bool = False,
    **reading: Any,
) -> Plan:
    """Estimate how many examples bring `certify`'s bound within `margin` of the observed score.

    Args:
        pilot: A small table of scores, as for `certify`. Its winner's scores set the spread.
        margin: The wanted distance, in the scores' units.
        score: Without a pilot, a guess at the winner's score. Scores are then taken to be at the
            ends of the range, which needs the most examples.
        candidates: How many candidates there will be; by default the pilot's, or 1.

    The other arguments are as in `certify`.

    >>> plan(score=0.8, margin=0.02, candidates=10).n
    2850
    """
    if (pilot is None) == (score is None) or (pilot is None and baseline is not None):
        raise InputError("Give either a pilot file or --score. --baseline needs a pilot file.")
    wanted = number("margin", margin, 0, np.inf, "()")
    count, rows = None if candidates is None else whole_number("candidates", candidates, 1), None
    if score is not None:
        scale, count = Scale.of(score_range, bool(lower_is_better)), count or 1
        mean = float(scale.to_unit(np.array(number("score", score, scale.low, scale.high))))
        moments = np.array([1, *[mean] * (POWERS - 1)])
    else:
        settings = ScoreSettings(
            confidence=confidence,
            score_range=score_range,
            lower_is_better=lower_is_better,
            baseline=baseline,
            column=as_names(column),
            id=as_names(id),
            model=model,
            group=group,
            ignore=as_names(ignore),
            repeats=repeats,
            skip_unscored=skip_unscored,
            per_file=per_file,
            reading=ReadOptions.of(reading),
        )
        with summarised(pilot, settings) as (_, claims):
            contest = claims.contest
            sample = claims.summary.sample(claims.examples, contest.views[0])
        winner = contest.competing[sample.means[contest.competing].argmax()]
        scale, count, rows = contest.settings.bound_scale, count or len(contest.competing), sample.n
        moments = sample.sums[:, winner] / sample.n
    alpha = failure_probability(confidence) / count / (1 + two_sided)
    sides = [moments, _mirrored(moments)][: 1 + two_sided]
    return Plan(
        n=max(_examples_needed(side, alpha, wanted / scale.span) for side in sides),
        margin=wanted,
        estimate=float(scale.from_unit(moments[1])),
        candidates=count,
        confidence=confidence,
        pilot=rows,
    )


def _mirrored(moments: Floats) -> Floats:
    """The raw moments of 1 − x."""
    signs = [[(-1) ** j * math.comb(k, j) for j in range(POWERS)] for k in range(POWERS)]
    return np.asarray(np.maximum(np.array(signs) @ moments, 0))


def _examples_needed(moments: Floats, alpha: float, margin: float) -> int:
    """The least n, to three figures, at which scores with these moments meet the margin."""

    def is_enough(n: int) -> bool:
        return bool(moments[1] - spread_bound(moments, n, alpha) <= margin)

    if not is_enough(_MOST_EXAMPLES):
        raise InputError(f"That margin needs more than {_MOST_EXAMPLES:,} examples. Widen it.")
    too_few, enough = 0, _MOST_EXAMPLES
    while enough - too_few > max(1, enough // 10_000):
        middle = max(too_few + 1, math.isqrt(max(too_few, 1) * enough))
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    step = int(10 ** max(0, len(str(enough)) - 3))
    return -(-enough // step) * step
