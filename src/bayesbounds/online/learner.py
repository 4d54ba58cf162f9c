"""One series' learner: its state, the order in which it issues and learns, and its ledger."""

import copy
from collections.abc import Callable
from types import ModuleType

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import distribution
from bayesbounds.core.rounding import EPSILON
from bayesbounds.errors import InputError
from bayesbounds.online import driver, losses, quantile_losses, quantile_stack, square_loss
from bayesbounds.online.custom import CustomLoss
from bayesbounds.online.losses import KIND, LARGEST_VALUE, LEAST, MOST, SQUARE, terms_of
from bayesbounds.online.round import (
    ALLOWANCE,
    FIRST_SCALAR,
    FIRST_VECTOR,
    LEDGER_SCALARS,
    LEDGER_VECTORS,
    MISSED_ROUNDS,
    PRIOR,
    room,
)
from bayesbounds.online.rules import Memory, rule_named
from bayesbounds.online.schedule import Rounds, joined, schedule
from bayesbounds.online.settings import Recipe

type Refuser = Callable[[int, int | None, str], InputError]

NO_STEPS = np.empty(0, np.int64)
_MOST_WAITING_CELLS = 200_000_000


class Learner:
    """Feeds rounds to a rule. A refused round leaves it as it was."""

    def __init__(
        self,
        settings: Recipe,
        experts: tuple[str, ...],
        classes: int,
        custom: CustomLoss | None = None,
    ) -> None:
        rule = rule_of(settings)
        settings.check(rule.OPTIONS)
        prior = _prior_of(settings, experts)
        if prior.min() < 1e-20:
            raise InputError("Every prior weight must be positive; leave an expert out to drop it.")
        self.settings, self.experts, self.classes, self.custom = settings, experts, classes, custom
        self.terms = terms_of(settings)
        vectors, scalars = rule.start(prior, settings)
        self.vector_names, self.scalar_names = tuple(vectors), tuple(scalars)
        self.saved_names = (
            (*LEDGER_VECTORS, *(f"rule {name}" for name in vectors)),
            (*LEDGER_SCALARS, *(f"rule {name}" for name in scalars)),
        )
        more_vectors, more_scalars = room(rule.BLENDS, *getattr(rule, "ROOM", ()))
        self.vectors = np.vstack(
            [
                np.zeros((FIRST_VECTOR, len(prior))),
                *vectors.values(),
                np.zeros((more_vectors, len(prior))),
            ]
        )
        self.vectors[PRIOR] = prior
        self.scalars = np.array([0.0] * FIRST_SCALAR + [*scalars.values()] + [0.0] * more_scalars)
        self.issued = 0
        self.waiting = Rounds(np.empty((0, classes, len(prior))), np.empty(0), np.empty((2, 0)))
        self.waiting_weights = np.empty((0, rule.BLENDS + 1, len(prior)))
        if settings.has_median:
            self.waiting_weights = np.empty((0, rule.BLENDS, len(prior) + classes))

    @property
    def loop(self) -> Callable[..., tuple[int, int]]:
        if self.settings.has_median:
            return quantile_stack.loop
        rule = rule_of(self.settings)
        if self.custom is None:
            return driver.compiled_loop(rule, self._scorer)
        return driver.build_loop(driver.callable_from_python(rule), self.custom)

    @property
    def _scorer(self) -> ModuleType:
        if self.settings.levels:
            return quantile_losses
        return square_loss if self.classes == 1 and self.terms[KIND] == SQUARE else losses

    def ring(self, span: int = 1) -> Floats:
        """Room for what was issued in this many rounds that await their outcomes."""
        return np.empty((span, *self.waiting_weights.shape[1:]))

    def copy(self) -> Learner:
        twin = copy.copy(self)
        twin.vectors, twin.scalars = self.vectors.copy(), self.scalars.copy()
        return twin

    def feed(self, rounds: Rounds, refuse: Refuser | None = None, until: float = -np.inf) -> Floats:
        """Issue these rounds and return their weights, learning from each outcome when it is due.

        Afterwards, learn from the outcomes that are due by `until`. `refuse` makes the error for a
        row, an expert and a problem. Under `auto`, a round's quantiles follow its weights.
        """
        count, held = len(rounds), len(self.waiting)
        if rounds.times is None and (self.settings.delay or held):
            clock = self.issued + np.arange(count, dtype=float)
            rounds = Rounds(
                rounds.forecasts,
                rounds.outcomes,
                np.array([clock, clock + self.settings.delay + 1]),
            )
        steps, ring, left = NO_STEPS, self.ring(), NO_STEPS
        if rounds.times is not None:
            rounds = joined(self.waiting, rounds)
            steps, span, left = schedule(rounds, held, until)
            if span * ring.size > _MOST_WAITING_CELLS:
                raise InputError(
                    "Too many rounds wait for their outcomes at once. Shorten the delay."
                )
            ring = self.ring(span)
            ring[:held] = self.waiting_weights
        weights = np.empty((len(rounds), ring.shape[2]))
        if len(steps) or (count and rounds.times is None):
            vectors, scalars = self.vectors.copy(), self.scalars.copy()
            given = (
                np.require(array, float, ("C", "W"))
                for array in (rounds.forecasts, rounds.outcomes)
            )
            refusal, row = self.loop(vectors, scalars, self.terms, *given, steps, ring, weights)
            if refusal:
                raise self.refused(refusal, rounds.forecasts[row], row - held, refuse)
            self.vectors[:], self.scalars[:] = vectors, scalars
        if rounds.times is not None:
            self.waiting, self.waiting_weights = rounds[left], ring[left % len(ring)]
        self.issued += count
        return weights[held:]

    def flushed(self) -> Learner:
        """A copy that has learned from every outcome that it holds, due or not."""
        twin = self.copy()
        if len(twin.waiting):
            twin.feed(twin.waiting[:0], until=np.inf)
        return twin

    def weights(self) -> Floats:
        """The weights that a round with every expert present would get now."""
        ring, unknown = self.ring(), np.full(1, np.nan)
        blank, issued = np.zeros((1, self.classes, len(self.experts))), np.empty((1, ring.shape[2]))
        self.loop(self.vectors, self.scalars, self.terms, blank, unknown, NO_STEPS, ring, issued)
        return np.asarray(issued[0, : len(self.experts)])

    def ledger(self) -> Memory:
        vectors = dict(zip(LEDGER_VECTORS, self.vectors, strict=False))
        scalars = dict(zip(LEDGER_SCALARS, self.scalars.tolist(), strict=False))
        return Memory(vectors, scalars, self.vectors[PRIOR])

    def memory(self) -> Memory:
        vectors = dict(zip(self.vector_names, self.vectors[FIRST_VECTOR:], strict=False))
        scalars = dict(zip(self.scalar_names, self.scalars[FIRST_SCALAR:].tolist(), strict=False))
        return Memory(vectors, scalars, self.vectors[PRIOR])

    def saved_numbers(self) -> tuple[Floats, Floats]:
        """Writable views of the vectors and scalars that `saved_names` names."""
        vectors, scalars = self.saved_names
        return self.vectors[: len(vectors)], self.scalars[: len(scalars)]

    def regret_bound(self, q: Floats) -> float:
        """The rule's bound against q, plus what the issued forecasts lost beyond its charges."""
        rule, ledger, memory = rule_of(self.settings), self.ledger(), self.memory()
        bound, rounds = float(rule.bound(memory, q)) + self.realised(q), ledger.scalars["rounds"]
        if hasattr(rule, "allowance_bound"):
            bound += float(q @ (self.vectors[MISSED_ROUNDS] == 0)) * rule.allowance_bound(memory)
        sums = (rounds + 64) * (
            abs(bound) + ledger.scalars["peak"] + float(q @ np.abs(ledger.vectors["regret"]))
        )
        each_round = (len(q) + 256) * (
            ledger.scalars["magnitude"] + float(q @ np.abs(ledger.vectors["loss"]))
        )
        return bound + EPSILON * (sums + each_round) + 1e-140 * rounds

    def realised(self, q: Floats) -> float:
        """The part of the bound against q that was measured, because no theorem covers it."""
        allowance = np.maximum(self.vectors[ALLOWANCE], 0)
        if hasattr(rule_of(self.settings), "allowance_bound"):
            allowance[self.vectors[MISSED_ROUNDS] == 0] = 0
        return float(q @ allowance)

    def refused(
        self, refusal: int, forecasts: Floats, row: int, refuse: Refuser | None
    ) -> InputError:
        least, most, expert = self.terms[LEAST], self.terms[MOST], None
        if refusal == driver.OUT_OF_RANGE:
            expert = int(np.argmax((forecasts[0] < least) | (forecasts[0] > most)))
        advice = " It must be a probability." if most < LARGEST_VALUE else ""
        problems = {
            driver.OUT_OF_RANGE: f"{forecasts[0, expert or 0]:g} is outside {least:g} to "
            f"{most:g}.{advice}",
            driver.NOBODY: "no expert gave a forecast. Delete the row, or fill one in.",
            driver.GAP: f"an expert is missing, which the rule {self.settings.rule} cannot allow.",
            driver.LOSS_OUT_OF_RANGE: "a loss is outside the range {:g} to {:g} that hedge needs. "
            "Pass --loss-range, or use --rule adahedge.".format(*self.settings.loss_limits),
            driver.INFINITE_LOSS: "the blend gave what happened a probability of 0, so its log "
            "loss is infinite. Keep some expert's probabilities above 0, and use --rule auto.",
        }
        if refuse is None or row < 0:
            return InputError(f"In a round whose outcome came late, {problems[refusal]}")
        return refuse(row, expert, problems[refusal])


def rule_of(settings: Recipe) -> ModuleType:
    return quantile_stack if settings.has_median else rule_named(settings.rule)


def _prior_of(settings: Recipe, experts: tuple[str, ...]) -> Floats:
    if not settings.has_median:
        return distribution("prior", settings.prior, experts)
    share = quantile_stack.MEDIANS_PRIOR
    return np.append((1 - share) * distribution("prior", settings.prior, experts[:-1]), share)
