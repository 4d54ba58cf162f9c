"""Recall, also called sensitivity or the true-positive rate."""

import numpy as np

from bayesbounds.claims.measures.base import Measure
from bayesbounds.claims.measures.class_means import ClassMeans
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.core.arrays import Flags, Floats


class Recall(Measure, ClassMeans):
    """P(flagged | positive)."""

    name = noun = "recall"
    needs_positive = True

    def cells(self, predictions: Predictions) -> Flags:
        return predictions.right_about_positive

    def includes(self, classes: Floats) -> Flags:
        return np.asarray(classes == 1)
