"""All that a monitor remembers, and the file that holds it."""

from dataclasses import dataclass, field

from msgspec import structs

from bayesbounds import storage
from bayesbounds.core.checks import whole_number
from bayesbounds.sequential.counted import Counted, Inputs
from bayesbounds.sequential.sequence import ConfidenceSequence
from bayesbounds.sequential.settings import MonitorSettings
from bayesbounds.sequential.snapshot import Settled
from bayesbounds.sequential.split_test import FailedSplit
from bayesbounds.storage.id_files import DocumentWithIds, load_with_ids, save_with_ids


class MonitorState(DocumentWithIds, frozen=True, kw_only=True, tag="bayesbounds.monitor"):
    """What `--state` and `Monitor.save` write. Only its ids grow with the number of rows.

    Attributes:
        names: The candidates, or the arms.
        metrics: With arms, the names of each row's rewards.
    """

    version: int = 2

    settings: MonitorSettings
    names: tuple[str, ...]
    metrics: tuple[str, ...]
    n: int
    wealth: list[list[float]]
    sums: list[float]
    checksum: str
    inputs: Inputs
    failed_split: FailedSplit | None = None
    first_settled: Settled | None = None


@dataclass(frozen=True)
class Progress:
    """A confidence sequence, with the rows that it has counted."""

    sequence: ConfidenceSequence
    counted: Counted = field(default_factory=Counted)
    first_settled: Settled | None = None

    def save(self, path: storage.PathLike) -> None:
        sequence, bets = self.sequence, self.sequence.bets
        state = MonitorState(
            settings=sequence.settings,
            names=bets.candidates,
            metrics=() if sequence.settings.arms is None else bets.columns,
            n=sequence.n,
            wealth=sequence.wealth.tolist(),
            sums=sequence.sums.tolist(),
            checksum=_checksum(sequence),
            inputs=self.counted.inputs,
            failed_split=sequence.failed_split,
            first_settled=self.first_settled,
        )
        save_with_ids(path, state, self.counted.ids)

    @classmethod
    def load(cls, path: storage.PathLike) -> Progress:
        state, ids = load_with_ids(path, MonitorState)
        with storage.restoring(path):
            settings = state.settings
            if settings.arms is not None:  # A JSON tool may have sorted them.
                arms = {name: settings.arms[name] for name in state.names}
                settings = structs.replace(settings, arms=arms)
            sequence = ConfidenceSequence(settings, state.metrics or state.names)
            sequence.wealth[:], sequence.sums[:] = state.wealth, state.sums
            sequence.n, sequence.failed_split = whole_number("n", state.n), state.failed_split
            if _checksum(sequence) != state.checksum:
                raise ValueError("its checksum does not match")
            sequence.test_split_now()  # Version 1 kept no flag.
        return cls(sequence, Counted(state.inputs, ids), state.first_settled)


def _checksum(sequence: ConfidenceSequence) -> str:
    numbers = [sequence.n, *sequence.settings.score_range]
    return storage.checksum(sequence.wealth, sequence.sums, numbers)
