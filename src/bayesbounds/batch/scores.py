"""`certify`: the best of many candidates, with a bound that allows for the choice."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bayesbounds.batch import disclosures
from bayesbounds.batch.measured.given import measure_fields
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Progress
from bayesbounds.batch.summarising import summarised
from bayesbounds.certificate import Candidate, Selection
from bayesbounds.core.checks import Weights, as_names, number, plain_weights, whole_number
from bayesbounds.core.digest import spell_digest
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.ranking import Ranked, Standing
from bayesbounds.storage import PathLike
from bayesbounds.tables.options import ReadOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ScoreCertificate(Selection, frozen=True, kw_only=True, tag="bayesbounds.scores"):
    """The result of `certify`. With a baseline, every estimate and bound is a lead over it.

    Attributes:
        tried: The number of candidates that the choice is among.
        missing: The number of missing scores, for each candidate that has any.
        leads: With `against_all`, the winner's lead over each other candidate.
        beaten: The candidates that those leads prove to be worse than the winner.
        slices: With `by`, the result in each slice.
        settings: The options used.
        percent: Whether scores from 0 to 1 are shares, to be printed as percentages.
    """

    candidates: tuple[Ranked, ...]
    tried: int
    missing: dict[str, int]
    leads: tuple[Candidate, ...]
    beaten: tuple[str, ...]
    slices: tuple[Standing, ...]
    settings: ScoreSettings
    percent: bool = True

    reported_in = "scores"

    @property
    def claim(self) -> str:
        """What `bound` is a bound on, in words."""
        who = "the best mixture" if self.settings.mixture else self.best
        if self.settings.baseline is None:
            return f"the true {self.settings.noun} of {who}"
        return f"the true {self.settings.lead_noun} of {who} over {self.settings.baseline}"

    def plot(self, path: PathLike | None = None) -> Figure:
        """Draw each candidate's observed score and bound, and save it if a path is given."""
        figure: Figure = self._reports().plot(self, path)
        return figure


def certify(
    scores: Any,
    *,
    confidence: float = 0.95,
    score_range: tuple[float, float] = (0, 1),
    lower_is_better: bool | None = None,
    baseline: str | int | None = None,
    mixture: bool = False,
    method: str | None = None,
    prior: Weights | None = None,
    two_sided: bool = False,
    against_all: bool = False,
    ranks: bool = False,
    variance_bound: float | None = None,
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
    by: Any = None,
    ignore: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    tried: int | None = None,
    repeats: str | None = None,
    skip_unscored: bool = False,
    per_file: bool = False,
    top: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> ScoreCertificate:
    """Pick the best candidate from per-example scores, and bound every candidate's true mean.

    Args:
        scores: Examples × candidates, or rows of example, model and score: an array, a frame
            (pandas, polars, Arrow, Dask), a path, a folder or a list of paths.
        confidence: The chance that everything in the certificate is true.
        score_range: The lowest and highest possible score, known without looking at the data.
        lower_is_better: The direction. None means higher, unless a log says otherwise; it is
            refused for a column named like a loss.
        baseline: Bound the lead over this candidate, which was chosen before looking.
        mixture: Bound the best random draw among the candidates, made anew for each example.
        method: "localised" (the default), "exact-tail" (the default with `prior`, `tried` or
            `exclude`), "betting" (the default for a mixture), "pac-bayes-kl",
            "pac-bayes-azuma" or "pac-bayes-bernstein".
        prior: Weights by name or in column order, fixed beforehand. A sum above 1 is scaled to 1.
        two_sided: Bound the optimistic side too.
        against_all: Pay for every pair, and bound the winner's lead over each other candidate.
        ranks: Pay for every pair, and give each candidate its `best_rank` and `worst_rank`.
        variance_bound: For "pac-bayes-bernstein", a sure bound on one score's (or lead's) variance.
        truth: The column of true labels. The others are then predictions. For scores in memory,
            this and `macro`, `weight`, `per`, `group` and `by` may be arrays in place of names.
        measure: With a truth, "accuracy" (the default), "precision", "recall", "specificity",
            "f1", "macro-f1", "balanced-accuracy", "auc" or "brier". Of scores, "median", a
            percentile such as "p95", or "pass@K" such as "pass@5".
        positive: The label that is flagged, unless the labels are 0/1 or true/false.
        macro: A column whose slices count equally in the average.
        weight: A column of weights for the examples.
        max_weight: The most that `weight` or `per` could ever be in one row.
        per: A column of denominators: bound the total of the scores over its total.
        clip: Bound the mean of the values clipped to `score_range`.
        column: The candidates' columns, whatever they are called. A baseline is added to them.
        id: The column or columns that name an example.
        model: The column that names each row's candidate.
        group: A column whose values each make one observation.
        by: A column whose values are slices, each with its own bounds.
        ignore: Columns that hold no candidate.
        exclude: Candidates that may not win, but still count in the choice.
        tried: The number of candidates tried in all, with a baseline and those not in the table.
        repeats: How to use an example's repeated rows: "mean" or "first".
        skip_unscored: Leave out examples that no candidate has a score for.
        per_file: Take each file as one candidate.
        top: How many candidates the report and the plot show.
        scheduler: The address of a Dask scheduler to read the files on.
        progress: Called with each share of the input that has been read.
        **reading: Fields of `ReadOptions`, such as `metric`, `filter` and `sheet`.

    >>> result = certify({"a": [1] * 90 + [0] * 10, "b": [1] * 80 + [0] * 20})
    >>> result.best, round(result.bound, 4)
    ('a', 0.8229)
    """
    scale = Scale.of(score_range)
    scores, measuring = measure_fields(
        scores,
        measure,
        positive,
        max_weight,
        clip,
        truth=truth,
        macro=macro,
        weight=weight,
        per=per,
        by=by,
        group=group,
    )
    settings = ScoreSettings(
        **measuring,
        confidence=number("confidence (a fraction, such as 0.95)", confidence, 0, 1, "()"),
        score_range=(scale.low, scale.high),
        lower_is_better=None if lower_is_better is None else bool(lower_is_better),
        baseline=None if baseline is None else str(baseline),
        mixture=bool(mixture),
        prior=plain_weights("prior", prior),
        two_sided=bool(two_sided),
        against_all=bool(against_all),
        ranks=bool(ranks),
        top=None if top is None else whole_number("top", top, 1),
        variance_bound=variance_bound,
        column=as_names(column),
        id=as_names(id),
        model=None if model is None else str(model),
        ignore=as_names(ignore),
        exclude=as_names(exclude),
        tried=None if tried is None else whole_number("tried", tried, 1),
        repeats=repeats,
        skip_unscored=bool(skip_unscored),
        per_file=bool(per_file),
        reading=ReadOptions.of(reading),
    ).with_method(method)
    _check_all_are_shown(settings)
    return certify_with(scores, settings, scheduler, progress)


def _check_all_are_shown(settings: ScoreSettings) -> None:
    """Which examples are skipped depends on who is in the table, so the data must not pick them.

    It is no part of `ScoreSettings.check`, because version 1 certificates may have both.
    """
    weights = settings.prior.values() if isinstance(settings.prior, dict) else settings.prior
    is_partial = weights is not None and math.fsum(weights) < 1 - 1e-9
    if settings.skip_unscored and (settings.tried is not None or is_partial):
        raise InputError(
            "--skip-unscored cannot go with --tried, or with a prior that sums to less than 1: "
            "the candidates that were left out help to say which examples are scored. Put them "
            "in the table and name them with --exclude, or drop --skip-unscored."
        )


def certify_with(
    scores: Any,
    settings: ScoreSettings,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> ScoreCertificate:
    """`certify`, with its options in one object."""
    with summarised(scores, settings, scheduler, progress) as (observed, claims):
        contest, tally, settings = claims.contest, claims.summary.tally, claims.contest.settings
        overall = claims.overall()
        best, winner = overall.candidates[0].name, overall.winner
        leads = claims.leads_of(best) if settings.against_all else ()
        ranks = claims.ranks() if settings.ranks else {}
        slices = claims.by_slice()
    if settings.method == "localised" and len(contest.competing) == 1:
        settings = settings.with_method("exact-tail")
    return ScoreCertificate(
        subject="mixture" if settings.mixture else "candidate",
        method=settings.method,
        confidence=settings.confidence,
        n=overall.n,
        best=best,
        estimate=winner.estimate,
        bound=winner.bound,
        lower=winner.lower,
        upper=winner.upper,
        vacuous=winner.bound == settings.bound_scale.worst,
        weights=overall.weights,
        kl=overall.kl,
        candidates=tuple(Ranked.of(one, ranks.get(one.name)) for one in overall.candidates),
        tried=settings.tried or len(contest.names),
        missing=claims.missing,
        leads=leads,
        beaten=tuple(lead.name for lead in leads if lead.bound > 0),
        slices=slices,
        assumptions=disclosures.assumptions(observed.sources, settings),
        notes=disclosures.notes(observed.sources, settings, tally, overall.n),
        digest=spell_digest(tally.digest),
        shares=claims.shares,
        read=observed.read,
        settings=settings,
        percent=claims.are_shares,
    )
