"""Rounds, and the order in which they are issued and learned from."""

from dataclasses import dataclass

import numpy as np

from bayesbounds.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Rounds:
    """Rounds in the order of issue.

    Attributes:
        forecasts: Rounds × classes × experts, NaN where an expert is absent.
        outcomes: NaN where there is none.
        times: 2 × rounds: when each is issued, and when its outcome may be used. None means that
            each outcome may be used at once.
    """

    forecasts: Floats
    outcomes: Floats
    times: Floats | None = None

    def __len__(self) -> int:
        return len(self.outcomes)

    def __getitem__(self, rows: Ints | slice) -> Rounds:
        return Rounds(
            self.forecasts[rows],
            self.outcomes[rows],
            None if self.times is None else self.times[:, rows],
        )


def joined(first: Rounds, second: Rounds) -> Rounds:
    if not len(first) or first.times is None or second.times is None:
        return second
    return Rounds(
        np.concatenate([first.forecasts, second.forecasts]),
        np.concatenate([first.outcomes, second.outcomes]),
        np.hstack([first.times, second.times]),
    )


def schedule(rounds: Rounds, held: int, until: float) -> tuple[Ints, int, Ints]:
    """The driver's steps, the size of ring that they need, and the rows left waiting."""
    issued_at, due = np.asarray(rounds.times)
    count = len(rounds)
    order = np.argsort(due, kind="stable")
    before = held + np.searchsorted(issued_at[held:], due[order])  # The first row that may use it.
    learned = (before < count) | (due[order] <= until)
    places = np.concatenate([2 * before[learned], 2 * np.arange(held, count) + 1])
    steps = np.concatenate([~order[learned], np.arange(held, count)])
    span = max(held, 1, int((before - order).max(initial=0)))
    return steps[np.argsort(places, kind="stable")], span, np.sort(order[~learned])
