"""Which of a series' rows a state has counted, by the rule of `storage.resumption`."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.digest import Hashes
from bayesbounds.errors import AmbiguousError
from bayesbounds.storage.resumption import ALL_NEW, NEW_STATE, Bookmark, Resumption

_RECENT = 64


class History(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The rows counted so far. Hashes are little-endian, eight bytes each.

    Attributes:
        recent: The hashes of the last few, by which an input that starts among them is checked.
        recent_blank: The hashes of the same rows without their outcomes, which may be revised.
        unscored: The hashes of those that were counted without an outcome.
        ticks: For pooled series, how many distinct times they had.
    """

    bookmark: Bookmark = Bookmark()
    recent: bytes = b""
    recent_blank: bytes = b""
    unscored: bytes = b""
    ticks: int = 0


@dataclass(frozen=True)
class Overlap:
    """How an input's first rows relate to a history.

    Attributes:
        seen: How many of them were counted before.
        filled: Which of those have an outcome now, and had none then.
        are_revised: Whether those differ in other ways from the rows that were counted.
        unchecked: How many of them are too old to compare, in an input that starts partway.
    """

    seen: int = 0
    filled: Ints | tuple[()] = ()
    are_revised: bool = False
    unchecked: int = 0


class Reconciler:
    """Places one series' rows in its history, and then adds the new ones to that.

    Args:
        hashes, blank_hashes: Each row's, with its outcome and as if it had none.
    """

    def __init__(
        self,
        name: str,
        history: History,
        hashes: Hashes,
        blank_hashes: Hashes,
        times: Floats | None,
        new_rows: bool,
    ) -> None:
        self._history, self._times, self._hashes = history, times, hashes
        self._blank_hashes = blank_hashes
        self._is_blank: Flags = hashes == blank_hashes
        self._resumption = Resumption(history.bookmark, name, new_rows, windows=True)
        as_counted = hashes
        if history.unscored:
            as_counted = np.where(
                np.isin(blank_hashes, _unpacked(history.unscored)), blank_hashes, hashes
            )
        unrevised = self._unrevised(as_counted)
        seen = self._resumption.seen(unrevised, times)
        self._resumption.finish()
        filled = np.flatnonzero(as_counted[:seen] != hashes[:seen])
        self._hashes = np.append(unrevised[:seen], hashes[seen:])
        self.overlap = Overlap(seen, filled)
        if self._resumption.is_window:
            self.overlap = self._checked_window(name, seen, filled)
        if np.any(unrevised[:seen] != as_counted[:seen]):
            self.overlap = replace(self.overlap, are_revised=True)

    def after(self, settled: int, ticks: int) -> History:
        """The history once the first `settled` rows are counted."""
        seen, old = self.overlap.seen, self._history
        if settled <= seen:
            return old
        hashes = self._hashes[:settled]
        times = None if self._times is None else self._times[:settled]
        self._resumption.record(hashes, slice(seen, None), times)
        recent, blank = (
            b"" if times is None else (before + _packed(own[seen:][-_RECENT:]))[-8 * _RECENT :]
            for before, own in (
                (old.recent, hashes),
                (old.recent_blank, self._blank_hashes[:settled]),
            )
        )
        return History(
            bookmark=self._resumption.bookmark,
            recent=recent,
            recent_blank=blank,
            unscored=old.unscored + _packed(hashes[seen:][self._is_blank[seen:settled]]),
            ticks=ticks,
        )

    def _unrevised(self, hashes: Hashes) -> Hashes:
        """The hashes, with the last counted rows' as they were before any revision."""
        history, times = self._history, self._times
        recent, blank = _unpacked(history.recent), _unpacked(history.recent_blank)
        last_time, counted = history.bookmark.last_time, history.bookmark.whole.rows
        if times is None or last_time is None or not len(recent):
            return hashes
        hashes = hashes.copy()
        found = np.flatnonzero((times == last_time) & np.isin(self._blank_hashes, blank[-1:]))
        if len(found) == 1:
            end = int(found[0]) + 1
            size = min(end, len(blank), len(recent))
            is_same = self._blank_hashes[end - size : end] == blank[-size:]
            np.copyto(hashes[end - size : end], recent[-size:], where=is_same)
        elif (
            len(recent) > 1
            and np.count_nonzero(times <= last_time) == counted
            and times[counted - 1] == last_time
            and hashes[counted - 2] == recent[-2]
            and recent[-1] not in hashes
        ):  # In a whole history, the last counted row is also known by its place.
            hashes[counted - 1] = recent[-1]
        return hashes

    def _checked_window(self, name: str, seen: int, filled: Ints) -> Overlap:
        """The input holds the last counted row. No row before that one may be new."""
        counted, recent = self._history.bookmark.whole.rows, _unpacked(self._history.recent)
        if seen == counted:
            return Overlap(seen, filled, are_revised=True)
        compared = min(seen, len(recent))
        before = self._hashes[seen - compared : seen]
        if seen > counted or not np.array_equal(before, recent[len(recent) - compared :]):
            raise AmbiguousError(
                f"Up to the last time that the state has counted, {name} has rows that are new or "
                "changed. A forecast cannot be issued in the past: leave them out, or start a new "
                "state on the whole history.",
                NEW_STATE,
                ALL_NEW,
            )
        return Overlap(seen, filled, unchecked=seen - compared)


def _packed(hashes: Hashes) -> bytes:
    return hashes.astype("<u8").tobytes()


def _unpacked(data: bytes) -> Hashes:
    return np.frombuffer(data, "<u8", len(data) // 8).astype(np.uint64)
