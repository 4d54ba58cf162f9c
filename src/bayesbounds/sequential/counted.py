"""Which rows a monitor has counted, so that each is counted once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec
import numpy as np
from msgspec import structs

from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.digest import Hashes
from bayesbounds.errors import AmbiguousError, InputError, Reading
from bayesbounds.sequential.guesses import Guess
from bayesbounds.storage.ids import IdSet, first_repeat, repeats
from bayesbounds.storage.resumption import NEW_STATE, OPENING_ROWS, Bookmark, Resumption, Trace
from bayesbounds.tables.columns.monitors import ONE_ROW_EACH

_RENUMBERED = Reading("each input numbers its own rows, and all are new", {"new_rows": True})


class Inputs(msgspec.Struct, frozen=True, kw_only=True):
    """What a state keeps about the tables that it was fed.

    Attributes:
        id_columns: The columns whose ids it remembers.
        hashed: The text columns in the bookmark's hashes. Version 1 did not say.
        model: The one model that the rows named, if they named one.
        guess: What the candidates have shown, while one that was guessed may be a setting.
        is_cut_short: Whether the latest input was still being read when the state was saved.
    """

    bookmark: Bookmark = msgspec.field(default_factory=Bookmark)
    id_columns: tuple[str, ...] = ()
    hashed: tuple[str, ...] | None = ()
    model: str | None = None
    guess: Guess | None = None
    is_cut_short: bool = False


@dataclass(frozen=True)
class Counted:
    """A row with one of the `earlier` ids is skipped; one of this run's `recent` ids is refused."""

    inputs: Inputs = field(default_factory=Inputs)
    earlier: IdSet = field(default_factory=IdSet)
    recent: IdSet = field(default_factory=IdSet)

    @property
    def ids(self) -> IdSet:
        return IdSet(self.earlier.runs + self.recent.runs)

    def for_another_run(self) -> Counted:
        return Counted(self.inputs, IdSet.of(self.ids.runs))

    def joined(self, other: Counted) -> Counted:
        """For two monitors' rows together. They have no order, so no bookmark describes them."""
        if self.ids.overlaps(other.ids):
            raise InputError("The monitors share an id, so merging would count its row twice.")
        if len({self.inputs.model, other.inputs.model} - {None}) > 1:
            raise InputError("The monitors watched different models, which must not be pooled.")
        inputs = Inputs(
            id_columns=self.inputs.id_columns or other.inputs.id_columns,
            model=self.inputs.model or other.inputs.model,
        )
        earlier, recent = (
            self.earlier.runs + other.earlier.runs,
            self.recent.runs + other.recent.runs,
        )
        return Counted(inputs, IdSet.of(earlier), IdSet.of(recent))


@dataclass(frozen=True)
class Keys:
    """What tells a batch's rows apart.

    Attributes:
        place: Names a row's id, in a refusal.
        hashes: Of whole rows, if a later run may have to find them.
        words: Their `id_words`, if they have ids.
        contents: The hashes of their results, if the ids may be row numbers that start again.
    """

    rows: int
    place: Callable[[int], str]
    hashes: Hashes | None = None
    words: Hashes | None = None
    times: Floats | None = None
    contents: Hashes | None = None


class Intake:
    """Sorts one input's rows into the new and the counted, a batch at a time.

    Args:
        n: The number of rows counted before.
        id_columns: The input's ids: () if they have no column, and None if there are none.
        new_rows: The user's word that all rows are new.
        is_file: Whether rows that ids cannot place must be placed by the bookmark. Values that a
            program passes are new.
        if_not_ids: The readings in which the id column names no unit.
        done: How many first rows a run that was stopped had counted.
    """

    def __init__(
        self,
        counted: Counted,
        n: int,
        name: str,
        id_columns: tuple[str, ...] | None,
        new_rows: bool,
        is_file: bool,
        if_not_ids: tuple[Reading, ...] = (),
        done: int = 0,
    ) -> None:
        inputs = counted.inputs
        if id_columns and inputs.id_columns not in ((), id_columns):
            counted = Counted(inputs)  # Ids from another column say nothing about these.
        if is_file or new_rows:
            counted = counted.for_another_run()
        bookmark = inputs.bookmark
        if bookmark.whole.rows != n:  # Some rows came as plain values, and left no trace.
            bookmark = Bookmark(Trace(rows=n))
        ids_decide = id_columns is not None and len(counted.ids) >= n
        self._resumption = Resumption(bookmark, name, new_rows or ids_decide or not is_file)
        self._inputs = structs.replace(inputs, id_columns=id_columns or inputs.id_columns)
        self._earlier, self._recent = counted.earlier, counted.recent
        self._skippable = IdSet() if new_rows else counted.earlier
        self._if_not_ids, self._done = if_not_ids, done
        self._bookmark, self._has_counted_ids = bookmark, False
        self.skipped = 0

    @property
    def counted(self) -> Counted:
        inputs = structs.replace(self._inputs, bookmark=self._resumption.bookmark)
        return Counted(inputs, self._earlier, self._recent)

    @property
    def is_placed(self) -> bool:
        """Whether it is known by now where the input's new rows begin."""
        return self._resumption.is_placed

    def admit(self, keys: Keys) -> Flags | slice:
        """Which of these rows are new. They count from now on."""
        new = np.ones(keys.rows, bool)
        new[: max(self._done - self.skipped, 0)] = False
        if keys.hashes is not None:
            if not self.is_placed:
                self._has_counted_ids |= self._shows_counted_ids(keys)
            with self._placing():
                new[: self._resumption.seen(keys.hashes, keys.times)] = False
        if keys.words is not None:
            new &= ~self._known(keys, keys.words, new)
        skipped = keys.rows - int(np.count_nonzero(new))
        self.skipped += skipped
        rows = new if skipped else slice(None)
        if keys.hashes is not None:
            self._resumption.record(keys.hashes, rows, keys.times)
        return rows

    def finish(self) -> None:
        with self._placing():
            self._resumption.finish()

    @contextmanager
    def _placing(self) -> Iterator[None]:
        """Where the bookmark is in doubt, ids may still show that not all rows are new."""
        try:
            yield
        except AmbiguousError as error:
            if not self._has_counted_ids:
                raise
            raise AmbiguousError(
                f"{error.evidence} Its ids show that some were counted.", NEW_STATE
            ) from None

    def _shows_counted_ids(self, keys: Keys) -> bool:
        """A state may know only some of its rows' ids, or only the hash of its first rows."""
        if keys.words is None or keys.hashes is None or not keys.rows:
            return False
        known, same = self._skippable.find(keys.words)
        if known.any():
            return not _seem_renumbered(keys, known, same)
        hashed, ids = self._inputs.hashed, self._inputs.id_columns
        if not ids or (hashed is not None and not set(ids) <= set(hashed)):
            return False
        traces = (self._bookmark.whole, self._bookmark.latest)
        return any(t.rows >= OPENING_ROWS and t.starts_like(keys.hashes) for t in traces)

    def _known(self, keys: Keys, words: Hashes, new: Flags) -> Flags:
        """The rows that an earlier run counted. The others' ids are remembered."""
        ordered = np.sort(words)
        known, same = self._skippable.find(ordered)
        again = repeats(ordered) | self._recent.find(ordered)[0]
        skip = np.zeros(len(words), bool)
        if known.any() or again.any():
            order = words.argsort()
            skip[order] = known
            if (changed := known & ~same & new[order]).any():
                may_be_new = _seem_renumbered(keys, *self._skippable.find(words))
                raise AmbiguousError(
                    f"{keys.place(int(order[changed].min()))} is an id that the state has counted, "
                    "with another result. A state cannot revise a row: if results were corrected, "
                    f"start a new one from the whole history. {ONE_ROW_EACH}",
                    NEW_STATE,
                    *([_RENUMBERED] if may_be_new else []),
                )
            row = first_repeat(words, new & ~skip, self._recent) if again.any() else None
            if row is not None:
                evidence = f"{keys.place(row)} repeats an earlier id. {ONE_ROW_EACH}"
                raise AmbiguousError(evidence, *self._if_not_ids)
        self._recent = self._recent.adding(ordered[~known])
        return skip


def _seem_renumbered(keys: Keys, known: Flags, same: Flags) -> bool:
    """Whether the rows with known numbers differ at least half as often as unrelated rows would."""
    if keys.contents is None:
        return False
    shares = np.unique(keys.contents[known], return_counts=True)[1] / known.sum()
    return bool((~same[known]).mean() >= (1 - shares @ shares) / 2)
