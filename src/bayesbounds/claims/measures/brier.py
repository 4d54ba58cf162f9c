"""The Brier score."""

import numpy as np

from bayesbounds.claims.measures.base import Measure
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.core.arrays import Floats


class Brier(Measure):
    """E[(p − y)²], for a probability p of the positive label and y = 1 on a positive row."""

    name, noun = "brier", "Brier score"
    reads = "probabilities"
    lower_is_better = True
    needs_positive = True

    def cells(self, predictions: Predictions) -> Floats:
        errors: Floats = predictions.values - predictions.is_positive.astype(float)
        return np.square(errors, out=errors)
