"""What a monitor bets on: non-negative values whose means give the quantities that it tracks.

Each quantity has a column for its lower end and a mirrored one for its upper end.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.checks import failure_probability, one_of, prior_weights, within
from bayesbounds.core.rounding import EPSILON
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.inequalities import betting
from bayesbounds.tables.table import Batch
from bayesbounds.wording import listed, quoted

# An arm's lead is estimated around each of these rewards; the nearest to the truth varies least.
_CENTRES = np.array([0.0, 0.5, 1.0])


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The options of a `Monitor`, which a saved or merged state must share."""

    confidence: float
    score_range: tuple[float, float]
    lower_is_better: bool
    baseline: str | None
    mixture: bool
    prior: dict[str, float] | list[float] | None
    arms: dict[str, float] | None
    missing: str


@dataclass(frozen=True)
class Streams:
    """Candidates scored on every row: each one's score, or its lead over the baseline."""

    settings: Settings
    names: tuple[str, ...]

    variants = 1

    def __post_init__(self) -> None:
        one_of("missing", self.settings.missing, ("refuse", "worst"))
        if self.settings.baseline is not None:
            one_of("baseline", self.settings.baseline, self.names)
        if not self.tracked or len(set(self.names)) < len(self.names):
            raise InputError(
                "At least one candidate is needed beside the baseline, each with its own name."
            )

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.settings.score_range, self.settings.lower_is_better)

    @cached_property
    def bound_scale(self) -> Scale:
        return self.scale if self.settings.baseline is None else self.scale.of_leads

    @cached_property
    def tracked(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != self.settings.baseline)

    @cached_property
    def stakes(self) -> Floats:
        """δ is split between the two sides, then by the prior, then among the variants."""
        prior = self.settings.prior
        if isinstance(prior, dict):
            prior = {
                name: weight for name, weight in prior.items() if name != self.settings.baseline
            }
        shares = np.repeat(
            prior_weights("prior", prior, self.tracked) / self.variants, self.variants
        )
        delta = failure_probability(self.settings.confidence)
        return betting.stakes(np.tile(shares, 2), betting.anytime_weights(), delta / 2)

    @property
    def columns(self) -> tuple[str, ...]:
        """What each row holds."""
        return self.names if len(self.names) > 1 and self.settings.arms is None else ("value",)

    def checked(self, batch: Batch, arm: Any) -> tuple[Floats, Ints | None]:
        """A batch's values on [0, 1] and its arms' indices, or an error that names the row."""
        if batch.check_scores(self.scale) and self.settings.missing == "refuse":
            remedy = " To count it against each end, pass --missing worst." * (arm is None)
            batch.refuse(np.isnan(batch.numbers), f"cannot be monitored.{remedy}")
        if (arm is None) != (self.settings.arms is None):
            raise InputError("Give each row's arm if, and only if, the monitor has arms.")
        return self.scale.to_unit(batch.numbers), None

    def bets(self, unit: Floats, arms: Ints | None) -> Floats:
        """Rows × columns of values to bet on. A missing score counts against each end."""
        low = high = unit
        if self.settings.missing == "worst":
            low, high = np.nan_to_num(unit, nan=0), np.nan_to_num(unit, nan=1)
        if self.settings.baseline is None:
            return np.hstack([low, 1 - high])
        rival, rest = self._split
        return (np.hstack([low[:, rest] - high[:, rival], low[:, rival] - high[:, rest]]) + 1) / 2

    def tallies(self, unit: Floats, arms: Ints | None, bets: Floats) -> Floats:
        """Rows × columns whose running sums give `means`."""
        return bets[:, : len(self.tracked)]

    def means(self, sums: Floats, n: Floats) -> Floats:
        """The observed quantities on [0, 1], along the last axis."""
        return np.asarray(np.where(n > 0, sums / np.maximum(n, 1), 0.5))

    def ends(self, bounds: Floats, sums: Floats) -> tuple[Floats, Floats]:
        """From the columns' bounds to lower bounds on each quantity and on 1 less it."""
        count = len(self.tracked)
        return bounds[..., :count], bounds[..., count : 2 * count]

    def notes(self, sums: Floats) -> tuple[str, ...]:
        return ()

    @cached_property
    def _split(self) -> tuple[list[int], list[int]]:
        at = self.names.index(str(self.settings.baseline))
        return [at], [place for place in range(len(self.names)) if place != at]


@dataclass(frozen=True)
class Arms(Streams):
    """One reward in each row, from an arm drawn with a known probability.

    With w the indicator of an arm over its probability, (w − w_baseline)(reward − centre) has the
    arm's lead as its mean, for any centre. An offset makes it non-negative.
    """

    variants = len(_CENTRES)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.settings.mixture or self.settings.missing != "refuse":
            raise InputError("Arms cannot go with a mixture or with missing rewards.")
        if abs(self._chances.sum() - 1) > 1e-9:
            raise InputError("The arms' probabilities must sum to 1. Write a third as 1/3.")

    def checked(self, batch: Batch, arm: Any) -> tuple[Floats, Ints | None]:
        unit, _ = super().checked(batch, arm)
        labels, rows = np.unique(np.asarray(arm).astype(str).ravel(), return_inverse=True)
        if len(rows) not in (1, len(batch)):
            raise InputError(f"There are {len(batch):,} values but {len(rows):,} arms.")
        for index, name in enumerate(labels.tolist()):
            if name not in self.names:
                place = batch.place(int(np.argmax(rows == index)))
                raise InputError(
                    f"{place}: the arm {quoted(name)} is not among {listed(self.names)}."
                )
        indices = np.array([*map(self.names.index, labels)], int)
        return unit, np.broadcast_to(indices[rows], len(batch))

    def bets(self, unit: Floats, arms: Ints | None) -> Floats:
        rival, rest = self._split
        weights = self._drawn(arms) / self._chances
        swings = (weights[:, rest] - weights[:, rival])[:, :, None] * (unit[:, :, None] - _CENTRES)
        shifted = np.stack([swings, -swings], axis=1) + self._offsets
        return np.asarray(np.maximum(shifted, 0).reshape(len(unit), self._offsets.size))

    def tallies(self, unit: Floats, arms: Ints | None, bets: Floats) -> Floats:
        return np.hstack([self._drawn(arms) * unit, self._drawn(arms)])

    def means(self, sums: Floats, n: Floats) -> Floats:
        rival, rest = self._split
        each = super().means(*np.split(sums, 2, axis=-1))
        return (each[..., rest] - each[..., rival] + 1) / 2

    def ends(self, bounds: Floats, sums: Floats) -> tuple[Floats, Floats]:
        shaped = bounds.reshape(*bounds.shape[:-1], *self._offsets.shape)
        leads = (shaped - self._offsets * (1 + 16 * EPSILON)).max(axis=-1)
        near, far = np.moveaxis(np.clip((leads + 1) / 2, 0, 1), -2, 0)
        trusted = ~self._is_lopsided(sums)[..., None]
        return trusted * np.minimum(near, 1 - far), trusted * np.minimum(far, 1 - near)

    def notes(self, sums: Floats) -> tuple[str, ...]:
        counts = sums[len(self.names) :]
        shares = ", ".join(
            f"{name} {count:,.0f}" for name, count in zip(self.names, counts, strict=True)
        )
        alarm = " Those do not fit the stated probabilities, so nothing is claimed."
        return (f"Rows by arm: {shares}." + alarm * bool(self._is_lopsided(sums)),)

    def _is_lopsided(self, sums: Floats) -> Flags:
        """Whether the arms' counts would be this far off by chance in under one run in 1,000."""
        counts = sums[..., len(self.names) :]
        n = np.maximum(counts.sum(axis=-1), 1)
        evidence = (counts * np.log(np.maximum(counts, 1) / (n[..., None] * self._chances))).sum(
            axis=-1
        )
        return np.asarray(evidence > (len(self.names) - 1) * (1 + np.log(n) / 2) + np.log(1000))

    def _drawn(self, arms: Ints | None) -> Floats:
        return np.asarray(np.asarray(arms)[:, None] == np.arange(len(self.names)), dtype=float)

    @cached_property
    def _chances(self) -> Floats:
        given = self.settings.arms or {}
        return within(
            "Each arm's probability", [given.get(name, 0) for name in self.names], 1e-12, 1, "[)"
        )

    @cached_property
    def _offsets(self) -> Floats:
        """Sides × arms × centres: the most that a swing can fall below 0."""
        rival, rest = self._split
        own, other = self._chances[rest, None], self._chances[rival]
        return np.array(
            [np.maximum(_CENTRES / a, (1 - _CENTRES) / b) for a, b in ((own, other), (other, own))]
        )
