"""Specificity, or the true-negative rate."""

import numpy as np

from bayesbounds.claims.measures.base import Measure
from bayesbounds.claims.measures.class_means import ClassMeans
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.core.arrays import Flags, Floats


class Specificity(Measure, ClassMeans):
    """P(a class other than the positive one is predicted | not positive)."""

    name = noun = "specificity"
    needs_positive = True

    def cells(self, predictions: Predictions) -> Flags:
        return predictions.unless_stray(predictions.right_about_positive)

    def includes(self, classes: Floats) -> Flags:
        return np.asarray(classes == 0)
