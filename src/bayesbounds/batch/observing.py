"""From whatever the user passed to checked observations, for every job on a finished table."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bayesbounds.batch import disclosures
from bayesbounds.batch.examples import (
    Block,
    DirectExamples,
    Examples,
    Mergeable,
    RepeatedIdError,
    Tally,
)
from bayesbounds.batch.intake import open_sources
from bayesbounds.batch.measured.scorings import scored
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.sources import Progress, Sources
from bayesbounds.certificate import Account
from bayesbounds.errors import InputError
from bayesbounds.tables.columns.doubts import check_evidence, check_repeats
from bayesbounds.wording import listed

type Work[Total] = Callable[[Block, Tally], Total]


@dataclass(frozen=True)
class Observed[Total]:
    """A table that has been read once, and found to have one reading.

    Attributes:
        settings: The user's, with what the table states filled in.
        examples: The observations, to go over again.
        total: The sum of the job's work over all blocks.
        tally: What was seen and done on the way.
    """

    sources: Sources
    settings: ScoreSettings
    examples: Examples
    total: Total
    tally: Tally

    @property
    def read(self) -> Account:
        rows = self.examples.evidence.rows + self.sources.each[0].scoring.left_out
        return disclosures.account(self.sources, rows)


@contextmanager
def observing[Total: Mergeable](
    scores: Any,
    settings: ScoreSettings,
    work_for: Callable[[tuple[str, ...], ScoreSettings], Work[Total]],
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Observed[Total]]:
    """Stream the rows while keeping their ids; if one repeats, read them again grouped by id.

    `work_for(names, settings)` gives the work to do on each block. Its results must add.
    """
    sources, settings = open_sources(scores, settings, scheduler, progress)
    sources = scored(sources, settings)
    direct = None
    if sources.is_wide and settings.group is None and not settings.needs_every_attempt:
        with suppress(RepeatedIdError):
            direct = _observed(sources, settings, DirectExamples(sources), work_for)
    if direct is not None:
        yield direct
        return
    from bayesbounds.batch.regroup import RegroupedExamples

    with tempfile.TemporaryDirectory(prefix="bayesbounds-") as folder:
        examples = RegroupedExamples(sources, settings, Path(folder))
        if settings.repeats is None:
            check_repeats(sources.witnesses, examples.evidence)
        observed = _observed(sources, settings, examples, work_for)
        observed.tally.totals, observed.tally.noted = examples.totals, examples.noted
        disclosures.check_repeats(settings, examples.names, observed.tally)
        yield observed


@dataclass(frozen=True)
class _Tallied[Total: Mergeable]:
    total: Total
    tally: Tally

    def __add__(self, other: _Tallied[Total]) -> _Tallied[Total]:
        return _Tallied(self.total + other.total, self.tally + other.tally)


def _observed[Total: Mergeable](
    sources: Sources,
    settings: ScoreSettings,
    examples: Examples,
    work_for: Callable[[tuple[str, ...], ScoreSettings], Work[Total]],
) -> Observed[Total]:
    found = None
    if examples.names:
        work = work_for(examples.names, settings)
        found = examples.fold(lambda block, tally: _Tallied(work(block, tally), tally))
    if found is not None:
        disclosures.check_shared(examples.names, found.tally)
    tables = listed(source.table.name for source in sources.each)
    if found is None or not found.tally.examples:
        raise InputError(f"{tables} has no {'scored ' if settings.skip_unscored else ''}examples.")
    if found.tally.unscored >= found.tally.examples and not settings.skips_unscored:
        raise InputError(f"Every score in {tables} is missing.")
    check_evidence(sources.witnesses, examples.evidence, settings.scale)
    return Observed(sources, settings, examples, found.total, found.tally)
