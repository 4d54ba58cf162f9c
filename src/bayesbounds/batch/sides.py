"""The two runs of a comparison, from one source that holds both or from a source for each."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from bayesbounds.batch.intake import open_sources, run_names
from bayesbounds.batch.picking import (
    SIDES,
    candidates_in,
    holdings_of,
    narrowed,
    pick_both,
    pick_one,
)
from bayesbounds.batch.settings import CompareSettings
from bayesbounds.batch.sources import Progress, Settled, Sources
from bayesbounds.errors import InputError
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.columns.scores import check_same_measure
from bayesbounds.tables.columns.unscored import check_no_runs_in
from bayesbounds.tables.opening import is_dask_frame, is_frame, is_path, open_tables
from bayesbounds.tables.table import Table

_ID = "example"


@dataclass(frozen=True)
class Pair:
    """Sources that hold just two candidates, and the settings with what those sources state."""

    sources: Sources
    settings: CompareSettings
    old: str
    new: str


@dataclass(frozen=True)
class PairReader:
    """Finds the two runs. Given `recorded`, a certificate's names for them, it asks nothing."""

    settings: CompareSettings
    scheduler: str | None = None
    progress: Progress | None = None
    recorded: tuple[str, str] | None = None

    def open(self, first: Any, second: Any) -> Pair:
        if second is None:
            return self._from_one(first)
        if _is_column(first) and _is_column(second):
            return self._from_columns(first, second)
        return self._from_two(first, second)

    def _from_one(self, data: Any) -> Pair:
        tables = self._tables(data, "scores")
        picks = self.settings.old, self.settings.new
        if picks == (None, None) and _are_columns(tables, SIDES):
            picks = SIDES
        said = {"column": picks} if _are_columns(tables, picks) else {}
        # These two kinds are cheap to open again, and the reader treats them in its own way.
        is_special = is_dask_frame(data) or isinstance(data, Mapping)
        sources, settings = self._sources(data if is_special else tables, False, **said)
        holdings = holdings_of(sources)
        if len(candidates_in(holdings)) < 2 and self.recorded is None:
            check_no_runs_in(sources.each[0].columns, picks)
        old, new = pick_both(candidates_in(holdings), *picks, tables[0].name)
        each = narrowed(sources, holdings, (old, new))
        return Pair(replace(sources, each=each, only_common=True), settings, old, new)

    def _from_columns(self, first: Any, second: Any) -> Pair:
        """Columns with different labels are joined by label, and all others by position."""
        if self.settings.old is not None or self.settings.new is not None:
            raise InputError("old= and new= pick among several runs, and these hold one each.")
        have_same_index = (
            _has_index(first) and _has_index(second) and first.index.equals(second.index)
        )
        if hasattr(first, "items") and hasattr(second, "items") and not have_same_index:
            first, second = (_by_label(column) for column in (first, second))
            return self._from_two(first, second, id=(_ID,))
        if isinstance(first, Mapping) or isinstance(second, Mapping):
            raise InputError("One run is a dict by example, and the other has no keys to match.")
        if len(first) != len(second):
            raise InputError(
                f"The runs have {len(first):,} and {len(second):,} scores, and no ids to pair them "
                "by. Pass Series indexed by example, or frames with a column of ids."
            )
        table, reader = {"old": first, "new": second}, self
        if have_same_index and first.index.is_unique:
            table = {
                "old": first.to_numpy(),
                "new": second.to_numpy(),
                _ID: [*map(str, first.index)],
            }
            reader = replace(self, settings=structs.replace(self.settings, id=(_ID,)))
        pair = reader._from_one(table)
        return replace(pair, settings=structs.replace(pair.settings, id=self.settings.id))

    def _from_two(self, first: Any, second: Any, **said: Any) -> Pair:
        picks, opened = (self.settings.old, self.settings.new), self._open_both(first, second)
        sides, chosen, stated = [], [], []
        for side, pick, (tables, among) in zip(SIDES, picks, opened, strict=True):
            own = {"column": (pick,)} if _are_columns(tables, [pick]) else {}
            sources, settings = self._sources(tables, True, **said, **own)
            # Files that name no model are parts of one run.
            holdings = [
                held if source.model else source.witness.scores
                for source, held in zip(sources.each, holdings_of(sources), strict=True)
            ]
            chosen.append(pick_one(among or candidates_in(holdings), pick, side, tables[0].name))
            unnamed = replace(sources, each=[replace(source, run=None) for source in sources.each])
            sides.append(narrowed(unnamed, holdings, chosen[-1:]))
            stated.append(settings)
        in_old, in_new = (among or () for _, among in opened)
        # One model's logs that share no example are opened as the parts of one run.
        if (chosen[0] in in_new or chosen[1] in in_old) and os.fspath(first) != os.fspath(second):
            raise InputError(
                f"{first} and {second} have no example in common. Run both on the same questions."
            )
        if stated[0] != stated[1]:
            raise InputError(
                "The two runs state different directions or clusters. Settle that with "
                "--lower-is-better, --higher-is-better or --group."
            )
        check_same_measure([source.columns for side in sides for source in side])
        is_picked = picks != (None, None) or opened[0][1] is not None
        names = self.recorded or _names(chosen, (first, second), is_picked)
        runs = [(name, source) for name, side in zip(names, sides, strict=True) for source in side]
        each = [replace(source, run=name, number=at) for at, (name, source) in enumerate(runs)]
        scheduler = None if is_dask_frame(first) or is_dask_frame(second) else self.scheduler
        return Pair(Sources(each, None, scheduler, self.progress, True), stated[0], *names)

    def _open_both(self, first: Any, second: Any) -> list[tuple[list[Table], Sequence[str] | None]]:
        """Each side's tables and, for logs, the candidates there that belong to it.

        Logs are opened together, which checks that one id is one question in both.
        """
        if _is_stored(first) and _is_stored(second):
            paths, tables = [os.fspath(first), os.fspath(second)], self._tables([first, second], "")
            by_path = getattr(tables[0], "candidates_by_path", {})
            if len(tables) == 1 and all(path in by_path for path in paths):
                return [(tables, by_path[path]) for path in paths]
            if [table.name for table in tables] == paths:
                return [([table], None) for table in tables]
        return [(self._tables(first, "old"), None), (self._tables(second, "new"), None)]

    def _tables(self, data: Any, name: str) -> list[Table]:
        return open_tables(
            data,
            name,
            self.settings.reading,
            progress=self.progress,
            every_attempt=self.settings.needs_every_attempt,
        )

    def _sources(self, data: Any, is_one_run: bool, **said: Any) -> tuple[Sources, CompareSettings]:
        sources, found = open_sources(
            data if self.recorded is None else Settled(data),
            structs.replace(self.settings, **said),
            self.scheduler,
            self.progress,
            is_one_run,
        )
        stated = {"lower_is_better": found.lower_is_better, "group": found.group}
        return sources, structs.replace(self.settings, **stated)


def side_by_side(first: Any, second: Any) -> dict[str, Any]:
    """Two runs as the columns of one table, to which a truth or a weight can be added."""
    for run in (first, second):
        if is_path(run) or is_frame(run) or is_dask_frame(run) or isinstance(run, Mapping):
            raise InputError(
                "With two tables, an option such as truth or by must name one of their columns. "
                "It can be an array where each run is an array or a Series."
            )
    return dict(zip(SIDES, (first, second), strict=True))


def _is_column(data: Any) -> bool:
    """Whether it is one run's scores, and not a table or the names of files."""
    if hasattr(data, "shape"):
        return len(data.shape) == 1 and not getattr(data.dtype, "names", None)
    if is_path(data) or is_frame(data) or not hasattr(data, "__len__") or not len(data):
        return False
    one = next(iter(data.values() if isinstance(data, Mapping) else data))
    return not (hasattr(one, "__len__") or is_path(one) or is_frame(one))


def _has_index(column: Any) -> bool:
    return hasattr(column, "iloc")


def _by_label(column: Any) -> dict[str, Any]:
    scores = column.to_numpy() if _has_index(column) else [*column.values()]
    return {_ID: [*map(str, column.keys())], "score": scores}


def _is_stored(data: Any) -> bool:
    """Whether it names a file or folder. A pipe has no useful name, and opens only once."""
    return is_path(data) and (Path(data).is_file() or Path(data).is_dir())


def _are_columns(tables: list[Table], names: Sequence[str | None]) -> bool:
    return all(name is not None and any(table.lookup(name) for table in tables) for name in names)


def _names(chosen: list[str], given: tuple[Any, Any], is_picked: bool) -> tuple[str, str]:
    """The most telling names that differ: those picked, the paths', or those in the tables."""
    paths = [os.fspath(data) for data in given if _is_stored(data)]
    by_path = run_names(paths) if len(paths) == 2 else SIDES[:1] * 2
    for old, new in (chosen, by_path) if is_picked else (by_path, chosen):
        if _folded(old) != _folded(new):
            return str(old), str(new)
    return SIDES


def _folded(name: str | None) -> str:
    return plain_name(name or "").rstrip(". ")
