"""A file or a pipe as rows for a monitor."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesbounds import storage
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.digest import Hashes, cell_sums, column_keys, mix
from bayesbounds.errors import InputError
from bayesbounds.sequential.monitoring import Monitor
from bayesbounds.tables import names as roles
from bayesbounds.tables.arrow import hash_text
from bayesbounds.tables.columns.layout import check_direction, score_layout
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Request
from bayesbounds.wording import applicable, counted, listed


@dataclass(frozen=True)
class Source:
    """Where the rows come from, and which of their columns to use."""

    path: str
    columns: tuple[str, ...]
    arm: str | None
    ids: tuple[str, ...]
    ignore: tuple[str, ...]
    reading: ReadOptions


class Feed:
    """A table's columns matched to a monitor, which is new or resumed from `saved`."""

    def __init__(
        self, source: Source, options: dict[str, Any], saved: storage.PathLike | None, live: bool
    ) -> None:
        self.table = table = open_table(source.path, "values", source.reading, live)
        self._arm = None if source.arm is None else table.find(source.arm, "--arm")
        if (self._arm is None) != (options["arms"] is None):
            raise InputError("--arm COLUMN and --arms NAME=PROBABILITY,… go together.")
        rival = (
            [options["baseline"]]
            if source.columns and options["baseline"] and not self._arm
            else []
        )
        chosen = tuple(
            dict.fromkeys(table.find(name, "--column") for name in (*source.columns, *rival))
        )
        reserved = [*(table.find(name, "--ignore") for name in source.ignore), self._arm or ""]
        metric = source.reading.metric or next(iter(chosen), None)
        layout = score_layout(table, source.ids, None, metric, reserved, self._arm is not None)
        scores, self._ids = chosen or layout.scores, layout.ids
        if layout.model is not None and len(set(table.head[layout.model])) > 1:
            raise InputError(
                f"{table.name} has a row for each model, but monitor needs a column for each. "
                "Pivot it, or use certify; if the models are arms drawn at random, use --arm."
            )
        if options["lower_is_better"] is None:
            if table.lower_is_better is None and (len(scores) > 1 or self._arm):
                check_direction(scores)
            options = options | {"lower_is_better": bool(table.lower_is_better)}
        self.monitor = Monitor(candidates=scores, **options)
        if saved is not None:
            self.monitor = _resumed(saved, self.monitor)
            scores = self.monitor.streams.names if len(scores) > 1 else scores
        keys = (*layout.ids, *table.named(roles.TIME_NAMES)[:1])
        self.is_keyed = bool(keys)
        text = (*keys, *filter(None, (self._arm, layout.model)))
        percent_of = self.monitor.streams.scale.percent_of
        self.request = Request(scores, text, next(iter(layout.ids), None), percent_of=percent_of)
        self._totals = self._missing = 0

    def checked(self, batch: Batch) -> tuple[Floats, Ints | None]:
        """As `Streams.checked`. An id must not repeat within the batch."""
        if self._ids:
            ids = batch.hashes(self._ids)
            order = np.argsort(ids, kind="stable")
            for row in order[1:][np.diff(ids[order]) == 0][:1]:
                raise InputError(
                    f"{batch.place(row, self._ids[-1])} repeats an earlier id, and repeats are not "
                    "independent. Use certify, which averages them; or, if this column does not "
                    "name examples, --ignore it."
                )
        arms = None if self._arm is None else batch.text[self._arm].to_pylist()
        unit, indices = self.monitor.streams.checked(batch, arms)
        self._totals += batch.totals
        self._missing += (
            int(np.isnan(unit).sum()) if self.monitor.settings.missing == "worst" else 0
        )
        return unit, indices

    def hashes(self, batch: Batch) -> Hashes:
        total = cell_sums(batch.numbers, column_keys(batch.columns))
        for text in batch.text.values():
            total = mix(total) + hash_text(text)
        return mix(total)

    def notes(self) -> tuple[str, ...]:
        used = {*self.request.numbers, self._arm}
        unused = [column for column in self.table.columns if column not in used]
        said = {
            f"{counted(self._missing, 'missing score')} among the rows read.": self._missing,
            f"{counted(self._totals, 'totals row')} left out.": self._totals,
            f"Not monitored: {listed(unused)}.": unused,
        }
        return (*self.table.notes, *applicable(said))


def _resumed(path: storage.PathLike, wanted: Monitor) -> Monitor:
    saved = Monitor.load(path)
    storage.check_same_settings(path, saved.settings, wanted.settings)
    names, own = saved.streams.names, wanted.streams.names
    if set(names) != set(own) and not len(names) == len(own) == 1:
        raise InputError(f"{path} tracks other columns: {listed(names)}.")
    return saved
