"""Everything that a score certificate depends on besides the data."""

import msgspec
import numpy as np

from bayesbounds.core.checks import failure_probability, number, one_of, whole_number
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.inequalities.methods import METHODS
from bayesbounds.tables.options import ReadOptions


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The arguments of `certify`, kept in the certificate so that `verify` can repeat the run."""

    confidence: float = 0.95
    score_range: tuple[float, float] = (0.0, 1.0)
    lower_is_better: bool | None = None
    baseline: str | None = None
    mixture: bool = False
    method: str = "exact-tail"
    prior: dict[str, float] | list[float] | None = None
    two_sided: bool = False
    against_all: bool = False
    variance_bound: float | None = None
    id: tuple[str, ...] = ()
    model: str | None = None
    group: str | None = None
    by: str | None = None
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    tried: int | None = None
    repeats: str | None = None
    skip_unscored: bool = False
    per_file: bool = False
    reading: ReadOptions = ReadOptions()

    @property
    def scale(self) -> Scale:
        return Scale.of(self.score_range, bool(self.lower_is_better))

    @property
    def bound_scale(self) -> Scale:
        """The scale of what is bounded: the score, or the lead over the baseline."""
        return self.scale if self.baseline is None else self.scale.of_leads

    def check(self) -> None:
        """Refuse settings that are out of range or contradict each other."""
        failure_probability(self.confidence)
        Scale.of(self.score_range)
        one_of("method", self.method, METHODS)
        one_of("repeats", self.repeats or "mean", ("mean", "first"))
        if self.tried is not None:
            whole_number("tried", self.tried, 1)
        if self.variance_bound is not None:
            number("variance_bound", self.variance_bound, 0, np.inf, "[)")
        conflicts = {
            "The exact tail bounds single candidates. For --mixture, use --method betting.": (
                self.mixture and self.method == "exact-tail"
            ),
            "--against-all compares single candidates, so it cannot go with --mixture.": (
                self.mixture and self.against_all
            ),
            "--method pac-bayes-bernstein and --variance-bound go together: give a sure upper "
            "bound on one score's variance. A sample variance is not one.": (
                (self.method == "pac-bayes-bernstein") != (self.variance_bound is not None)
            ),
            "--variance-bound covers a score or one baseline's leads, not --against-all.": (
                self.against_all and self.variance_bound is not None
            ),
            "--tried cannot go with --prior. Give weights that sum to less than 1, leaving the "
            "rest to the candidates that are not in the file.": (
                self.tried is not None and self.prior is not None
            ),
        }
        for message, applies in conflicts.items():
            if applies:
                raise InputError(message)
