"""The options that jobs share. A result stores them, so that its run can be repeated."""

import msgspec

from bayesbounds.core.scale import Scale
from bayesbounds.tables.options import ReadOptions


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """What every guarantee depends on besides the data. A job's subclass adds only its own."""

    confidence: float = 0.95
    score_range: tuple[float, float] = (0.0, 1.0)
    lower_is_better: bool | None = None
    baseline: str | None = None
    mixture: bool = False
    prior: dict[str, float] | list[float] | None = None
    two_sided: bool = False
    column: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    group: str | None = None
    ignore: tuple[str, ...] = ()
    reading: ReadOptions = ReadOptions()

    @property
    def scale(self) -> Scale:
        return Scale.of(self.score_range, bool(self.lower_is_better))

    @property
    def bound_scale(self) -> Scale:
        """The scale of what is bounded: the score, or the lead over the baseline."""
        return self.scale if self.baseline is None else self.scale.of_leads
