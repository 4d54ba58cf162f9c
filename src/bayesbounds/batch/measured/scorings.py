"""Give each source the scoring that the measure calls for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bayesbounds.batch.measured.averaging import Sliced, Weighed
from bayesbounds.batch.measured.options import check_rate
from bayesbounds.batch.measured.predicting import Labelled, Predicting
from bayesbounds.batch.measured.surveys import classes_of, probability_columns
from bayesbounds.batch.scoring import Scoring
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Source, Sources
from bayesbounds.claims.measures.base import Measure
from bayesbounds.tables.columns.predictions import is_read_as_text
from bayesbounds.tables.columns.scores import MACRO, PER, TRUTH, WEIGHT


def scored(sources: Sources, settings: ScoreSettings) -> Sources:
    """The sources, each with its scoring. With a truth, this reads it to find the classes."""
    check_rate(settings)
    measure = settings.named_measure
    if measure is not None and settings.truth is not None:
        scorings = _of_predictions(sources, settings, measure)
    else:
        passes_only = settings.needs_every_attempt
        plain = Scoring(scale=settings.cell_scale, clip=settings.clip, passes_only=passes_only)
        scorings = [plain] * len(sources.each)
    pairs = zip(sources.each, scorings, strict=True)
    return _with(sources, [_averaged(source, inner, settings) for source, inner in pairs])


def _of_predictions(sources: Sources, settings: ScoreSettings, measure: Measure) -> list[Scoring]:
    labelled = [_labelled(source, settings, measure) for source in sources.each]
    classes, unknown = classes_of(
        _with(sources, labelled), settings.positive, settings.skip_unscored
    )
    surveyed: dict[str, Any] = {"left_out": unknown, "measure": measure, "classes": classes}
    predicting = [Predicting(**vars(one) | surveyed) for one in labelled]
    probabilities = probability_columns(_with(sources, predicting), measure)
    return [
        replace(one, probabilities=columns)
        for one, columns in zip(predicting, probabilities, strict=True)
    ]


def _labelled(source: Source, settings: ScoreSettings, measure: Measure) -> Labelled:
    truth = str(source.columns.one(TRUTH))
    labels = (truth,) if measure.needs_probabilities else (truth, *source.request.numbers)
    as_text = frozenset(column for column in labels if is_read_as_text(source.table, column))
    return Labelled(scale=settings.cell_scale, truth=truth, as_text=as_text)


def _averaged(source: Source, inner: Scoring, settings: ScoreSettings) -> Scoring:
    shared: dict[str, Any] = {"scale": inner.scale, "left_out": inner.left_out, "inner": inner}
    if column := source.columns.one(MACRO):
        return Sliced(**shared, column=column, may_be_blank=settings.skips_unscored)
    if column := source.columns.one(WEIGHT) or source.columns.one(PER):
        may_be_blank = settings.skips_unscored or settings.per is not None
        return Weighed(**shared, column=column, may_be_blank=may_be_blank, most=settings.max_weight)
    return inner


def _with(sources: Sources, scorings: Sequence[Scoring]) -> Sources:
    pairs = zip(sources.each, scorings, strict=True)
    return replace(sources, each=[replace(source, scoring=own) for source, own in pairs])
