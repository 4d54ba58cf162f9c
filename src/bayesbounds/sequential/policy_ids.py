"""Ids that repeat in a log of decisions. A copy of a row is not new evidence."""

import numpy as np

from bayesbounds.core.digest import Hashes, mix
from bayesbounds.errors import AmbiguousError, Reading
from bayesbounds.sequential.keys import id_hashes
from bayesbounds.sequential.row_hashes import row_hashes
from bayesbounds.storage.ids import IdSet, first_repeat, id_words, repeats
from bayesbounds.tables.columns.policies import PolicyColumns
from bayesbounds.tables.table import Batch

_SHARE_OF_COPIES = 0.9


class RepeatedIds:
    """Refuses a log whose ids repeat. An id may repeat within one group, whose rows are averaged.

    An id that was only guessed may name a user who comes back for another decision. Its repeats are
    refused only if nearly all of them are copies of earlier rows.
    """

    def __init__(self, columns: PolicyColumns) -> None:
        self._columns = columns
        self._ids = self._pairs = IdSet()
        self._repeats = self._copies = 0
        self._first_place: str | None = None

    def add(self, batch: Batch, groups: Hashes | None) -> None:
        columns = self._columns
        words = ids = id_hashes(batch, columns.ids)
        if columns.ids_may_return:
            words = id_words(ids, row_hashes(batch, filter(None, [columns.action])))
        is_first = np.ones(len(ids), bool)
        if groups is not None:
            pairs, rows = np.unique(mix(ids) + groups, return_index=True)
            is_first[:] = False
            is_first[rows[~self._pairs.find(pairs)[1]]] = True
            self._pairs = self._pairs.adding(pairs)
        ordered = np.sort(words[is_first])
        known, same = self._ids.find(ordered)
        same[1:] |= ordered[1:] == ordered[:-1]
        self._repeats += int((repeats(ordered) | known).sum())
        self._copies += int(same.sum())
        if self._repeats and self._first_place is None:
            row = first_repeat(words, is_first, self._ids) or 0
            self._first_place = batch.place(row, columns.ids[-1])
        self._ids = self._ids.adding(ordered)
        if not columns.ids_may_return:
            self.finish()

    def finish(self) -> None:
        columns, are_copies = self._columns, self._copies >= _SHARE_OF_COPIES * self._repeats
        if self._repeats and (are_copies or not columns.ids_may_return):
            raise AmbiguousError(
                f"{self._first_place} repeats an earlier id, and a repeat is not new evidence. If "
                "the log was pasted twice, delete the copy.",
                Reading("the rows of one id are one round", {"group": columns.ids[-1], "id": None}),
                *columns.if_not_ids(),
            )
