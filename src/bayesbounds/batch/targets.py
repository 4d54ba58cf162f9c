"""What a threshold must guarantee, and the search for one that does."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, log_expit

from bayesbounds.batch.flagging import Flagging
from bayesbounds.core.arrays import Floats
from bayesbounds.inequalities.fallback import LOGITS, last_to_pass, precision_weights

_SAMPLE = 100
_STEPS = 1000  # A target that could be tried is found to one part in this many.


@dataclass(frozen=True)
class Target(ABC):
    """One measure of a threshold, on some rows.

    Attributes:
        name: The keyword that asks for it.
        noun: What a report calls it.
        method: The theorem's name in a certificate.
        worst: Its worst value: 0 or 1.
        delta: The chance that the threshold found is not safe.
    """

    name: ClassVar[str]
    noun: ClassVar[str]
    method: ClassVar[str] = "order-statistic"
    worst: ClassVar[float] = 0.0

    rows: Flagging
    delta: float
    score_range: tuple[float, float]

    @abstractmethod
    def threshold(self, level: float) -> float | None:
        """The most useful threshold at which the true measure surely reaches the level, if any."""

    def best_level(self) -> float | None:
        """About the most demanding level that these rows would have met. It is no guarantee."""
        levels = [abs(self.worst * _STEPS - step) / _STEPS for step in range(1, _STEPS)]
        met = bisect_left(levels, True, key=lambda level: self.threshold(level) is None)
        return levels[met - 1] if met else None


class Precision(Target):
    """Precision need not rise with the threshold, so it is tested on a grid fixed beforehand."""

    name = noun = "precision"
    method = "fallback"

    def threshold(self, level: float) -> float | None:
        grid = _grid(*self.score_range)
        passes = self.rows.precision_test(grid, level)
        loosest = last_to_pass(precision_weights(level), self.delta, passes)
        return None if loosest is None else float(grid[loosest])


class Recall(Target):
    name = noun = "recall"

    def threshold(self, level: float) -> float | None:
        score = self.rows.positives.missing_at_most(1 - level, self.delta)
        return None if score == -math.inf else score


class FalsePositiveRate(Target):
    """The mirror of recall. Scores that tie with the order statistic must not be flagged."""

    name, noun, worst = "false_positive_rate", "false-positive rate", 1.0

    def threshold(self, level: float) -> float | None:
        negatives = self.rows.negatives
        score = -negatives.mirrored().missing_at_most(level, self.delta)
        return None if score == math.inf else _just_above(score, negatives.scores)


TARGETS = {target.name: target for target in (Precision, Recall, FalsePositiveRate)}


def _grid(low: float, high: float) -> Floats:
    """`LOGITS` as scores of this range. Single precision holds each, so no cast moves one."""
    if math.isfinite(high - low):
        grid = low + (high - low) * expit(LOGITS)
    elif math.isfinite(low):
        grid = low + np.exp(LOGITS)
    elif math.isfinite(high):
        grid = high + log_expit(LOGITS)
    else:
        grid = LOGITS
    with np.errstate(over="ignore"):
        return np.asarray(grid.astype(np.float32), dtype=float)


def _just_above(score: float, scores: Floats) -> float:
    """The next number in the narrowest float type that the scores could have come from.

    NumPy compares an array in its own type, which would round a wider type's back onto the tie.
    """
    sample = np.append(scores[:: max(len(scores) // _SAMPLE, 1)], score)
    kind: type[np.floating] = np.float64
    with np.errstate(over="ignore"):
        single = sample.astype(np.float32)
        if np.all(sample.astype(np.float16) == sample):
            kind = np.float16
        elif np.all(single == sample) or np.all(single.astype(str).astype(float) == sample):
            kind = np.float32  # Text holds these by their shortest digits.
        return float(np.nextafter(kind(score), kind(math.inf)))
