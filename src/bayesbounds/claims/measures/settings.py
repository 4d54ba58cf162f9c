"""The options that say what is measured."""

from dataclasses import replace

import numpy as np

from bayesbounds.claims.measures import measure_named
from bayesbounds.claims.measures.base import Measure, Statistic
from bayesbounds.claims.measures.macro import Macro
from bayesbounds.claims.measures.pass_at_k import PassAtK
from bayesbounds.claims.measures.percentile import Percentile
from bayesbounds.claims.measures.rate import Rate
from bayesbounds.claims.measures.scales import OpenScale
from bayesbounds.claims.measures.weighted import Weighted
from bayesbounds.claims.settings import Settings
from bayesbounds.core.scale import Scale

UNSTATED_RANGE = (0, 1)


class MeasureSettings(Settings, frozen=True, kw_only=True):
    """With none of these set, what is bounded is the mean of the scores."""

    truth: str | None = None
    measure: str | None = None
    positive: str | None = None
    macro: str | None = None
    weight: str | None = None
    max_weight: float | None = None
    per: str | None = None
    clip: bool = False

    @property
    def named_measure(self) -> Measure | None:
        if self.measure is None:
            return None if self.truth is None else measure_named("accuracy")
        return measure_named(self.measure)

    @property
    def statistic(self) -> Statistic | None:
        """What is bounded, unless that is the mean of a score for each example."""
        measure = self.named_measure
        if isinstance(measure, Percentile):
            return replace(measure, negated=bool(self.lower_is_better))
        if isinstance(measure, Statistic):
            return measure
        if self.macro is not None:
            return Macro()
        if self.weight is not None and self.max_weight is not None:
            return Weighted(self.max_weight)
        return None if self.per is None else Rate(self.cell_scale, self.max_weight)

    @property
    def is_mean(self) -> bool:
        return self.statistic is None

    @property
    def needs_every_attempt(self) -> bool:
        return isinstance(self.named_measure, PassAtK)

    @property
    def needs_probabilities(self) -> bool:
        return (measure := self.named_measure) is not None and measure.needs_probabilities

    @property
    def cell_scale(self) -> Scale:
        """The scale of one cell of the table."""
        measure, lower_is_better = self.named_measure, bool(self.lower_is_better)
        if not isinstance(measure, Percentile):
            return Scale.of(self.score_range, lower_is_better)
        if tuple(self.score_range) == UNSTATED_RANGE:
            return OpenScale.between(-np.inf, np.inf, lower_is_better)
        return OpenScale.between(*self.score_range, lower_is_better)

    @property
    def scale(self) -> Scale:
        """The scale of what is bounded."""
        statistic = self.statistic
        return self.cell_scale if statistic is None else statistic.scale(self.cell_scale)

    @property
    def may_be_share(self) -> bool:
        """Whether what is bounded could be spoken of as a percentage."""
        return not (
            self.needs_probabilities
            or np.isinf(self.scale.span)
            or isinstance(self.statistic, Percentile)
        )

    @property
    def lead_noun(self) -> str:
        return "lead" if self.noun == "score" else f"lead in {self.noun}"

    @property
    def noun(self) -> str:
        """What is bounded, as in "its true F1"."""
        measure = self.named_measure
        noun = "score" if measure is None else measure.noun
        if self.clip:
            noun = f"clipped {noun}"
        if self.macro is not None:
            return f"macro-average {noun}"
        if self.weight is not None:
            return f"weighted {noun}"
        if self.per is not None:
            return "clipped rate" if self.clip else "rate"
        return noun
