"""The examples that a change fixed and broke. They describe the data, and claim nothing."""

from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np

from bayesbounds.batch.examples import Block
from bayesbounds.batch.sources import Source, Sources
from bayesbounds.claims.measures.base import Statistic
from bayesbounds.core.arrays import Floats
from bayesbounds.core.digest import Hashes
from bayesbounds.core.scale import Scale
from bayesbounds.tables.table import Batch

_ROUNDING = 1e-12


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """One example, or group, whose score changed.

    Attributes:
        id: Its id, or its row if there are no ids.
        old, new: Its two scores, in the user's units.
        is_fixed: Whether the new one is the better.
    """

    id: str
    old: float
    new: float
    is_fixed: bool


@dataclass(frozen=True)
class Changes:
    """Counts, with the largest few changes in each direction. Those of disjoint ids add.

    An example that lacks a score changed only if it did so whatever that score is.

    Attributes:
        most: How many are kept in each direction.
        ids, scores: Those examples, largest change first, and their old and new scores on [0, 1].
    """

    fixed: int
    broken: int
    most: int
    ids: Hashes
    scores: Floats

    @classmethod
    def of(
        cls, statistic: Statistic | None, old: int, new: int, most: int, block: Block
    ) -> Changes:
        low, high = (block.low, block.high) if statistic is None else statistic.row_scores(block)
        fixed = low[:, new] > high[:, old] + _ROUNDING
        broken = high[:, new] < low[:, old] - _ROUNDING
        ids = np.concatenate([block.ids[fixed], block.ids[broken]])
        scores = np.column_stack(
            [
                np.concatenate([high[fixed, old], low[broken, old]]),
                np.concatenate([low[fixed, new], high[broken, new]]),
            ]
        )
        return cls._largest(int(fixed.sum()), int(broken.sum()), most, ids, scores)

    def __add__(self, other: Changes) -> Changes:
        return self._largest(
            self.fixed + other.fixed,
            self.broken + other.broken,
            self.most,
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.scores, other.scores]),
        )

    def listed(self, sources: Sources, scale: Scale) -> tuple[Change, ...]:
        """At most `most` in all, the broken first. Each direction has half, if it needs them."""
        is_broken = self.scores[:, 1] < self.scores[:, 0]
        broken, fixed = np.flatnonzero(is_broken), np.flatnonzero(~is_broken)
        broken = broken[: self.most - min(len(fixed), self.most // 2)]
        rows = np.concatenate([broken, fixed[: self.most - len(broken)]])
        ids, scores = self.ids[rows], scale.from_unit(self.scores[rows])
        texts = _texts_of(sources, ids) if len(ids) else {}
        return tuple(
            Change(id=texts.get(key, ""), old=old, new=new, is_fixed=not is_broken[row])
            for key, (old, new), row in zip(ids.tolist(), scores.tolist(), rows, strict=True)
        )

    @classmethod
    def _largest(cls, fixed: int, broken: int, most: int, ids: Hashes, scores: Floats) -> Changes:
        """Ties go by id, so that row order cannot matter."""
        gains = scores[:, 1] - scores[:, 0]
        kept = []
        for sizes in (gains, -gains):
            least = np.partition(sizes, -most)[-most] if len(sizes) > most else 0
            rows = np.flatnonzero((sizes > 0) & (sizes >= least))
            kept.append(rows[np.lexsort([ids[rows], -sizes[rows]])[:most]])
        rows = np.concatenate(kept)
        return cls(fixed, broken, most, ids[rows], scores[rows])


def _texts_of(sources: Sources, ids: Hashes) -> dict[int, str]:
    """Only hashes of ids are kept, so one run is read again to spell these few."""
    first = sources.each[0].run
    one_run = replace(sources, each=[s for s in sources.each if s.run == first], progress=None)
    found = one_run.map(partial(_texts_in, ids, sources.count > 1))
    return {key: text for texts in found for key, text in texts.items()}


def _texts_in(ids: Hashes, has_many_tables: bool, source: Source) -> dict[int, str]:
    columns = source.ids if source.group is None else (source.group,)

    def texts(batch: Batch) -> dict[int, str]:
        keys = source.hashes(batch, *columns) if columns else source.places(batch)
        rows = np.flatnonzero(np.isin(keys, ids)).tolist()
        return {int(keys[row]): text(batch, row) for row in rows}

    def text(batch: Batch, row: int) -> str:
        if columns:
            return " / ".join(batch.text[column][row].as_py() for column in columns)
        return batch.place(row) if has_many_tables else batch.place(row).rpartition(", ")[2]

    return {key: text for found in source.map(texts) for key, text in found.items()}
