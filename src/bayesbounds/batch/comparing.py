"""`compare`: whether a new run is better than an old one, no worse, or worse."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds.batch import disclosures
from bayesbounds.batch.changes import Changes
from bayesbounds.batch.claims import Claims
from bayesbounds.batch.comparison import PASSING, Comparison, JudgedLead, joint_verdict
from bayesbounds.batch.examples import Tally
from bayesbounds.batch.measured.given import has_rows, measure_fields
from bayesbounds.batch.measured.options import check_measure
from bayesbounds.batch.settings import CompareSettings
from bayesbounds.batch.settling import examples_to_settle
from bayesbounds.batch.sides import Pair, PairReader, side_by_side
from bayesbounds.batch.sources import Progress
from bayesbounds.batch.summarising import summarised
from bayesbounds.certificate import Gate
from bayesbounds.claims.levels import Level, in_units
from bayesbounds.claims.quantities import View
from bayesbounds.core.checks import as_names, number, whole_number
from bayesbounds.core.digest import spell_digest
from bayesbounds.core.scale import Scale
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.tables.options import ReadOptions
from bayesbounds.wording import applicable, counted

_LISTED = 10
_CHOSEN_FIRST = (
    "Assumes that the two runs and the margin were chosen before looking. If the new run is the "
    "best of several tries on these examples, use certify with --baseline, and count the old "
    "run and every try in --tried."
)


def compare(
    first: Any,
    second: Any = None,
    *,
    old: str | int | None = None,
    new: str | int | None = None,
    margin: Level = 0,
    common: bool = False,
    by: Any = None,
    each_slice: bool = False,
    confidence: float = 0.95,
    score_range: tuple[float, float] = (0, 1),
    lower_is_better: bool | None = None,
    truth: Any = None,
    measure: str | None = None,
    positive: object = None,
    macro: Any = None,
    weight: Any = None,
    max_weight: float | None = None,
    per: Any = None,
    clip: bool = False,
    column: str | Sequence[str] | None = None,
    id: str | Sequence[str] | None = None,
    model: str | None = None,
    group: Any = None,
    ignore: str | Sequence[str] | None = None,
    repeats: str | None = None,
    skip_unscored: bool = False,
    top: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Comparison:
    """Bound the lead of a new run over an old one on the same examples, and give a verdict.

    Args:
        first: The old run, or one table that holds both: anything that `certify` reads.
        second: The new run. Tables are paired by id, Series and dicts by label, and plain arrays
            by position.
        old: The old run's column or model, where a table holds several.
        new: The new run's.
        margin: The loss that still counts as no worse, in the scores' units or as in "2%".
        common: Use only the examples that both runs have, and do not refuse the others.
        by: A column whose values are slices, each with its own verdict.
        each_slice: Pass only if every slice passes too.
        top: How many of the largest changes to list; 10 by default.

    The other arguments are as in `certify`.

    >>> result = compare([1] * 70 + [0] * 30, [1] * 85 + [0] * 15)
    >>> result.verdict, result.fixed, result.broken, round(result.lower, 3)
    ('better', 15, 0, 0.072)
    """
    scale = Scale.of(score_range)
    beside = {"truth": truth, "macro": macro, "weight": weight, "per": per}
    beside |= {"by": by, "group": group}
    if second is not None and any(map(has_rows, beside.values())):
        first, second = side_by_side(first, second), None
    first, measuring = measure_fields(first, measure, positive, max_weight, clip, **beside)
    settings = CompareSettings(
        **measuring,
        old=None if old is None else str(old),
        new=None if new is None else str(new),
        has_two_sources=second is not None,
        common=bool(common),
        each_slice=bool(each_slice),
        confidence=number("confidence (a fraction, such as 0.95)", confidence, 0, 1, "()"),
        score_range=(scale.low, scale.high),
        lower_is_better=None if lower_is_better is None else bool(lower_is_better),
        column=as_names(column),
        id=as_names(id),
        model=None if model is None else str(model),
        ignore=as_names(ignore),
        repeats=repeats,
        skip_unscored=bool(skip_unscored),
        top=None if top is None else whole_number("top", top, 1),
        reading=ReadOptions.of(reading),
    ).with_method(None)
    settings = structs.replace(settings, margin=in_units("margin", margin, settings.scale))
    settings.check()
    check_measure(settings)
    return _compared(PairReader(settings, scheduler, progress).open(first, second))


def compare_again(data: Any, stated: Comparison) -> Comparison:
    """The comparison that these data give under a certificate's settings, for `verify`."""
    settings, first, second = stated.settings, data, None
    settings.check()
    if settings.has_two_sources:
        if not isinstance(data, list | tuple) or len(data) != 2:
            raise InputError("This certificate compares two sources: give the old, then the new.")
        first, second = data
    pair = PairReader(settings, recorded=(stated.old, stated.new)).open(first, second)
    fresh = _compared(pair)
    # Without ids, changes are listed by row, and the order of rows is no part of a certificate.
    has_ids = pair.sources.each[0].ids or settings.group is not None
    return fresh if has_ids else structs.replace(fresh, changes=stated.changes)


def _compared(pair: Pair) -> Comparison:
    settings, margin = pair.settings, pair.settings.margin
    against_old = structs.replace(settings, baseline=pair.old)
    with summarised(pair.sources, against_old) as (observed, claims):
        names, tally = claims.contest.names, observed.tally
        old, new = names.index(pair.old), names.index(pair.new)
        left_out = _left_out(pair, names, tally)
        overall = JudgedLead.of(claims.overall(), margin)
        slices = tuple(JudgedLead.of(standing, margin) for standing in claims.by_slice())
        required = (overall, *slices) if settings.each_slice else (overall,)
        verdict = joint_verdict(overall.verdict, (one.verdict for one in required))
        unsettled = [one for one in required if verdict == one.verdict == "undecided"]
        size = examples_to_settle(claims, unsettled, overall, margin)
        estimates = settings.scale.from_unit(claims.sample(View()).means).tolist()
        changes = _changes(claims, old, new)
        listed = changes.listed(observed.sources, settings.cell_scale) if changes else ()
    judged = f"the true {settings.lead_noun} of {pair.new} over {pair.old}"
    if settings.each_slice:
        judged += f", overall and for each {settings.by},"
    return Comparison(
        subject="lead",
        method=settings.method,
        confidence=settings.confidence,
        verdict=verdict,
        old=pair.old,
        new=pair.new,
        n=overall.n,
        estimate=overall.estimate,
        bound=overall.bound,
        lower=overall.lower,
        upper=overall.upper,
        margin=margin,
        vacuous=overall.bound == against_old.bound_scale.worst,
        weights={pair.new: 1.0},
        kl=0.0,
        old_estimate=estimates[old],
        new_estimate=estimates[new],
        fixed=changes.fixed if changes else None,
        broken=changes.broken if changes else None,
        changes=listed,
        slices=slices,
        passing_margin=max((-one.lower for one in unsettled), default=None),
        examples_to_settle=size,
        missing=claims.missing,
        assumptions=(*disclosures.assumptions(pair.sources, settings), _CHOSEN_FIRST),
        notes=(*disclosures.notes(observed.sources, against_old, tally, overall.n), *left_out),
        digest=spell_digest(tally.digest),
        shares=claims.shares,
        read=observed.read,
        gate=Gate(judged=judged, at_least=0.0 - margin, met=verdict in PASSING),
        settings=settings,
        percent=claims.are_shares,
    )


def _changes(claims: Claims, old: int, new: int) -> Changes | None:
    settings = claims.contest.settings
    if settings.statistic is not None and not settings.statistic.scores_rows:
        return None
    work = partial(Changes.of, settings.statistic, old, new, settings.top or _LISTED)
    return claims.summary.fold(claims.examples, work)


def _left_out(pair: Pair, names: tuple[str, ...], tally: Tally) -> tuple[str, ...]:
    """A note of the examples that one run lacks. They are refused until the user says `common`."""
    lacking = dict(zip(names, np.broadcast_to(tally.absent, 2).tolist(), strict=True))
    only_old, only_new = lacking[pair.new], lacking[pair.old]
    counts = f"{only_old:,} only in {pair.old} and {only_new:,} only in {pair.new}"
    if (only_old or only_new) and not pair.settings.common:
        both = tally.examples + (tally.unscored if pair.settings.skips_unscored else 0)
        raise AmbiguousError(
            f"The runs have different examples: {both:,} are in both, {counts}. If a run crashed "
            "on some, they are failures: give them rows with blank scores.",
            Reading("only the examples in both count", {"common": True}),
        )
    note = (
        f"{counted(only_old + only_new, 'example')} left out: {counts}. The result is about "
        "examples that both runs have."
    )
    return applicable({note: only_old + only_new})
