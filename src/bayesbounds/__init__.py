"""Pick or blend models from data, with a guarantee that still holds after the picking."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bayesbounds.batch.comparing import compare
    from bayesbounds.batch.planning import plan
    from bayesbounds.batch.sampled import certify_sampled
    from bayesbounds.batch.scores import certify
    from bayesbounds.batch.survey import survey
    from bayesbounds.batch.thresholds import threshold
    from bayesbounds.batch.votes import certify_vote
    from bayesbounds.core.binary_kl import kl_lower, kl_upper
    from bayesbounds.core.gaussian import Gaussian
    from bayesbounds.errors import AmbiguousError, InputError
    from bayesbounds.online.aggregating import aggregate
    from bayesbounds.online.aggregator import Aggregator
    from bayesbounds.online.regression import BayesianLinearRegression
    from bayesbounds.racing.race import Race
    from bayesbounds.racing.running import race
    from bayesbounds.racing.workers import CellError
    from bayesbounds.sequential.monitoring import Monitor, monitor
    from bayesbounds.sequential.policies import certify_policies
    from bayesbounds.verification import load_certificate, verify

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "AmbiguousError": "errors",
    "Aggregator": "online.aggregator",
    "BayesianLinearRegression": "online.regression",
    "CellError": "racing.workers",
    "Gaussian": "core.gaussian",
    "InputError": "errors",
    "Monitor": "sequential.monitoring",
    "aggregate": "online.aggregating",
    "certify": "batch.scores",
    "certify_policies": "sequential.policies",
    "certify_sampled": "batch.sampled",
    "certify_vote": "batch.votes",
    "compare": "batch.comparing",
    "threshold": "batch.thresholds",
    "race": "racing.running",
    "Race": "racing.race",
    "kl_lower": "core.binary_kl",
    "kl_upper": "core.binary_kl",
    "load_certificate": "verification",
    "monitor": "sequential.monitoring",
    "plan": "batch.planning",
    "survey": "batch.survey",
    "verify": "verification",
}
_SUBPACKAGES = ("core", "inequalities", "models", "online", "racing", "sequential")

__all__ = [
    "Aggregator",
    "AmbiguousError",
    "BayesianLinearRegression",
    "CellError",
    "Gaussian",
    "InputError",
    "Monitor",
    "Race",
    "aggregate",
    "certify",
    "certify_policies",
    "certify_sampled",
    "certify_vote",
    "compare",
    "kl_lower",
    "kl_upper",
    "load_certificate",
    "monitor",
    "plan",
    "race",
    "survey",
    "threshold",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES]
