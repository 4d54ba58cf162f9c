"""Every bound that applies to given summary statistics, side by side."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from bayesbounds import inequalities as ineq
from bayesbounds.claims.budget import Budget
from bayesbounds.core.arrays import FloatOrArray, Floats
from bayesbounds.core.checks import number, whole_number
from bayesbounds.core.chernoff import E_MINUS_2
from bayesbounds.core.recipe import log_inverse, recipe_budget
from bayesbounds.core.rounding import EPSILON, round_up
from bayesbounds.display import Displayed
from bayesbounds.storage import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RANGES, _COMMON_MEAN = "values in [0, 1]", "one common conditional mean"
_VARIANCE = "a sure variance bound"
_WARNING = (
    "Use this to choose a method before seeing the data. Taking the least of several bounds "
    "afterwards does not keep their confidence."
)
_POINTS = 120


@dataclass(frozen=True)
class Case:
    """Summary statistics; any may be an array. `variance` is one value's."""

    n: FloatOrArray
    mean: FloatOrArray
    variance: FloatOrArray | None
    kl: float | None
    delta: float
    two_sided: bool


class Entry(msgspec.Struct, frozen=True):
    """One bound on the true mean. `lower` is None unless two sides were asked for."""

    name: str
    bound: float
    lower: float | None
    assumptions: str


class Survey(msgspec.Struct, Displayed, frozen=True, kw_only=True):
    """The bounds that apply, tightest first. Use it to choose a method before seeing the data."""

    n: int
    mean: float
    variance: float | None
    kl: float | None
    confidence: float
    two_sided: bool
    bounds: tuple[Entry, ...]
    warning: str = _WARNING

    reported_in = "survey"

    def plot(self, path: PathLike | None = None) -> Figure:
        """Draw the main bounds against n, the mean and the variance, and map the tightest."""
        delta = Budget.of(self.confidence).spend()
        case = Case(self.n, self.mean, self.variance, self.kl, delta, self.two_sided)
        sizes = np.unique(np.geomspace(10, max(100 * self.n, 1000), _POINTS).round())
        means, variances = np.linspace(0, 1, _POINTS), np.geomspace(1e-4, 0.25, _POINTS)
        lines = {
            "n": (sizes, _margins(replace(case, n=sizes))),
            "observed mean": (means, _margins(replace(case, mean=means))),
            "sure variance bound": (variances, _margins(replace(case, variance=variances))),
        }
        plane = _margins(replace(case, mean=means, variance=variances[:, None]))
        figure: Figure = self._reports().plot(self, lines, means, variances, plane, path)
        return figure


def survey(
    n: int,
    mean: float,
    *,
    variance: float | None = None,
    kl: float | None = None,
    confidence: float = 0.95,
    two_sided: bool = False,
) -> Survey:
    """Every inequality's upper bound on the true mean of n values in [0, 1].

    Args:
        n: The number of values.
        mean: The mean that you expect to observe.
        variance: A sure bound on one value's conditional variance, which brings in Bernstein.
        kl: KL(ρ‖π), for the PAC-Bayes forms in place of the single ones.
        confidence: The chance that a bound, chosen beforehand, is true.
        two_sided: Give lower ends too.

    >>> survey(1000, 0.02).bounds[0].name
    'kl, exact constant'
    """
    rows, observed = whole_number("n", n, 1), number("mean", mean, 0, 1)
    spread = (
        None if variance is None else number("variance (of one value in [0, 1])", variance, 0, 0.25)
    )
    complexity = None if kl is None else number("kl", kl, 0, np.inf)
    delta = Budget.of(confidence).spend()  # The bounds are alternatives, so each has all of it.
    case = Case(rows, observed, spread, complexity, delta, two_sided)
    entries = [
        Entry(name, float(end("upper")), float(end("lower")) if two_sided else None, needs)
        for name, (needs, end) in _bounds(case).items()
    ]
    return Survey(
        n=rows,
        mean=observed,
        variance=spread,
        kl=complexity,
        confidence=confidence,
        two_sided=two_sided,
        bounds=tuple(sorted(entries, key=lambda entry: entry.bound)),
    )


def _bounds(case: Case) -> dict[str, tuple[str, Callable[[str], FloatOrArray]]]:
    """Each bound's name, what it needs, and its end on a given side."""
    n, mean, kl, delta, sides = case.n, case.mean, case.kl or 0.0, case.delta, case.two_sided

    def around(deviation: FloatOrArray, side: str) -> FloatOrArray:
        reach = round_up(np.asarray(deviation / n)) + EPSILON
        return np.clip(mean + reach if side == "upper" else mean - reach, 0, 1)

    def inverted(constant: str, side: str) -> FloatOrArray:
        return ineq.pac_bayes_kl(mean, n, kl, delta, constant, side=side)

    budget = round_up(np.asarray(recipe_budget(kl, np.log(ineq.kl_constant(n)), delta) / n))
    single, prefix = case.kl is None, "" if case.kl is None else "PAC-Bayes-"
    azuma = (
        ineq.azuma(n, delta, two_sided=sides)
        if single
        else ineq.pac_bayes_azuma(n, kl, delta, two_sided=sides)
    )
    found: dict[str, tuple[str, Callable[[str], FloatOrArray]]] = {
        f"{prefix or 'Hoeffding–'}Azuma": (_RANGES, partial(around, azuma)),
        f"{prefix}kl, exact constant": (_COMMON_MEAN, partial(inverted, "exact")),
        f"{prefix}kl, Maurer's 2√n": (_COMMON_MEAN, partial(inverted, "maurer")),
        f"{prefix}kl, Seeger's n + 1": (_COMMON_MEAN, partial(inverted, "seeger")),
        f"{prefix}kl, refined Pinsker": (
            _COMMON_MEAN,
            lambda side: ineq.refined_pinsker(mean, budget, side=side),
        ),
        f"{prefix}kl, Pinsker": (_COMMON_MEAN, lambda side: ineq.pinsker(mean, budget, side=side)),
    }
    if case.variance is not None:
        total = n * case.variance
        bernstein = (
            partial(ineq.bernstein, total, n, delta)
            if single
            else partial(ineq.pac_bayes_bernstein, total, n, kl, delta)
        )
        rate = np.sqrt((kl + log_inverse(delta, sides)) / np.maximum(E_MINUS_2 * total, 1e-300))
        found[f"{prefix}Bernstein, grid"] = (_VARIANCE, partial(around, bernstein(two_sided=sides)))
        found[f"{prefix}Bernstein, fixed λ"] = (
            f"{_VARIANCE}, and λ set from it{'' if single else ' and this KL'} beforehand",
            partial(around, bernstein(lam=np.minimum(rate, 1), two_sided=sides)),
        )
    return found


def _margins(case: Case) -> dict[str, Floats]:
    """The three main bounds, less the mean."""
    main = {
        name: end
        for name, (_, end) in _bounds(case).items()
        if name.endswith(("Azuma", "exact constant", "grid"))
    }
    shape = np.broadcast(case.n, case.mean, 0 if case.variance is None else case.variance).shape
    return {
        name.split(",")[0]: np.broadcast_to(end("upper") - case.mean, shape)
        for name, end in main.items()
    }
