"""Pieces shared by the reports on a choice among candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayesbounds.certificate import Candidate, Selection
from bayesbounds.core.scale import Scale
from bayesbounds.reports.layout import Grid, Report, more_rows
from bayesbounds.reports.numbers import Style

SHOWN = 10
METHOD_NAMES = {
    "exact-tail": "the exact tail (Gaffke's bound)",
    "betting": "betting (Ville's inequality)",
    "pac-bayes-kl": "PAC-Bayes-kl",
    "pac-bayes-azuma": "PAC-Bayes-Azuma",
    "pac-bayes-bernstein": "PAC-Bayes-Bernstein",
}
RANDOM_DRAW = "This bounds a random draw of one candidate for each example, not a vote."


@dataclass(frozen=True)
class Wording:
    """Spells a result's numbers, with each guaranteed end rounded outward."""

    style: Style

    @classmethod
    def fitting(cls, gap: float, scale: Scale) -> Wording:
        """Percentages for scores on [0, 1], with enough places to show `gap`."""
        return cls(Style.resolving(gap or scale.span, percent=(scale.low, scale.high) == (0, 1)))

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
        return (
            ["observed"]
            + ["at least"] * (result.lower is not None)
            + ["at most"] * (result.upper is not None)
        )

    def cells(self, result: Candidate) -> list[str]:
        lower = [] if result.lower is None else [self.style.down(result.lower)]
        upper = [] if result.upper is None else [self.style.up(result.upper)]
        return [self.style.nearest(result.estimate), *lower, *upper]

    def table(
        self, title: str, results: Sequence[Candidate], extra: Mapping[str, Mapping[str, str]]
    ) -> Report:
        """The first few results. `extra` has more columns, each by candidate's name."""
        rows = [
            [
                result.name,
                *self.cells(result),
                *(cells.get(result.name, "") for cells in extra.values()),
            ]
            for result in results[:SHOWN]
        ]
        rest = len(results) - SHOWN
        grid = Grid([title, *self.header(results[0]), *extra], rows)
        return [grid, more_rows(rest)]


def weight_cells(weights: Mapping[str, float]) -> dict[str, str]:
    return {name: f"{weight:.1%}" for name, weight in weights.items()}
