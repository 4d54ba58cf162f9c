"""Accuracy."""

from bayesbounds.claims.measures.base import Measure


class Accuracy(Measure):
    """P(the prediction is the truth): the mean of a score that is 1 or 0."""

    name = noun = "accuracy"
