"""How one series has gone: its losses, its regret and the bound on it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import Weights, distribution
from bayesbounds.online.learner import Learner

_HANDFUL = 20


class Regret(NamedTuple):
    """A total regret, and its bound."""

    regret: float
    bound: float


def total_realised(parts: list[float | None]) -> float | None:
    """The realised part of a sum of bounds."""
    measured = [part for part in parts if part is not None]
    return sum(measured) if measured else None


class Scorecard:
    """A series' results over all rounds with an outcome, those of a resumed state included.

    Attributes:
        rounds: The number of those rounds.
        total_loss: The combined forecast's loss over them.
        loss: The same for a round, on average.
        average_loss: The mean loss of the plain average of the forecasts.
    """

    def __init__(self, learner: Learner) -> None:
        self.learner, self._has_waited = learner.flushed(), len(learner.waiting) > 0
        self._ledger = self.learner.ledger()
        scalars = self._ledger.scalars
        self.rounds, self.total_loss = int(scalars["rounds"]), scalars["loss"]
        self.loss = self.total_loss / max(self.rounds, 1)
        self.average_loss = scalars["average_loss"] / max(self.rounds, 1)
        self._spoke = self.rounds - self._ledger.vectors["missed_rounds"]
        self._ruined = self._ledger.vectors["ruined"] > 0

    @property
    def has_gaps(self) -> bool:
        return bool(np.any(self._spoke < self.rounds))

    @property
    def expert_losses(self) -> dict[str, float]:
        """Each expert's mean loss over the rounds in which it spoke, if it ever did."""
        means = np.where(
            self._ruined, np.inf, self._ledger.vectors["loss"] / np.maximum(self._spoke, 1)
        )
        pairs = zip(self.learner.experts, means.tolist(), self._spoke, strict=True)
        return {name: mean for name, mean, spoke in pairs if spoke}

    @property
    def expert_rounds(self) -> dict[str, int]:
        """In how many of the rounds each expert spoke."""
        return dict(zip(self.learner.experts, map(int, self._spoke), strict=True))

    @property
    def combined_losses(self) -> dict[str, float]:
        """The combined forecast's mean loss over each expert's own rounds, if it has any."""
        vectors = self._ledger.vectors
        means = (vectors["loss"] + vectors["regret"]) / np.maximum(self._spoke, 1)
        pairs = zip(self.learner.experts, means.tolist(), self._spoke, strict=True)
        return {name: mean for name, mean, spoke in pairs if spoke}

    @property
    def best_expert(self) -> str:
        """The expert with the least loss.

        With gaps, it is the one that the regret is largest against, on that expert's own rounds,
        among those that spoke in more than a handful.
        """
        return self.learner.experts[self._best]

    @property
    def regret(self) -> float:
        """The total loss less the best expert's, over the rounds in which that expert spoke."""
        return self._against_best.regret

    @property
    def regret_bound(self) -> float:
        """The bound on `regret`."""
        return self._against_best.bound

    @property
    def realised(self) -> float | None:
        """The part of `regret_bound` that was measured on this run; None if all is proven."""
        return self._realised(self._on_best)

    def realised_against(self, q: Weights) -> float | None:
        """The same part of the bound that `regret_against` gives."""
        return self._realised(self._distribution(q))

    def _realised(self, q: Floats) -> float | None:
        """`auto`'s proof leaves out gaps, and the other rules' leave out late outcomes."""
        part, settings = self.learner.realised(q), self.learner.settings
        if settings.rule == "auto":
            return part if q @ (self._spoke < self.rounds) else None
        is_measured = self._has_waited or settings.delay or settings.rule == "bayes-linear"
        return part if is_measured or part > 1e-9 * self.learner.regret_bound(q) else None

    @cached_property
    def next_weights(self) -> dict[str, float]:
        """The weights once every outcome so far is learned from."""
        return dict(zip(self.learner.experts, self.learner.weights().tolist(), strict=True))

    def regret_against(self, q: Weights) -> Regret:
        """The regret against the experts' losses averaged under q, and its bound.

        q has weights in order or by name; an expert that is not named gets none.
        """
        return self._against(self._distribution(q))

    def _distribution(self, q: Weights) -> Floats:
        if hasattr(q, "items"):
            q = dict.fromkeys(self.learner.experts, 0.0) | {str(k): v for k, v in q.items()}
        elif self.learner.settings.has_median and np.size(q) == len(self.learner.experts) - 1:
            q = np.append(q, 0.0)
        return distribution("q", q, self.learner.experts)

    def _against(self, q: Floats) -> Regret:
        regret = -np.inf if q @ self._ruined else float(q @ self._ledger.vectors["regret"])
        return Regret(regret, self.learner.regret_bound(q))

    @cached_property
    def _best(self) -> int:
        most = self._spoke[~self._ruined].max(initial=0)
        enough = max(min(most / 2, max(_HANDFUL, most / 10)), 1)
        regrets = np.where(
            self._ruined | (self._spoke < enough), -np.inf, self._ledger.vectors["regret"]
        )
        return min(
            np.flatnonzero(regrets == regrets.max()).tolist(), key=self.learner.experts.__getitem__
        )

    @cached_property
    def _against_best(self) -> Regret:
        return self._against(self._on_best)

    @property
    def _on_best(self) -> Floats:
        return np.asarray(np.arange(len(self._spoke)) == self._best, dtype=float)
