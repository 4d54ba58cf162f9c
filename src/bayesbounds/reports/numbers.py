"""Numbers in words. A printed bound is rounded toward its safe side."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

_EXACT = Context(prec=800)
_MOST_PLACES = 12


@dataclass(frozen=True)
class Style:
    """How to print one quantity: as a percentage or not, and to how many decimal places."""

    percent: bool = False
    places: int = 4

    @classmethod
    def resolving(cls, gap: float, percent: bool = False) -> Style:
        """A style with enough places to show a difference as small as `gap`."""
        gap = abs(gap) * (100 if percent else 1)
        needed = (1 if percent else 3) - math.floor(math.log10(gap)) if 0 < gap < math.inf else 2
        return cls(percent, min(max(needed, 2 if percent else 0), _MOST_PLACES))

    def nearest(self, value: float) -> str:
        return self._spell(value, ROUND_HALF_EVEN)

    def exactly(self, value: float) -> str:
        """A number that the user gave, with no digit added or lost."""
        return f"{self._scaled(value).normalize(_EXACT):z,f}" + ("%" if self.percent else "")

    def down(self, value: float) -> str:
        return self._spell(value, ROUND_FLOOR)

    def up(self, value: float) -> str:
        return self._spell(value, ROUND_CEILING)

    def _scaled(self, value: float) -> Decimal:
        return Decimal(repr(float(value))).scaleb(2 if self.percent else 0, _EXACT)

    def _spell(self, value: float, rounding: str) -> str:
        if not math.isfinite(value):
            return "n/a" if math.isnan(value) else "∞" if value > 0 else "-∞"
        rounded = self._scaled(value).quantize(Decimal(1).scaleb(-self.places), rounding, _EXACT)
        return f"{rounded:z,f}" + ("%" if self.percent else "")


def confidence_words(confidence: float) -> str:
    """For example, "95% confidence"."""
    return f"{Style(percent=True).exactly(confidence)} confidence"
