"""Rows at the foot of a hand-made table that summarise the rows above."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.tables.names import is_total

FOOT_ROWS = 12
_NOTE = re.compile(r"(sources?|notes?|generated|exported)\b.*\s|[#*] ", re.IGNORECASE)


def labelled_foot(
    rows: Sequence[Sequence[str]], names: Sequence[str], head: Mapping[str, Sequence[str]]
) -> list[int]:
    """Which of these last rows form a closing run of totals and footnotes.

    A label that its column holds more than once is a value, such as a series named Total.
    """
    found = []
    for index in reversed(range(len(rows))):
        place = next((place for place, cell in enumerate(rows[index]) if cell.strip()), None)
        if place is None:
            continue
        label = rows[index][place]
        if (
            _NOTE.match(label)
            and not any(map(str.strip, rows[index][place + 1 :]))
            and len(names) > 1
        ):
            found.append(index)
            continue
        if place >= len(names) or not is_total(label):
            break
        if head.get(names[place], ()).count(label.strip()) > 1:
            break
        if sum(row[place : place + 1] == [label] for row in rows) > 1:
            break
        found.append(index)
    return found


def ends_in_summary(
    numbers: Floats, labels: Sequence[str], earlier_sums: Floats, earlier_counts: Floats
) -> bool:
    """Whether the last row is the sum or the mean of all above it, beyond coincidence.

    `labels` are the last rows' ids, if any. One unlike the rest makes a mere match enough.
    """
    if len(numbers) < 3 or not np.isfinite(numbers[-1]).any():
        return False
    stands_out = bool(labels) and _stands_out(labels)
    used = np.isfinite(numbers[-1])
    last, above = numbers[-1, used], numbers[:-1, used]
    with np.errstate(all="ignore"):
        varying = np.sum(np.fmax.reduce(above, axis=0) > np.fmin.reduce(above, axis=0))
        is_short = len(numbers) < (5 if varying > 1 and not labels else 10)
        if is_short and not stands_out:
            return False
        sums = earlier_sums[used] + np.nansum(above, axis=0)
        means = sums / (earlier_counts[used] + np.isfinite(above).sum(axis=0))
        if np.allclose(last, sums, rtol=1e-9, atol=0):
            return stands_out or bool(np.any(np.abs(last) > np.fmax.reduce(np.abs(above), axis=0)))
        if not np.all(np.abs(last - means) <= 0.00501):
            return False
        # A rounded mean counts only if it has more decimals than the data, or fits many columns.
        finer = np.any(_decimals(last[None]) > _decimals(above))
        varied = np.sum(np.fmax.reduce(np.abs(above - means), axis=0) > 0.2) >= 3
        exact = np.allclose(last, means, rtol=1e-9, atol=0) and _decimals(last[None]).max() > 6
        novel = np.any(np.all(above != last, axis=0))
    return stands_out or bool(novel and (finer or varied or exact))


def _stands_out(labels: Sequence[str]) -> bool:
    """Whether the last label is blank, or a word below numbered ones."""
    *numbered, last = (any(map(str.isdigit, label)) for label in labels)
    return not labels[-1] or (all(numbered) and not last)


def _decimals(values: Floats) -> Floats:
    """The most decimal places that each column uses, up to 7."""
    inexact = [np.abs(values - values.round(places)) > 1e-12 for places in range(7)]
    return np.asarray(np.any(inexact, axis=1).sum(axis=0), dtype=float)
