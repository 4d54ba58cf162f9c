"""Everything that a race's certificate depends on besides the scores."""

import secrets

import msgspec

from bayesbounds.claims.levels import Level, in_units
from bayesbounds.claims.settings import Settings
from bayesbounds.core.checks import failure_probability, number, whole_number
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError

_SEED_BITS = 53  # Every JSON reader keeps a number of this size whole.


class RaceSettings(Settings, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The arguments of a race. Those after `seed` are for a replay, as are the column options.

    Attributes:
        replayed: How many cells a replay asked for at a time; None for a real race.
    """

    tolerance: float = 0.0
    population: bool = False
    budget: int | None = None
    seed: int = 0
    replayed: int | None = None
    model: str | None = None
    repeats: str | None = None
    skip_unscored: bool = False
    per_file: bool = False

    @classmethod
    def of(
        cls,
        confidence: float,
        score_range: tuple[float, float],
        lower_is_better: bool | None,
        tolerance: Level,
        population: bool,
        budget: int | None,
        seed: int | None,
    ) -> RaceSettings:
        """Checked settings. Without a seed, a fresh one is drawn."""
        failure_probability(confidence)
        scale = Scale.of(score_range)
        if seed is None:
            seed = secrets.randbits(_SEED_BITS)
        if whole_number("seed", seed) >= 2**63:
            raise InputError(f"seed must be below 2**63; got {seed}.")
        settings = cls(
            confidence=float(confidence),
            score_range=(scale.low, scale.high),
            lower_is_better=None if lower_is_better is None else bool(lower_is_better),
            population=bool(population),
            seed=int(seed),
        )
        return settings.stopping_at(tolerance, budget)

    def stopping_at(self, tolerance: Level, budget: int | None) -> RaceSettings:
        """With another rule for stopping. No bound depends on it, so it may change at any time."""
        within_reach = in_units("tolerance", tolerance, self.scale)
        return msgspec.structs.replace(
            self,
            tolerance=number(
                "tolerance (in the scores' own units)", within_reach, 0, self.scale.span, "[)"
            ),
            budget=None if budget is None else whole_number("budget (in cells)", budget, 1),
        )

    @property
    def unit_tolerance(self) -> float:
        """The tolerance for scores on [0, 1]."""
        return self.tolerance / self.scale.span
