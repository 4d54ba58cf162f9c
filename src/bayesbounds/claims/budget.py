"""The one place where δ, the chance that a result is false, is shared out."""

import math
from collections.abc import Mapping
from fractions import Fraction

from bayesbounds.core.checks import failure_probability


class Budget:
    """A share of δ. It is either split or spent, and only once, so no share is counted twice.

    By the union bound, claims that each fail with at most their own share hold together with
    probability 1 − δ.

    >>> budget = Budget.of(confidence=0.75)
    >>> parts = budget.split("scores", "slices")
    >>> parts["scores"].spend(), parts["slices"].spend_on_each(4)
    (0.125, 0.03125)
    >>> budget.shares
    {'scores': 0.125, 'slices': 0.125}
    """

    def __init__(self, name: str, delta: float, ledger: dict[str, float]) -> None:
        self._name, self._delta, self._ledger, self._is_used = name, delta, ledger, False

    @classmethod
    def of(cls, confidence: float) -> Budget:
        """All of δ = 1 − confidence."""
        return cls("", failure_probability(confidence), {})

    @property
    def shares(self) -> dict[str, float]:
        """What has been spent from the whole budget, by claim."""
        return dict(self._ledger)

    def split(self, *claims: str) -> dict[str, Budget]:
        """Equal parts, one for each claim."""
        return self.split_by(dict.fromkeys(claims, 1))

    def split_by(self, weights: Mapping[str, float]) -> dict[str, Budget]:
        """Parts in proportion to weights that were fixed before the data."""
        self._use()
        total = sum(map(Fraction, weights.values()), Fraction())
        return {
            claim: Budget(
                f"{self._name}: {claim}" if self._name else claim,
                _part(self._delta, Fraction(weight) / total),
                self._ledger,
            )
            for claim, weight in weights.items()
        }

    def spend(self) -> float:
        """The whole share, for one event."""
        return self.spend_on_each(1)

    def spend_on_each(self, events: int) -> float:
        """The level of each of this many events, which share equally."""
        self._use()
        self._ledger[self._name or "all claims"] = self._delta
        return _part(self._delta, Fraction(1, events))

    def _use(self) -> None:
        if self._is_used:
            raise RuntimeError(f"The share of δ for {self._name or 'all claims'} is already used.")
        self._is_used = True


def _part(delta: float, fraction: Fraction) -> float:
    """δ × fraction, rounded down."""
    exact = Fraction(delta) * fraction
    return float(exact) if float(exact) <= exact else math.nextafter(float(exact), 0)
