"""What a monitor bets on in a randomised test: equation (2) of docs/theory/betting.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesbounds.claims.quantities import lead, mirror
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import within
from bayesbounds.core.rounding import EPSILON
from bayesbounds.errors import InputError
from bayesbounds.sequential.bets import Bets, Rows
from bayesbounds.sequential.snapshot import Arm
from bayesbounds.tables.columns.policies import action_key
from bayesbounds.wording import listed, quoted

# An arm's lead is estimated around each of these rewards; the nearest to the truth varies least.
_CENTRES = np.array([0.0, 0.5, 1.0])


@dataclass(frozen=True)
class ArmBets(Bets):
    """Each row has an arm, drawn with a known probability, and a reward for each metric.

    With w the indicator of an arm over its probability, (w − w_baseline)(reward − centre) has the
    arm's lead as its mean, for any centre. An offset makes it non-negative.
    """

    centres = len(_CENTRES)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.settings.mixture or self.settings.missing != "refuse":
            raise InputError("Arms cannot go with a mixture or with missing rewards.")
        if abs(sum((self.settings.arms or {}).values()) - 1) > 1e-9:
            raise InputError(
                "The arms' probabilities must sum to 1. Write a half as 0.5, and a third as 1/3."
            )

    @cached_property
    def candidates(self) -> tuple[str, ...]:
        return tuple(self.settings.arms or ())

    @cached_property
    def chances(self) -> Floats:
        given = list((self.settings.arms or {}).values())
        return within("Each arm's probability", given, 1e-12, 1, "[)")

    @property
    def metrics(self) -> int:
        return len(self.columns)

    @cached_property
    def tracked(self) -> tuple[str, ...]:
        arms = tuple(self.candidates[at] for at in self._rest)
        if self.metrics == 1:
            return arms
        return tuple(f"{arm}: {metric}" for arm in arms for metric in self.columns)

    @property
    def tally_width(self) -> int:
        return len(self.candidates) * (self.metrics + 1)

    def indices(self, labels: Sequence[str], codes: Ints, place: Callable[[int], str]) -> Ints:
        """Each row's arm, from the distinct labels and each row's index among them."""
        places = {action_key(name): at for at, name in enumerate(self.candidates)}
        places |= {name: at for at, name in enumerate(self.candidates)}
        found = [places.get(label, places.get(action_key(label))) for label in labels]
        for code, label in enumerate(labels):
            if found[code] is None:
                raise InputError(
                    f"{place(int(np.argmax(codes == code)))}: the arm {quoted(label)} is not among "
                    f"{listed(self.candidates)}."
                )
        return np.array(found, np.int64)[codes]

    def values(self, rows: Rows) -> Floats:
        weights = (self._drawn(rows) / self.chances)[:, :, None, None]
        own, rival = weights[:, self._rest], weights[:, [self._baseline]]
        centred = (rows.unit[:, :, None] - _CENTRES)[:, None]
        swings = 2 * lead(own * centred, rival * -centred)
        shifted = np.stack([swings, -swings], axis=1) + self._offsets
        return np.asarray(np.maximum(shifted, 0).reshape(len(rows), self._offsets.size))

    def tallies(self, rows: Rows, values: Floats) -> Floats:
        """Each arm's rewards for each metric, and then each arm's count."""
        drawn = self._drawn(rows)
        rewards = drawn[:, :, None] * rows.unit[:, None]
        return np.hstack([rewards.reshape(len(rows), drawn.shape[1] * self.metrics), drawn])

    def counts(self, sums: Floats) -> Floats:
        return sums[..., -len(self.candidates) :]

    def means(self, sums: Floats, n: Floats) -> Floats:
        own = self._own_means(sums)
        leads = lead(own[..., self._rest, :], mirror(own[..., [self._baseline], :]))
        return leads.reshape(*sums.shape[:-1], len(self.tracked))

    def ends(self, bounds: Floats, means: Floats) -> tuple[Floats, Floats]:
        """The hull of the centres' common interval and of one about the arms' own means.

        A split that is slightly off moves each centre's interval, and shrinks what they have in
        common. So the second takes its width from the narrowest single centre.
        """
        shape = (2, len(self.tracked), self.centres)
        offsets = self._offsets.reshape(shape) * (1 + 16 * EPSILON)
        ends = (bounds.reshape(*bounds.shape[:-1], *shape) - offsets + 1) / 2
        near, far = np.moveaxis(ends, -3, 0)
        half_width = np.maximum((mirror(far) - near).min(axis=-1), 0) / 2
        near, far = near.max(axis=-1), far.max(axis=-1)
        lowest = np.minimum(np.minimum(near, mirror(far)), means - half_width)
        highest = np.maximum(np.maximum(near, mirror(far)), means + half_width)
        return np.clip(lowest, 0, 1), np.clip(np.minimum(far, mirror(highest)), 0, 1)

    def observed(self, sums: Floats) -> tuple[Arm, ...]:
        """Each arm's count and mean, in the user's units."""
        scale, counts = self.settings.scale, self.counts(sums)
        means = np.where(counts[:, None] > 0, scale.from_unit(self._own_means(sums)), np.nan)
        rival = means[self._baseline]
        gains = (means - rival) * np.sign(scale.best - scale.worst)
        relative = gains / np.where(rival > 0, rival, np.nan)
        relative[self._baseline] = np.nan
        return tuple(
            Arm(
                name=name,
                metric=metric,
                n=int(counts[at]),
                mean=_known(means[at, place]),
                relative_lead=_known(relative[at, place]),
            )
            for place, metric in enumerate(self.columns)
            for at, name in enumerate(self.candidates)
        )

    @property
    def _baseline(self) -> int:
        return self.candidates.index(str(self.settings.baseline))

    def _own_means(self, sums: Floats) -> Floats:
        arms = len(self.candidates)
        rewards = sums[..., :-arms].reshape(*sums.shape[:-1], arms, self.metrics)
        return super().means(rewards, self.counts(sums)[..., None])

    def _drawn(self, rows: Rows) -> Floats:
        return np.asarray(np.asarray(rows.arms)[:, None] == np.arange(len(self.candidates)), float)

    @cached_property
    def _offsets(self) -> Floats:
        """Sides × arms × metrics × centres: the most that a swing can fall below 0."""
        own, rival = self.chances[self._rest, None, None], self.chances[[self._baseline]]
        sides = [
            np.maximum(_CENTRES / a, (1 - _CENTRES) / b) for a, b in [(own, rival), (rival, own)]
        ]
        return np.repeat(sides, self.metrics, axis=2)


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
