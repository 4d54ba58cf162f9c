"""Balanced accuracy."""

from bayesbounds.claims.measures.base import Measure
from bayesbounds.claims.measures.class_means import ClassMeans
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.core.arrays import Floats


class BalancedAccuracy(Measure, ClassMeans):
    """The average of the recalls of the classes that the truth holds."""

    name, noun = "balanced-accuracy", "balanced accuracy"

    def beside(self, predictions: Predictions) -> Floats:
        return predictions.truth_places
