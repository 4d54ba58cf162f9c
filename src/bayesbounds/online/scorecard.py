"""How one series has gone: its losses, its regret and the bound on it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import Weights, distribution
from bayesbounds.online.learner import Learner


class Regret(NamedTuple):
    """A total regret, and its proven bound."""

    regret: float
    bound: float


class Scorecard:
    """A series' results over all rounds with an outcome, those of a resumed state included.

    Attributes:
        rounds: The number of those rounds.
        total_loss: The combined forecast's loss over them.
        loss: The same for a round, on average.
        average_loss: The mean loss of the plain average of the forecasts.
    """

    def __init__(self, learner: Learner) -> None:
        self.learner = learner.flushed()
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
    def best_expert(self) -> str:
        """The expert with the least loss; with gaps, the one that the regret is largest against."""
        return self.learner.experts[self._best]

    @property
    def regret(self) -> float:
        """The total loss less the best expert's, over the rounds in which that expert spoke."""
        return self._against_best.regret

    @property
    def regret_bound(self) -> float:
        """The proven bound on `regret`."""
        return self._against_best.bound

    @cached_property
    def next_weights(self) -> dict[str, float]:
        """The weights once every outcome so far is learned from."""
        return dict(zip(self.learner.experts, self.learner.weights().tolist(), strict=True))

    def regret_against(self, q: Weights) -> Regret:
        """The regret against the experts' losses averaged under q, and its bound.

        q has weights in order or by name; an expert that is not named gets none.
        """
        if hasattr(q, "items"):
            q = dict.fromkeys(self.learner.experts, 0.0) | {str(k): v for k, v in q.items()}
        return self._against(distribution("q", q, self.learner.experts))

    def _against(self, q: Floats) -> Regret:
        regret = -np.inf if q @ self._ruined else float(q @ self._ledger.vectors["regret"])
        return Regret(regret, self.learner.regret_bound(q))

    @cached_property
    def _best(self) -> int:
        regrets = np.where(
            self._ruined | (self._spoke == 0), -np.inf, self._ledger.vectors["regret"]
        )
        return min(
            np.flatnonzero(regrets == regrets.max()).tolist(), key=self.learner.experts.__getitem__
        )

    @cached_property
    def _against_best(self) -> Regret:
        return self._against(np.asarray(np.arange(len(self._spoke)) == self._best, dtype=float))
