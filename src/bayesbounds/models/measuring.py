"""From a fitted classifier and its reserved rows to a bound on a measure of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayesbounds.batch.scores import certify
from bayesbounds.certificate import ModelCertificate
from bayesbounds.claims.measures import measure_named
from bayesbounds.claims.measures.base import Measure, Statistic
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import failure_probability
from bayesbounds.core.rounding import round_down
from bayesbounds.errors import InputError
from bayesbounds.models.holdout import FITTED_APART, Reserve, holdout_certificate
from bayesbounds.tables.labels import is_positive
from bayesbounds.wording import applicable, counted

_ASSUMED = (
    "Assumes independent {}s like your future ones, and that the reserved ones played no part in "
    "preparing X or in choosing this estimator, measure or seed."
)


@dataclass(frozen=True)
class Measuring:
    """A measure, and the labels that it is judged by.

    Attributes:
        classes: The distinct labels, in order.
        truth: Each row's place among `classes`.
        positive: The positive label, if the measure is about one class.
    """

    measure: Measure
    classes: Any
    truth: Ints
    positive: Any
    confidence: float

    @classmethod
    def of(cls, name: str, labels: Any, positive: Any, confidence: float) -> Measuring:
        """Everything that can be refused is refused here, before any fitting."""
        failure_probability(confidence)
        measure = measure_named(name)
        if measure.reads == "scores":
            raise InputError(f"{measure.noun} is a measure of scores, not of a classifier.")
        classes, truth = np.unique(labels, return_inverse=True)
        if not measure.needs_positive:
            return cls(measure, classes, truth, None, confidence)
        matching = classes[is_positive(classes, positive) == 1]
        if len(matching) != 1:
            raise InputError(f"For {measure.noun}, one of y's labels must be the positive one.")
        return cls(measure, classes, truth, matching[0], confidence)

    def certificate(
        self, model: Any, rows: Any, split: Reserve, groups: Ints | None, random: Any
    ) -> ModelCertificate:
        """The certificate of a model, from the reserved `rows` of the split."""
        truth = self.truth[split.reserved]
        predicted = self._predictions(model, rows) if len(truth) else truth
        if self.measure.needs_positive:
            truth = (self.classes[truth] == self.positive).astype(np.int64)
        columns = {"truth": truth, "model": predicted}
        if groups is not None:
            columns["group"] = groups[split.reserved]
        draws = random.random(len(truth))

        def on(places: Ints | slice) -> ModelCertificate:
            chosen = {name: values[places] for name, values in columns.items()}
            if groups is None:
                return self._bounded(chosen, "row")
            if not isinstance(self.measure, Statistic):
                return self._bounded(chosen, "group", "Each group's rows count once, together.")
            shuffled = np.argsort(draws[places])
            one_each = shuffled[np.unique(chosen.pop("group")[shuffled], return_index=True)[1]]
            return self._bounded(
                {name: values[one_each] for name, values in chosen.items()},
                "group",
                "This measure cannot average a group's rows, so one of each was drawn at random.",
            )

        sign = 1 if self.measure.lower_is_better else -1
        return split.certificate(on, lambda certificate: sign * certificate.bound)

    def _predictions(self, model: Any, rows: Any) -> Floats:
        """In the truth's terms: places among the classes, or 1 for the positive one."""
        if self.measure.needs_probabilities:
            return self._positive_scores(model, rows)
        labels = np.ravel(model.predict(rows))
        if self.measure.needs_positive:
            return np.asarray(labels == self.positive, dtype=float)
        places = np.searchsorted(self.classes[:-1], labels)
        return np.where(self.classes[places] == labels, places, -1.0)

    def _positive_scores(self, model: Any, rows: Any) -> Floats:
        is_own = np.asarray(model.classes_ == self.positive)
        if hasattr(model, "predict_proba"):
            return np.asarray(np.clip(np.asarray(model.predict_proba(rows), float) @ is_own, 0, 1))
        if self.measure.reads != "rankings" or not hasattr(model, "decision_function"):
            raise InputError(f"For {self.measure.noun}, the estimator needs predict_proba.")
        if len(is_own) > 2 and "ovo" in map(str, model.estimator_.get_params().values()):
            raise InputError('AUC needs a score for each class: use decision_function_shape="ovr".')
        scores = np.asarray(model.decision_function(rows), float)
        return np.asarray((np.outer(scores, [-1, 1]) if scores.ndim == 1 else scores) @ is_own)

    def _bounded(self, columns: dict[str, Any], unit: str, *notes: str) -> ModelCertificate:
        worst = float(bool(self.measure.lower_is_better))
        of_no_rows = replace(
            holdout_certificate(np.zeros(0, bool), self.confidence),
            estimate=worst,
            bound=worst,
            assumptions=(_ASSUMED.format(unit),),
            measure=self.measure.name,
            positive=None if self.positive is None else str(self.positive),
        )
        if not len(columns["truth"]):
            return of_no_rows
        # A mean over classes gives each its share of δ. One that the reserve lacks counts as 0.
        count, absent = len(self.classes), 0
        if isinstance(self.measure, Statistic) and not self.measure.needs_positive:
            absent = count - len(np.unique(columns["truth"]))
        held = 1 - absent / count
        found = certify(
            columns,
            truth="truth",
            column="model",
            group="group" if "group" in columns else None,
            measure=self.measure.name,
            confidence=1 - (1 - self.confidence) * held if absent else self.confidence,
            last_row="example",
        )
        lacking = f"The reserve lacks {counted(absent, 'class', 'classes')}, counted as 0."
        return replace(
            of_no_rows,
            method=found.method,
            n=found.n,
            estimate=found.estimate,
            bound=round_down(found.bound * held) if absent else found.bound,
            vacuous=found.vacuous,
            notes=(FITTED_APART, *notes, *applicable({lacking: absent})),
            digest=found.digest,
            shares=found.shares,
        )
