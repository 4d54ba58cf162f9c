"""One module for each rule, found by its name.

A rule's module has:

- `BLENDS`: how many blends it proposes each round.
- `OPTIONS`: the settings that it accepts, and `FORMULA`: its bound in a few words.
- `ALLOWS_GAPS`, and `COVERS_BLENDS`: whether its bound also holds against a blend of forecasts.
- Perhaps `SCREENS`: that it sets wild forecasts aside, and opens its memory as `wild` says.
- `start(prior, settings)`: its memory at the start, as named vectors and named scalars.
- `weigh(now, prior, vectors, scalars)`: fill `now.weights`.
- `learn(now, prior, vectors, scalars)`: update its memory, and return the loss that its proof
  charges the learner. Whatever the issued forecast loses beyond that is added to the bound.
- `bound(memory, q)`: the bound on the charged losses' regret against the distribution q.
"""

import pkgutil
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import one_of
from bayesbounds.core.lemma import divergence

type Start = tuple[dict[str, Floats], dict[str, float]]

RULES = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))


@dataclass(frozen=True)
class Memory:
    """A rule's vectors and scalars by name, with the prior."""

    vectors: dict[str, Floats]
    scalars: dict[str, float]
    prior: Floats

    def kl(self, q: Floats) -> float:
        return float(divergence(q, self.prior))


def rule_named(name: str) -> ModuleType:
    return import_module(f"{__name__}.{one_of('rule', name, RULES).replace('-', '_')}")
