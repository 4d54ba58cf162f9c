"""Pieces shared by the reports on a choice among candidates."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bayesbounds.certificate import Candidate, Selection
from bayesbounds.core.scale import Scale
from bayesbounds.reports.layout import Grid, Report, more_rows
from bayesbounds.reports.numbers import Style

SHOWN = 10
METHOD_NAMES = {
    "localised": "the exact tail (Gaffke's bound), with a prior that pays only for near rivals",
    "exact-tail": "the exact tail (Gaffke's bound)",
    "betting": "betting (Ville's inequality)",
    "pac-bayes-kl": "PAC-Bayes-kl",
    "pac-bayes-azuma": "PAC-Bayes-Azuma",
    "pac-bayes-bernstein": "PAC-Bayes-Bernstein",
    "clopper-pearson": "the exact tail on counts (Clopper–Pearson)",
    "pairs-kl": "the kl bound for independent pairs of a positive and a negative",
    "order-statistic": "an order statistic, by the exact binomial tail",
    "stratified-betting": "betting, with each slice's rows weighted by its size",
}
RANDOM_DRAW = "This bounds a random draw of one candidate for each example, not a vote."
_UNITS = re.compile(
    r"[$€£¥]|(?<![a-z])(usd|eur|gbp|dollars?|euros?|cents?|costs?|price|spend|revenue|profit"
    r"|(milli)?seconds?|secs?|ms|minutes?|hours?|latency|duration|(run)?time)(?![a-z])",
    re.IGNORECASE,
)


def names_a_unit(metric: str | None, candidates: Iterable[str]) -> bool:
    """Whether the scores are said to be money or time, which no one gives in percent."""
    return bool(_UNITS.search(metric or "")) or all(map(_UNITS.search, candidates))


@dataclass(frozen=True)
class Wording:
    """Spells a result's numbers, with each guaranteed end rounded outward."""

    style: Style

    @classmethod
    def fitting(cls, gap: float, scale: Scale, are_shares: bool = True) -> Wording:
        """Percentages for shares on [0, 1], with enough places to show `gap`."""
        percent = are_shares and (scale.low, scale.high) == (0, 1)
        return cls(Style.resolving(gap or scale.span, percent))

    def guarantee(self, result: Candidate | Selection) -> str:
        """For example, "at least 68.94%"."""
        return self.ends(result.lower, result.upper)

    def ends(self, lower: float | None, upper: float | None) -> str:
        if lower is not None and upper is not None:
            return f"between {self.style.down(lower)} and {self.style.up(upper)}"
        return (
            f"at least {self.style.down(lower)}"
            if lower is not None
            else f"at most {self.style.up(upper or 0)}"
        )

    def header(self, result: Candidate) -> list[str]:
        ends = {"at least": result.lower, "at most": result.upper}
        return ["observed", *(title for title, end in ends.items() if end is not None)]

    def cells(self, result: Candidate) -> list[str]:
        lower = [] if result.lower is None else [self.style.down(result.lower)]
        upper = [] if result.upper is None else [self.style.up(result.upper)]
        return [self.style.nearest(result.estimate), *lower, *upper]

    def table(
        self,
        title: str,
        results: Sequence[Candidate],
        extra: Mapping[str, Mapping[str, str]],
        top: int | None = None,
    ) -> Report:
        """The first few results. `extra` has more columns, each by candidate's name."""
        shown = top or SHOWN
        rows = [
            [
                result.name,
                *self.cells(result),
                *(cells.get(result.name, "") for cells in extra.values()),
            ]
            for result in results[:shown]
        ]
        rest = len(results) - shown
        grid = Grid([title, *self.header(results[0]), *extra], rows)
        return [grid, more_rows(rest)]


def weight_cells(weights: Mapping[str, float]) -> dict[str, str]:
    return {name: f"{weight:.1%}" for name, weight in weights.items()}
