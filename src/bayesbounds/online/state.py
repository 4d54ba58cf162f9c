"""The saved state of one or many series. Its size does not grow with the rounds."""

from typing import Any

import msgspec
import numpy as np

from bayesbounds import storage
from bayesbounds.core.arrays import Floats
from bayesbounds.online.custom import CustomLoss
from bayesbounds.online.learner import Learner, Rounds
from bayesbounds.online.settings import Settings
from bayesbounds.storage.resuming import Bookmark

type _Numbers = list[float | None]


class SeriesState(msgspec.Struct, frozen=True, kw_only=True):
    """One series' learner, by the names that its rule and the ledger give their numbers.

    Attributes:
        waiting: The rounds not yet learned from: forecasts, outcomes, times and weights, flat.
        unanswered: How many of the last of them an `Aggregator` awaits outcomes for.
        last_time: The time of the last row counted, and whether any two rows have shared a time.
        checksum: Of the learner's numbers.
    """

    issued: int
    vectors: dict[str, list[float]]
    scalars: dict[str, float]
    waiting: tuple[_Numbers, _Numbers, _Numbers, _Numbers]
    unanswered: int = 0
    bookmark: Bookmark = Bookmark()
    last_time: tuple[float, bool] | None = None
    checksum: str

    @classmethod
    def of(cls, learner: Learner) -> SeriesState:
        vectors, scalars = learner.named_state()
        flat: list[Any] = [array.ravel().tolist() for array in _waiting_arrays(learner)]
        return cls(
            issued=learner.issued,
            vectors={name: row.tolist() for name, row in vectors.items()},
            scalars={name: float(cell[0]) for name, cell in scalars.items()},
            waiting=(flat[0], flat[1], flat[2], flat[3]),
            checksum=_checksum(learner),
        )

    def restore(self, learner: Learner) -> None:
        """Put this state into a new learner."""
        vectors, scalars = learner.named_state()
        for name, row in vectors.items():
            row[:] = self.vectors[name]
        for name, cell in scalars.items():
            cell[:] = self.scalars[name]
        forecasts, outcomes, times, weights = (np.array(part, float) for part in self.waiting)
        count, shape = len(outcomes), learner.waiting.forecasts.shape[1:]
        learner.waiting = Rounds(
            forecasts.reshape(count, *shape), outcomes, times.reshape(2, count)
        )
        learner.waiting_weights = weights.reshape(count, *learner.waiting_weights.shape[1:])
        learner.issued = self.issued
        if _checksum(learner) != self.checksum or not 0 <= self.unanswered <= count:
            raise ValueError("its checksum does not match")


class AggregatorState(storage.Document, frozen=True, kw_only=True, tag="bayesbounds.aggregator"):
    """What `--state` and `Aggregator.save` write. A lone series has the name ""."""

    settings: Settings
    experts: tuple[str, ...]
    classes: tuple[str, ...]
    series: dict[str, SeriesState]

    def learner(self, name: str, custom: CustomLoss | None, path: storage.PathLike) -> Learner:
        """A learner for this series, where it left off or else new."""
        with storage.restoring(path):
            learner = Learner(self.settings, self.experts, max(len(self.classes), 1), custom)
            if name in self.series:
                self.series[name].restore(learner)
        return learner


def _waiting_arrays(learner: Learner) -> list[Floats]:
    waiting = learner.waiting
    return [waiting.forecasts, waiting.outcomes, np.asarray(waiting.times), learner.waiting_weights]


def _checksum(learner: Learner) -> str:
    vectors, scalars = learner.named_state()
    return storage.checksum(
        *vectors.values(), *scalars.values(), *_waiting_arrays(learner), [learner.issued]
    )
