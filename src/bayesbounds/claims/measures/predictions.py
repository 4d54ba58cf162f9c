"""Predictions beside their truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.tables.labels import Classes


@dataclass(frozen=True)
class Predictions:
    """Some rows of predictions, as the codes of `Classes`.

    Attributes:
        values: Rows × candidates: a label's code or a probability, and NaN where it is missing.
        truth: Rows × 1.
        is_probability: For each candidate, whether its values are probabilities of the positive
            label. Those at or above ½ flag the row.
        is_stray: Which values are there, but are neither a class nor a probability. None if none.
    """

    values: Floats
    truth: Floats
    classes: Classes
    is_probability: Flags
    is_stray: Flags | None = None

    @cached_property
    def is_positive(self) -> Flags:
        return np.asarray(self.truth == self.classes.positive_code)

    @cached_property
    def flagged(self) -> Flags:
        """Where the positive label is predicted."""
        if not self.is_probability.any():
            return np.asarray(self.values == self.classes.positive_code)
        flagged = self.values >= 0.5
        if not self.is_probability.all():
            flagged = np.where(
                self.is_probability, flagged, self.values == self.classes.positive_code
            )
        return self.unless_stray(flagged)

    @cached_property
    def right_about_positive(self) -> Flags:
        """Where a row is flagged if and only if it is positive."""
        return np.asarray(self.flagged == self.is_positive)

    @cached_property
    def right(self) -> Flags:
        """Where the prediction is the truth. Probabilities need a truth of two classes."""
        if not self.is_probability.any():
            return np.asarray(self.values == self.truth)
        return self.unless_stray(self.right_about_positive)

    @property
    def truth_places(self) -> Floats:
        """Each row's class, numbered from 0."""
        return self.classes.places(self.truth).astype(float)

    @property
    def places(self) -> Ints:
        """Each predicted class, numbered from 0, and −1 for a prediction that is in none."""
        if not self.is_probability.any():
            return self.classes.places(self.values)
        positive = self.classes.positive_code
        negative = next((code for code in self.classes.names if code != positive), np.nan)
        if_flagged, otherwise = self.classes.places(np.array([positive, negative]))
        places = otherwise + (if_flagged - otherwise) * self.flagged
        return np.asarray(places if self.is_stray is None else np.where(self.is_stray, -1, places))

    def unless_stray(self, flags: Flags) -> Flags:
        return flags if self.is_stray is None else flags & ~self.is_stray
