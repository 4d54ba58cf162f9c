"""One series' learner: its state, the order in which it issues and learns, and its ledger."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import distribution
from bayesbounds.core.rounding import EPSILON
from bayesbounds.errors import InputError
from bayesbounds.online import driver
from bayesbounds.online.custom import CustomLoss
from bayesbounds.online.losses import LARGEST_VALUE, LEAST, MOST, terms_of
from bayesbounds.online.round import (
    FIRST_SCALAR,
    FIRST_VECTOR,
    LEDGER_SCALARS,
    LEDGER_VECTORS,
    PRIOR,
    room,
)
from bayesbounds.online.rules import Memory, rule_named
from bayesbounds.online.settings import Settings

type Refuser = Callable[[int, int | None, str], InputError]

NO_STEPS = np.empty(0, np.int64)
NO_RING = np.empty((0, 0, 0))
_MOST_WAITING_CELLS = 200_000_000


@dataclass(frozen=True)
class Rounds:
    """Rounds in the order of issue.

    Attributes:
        forecasts: Rounds × classes × experts, NaN where an expert is absent.
        outcomes: NaN where there is none.
        times: 2 × rounds: when each is issued, and when its outcome may be used. None means that
            each outcome may be used at once.
    """

    forecasts: Floats
    outcomes: Floats
    times: Floats | None = None

    def __len__(self) -> int:
        return len(self.outcomes)

    def __getitem__(self, rows: Ints | slice) -> Rounds:
        return Rounds(
            self.forecasts[rows],
            self.outcomes[rows],
            None if self.times is None else self.times[:, rows],
        )


class Learner:
    """Feeds rounds to a rule. A refused round leaves it as it was."""

    def __init__(
        self,
        settings: Settings,
        experts: tuple[str, ...],
        classes: int,
        custom: CustomLoss | None = None,
    ) -> None:
        rule = rule_named(settings.rule)
        settings.check(rule.OPTIONS)
        prior = distribution("prior", settings.prior, experts)
        if prior.min() < 1e-20:
            raise InputError("Every prior weight must be positive; leave an expert out to drop it.")
        self.settings, self.experts, self.classes, self.custom = settings, experts, classes, custom
        self.terms = terms_of(settings)
        vectors, scalars = rule.start(prior, settings)
        self.vector_names, self.scalar_names = tuple(vectors), tuple(scalars)
        more_vectors, more_scalars = room(rule.BLENDS)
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

    @property
    def loop(self) -> Callable[..., tuple[int, int]]:
        rule = rule_named(self.settings.rule)
        if self.custom is None:
            return driver.compiled_loop(rule)
        return driver.build_loop(driver.callable_from_python(rule), self.custom)

    def copy(self) -> Learner:
        twin = copy.copy(self)
        twin.vectors, twin.scalars = self.vectors.copy(), self.scalars.copy()
        return twin

    def feed(self, rounds: Rounds, refuse: Refuser | None = None, until: float = -np.inf) -> Floats:
        """Issue these rounds and return their weights, learning from each outcome when it is due.

        Afterwards, learn from the outcomes that are due by `until`. `refuse` makes the error for a
        row, an expert and a problem.
        """
        count, held = len(rounds), len(self.waiting)
        if rounds.times is None and (self.settings.delay or held):
            clock = self.issued + np.arange(count, dtype=float)
            rounds = Rounds(
                rounds.forecasts,
                rounds.outcomes,
                np.array([clock, clock + self.settings.delay + 1]),
            )
        steps, ring, left = NO_STEPS, NO_RING, NO_STEPS
        if rounds.times is not None:
            rounds = _joined(self.waiting, rounds)
            steps, span, left = _schedule(rounds, held, until)
            if span * self.waiting_weights.shape[1] * len(self.experts) > _MOST_WAITING_CELLS:
                raise InputError(
                    "Too many rounds wait for their outcomes at once. Shorten the delay."
                )
            ring = np.empty((span, *self.waiting_weights.shape[1:]))
            ring[:held] = self.waiting_weights
        weights = np.empty((len(rounds), len(self.experts)))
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
        weights = np.empty((1, len(self.experts)))
        blank = np.zeros((1, self.classes, len(self.experts)))
        self.loop(
            self.vectors,
            self.scalars,
            self.terms,
            blank,
            np.full(1, np.nan),
            NO_STEPS,
            NO_RING,
            weights,
        )
        return np.asarray(weights[0])

    def ledger(self) -> Memory:
        vectors = dict(zip(LEDGER_VECTORS, self.vectors, strict=False))
        scalars = dict(zip(LEDGER_SCALARS, self.scalars.tolist(), strict=False))
        return Memory(vectors, scalars, self.vectors[PRIOR])

    def memory(self) -> Memory:
        vectors = dict(zip(self.vector_names, self.vectors[FIRST_VECTOR:], strict=False))
        scalars = dict(zip(self.scalar_names, self.scalars[FIRST_SCALAR:].tolist(), strict=False))
        return Memory(vectors, scalars, self.vectors[PRIOR])

    def named_state(self) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """Writable views of every vector and scalar that must be saved."""
        vectors = [*LEDGER_VECTORS, *(f"rule {name}" for name in self.vector_names)]
        scalars = [*LEDGER_SCALARS, *(f"rule {name}" for name in self.scalar_names)]
        return dict(zip(vectors, self.vectors, strict=False)), dict(
            zip(scalars, self.scalars[:, None], strict=False)
        )

    def regret_bound(self, q: Floats) -> float:
        """The rule's bound against q, plus what the issued forecasts lost beyond its charges."""
        rule, ledger, memory = rule_named(self.settings.rule), self.ledger(), self.memory()
        allowance = np.maximum(ledger.vectors["allowance"], 0)
        if hasattr(rule, "allowance_bound"):
            allowance[ledger.vectors["missed_rounds"] == 0] = rule.allowance_bound(memory)
        bound, rounds = float(rule.bound(memory, q) + q @ allowance), ledger.scalars["rounds"]
        sums = (rounds + 64) * (
            abs(bound) + ledger.scalars["peak"] + float(q @ np.abs(ledger.vectors["regret"]))
        )
        each_round = (len(q) + 256) * (
            ledger.scalars["magnitude"] + float(q @ np.abs(ledger.vectors["loss"]))
        )
        return bound + EPSILON * (sums + each_round) + 1e-140 * rounds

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


def _joined(first: Rounds, second: Rounds) -> Rounds:
    if not len(first) or first.times is None or second.times is None:
        return second
    return Rounds(
        np.concatenate([first.forecasts, second.forecasts]),
        np.concatenate([first.outcomes, second.outcomes]),
        np.hstack([first.times, second.times]),
    )


def _schedule(rounds: Rounds, held: int, until: float) -> tuple[Ints, int, Ints]:
    """The driver's steps, the size of ring that they need, and the rows left waiting."""
    issued_at, due = np.asarray(rounds.times)
    count = len(rounds)
    order = np.argsort(due, kind="stable")
    before = held + np.searchsorted(issued_at[held:], due[order])  # The first row that may use it.
    learned = (before < count) | (due[order] <= until)
    places = np.concatenate([2 * before[learned], 2 * np.arange(held, count) + 1])
    steps = np.concatenate([~order[learned], np.arange(held, count)])
    span = max(held, 1, int((before - order).max(initial=0)))
    return steps[np.argsort(places, kind="stable")], span, np.sort(order[~learned])
