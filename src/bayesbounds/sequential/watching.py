"""Feed a file or a pipe to a monitor, until a question is settled or the rows end."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds import storage
from bayesbounds.bookmark import Trace
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.digest import Hashes, cell_sums, column_keys, mix
from bayesbounds.errors import InputError, listed
from bayesbounds.reports.numbers import counted
from bayesbounds.sequential.monitoring import Monitor
from bayesbounds.sequential.snapshot import Band, Snapshot
from bayesbounds.tables import roles
from bayesbounds.tables.layout import check_direction, score_layout
from bayesbounds.tables.opening import open_table
from bayesbounds.tables.options import ReadOptions
from bayesbounds.tables.table import Batch, Request, Table

_TRACED_CELLS = 2**14
_SAVE_SECONDS = 1.0
_POINTS_PER_E_FOLD = 60


@dataclass(frozen=True)
class Gate:
    """A question about the best true value."""

    at_least: float | None
    at_most: float | None

    def __bool__(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    def verdicts(self, lower: Any, upper: Any) -> tuple[Flags, Flags]:
        """Whether it is met, and whether it is refuted."""
        least = -np.inf if self.at_least is None else self.at_least
        most = np.inf if self.at_most is None else self.at_most
        return (lower >= least) & (upper <= most), (upper < least) | (lower > most)


@dataclass(frozen=True)
class Source:
    """Where the rows come from, and which of their columns to use."""

    path: str
    columns: tuple[str, ...]
    arm: str | None
    ids: tuple[str, ...]
    ignore: tuple[str, ...]
    reading: ReadOptions


@dataclass
class Watch:
    """One run of the `monitor` command.

    Attributes:
        in_time_order: Whether the user says that a finished file's order is time.
        keep_band: Whether to keep some points of the band, for a plot.
        on_change: Called with the monitor after each batch.
    """

    gate: Gate
    state: Path | None
    new_rows: bool
    in_time_order: bool
    seed: int
    keep_band: bool
    on_change: Callable[[Monitor], None] | None = None
    _points: list[tuple[Any, ...]] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)

    def run(self, source: Source, options: dict[str, Any]) -> Snapshot:
        resuming = self.state is not None and self.state.exists()
        # To tell which rows a state has seen, the whole input is needed first.
        table = open_table(
            source.path, "values", source.reading, live=self.new_rows or not resuming
        )
        self._open(table, source, options, resuming)
        seen = 0
        if resuming and not self.new_rows:
            seen = self.monitor.bookmark.seen(table.name, table.map(self._request, self._hashes))
            self._notes += [f"{counted(seen, 'row')} skipped: the state had counted them."] * (
                seen > 0
            )
        if self.gate and not table.live and not self.in_time_order:
            final = self._replay(table.read(self._request), seen)
        else:
            final = self._follow(table, seen)
        if not final.n:
            raise InputError(f"{table.name} has no rows.")
        self._save()
        met, refuted = self.gate.verdicts(final.lower, final.upper)
        self.final = structs.replace(
            final,
            at_least=self.gate.at_least,
            at_most=self.gate.at_most,
            decision=None
            if not self.gate
            else "met"
            if met
            else "refuted"
            if refuted
            else "undecided",
            notes=tuple(dict.fromkeys(self._notes)),
        )
        return self.final

    def band(self) -> Band:
        """The points that were kept."""
        if not self._points:
            raise InputError("There are no new rows to plot.")
        n, estimate, lower, upper = map(np.concatenate, zip(*self._points, strict=True))
        return Band(n, estimate, lower, upper, self.monitor.names, self.final)

    def _open(self, table: Table, source: Source, options: dict[str, Any], resuming: bool) -> None:
        self._arm = None if source.arm is None else table.find(source.arm, "--arm")
        if (self._arm is None) != (options["arms"] is None):
            raise InputError("--arm COLUMN and --arms NAME=PROBABILITY,… go together.")
        chosen = tuple(table.find(name, "--column") for name in source.columns)
        reserved = [*(table.find(name, "--ignore") for name in source.ignore), self._arm or ""]
        metric = source.reading.metric or next(iter(chosen), None)
        layout = score_layout(
            table, source.ids, None, metric, reserved, single=self._arm is not None
        )
        scores = chosen or layout.scores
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
        if resuming and self.state is not None:
            saved = Monitor.load(self.state)
            storage.check_same_settings(self.state, saved.settings, self.monitor.settings)
            if (
                set(saved.streams.names) != set(self.monitor.streams.names)
                and len(scores) * len(saved.streams.names) > 1
            ):
                raise InputError(
                    f"{self.state} tracks other columns: {listed(saved.streams.names)}."
                )
            self.monitor, scores = saved, saved.streams.names if len(scores) > 1 else scores
        self._earlier, self._read, self._saved_at = self.monitor.bookmark, Trace(), time.monotonic()
        self._ids, self._model = layout.ids, layout.model
        clock = table.named(roles.TIME_NAMES)[:1] if self.state is not None else []
        text = (*layout.ids, *filter(None, (self._arm, layout.model)), *clock)
        percent_of = self.monitor.streams.scale.percent_of
        self._request = Request(scores, text, next(iter(layout.ids), None), percent_of=percent_of)
        unused = [column for column in table.columns if column not in {*scores, self._arm}]
        self._notes += [*table.notes, *[f"Not monitored: {listed(unused)}."] * bool(unused)]

    def _replay(self, batch: Batch, seen: int) -> Snapshot:
        """Decide on a finished file in a random order. The state still takes in every row."""
        unit, arms = self._checked(batch)
        order = seen + np.random.default_rng(self.seed).permutation(len(batch) - seen)
        unit, arms = unit[order], None if arms is None else arms[order]
        used = self._feed(unit, arms)
        final = self.monitor.snapshot()
        self._notes.append(
            f"The file's {counted(len(order), 'row')} were replayed in a random order (seed "
            f"{self.seed}). If their order is time, pass --order time."
        )
        if self.state is not None:
            self.monitor.add(unit[used:], None if arms is None else arms[used:])
            self._mark(batch, seen)
        return final

    def _follow(self, table: Table, seen: int) -> Snapshot:
        try:
            for batch, skip in self._unseen(table, seen):
                unit, arms = self._checked(batch)
                before, self.monitor = self.monitor, self.monitor.copy()
                try:
                    used = self._feed(unit[skip:], None if arms is None else arms[skip:])
                    self._mark(batch.take(slice(skip + used)), skip)
                except KeyboardInterrupt:
                    self.monitor = before
                    raise
                if self.on_change is not None:
                    self.on_change(self.monitor)
                if self._is_settled():
                    break
                if table.live and time.monotonic() - self._saved_at > _SAVE_SECONDS:
                    self._save()
        except KeyboardInterrupt:
            self._notes.append("Interrupted; the interval holds wherever you stop.")
        return self.monitor.snapshot()

    def _unseen(self, table: Table, seen: int) -> Iterator[tuple[Batch, int]]:
        for batch in table.batches(self._request):
            yield batch, min(seen, len(batch))
            seen = max(0, seen - len(batch))

    def _checked(self, batch: Batch) -> tuple[Floats, Ints | None]:
        if self._ids:
            ids = batch.hashes(self._ids)
            order = np.argsort(ids, kind="stable")
            for row in order[1:][np.diff(ids[order]) == 0][:1]:
                raise InputError(
                    f"{batch.place(row, self._ids[-1])} repeats an earlier id, and repeats are not "
                    "independent. Use certify, which averages them; or, if this column does not "
                    "name examples, --ignore it."
                )
        self._notes += ["Totals rows were left out."] * bool(batch.totals)
        return self.monitor.checked(
            batch, None if self._arm is None else batch.text[self._arm].to_pylist()
        )

    def _feed(self, unit: Floats, arms: Ints | None) -> int:
        """Add rows until the gate is settled, and return how many were used."""
        if not self.gate and not self.keep_band:
            self.monitor.add(unit, arms)
            return len(unit)
        start, size = 0, max(16, _TRACED_CELLS // len(self.monitor.names))
        best = (
            np.min
            if self.monitor.streams.bound_scale.best == self.monitor.streams.bound_scale.low
            else np.max
        )
        while start < len(unit):
            trial, rows = self.monitor.copy(), slice(start, start + size)
            band = trial.add_traced(unit[rows], None if arms is None else arms[rows])
            ends = (best(end.reshape(len(band.n), -1), axis=1) for end in (band.lower, band.upper))
            settled = np.logical_or(*self.gate.verdicts(*ends)) & bool(self.gate)
            if settled[:-1].any():
                size = int(settled.argmax()) + 1
                continue
            self.monitor, start = trial, start + len(band.n)
            if self.keep_band:
                kept = np.diff(np.floor(_POINTS_PER_E_FOLD * np.log([*band.n, band.n[-1] + 1]))) > 0
                kept[-1] = True
                self._points.append(
                    tuple(a[kept] for a in (band.n, band.estimate, band.lower, band.upper))
                )
            if settled[-1]:
                break
        return start

    def _is_settled(self) -> bool:
        now = self.monitor.snapshot() if self.gate else None
        return now is not None and any(self.gate.verdicts(now.lower, now.upper))

    def _hashes(self, batch: Batch) -> Hashes:
        from bayesbounds.tables.arrow import hash_text

        total = cell_sums(batch.numbers, column_keys(batch.columns))
        for text in batch.text.values():
            total = mix(total) + hash_text(text)
        return mix(total)

    def _mark(self, batch: Batch, skip: int) -> None:
        if self.state is not None:
            hashes = self._hashes(batch)
            self._read = self._read.extended(hashes)
            self.monitor.bookmark = self.monitor.bookmark.after(
                self._read, hashes[skip:], self._earlier
            )

    def _save(self) -> None:
        if self.state is not None:
            self.monitor.save(self.state)
            self._saved_at = time.monotonic()
