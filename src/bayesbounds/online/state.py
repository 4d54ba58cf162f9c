"""The saved state of one or many series. Its size does not grow with the scored rounds."""

from functools import cached_property

import msgspec
import numpy as np

from bayesbounds import storage
from bayesbounds.core.arrays import Floats
from bayesbounds.errors import InputError
from bayesbounds.online.history import History
from bayesbounds.online.learner import Learner
from bayesbounds.online.open_rounds import OpenRounds
from bayesbounds.online.schedule import Rounds
from bayesbounds.online.settings import Recipe
from bayesbounds.storage import documents


class SeriesState(msgspec.Struct, frozen=True, kw_only=True):
    """One learner. Its arrays are little-endian doubles, which JSON holds in base 64.

    Attributes:
        numbers: The vectors and then the scalars, in the order in which the state names them.
        waiting: The rounds not yet learned from: forecasts, outcomes, times and weights.
        unanswered: How many of the last of them an `Aggregator` awaits outcomes for.
        history: The rows that have been counted.
        checksum: Of the learner's numbers.
    """

    issued: int
    numbers: bytes
    waiting: tuple[bytes, bytes, bytes, bytes]
    unanswered: int = 0
    history: History = History()
    checksum: str

    @classmethod
    def of(cls, learner: Learner, history: History = History()) -> SeriesState:  # noqa: B008
        vectors, scalars = learner.saved_numbers()
        numbers, held = np.append(vectors, scalars), learner.waiting
        waiting = [held.forecasts, held.outcomes, np.asarray(held.times), learner.waiting_weights]
        forecasts, outcomes, times, weights = map(_packed, waiting)
        return cls(
            issued=learner.issued,
            numbers=_packed(numbers),
            waiting=(forecasts, outcomes, times, weights),
            history=history,
            checksum=storage.checksum(numbers, *waiting, [learner.issued]),
        )


class AggregatorState(
    storage.Document, frozen=True, kw_only=True, dict=True, tag="bayesbounds.aggregator"
):
    """What `--state` and `Aggregator.save` write. A lone series, or a pool, has the name "".

    Attributes:
        vectors, scalars: The names of each learner's numbers. One that is not here starts afresh.
        tallies: For quantiles, the sums behind the comparison with the median.
        open_rounds: Those that await outcomes. None if the state's writer did not keep them.
    """

    version: int = 2

    settings: Recipe
    experts: tuple[str, ...]
    classes: tuple[str, ...]
    vectors: tuple[str, ...]
    scalars: tuple[str, ...]
    series: dict[str, SeriesState]
    tallies: tuple[float, ...] = ()
    open_rounds: OpenRounds | None = None

    @classmethod
    def of(
        cls,
        learner: Learner,
        classes: tuple[str, ...],
        series: dict[str, SeriesState],
        tallies: tuple[float, ...] = (),
        open_rounds: OpenRounds | None = None,
    ) -> AggregatorState:
        """The state of series whose learners are laid out as this one is."""
        vectors, scalars = learner.saved_names
        return cls(
            settings=learner.settings,
            experts=learner.experts,
            classes=classes,
            vectors=vectors,
            scalars=scalars,
            series=series,
            tallies=tallies,
            open_rounds=open_rounds,
        )

    @property
    def is_untimed(self) -> bool:
        """Whether it has counted rows that had no times."""
        marks = (one.history.bookmark for one in self.series.values())
        return any(mark.whole.rows and mark.last_time is None for mark in marks)

    @property
    def last_time(self) -> float | None:
        """The latest time that it has counted."""
        times = (one.history.bookmark.last_time for one in self.series.values())
        return max((time for time in times if time is not None), default=None)

    def to_json(self) -> str:
        """The state as JSON. It is refused if it would be too large to open again."""
        return self._text

    @cached_property
    def _text(self) -> str:
        text = msgspec.json.format(msgspec.json.encode(self), indent=1)
        if len(text) >= documents.MOST_DOCUMENT_BYTES:
            raise InputError(
                f"The state would take {len(text) >> 20:,} MiB, over the limit of "
                f"{documents.MOST_DOCUMENT_BYTES >> 20} MiB, so nothing was saved. Split the "
                "series among several states, or pass --pool."
            )
        return text.decode()

    def restore(self, name: str, learner: Learner, path: storage.PathLike) -> Learner:
        """Put a series' state into a new learner, and return that."""
        saved, count = self.series[name], len(self.experts)
        with storage.restoring(path):
            numbers = _unpacked(saved.numbers)
            rows = numbers[: len(self.vectors) * count].reshape(-1, count)
            checked = []
            for stored, names, known, own in zip(
                (rows, numbers[rows.size :]),
                (self.vectors, self.scalars),
                learner.saved_names,
                learner.saved_numbers(),
                strict=True,
            ):
                places = [*map({name: at for at, name in enumerate(known)}.__getitem__, names)]
                own[places] = stored
                checked.append(own[sorted(places)])
            waiting = forecasts, outcomes, times, weights = [*map(_unpacked, saved.waiting)]
            held, shape = len(outcomes), learner.waiting.forecasts.shape[1:]
            learner.waiting = Rounds(
                forecasts.reshape(held, *shape), outcomes, times.reshape(2, held)
            )
            learner.waiting_weights = weights.reshape(held, *learner.waiting_weights.shape[1:])
            learner.issued = saved.issued
            checksum = storage.checksum(*checked, *waiting, [saved.issued])
            if checksum != saved.checksum or not 0 <= saved.unanswered <= held:
                raise ValueError("its checksum does not match")
        return learner


def _packed(numbers: Floats) -> bytes:
    return numbers.astype("<f8").tobytes()


def _unpacked(data: bytes) -> Floats:
    return np.frombuffer(data, "<f8").astype(float)
