"""What fixes a learner's behaviour."""

import msgspec
import numpy as np

from bayesbounds.core.checks import number, one_of, whole_number
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError

LOSSES = ("square", "absolute", "percentage", "pinball", "log", "brier", "density", "given")
CUSTOM = "custom"
RULE_OPTIONS = ("beta", "horizon", "loss_range", "share", "noise", "prior_variance")
MOST_DELAY = 100_000


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """The options of `aggregate` that a saved state must share with a later run.

    `levels` are those of a table of quantiles, and `quantile` is that of a table of points.
    """

    rule: str = "auto"
    loss: str = "square"
    quantile: float | None = None
    delay: int = 0
    prior: dict[str, float] | list[float] | None = None
    beta: float | None = None
    horizon: int | None = None
    loss_range: tuple[float, float] | None = None
    share: float | None = None
    noise: float | None = None
    prior_variance: float | None = None
    pool: bool = False
    levels: tuple[float, ...] = ()

    @property
    def needs_outcomes(self) -> bool:
        return self.loss not in ("density", "given")

    @property
    def screens(self) -> bool:
        """Whether wild forecasts are taken for gaps. Probabilities and losses are never wild."""
        return self.rule == "auto" and self.loss not in ("log", "brier", "density", "given")

    @property
    def has_median(self) -> bool:
        """Whether the plain median is added as the last expert."""
        return self.rule == "auto" and bool(self.levels)

    @property
    def loss_limits(self) -> tuple[float, float]:
        """The range that every expert's loss must lie in."""
        if self.rule != "hedge":
            return -np.inf, np.inf
        scale = Scale.of(self.loss_range or (0, 1), name="loss_range")
        return scale.low, scale.high

    def check(self, accepted: tuple[str, ...]) -> None:
        """Refuse options out of range, or not among those that the rule accepts."""
        if self.loss != CUSTOM:
            one_of("loss", self.loss, LOSSES)
        if whole_number("delay", self.delay) > MOST_DELAY:
            raise InputError(f"delay is over the limit of {MOST_DELAY:,} rounds.")
        if self.quantile is not None:
            number("quantile", self.quantile, 0, 1, "()")
            if self.loss != "pinball":
                raise InputError("--quantile goes with --loss pinball.")
        for option in RULE_OPTIONS:
            if getattr(self, option) is not None and option not in accepted:
                raise InputError(f"The rule {self.rule} takes no --{option.replace('_', '-')}.")
