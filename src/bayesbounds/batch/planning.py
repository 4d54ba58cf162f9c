"""`plan`: about how many examples a wanted margin needs."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.summarising import summarised
from bayesbounds.claims.budget import Budget
from bayesbounds.claims.levels import Level, in_units
from bayesbounds.claims.power import (
    MOST_EXAMPLES,
    USUAL_POWER,
    Law,
    examples_for_power,
    least_size,
    rounded_up,
)
from bayesbounds.claims.quantities import mirror
from bayesbounds.core.checks import as_names, number, whole_number
from bayesbounds.core.scale import Scale
from bayesbounds.display import Displayed
from bayesbounds.errors import InputError
from bayesbounds.inequalities.gaffke import spread_bound
from bayesbounds.inequalities.power_sums import POWERS
from bayesbounds.tables.options import ReadOptions


class Plan(msgspec.Struct, Displayed, frozen=True, kw_only=True):
    """An estimate, not a guarantee.

    Attributes:
        n: The number of examples needed.
        margin: The wanted distance to the bound: from the observed value or, with a `power`, from
            the true one.
        power: The chance of a bound within the margin of the true value, if one was asked for.
        job: "certify" or "compare": the one that is planned for.
        disagree: The share of examples on which two runs were assumed to differ.
        estimate: The score (or lead) that was assumed.
        candidates: The number of candidates that the choice is among.
        confidence: The bound's confidence.
        pilot: The number of examples in the pilot, if there was one.
        shares: The share of δ that the job would give the claim.
        is_estimate: Always true.
    """

    n: int
    margin: float
    power: float | None
    job: str
    disagree: float | None
    estimate: float
    candidates: int
    confidence: float
    pilot: int | None
    shares: dict[str, float]
    is_estimate: bool = True

    reported_in = "planning"


def plan(
    pilot: Any = None,
    *,
    margin: Level,
    power: float | None = None,
    score: float | None = None,
    disagree: float | None = None,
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
    """Estimate how many examples bring a bound within `margin`, or pass a gate.

    Args:
        pilot: A small table of scores, as for `certify`. Its winner's scores set the spread.
        margin: The wanted distance, in the scores' units, or a percentage such as "2%".
        power: Plan for a gate set `margin` short of the true value to pass this often. With a
            `baseline`, that plans for `compare`.
        score: Without a pilot, a guess at the winner's score. Scores are then taken to be at the
            ends of the range, which needs the most examples.
        disagree: Plan for `compare`, on two equally good pass-or-fail runs that differ on this
            share of the examples. `power` is then 0.8 by default.
        candidates: How many candidates there will be; by default the pilot's, or 1.

    The other arguments are as in `certify`.

    >>> plan(score=0.8, margin=0.02, candidates=10).n
    2850
    """
    if sum(given is not None for given in (pilot, score, disagree)) != 1:
        raise InputError("Give one of a pilot file, --score and --disagree.")
    if pilot is None and baseline is not None:
        raise InputError("--baseline needs a pilot file. Without one, give --disagree.")
    if power is not None:
        power = number("power (a fraction, such as 0.8)", power, 0.01, 0.999)
    scale = Scale.of(score_range, bool(lower_is_better))
    wanted = number("margin", in_units("margin", margin, scale), 0, np.inf, "()")
    if score is not None:
        mean = float(scale.to_unit(np.array(number("score", score, scale.low, scale.high))))
        basis = _Basis(Law(np.array([0.0, 1]), np.array([1 - mean, mean])), scale)
    elif disagree is not None:
        q = disagree = number("disagree (a fraction, such as 0.1)", disagree, 0, 1)
        power = power or USUAL_POWER
        basis = _Basis(Law(np.array([0, 0.5, 1]), np.array([q / 2, 1 - q, q / 2])), scale.of_leads)
    else:
        settings = ScoreSettings(
            confidence=confidence,
            score_range=score_range,
            lower_is_better=lower_is_better,
            baseline=None if baseline is None else str(baseline),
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
        basis = _from_pilot(pilot, settings)

    is_comparison = power is not None and (disagree is not None or baseline is not None)
    count = 1 if is_comparison else basis.candidates
    if candidates is not None:
        count = whole_number("candidates", candidates, 1)
    budget = Budget.of(confidence)
    alpha = budget.spend_on_each(count * (2 if two_sided or is_comparison else 1))
    law, gap = basis.law, wanted / basis.scale.span
    if power is None:
        n = _examples_for_gap(law, gap, alpha, two_sided)
    else:
        n = examples_for_power(law, law.mean - gap, alpha, power)
    if n is None:
        raise InputError(f"That margin needs more than {MOST_EXAMPLES:,} examples. Widen it.")
    return Plan(
        n=n,
        margin=wanted,
        power=power,
        job="compare" if is_comparison else "certify",
        disagree=disagree,
        estimate=float(basis.scale.from_unit(np.array(law.mean))),
        candidates=count,
        confidence=confidence,
        pilot=basis.rows,
        shares=budget.shares,
    )


@dataclass(frozen=True)
class _Basis:
    """What a plan rests on: the law of the winner's scores or leads, and their scale."""

    law: Law
    scale: Scale
    candidates: int = 1
    rows: int | None = None


def _from_pilot(pilot: Any, settings: ScoreSettings) -> _Basis:
    with summarised(pilot, settings) as (_, claims):
        contest = claims.contest
        sample = claims.summary.sample(claims.examples, contest.views[0])
        winner = contest.competing[sample.means[contest.competing].argmax()]
        law = Law.like(sample, winner, sample.means[winner] if settings.baseline is None else 1 / 2)
    return _Basis(law, contest.settings.bound_scale, len(contest.competing), sample.n)


def _examples_for_gap(law: Law, gap: float, alpha: float, two_sided: bool) -> int | None:
    """The least n, to three figures, at which values with this law's moments meet the gap."""
    sides = [law.points, mirror(law.points)] if two_sided else [law.points]
    moments = [points ** np.arange(POWERS)[:, None] @ law.chances for points in sides]

    def is_enough(n: int) -> bool:
        return all(side[1] - spread_bound(side, n, alpha) <= gap for side in moments)

    n = least_size(is_enough, precision=10_000)
    return None if n is None else rounded_up(n)
