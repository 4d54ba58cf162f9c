"""Make a table of quantiles ready to blend, and tally how the blend did beside the median."""

from typing import Any, NamedTuple

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.errors import InputError
from bayesbounds.online.forecasts import Forecasts
from bayesbounds.online.losses import LARGEST_VALUE
from bayesbounds.online.quantile_losses import pinball
from bayesbounds.wording import counted

MEDIAN = "plain median"
RIVALS = ("combined", MEDIAN, "plain average")
_BLOCK_CELLS = 2**16


class Coverage(NamedTuple):
    """How often a central interval held the outcome, beside its `nominal` share."""

    nominal: float
    combined: float
    median: float
    average: float


def complete(read: Forecasts, with_median: bool) -> None:
    """Find the plain medians, put them in an expert's missing levels, and sort crossed quantiles.

    With `with_median`, they also become the last expert.
    """
    count, depth, experts = read.values.shape
    values, medians = np.empty((count, depth, experts + with_median)), np.empty((count, depth))
    size, filled, crossed = max(_BLOCK_CELLS // (depth * experts), 1), 0, 0
    for start in range(0, count, size):
        rows = slice(start, start + size)
        block = np.array(read.values[rows], order="C")
        _check_range(read, block, start)
        medians[rows], is_gap = _medians(block), np.isnan(block)
        crosses = int(_sort_levels(block).sum())
        if is_gap.any():
            has_level = ~np.isnan(medians[rows, :, None])
            lacking = is_gap & has_level & ~is_gap.all(axis=1, keepdims=True)
            filled += int(lacking.any(axis=1).sum())
            np.copyto(block, medians[rows, :, None], where=lacking)
        values[rows, :, :experts] = block
        if with_median:
            values[rows, :, experts] = medians[rows]
        if crosses or is_gap.any():  # Then a median may cross, alone or as a stand-in.
            _sort_levels(values[rows])
        crossed += crosses
    read.values, read.medians = values, medians
    if with_median:
        if MEDIAN in read.experts:
            raise InputError(
                f"The name {MEDIAN!r} is kept for that of all models; rename that one."
            )
        read.experts = (*read.experts, MEDIAN)
    if filled:
        read.notes.append(
            f"{counted(filled, 'forecast')} lacked some levels; the plain median stood in."
        )
    if crossed:
        read.notes.append(f"{counted(crossed, 'forecast')} had crossed quantiles, now sorted.")


def _check_range(read: Forecasts, block: Floats, start: int) -> None:
    if (wrong := np.abs(block) > LARGEST_VALUE).any():
        row, level, expert = np.argwhere(wrong)[0]
        raise InputError(
            f"{read.place(start + int(row), read.experts[expert])}: {block[row, level, expert]:g} "
            f"is outside ±{LARGEST_VALUE:g}."
        )


def _medians(block: Floats) -> Floats:
    """`np.nanmedian` over the last axis, which is several times slower and warns of empty rows."""
    ordered = np.sort(block, axis=2)
    experts = block.shape[2]
    if not np.isnan(ordered[:, :, -1]).any():
        return (ordered[:, :, (experts - 1) // 2] + ordered[:, :, experts // 2]) / 2
    counts = experts - np.isnan(ordered).sum(axis=2, keepdims=True)
    low, high = (np.take_along_axis(ordered, n // 2, axis=2) for n in (counts - 1, counts))
    return np.asarray((low + high)[:, :, 0] / 2)


def _sort_levels(block: Floats) -> Floats:
    """Sort each forecast among the levels that it has, in place, and mark those that crossed."""
    highest, crosses = block[:, 0].copy(), np.zeros((len(block), block.shape[2]), bool)
    for level in range(1, block.shape[1]):
        crosses |= block[:, level] < highest
        np.fmax(highest, block[:, level], out=highest)
    if crosses.any():
        rows, experts = np.nonzero(crosses)
        wrong = block[rows, :, experts]
        ordered = np.sort(wrong, axis=1)
        wrong[~np.isnan(wrong)] = ordered[~np.isnan(ordered)]
        block[rows, :, experts] = wrong
    return crosses


def uncrossed(quantiles: Floats) -> Floats:
    """A blend of sorted quantiles is sorted but for rounding, which this removes."""
    return np.where(np.isnan(quantiles), np.nan, np.fmax.accumulate(quantiles, axis=1))


def central_intervals(levels: tuple[float, ...]) -> list[tuple[int, int]]:
    """The places of each pair of levels that lie evenly about the middle, narrowest first."""
    places = {round(level, 9): place for place, level in enumerate(levels)}
    lows = [level for level in reversed(places) if level < 0.5 and round(1 - level, 9) in places]
    return [(places[level], places[round(1 - level, 9)]) for level in lows]


def tally(levels: tuple[float, ...], rivals: list[Floats], outcomes: Floats) -> Floats:
    """Sums over rounds: the median's loss, then for each interval its rounds and each of the
    `RIVALS`' hits. Tallies of different rounds add."""
    y = outcomes[:, None]
    losses = pinball(np.array(levels), rivals[RIVALS.index(MEDIAN)], y)
    scored = ~np.isnan(losses)
    sums: list[Any] = [
        float((losses.sum(axis=1, where=scored) / np.maximum(scored.sum(axis=1), 1)).sum())
    ]
    for low, high in central_intervals(levels):
        sums.append((scored[:, low] & scored[:, high]).sum())
        sums += [((r[:, low] <= outcomes) & (outcomes <= r[:, high])).sum() for r in rivals]
    return np.array(sums, float)


def coverages(levels: tuple[float, ...], tallies: Floats) -> list[Coverage]:
    counts = tallies[1:].reshape(-1, 1 + len(RIVALS)).tolist()
    return [
        Coverage(round(levels[high] - levels[low], 9), *(hit / rounds for hit in hits))
        for (low, high), (rounds, *hits) in zip(central_intervals(levels), counts, strict=True)
        if rounds
    ]
