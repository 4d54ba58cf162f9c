"""Everything that a score certificate depends on besides the data."""

from typing import Self

import numpy as np
from msgspec import structs

from bayesbounds.claims.measures.settings import MeasureSettings
from bayesbounds.claims.methods import METHODS
from bayesbounds.core.checks import failure_probability, number, one_of, whole_number
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError


class ScoreSettings(MeasureSettings, frozen=True, kw_only=True):
    """The arguments of `certify`, kept in the certificate so that `verify` can repeat the run."""

    method: str = "exact-tail"
    against_all: bool = False
    variance_bound: float | None = None
    model: str | None = None
    by: str | None = None
    exclude: tuple[str, ...] = ()
    tried: int | None = None
    repeats: str | None = None
    skip_unscored: bool = False
    per_file: bool = False
    ranks: bool = False
    top: int | None = None

    @property
    def has_pairs(self) -> bool:
        """Whether δ must cover every ordered pair of candidates."""
        return self.against_all or self.ranks

    @property
    def skips_unscored(self) -> bool:
        """With a truth, `skip_unscored` is for rows that lack it. A missing prediction counts."""
        return self.skip_unscored and self.truth is None

    @property
    def averages_repeats(self) -> bool:
        """If not, an example's first row stands for it."""
        statistic = self.statistic
        if statistic is None or statistic.takes_repeats:
            return self.repeats != "first"
        return self.repeats == "mean" and self.truth is None

    @property
    def may_localise(self) -> bool:
        """Whether the localised prior applies. It must see every candidate that was tried."""
        is_partial = self.prior is not None or self.tried is not None or bool(self.exclude)
        is_among_pairs = self.has_pairs and self.baseline is not None
        return not (is_partial or is_among_pairs or self.mixture) and self.confidence > 1 / 2

    def with_method(self, method: str | None) -> Self:
        """With the method that the user named, or else the tightest that applies."""
        if (statistic := self.statistic) is not None:
            return structs.replace(self, method=method or statistic.method)
        default = "betting" if self.mixture else "localised" if self.may_localise else "exact-tail"
        return structs.replace(self, method=method or default)

    def check(self) -> None:
        """Refuse settings that are out of range or contradict each other."""
        failure_probability(self.confidence)
        Scale.of(self.score_range)
        if self.is_mean:
            one_of("method", self.method, METHODS)
        one_of("repeats", self.repeats or "mean", ("mean", "first"))
        if self.tried is not None:
            whole_number("tried", self.tried, 1)
        if self.top is not None:
            whole_number("top", self.top, 1)
        if self.variance_bound is not None:
            number("variance_bound", self.variance_bound, 0, np.inf, "[)")
        conflicts = {
            "The exact tail bounds single candidates. For --mixture, use --method betting.": (
                self.mixture and self.method in ("localised", "exact-tail")
            ),
            "--method localised must see every candidate that was tried, at a confidence above "
            "0.5. With --prior, --tried, --exclude, or a baseline among all pairs, use --method "
            "exact-tail.": self.method == "localised" and not self.may_localise,
            "--against-all and --ranks compare single candidates, not a --mixture.": (
                self.mixture and self.has_pairs
            ),
            "--method pac-bayes-bernstein and --variance-bound go together: give a sure upper "
            "bound on one score's variance. A sample variance is not one.": (
                (self.method == "pac-bayes-bernstein") != (self.variance_bound is not None)
            ),
            "--variance-bound covers a score or one baseline's leads, not every pair.": (
                self.has_pairs and self.variance_bound is not None
            ),
            "--tried cannot go with --prior. Give weights that sum to less than 1, leaving the "
            "rest to the candidates that are not in the file.": (
                self.tried is not None and self.prior is not None
            ),
        }
        for message, applies in conflicts.items():
            if applies:
                raise InputError(message)


class CompareSettings(ScoreSettings, frozen=True, kw_only=True):
    """The arguments of `compare`. `margin` is in the scores' units."""

    two_sided: bool = True
    old: str | None = None
    new: str | None = None
    has_two_sources: bool = False
    common: bool = False
    margin: float = 0.0
    each_slice: bool = False

    @property
    def may_localise(self) -> bool:
        """There is one candidate, and so no choice to pay for."""
        return False

    def check(self) -> None:
        super().check()
        if not 0 <= self.margin < self.scale.span:
            raise InputError(
                f"The margin is the loss that you would accept, from 0 to below the width of the "
                f"score range; got {self.margin:g}. For two points, give 0.02 or 2%."
            )
        if self.each_slice and self.by is None:
            raise InputError("--each-slice needs --by, to name the column of slices.")
