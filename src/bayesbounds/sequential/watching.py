"""Feed a file or a pipe to a monitor, until a question is settled or the rows end."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.scale import check_levels
from bayesbounds.errors import InputError
from bayesbounds.sequential.feeds import Feed, Source
from bayesbounds.sequential.snapshot import Band, Snapshot
from bayesbounds.storage.resuming import Recorder
from bayesbounds.tables.table import Batch
from bayesbounds.wording import counted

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

    def decision(self, now: Snapshot) -> str | None:
        met, refuted = self.verdicts(now.lower, now.upper)
        return ("met" if met else "refuted" if refuted else "undecided") if self else None


@dataclass
class Watch:
    """One run of the `monitor` command.

    Attributes:
        in_time_order: Whether the user says that a finished file's order is time.
        keep_band: Whether to keep some points of the band, for a plot.
        on_change: Called with what there is to show, after each batch.
    """

    gate: Gate
    state: Path | None
    new_rows: bool
    in_time_order: bool
    seed: int
    keep_band: bool
    on_change: Callable[[object], None]
    _points: list[tuple[Any, ...]] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)

    def run(self, source: Source, options: dict[str, Any]) -> Snapshot:
        saved = self.state if self.state is not None and self.state.exists() else None
        must_search = saved is not None and not self.new_rows
        if must_search:
            self.on_change("Reading to the end, to skip rows that were counted; see --new-rows.")
        self._feed = feed = Feed(source, options, saved, live=not must_search)
        self.monitor, table, seen = feed.monitor, feed.table, 0
        check_levels(self.gate.at_least, self.gate.at_most, self.monitor.streams.bound_scale)
        self._recorder = Recorder(self.monitor.bookmark, table.name, feed.is_keyed)
        if must_search:
            seen = self.monitor.bookmark.seen(table.name, table.map(feed.request, feed.hashes))
        if seen:
            self._notes.append(f"{counted(seen, 'row')} skipped: the state had counted them.")
        if self.gate and not table.live and not self.in_time_order:
            final = self._replay(table.read(feed.request), seen)
        else:
            final = self._follow(seen)
        if not final.n:
            raise InputError(f"{table.name} has no rows.")
        self._save()
        self.final = structs.replace(
            final,
            at_least=self.gate.at_least,
            at_most=self.gate.at_most,
            decision=self.gate.decision(final),
            notes=(*feed.notes(), *self._notes, *final.notes),
        )
        return self.final

    def band(self) -> Band | None:
        """The points that were kept, if any row was new."""
        if not self._points:
            return None
        n, estimate, lower, upper = map(np.concatenate, zip(*self._points, strict=True))
        return Band(n, estimate, lower, upper, self.monitor.names, self.final)

    def _replay(self, batch: Batch, seen: int) -> Snapshot:
        """Decide on a finished file in a random order. The state still takes in every row."""
        unit, arms = self._feed.checked(batch)
        # Each row keeps its draw if the file grows, so that a second run is not a fresh gamble.
        order = seen + np.random.default_rng(self.seed).random(len(batch))[seen:].argsort()
        unit, arms = unit[order], None if arms is None else arms[order]
        used = self._add(unit, arms)
        final = self.monitor.snapshot()
        if len(order):
            self._notes.append(
                f"Replayed {counted(len(order), 'row')} in a random order (seed {self.seed}). If "
                "their order is time, pass --order time."
            )
        if self.state is None:
            return structs.replace(final, finished_file=True)
        self.monitor.add(unit[used:], None if arms is None else arms[used:])
        self._recorder.add(self._feed.hashes(batch), seen)
        return final

    def _follow(self, seen: int) -> Snapshot:
        feed, saved_at = self._feed, time.monotonic()
        kept = self.monitor, self._recorder.bookmark
        try:
            for batch in feed.table.batches(feed.request):
                skip, seen = min(seen, len(batch)), max(0, seen - len(batch))
                unit, arms = feed.checked(batch)
                self.monitor = self.monitor.copy()
                used = self._add(unit[skip:], None if arms is None else arms[skip:])
                if self.state is not None:
                    self._recorder.add(feed.hashes(batch)[: skip + used], skip)
                kept = self.monitor, self._recorder.bookmark
                self.on_change(self.monitor)
                if self.gate and self.gate.decision(self.monitor.snapshot()) != "undecided":
                    break
                if feed.table.live and time.monotonic() - saved_at > _SAVE_SECONDS:
                    self._save()
                    saved_at = time.monotonic()
        except KeyboardInterrupt:
            self.monitor, self._recorder.bookmark = kept
            self._notes.append("Interrupted; the interval holds wherever you stop.")
        return self.monitor.snapshot()

    def _add(self, unit: Floats, arms: Ints | None) -> int:
        """Add rows until the gate is settled, and return how many were used."""
        if not self.gate and not self.keep_band:
            self.monitor.add(unit, arms)
            return len(unit)
        start, size = 0, max(16, _TRACED_CELLS // len(self.monitor.names))
        scale = self.monitor.streams.bound_scale
        best = np.min if scale.best < scale.worst else np.max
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
                kept = np.diff(np.floor(_POINTS_PER_E_FOLD * np.log(band.n)), append=np.inf) > 0
                parts = band.n, band.estimate, band.lower, band.upper
                self._points.append(tuple(part[kept] for part in parts))
            if settled[-1]:
                break
        return start

    def _save(self) -> None:
        if self.state is not None:
            self.monitor.bookmark = self._recorder.bookmark
            self.monitor.save(self.state)
