"""The one rule for rows that a state has already counted.

Rows with ids are known by them. Otherwise an input resumes only where that is sure: it begins with
exactly the counted rows (all of them, or the latest input's), or its times go on from the last.
Anything else is refused, until the user says that all its rows are new, or starts a new state.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count as count_from
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.digest import Hashes, mix
from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.storage.atomic import PathLike
from bayesbounds.wording import counted

ALL_NEW = Reading("all its rows are new", {"new_rows": True})
NEW_STATE = Reading(
    "it is the whole history, and should start a new state", {"state": "new-state.json"}
)

OPENING_ROWS = 32
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_MODULUS = 2**53  # JSON readers keep integers below this exact.

_Word = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class Trace(msgspec.Struct, frozen=True):
    """A sequence of rows: its length, and order-aware digests of all of it and of its opening."""

    rows: _Word = 0
    digest: _Word = 0
    opening: _Word = 0

    def extended(self, hashes: Hashes) -> Trace:
        places = np.arange(self.rows, self.rows + len(hashes), dtype=np.uint64)
        terms = mix(hashes + places * _STRIDE)
        opening = self.opening + int(terms[: max(0, OPENING_ROWS - self.rows)].sum())
        digest = self.digest + int(terms.sum())
        return Trace(self.rows + len(hashes), digest % _MODULUS, opening % _MODULUS)

    def ends_in(self, read: Trace, hashes: Hashes) -> int | None:
        """How many of these rows complete this sequence, after the rows `read`, if they do."""
        count = self.rows - read.rows
        return count if 0 < count <= len(hashes) and read.extended(hashes[:count]) == self else None

    def may_follow(self, read: Trace) -> bool:
        """Whether more rows could still turn the rows `read` into this sequence."""
        return read.rows < self.rows and (read.rows < OPENING_ROWS or read.opening == self.opening)

    def starts_like(self, hashes: Hashes) -> bool:
        return Trace().extended(hashes[: min(self.rows, OPENING_ROWS)]).opening == self.opening

    def opens(self, batches: Iterable[Hashes]) -> bool:
        """Whether an input begins with this sequence. It is read only until that is known."""
        read = Trace()
        for hashes in batches:
            if self.ends_in(read, hashes) is not None:
                return True
            if not self.may_follow(read := read.extended(hashes)):
                break
        return False


class Bookmark(msgspec.Struct, frozen=True):
    """What has been counted, in constant space.

    Attributes:
        whole: All rows so far.
        latest: The last input that had new rows, as far as it was counted.
        last_row: The hash of the last row counted.
        last_time: The latest time counted, if every row had one.
    """

    whole: Trace = msgspec.field(default_factory=Trace)
    latest: Trace = msgspec.field(default_factory=Trace)
    last_row: _Word = 0
    last_time: float | None = None


class Resumption:
    """Follows one input, a batch at a time: `seen` places its rows, and `record` counts them.

    Args:
        name: What to call the input in a refusal.
        new_rows: Whether all rows are known to be new.
        windows: Whether an input in time order may start among the counted rows, if it holds the
            last of them. The rows before that one are skipped unchecked, so it suits a job that
            could not use a late row anyway. The first batch must reach that row.

    Attributes:
        bookmark: What has been counted, including the rows recorded so far.
        is_window: Whether rows were skipped unchecked, as `windows` allows.
    """

    def __init__(
        self, bookmark: Bookmark, name: str, new_rows: bool = False, windows: bool = False
    ) -> None:
        self.bookmark = self._start = bookmark
        self.is_window = False
        self._name, self._windows = name, windows
        self._searched = self._recorded = Trace()
        self._is_placed = new_rows or not bookmark.whole.rows
        self._goes_on = False

    @property
    def is_placed(self) -> bool:
        """Whether it is known by now where the input's new rows begin."""
        return self._is_placed or self._goes_on

    def seen(self, hashes: Hashes, times: Floats | None = None) -> int:
        """How many of this batch's first rows were counted before. A doubt is refused."""
        if self._is_placed or not len(hashes):
            return 0
        start, before = self._start, self._searched
        self._searched = read = before.extended(hashes)
        last_time = start.last_time
        is_later = times is not None and last_time is not None and times.min() > last_time
        if is_later and (self._goes_on or not before.rows):
            self._goes_on = True
            return 0
        if self._goes_on:
            raise self._doubt()
        count = start.whole.ends_in(before, hashes)
        if count is None and not start.whole.may_follow(read):
            count = start.latest.ends_in(before, hashes)
            is_telling = start.whole.rows - start.latest.rows >= OPENING_ROWS
            if count is not None and is_telling and start.whole.starts_like(hashes[count:]):
                raise self._doubt()  # The earlier inputs follow the latest.
        if count is None and self._windows and times is not None and not before.rows:
            count = self._window_end(hashes, times)
        if count is not None:
            self._is_placed = True
            return count
        if not (start.whole.may_follow(read) or start.latest.may_follow(read)):
            raise self._doubt()
        return len(hashes)

    def finish(self) -> None:
        """The input has ended: refuse it if it stopped among the counted rows."""
        if not self.is_placed and self._searched not in (Trace(), self._start.latest):
            raise self._doubt()

    def record(self, hashes: Hashes, new: Flags | slice, times: Floats | None = None) -> None:
        """Note the input's next rows, of which the `new` ones are now counted."""
        self._recorded, old, added = self._recorded.extended(hashes), self.bookmark, hashes[new]
        if not len(added):
            return
        last_time = None
        if times is not None and (old.last_time is not None or not old.whole.rows):
            earlier = -np.inf if old.last_time is None else old.last_time
            last_time = float(np.max(times[new], initial=earlier))
        self.bookmark = Bookmark(
            old.whole.extended(added), self._recorded, int(added[-1]) % _MODULUS, last_time
        )

    def _window_end(self, hashes: Hashes, times: Floats) -> int | None:
        at_last_time = np.flatnonzero(times == self._start.last_time)
        found = at_last_time[hashes[at_last_time] % np.uint64(_MODULUS) == self._start.last_row]
        self.is_window = len(found) == 1
        return int(found[0]) + 1 if self.is_window else None

    def _doubt(self) -> AmbiguousError:
        times = "" if self._start.last_time is None else ", and its times do not go on from theirs"
        return AmbiguousError(
            f"{self._name} may hold rows that the state has counted: it does not begin with those "
            f"{counted(self._start.whole.rows, 'row')}{times}. Give the whole history, unchanged "
            "and in its order, or only new rows.",
            NEW_STATE,
            ALL_NEW,
        )


@contextmanager
def naming_new_state(state: PathLike | None) -> Iterator[None]:
    """Point a refusal's `NEW_STATE` at an unused file beside `state`. None drops it."""
    try:
        yield
    except AmbiguousError as error:
        if NEW_STATE not in error.readings:
            raise
        readings = [reading for reading in error.readings if reading != NEW_STATE]
        if state is not None:
            path = Path(state)
            names = (path.with_stem(f"{path.stem}-{number}") for number in count_from(2))
            unused = next(name for name in names if not name.exists())
            readings.insert(0, Reading(NEW_STATE.meaning, {"state": str(unused)}))
        raise AmbiguousError(error.evidence, *readings) from None
