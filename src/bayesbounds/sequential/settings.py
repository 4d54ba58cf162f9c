"""The options of a monitor and of a policy certificate, beyond those that all jobs share."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import structs

from bayesbounds.claims.settings import Settings
from bayesbounds.core.checks import (
    Weights,
    as_names,
    failure_probability,
    number,
    one_of,
    plain_weights,
    whole_number,
)
from bayesbounds.core.scale import Scale
from bayesbounds.errors import InputError
from bayesbounds.tables.options import ReadOptions

type Names = str | Sequence[str] | None

POLICY_METHODS = ("betting", "exact-tail", "pac-bayes-bernstein")


class MonitorSettings(Settings, frozen=True, kw_only=True):
    """The options of a `Monitor`. Its intervals always have two sides."""

    two_sided: bool = True
    arm: str | None = None
    arms: dict[str, float] | None = None
    missing: str = "refuse"

    @classmethod
    def of(
        cls,
        *,
        confidence: float,
        score_range: tuple[float, float],
        lower_is_better: bool | None,
        baseline: str | int | None,
        mixture: bool,
        prior: Weights | None,
        arms: Mapping[Any, float] | None,
        missing: str,
        arm: str | None = None,
        column: Names,
        id: Names,
        ignore: Names,
        reading: ReadOptions,
    ) -> MonitorSettings:
        """From options as a user gives them, checked."""
        scale, chances = Scale.of(score_range), plain_weights("arms", arms)
        if isinstance(chances, list):
            raise InputError(
                'arms must give each arm its probability, such as {"a": 0.5, "b": 0.5}.'
            )
        failure_probability(confidence)
        return cls(
            confidence=float(confidence),
            score_range=(scale.low, scale.high),
            lower_is_better=None if lower_is_better is None else bool(lower_is_better),
            baseline=next(iter(chances or ()), None) if baseline is None else str(baseline),
            mixture=bool(mixture),
            prior=plain_weights("prior", prior),
            arm=arm,
            arms=chances,
            missing=one_of("missing", missing, ("refuse", "worst")),
            column=as_names(column),
            id=as_names(id),
            ignore=as_names(ignore),
            reading=reading,
        )

    @property
    def watched_columns(self) -> tuple[str, ...]:
        """The columns that the user named, with the baseline's."""
        if self.column and self.baseline is not None and self.arms is None:
            return tuple(dict.fromkeys((*self.column, self.baseline)))
        return self.column

    @property
    def of_the_claim(self) -> MonitorSettings:
        """What a resumed or merged monitor must share: all but how one input is read."""
        return structs.replace(
            self,
            lower_is_better=bool(self.lower_is_better),
            column=(),
            id=(),
            ignore=(),
            arm=None,
            reading=ReadOptions(),
        )


class PolicySettings(Settings, frozen=True, kw_only=True):
    """The options of a policy certificate, kept in it so that `verify` can repeat the run.

    `read_as_version_1` marks a certificate from before logs were checked for repeats, slates and
    wrong probabilities. Its log is read as it was then.
    """

    method: str = "betting"
    fixed_logger: bool = False
    least_probability: float | None = None
    reward: str | None = None
    logged: str | None = None
    action: str | None = None
    target: tuple[str, ...] = ()
    target_action: tuple[str, ...] = ()
    uniform: int | None = None
    read_as_version_1: bool = False

    def checked(self) -> PolicySettings:
        """With plain numbers, and the method filled in."""
        failure_probability(self.confidence)
        scale, least, uniform = Scale.of(self.score_range), self.least_probability, self.uniform
        implied = "exact-tail" if self.fixed_logger and not self.mixture else "betting"
        method = self.method or (implied if least is None else "pac-bayes-bernstein")
        one_of("method", method, POLICY_METHODS)
        if method == "exact-tail" and implied != method:
            raise InputError("The exact tail needs --fixed-logger, and cannot bound a mixture.")
        if method == "pac-bayes-bernstein" and least is None:
            raise InputError("pac-bayes-bernstein needs --least-probability.")
        return structs.replace(
            self,
            method=method,
            confidence=float(self.confidence),
            score_range=(scale.low, scale.high),
            least_probability=least
            if least is None
            else number("least_probability", least, 1e-100, 1),
            uniform=uniform if uniform is None else whole_number("uniform", uniform, 1),
        )
