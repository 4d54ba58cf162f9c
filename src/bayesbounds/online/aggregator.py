"""`Aggregator`: a round at a time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import structs

from bayesbounds import storage
from bayesbounds.core.arrays import Floats
from bayesbounds.core.checks import Weights, as_floats, whole_number
from bayesbounds.display import Displayed
from bayesbounds.errors import InputError
from bayesbounds.online.arguments import (
    blended,
    check_outcomes,
    check_probabilities,
    outcome_rule,
    recipe_of,
)
from bayesbounds.online.custom import CustomLoss, LossFunction
from bayesbounds.online.learner import NO_STEPS, Learner
from bayesbounds.online.open_rounds import OpenRounds
from bayesbounds.online.schedule import Rounds
from bayesbounds.online.scorecard import Regret, Scorecard
from bayesbounds.online.settings import CUSTOM
from bayesbounds.online.state import AggregatorState, SeriesState
from bayesbounds.tables.opening import is_frame
from bayesbounds.wording import listed

_NO_OUTCOME = np.full(1, np.nan)
_NOT_GIVEN: Any = object()
_PLAIN = (list, tuple, np.ndarray)


class Aggregator(Displayed):
    """Combines experts' forecasts a round at a time. The options are those of `aggregate`.

    Call `predict(forecasts)`, then `update(outcome)`. With `delay=d`, up to d more rounds may be
    predicted before a round's outcome is given; outcomes are given in order.

    Args:
        experts: Their number or names; by default, taken from the first forecasts.

    >>> combined = Aggregator()
    >>> for forecasts, outcome in [([1, 3], 1.2), ([2, 4], 2.1), ([3, 5], 3.3)]:
    ...     _ = combined.predict(forecasts)
    ...     combined.update(outcome)
    >>> combined.regret <= combined.regret_bound
    True
    """

    def __init__(
        self,
        experts: int | Sequence[str] | None = None,
        *,
        loss: str | LossFunction = "square",
        rule: str = "auto",
        prior: Weights | None = None,
        delay: int = 0,
        gradient: LossFunction | None = None,
        **options: Any,
    ) -> None:
        self.settings, self._custom = recipe_of(loss, gradient, rule, prior, delay, options)
        if self.settings.pool or self.settings.levels:
            raise InputError("An Aggregator follows one series of points; use aggregate.")
        self._learner: Learner | None = None
        self._saved: SeriesState | None = None
        self._open_rounds: OpenRounds | None = None
        self._unanswered = 0
        self._plain_width = -1
        if experts is not None:
            names = (
                range(whole_number("experts", experts, 1))
                if isinstance(experts, int | np.integer)
                else experts
            )
            self._adopt(Learner(self.settings, tuple(map(str, names)), 1, self._custom))

    def predict(self, forecasts: Any) -> float | Floats:
        """The combined forecast.

        Args:
            forecasts: One for each expert, in order or by name, with NaN or None for a gap; or
                experts × classes probabilities.
        """
        learner = self._load(forecasts)
        if self.settings.delay:
            if self._unanswered > self.settings.delay:
                raise InputError(
                    f"With delay={self.settings.delay}, the oldest round's outcome is due: call "
                    "update first."
                )
            self._weights[:] = learner.feed(
                Rounds(self._round.copy(), _NO_OUTCOME.copy()), self._refusal
            )
            self._unanswered += 1
        else:
            self._step(learner, _NO_OUTCOME)
            self._unanswered = 1
        blend = float(self._flat.dot(self._flat_weights))
        if self._plain_width > 0 and blend < self._most:
            return blend
        result = blended(self._weights, self._round, self.settings.loss)[0]
        return result if result.ndim else float(result)

    def update(self, first: Any, outcome: Any = _NOT_GIVEN, /) -> None:
        """Learn: `update(outcome)` for the oldest predicted round, or `update(forecasts, outcome)`.

        With the loss "given" or "density" there is no outcome: pass the round's values alone.
        """
        if not self.settings.needs_outcomes:
            outcome = 1.0
        if outcome is _NOT_GIVEN:
            if self._learner is None or not self._unanswered:
                raise InputError(
                    "No round awaits an outcome. Call predict first, or update(forecasts, outcome)."
                )
            learner, outcome = self._learner, first
        elif not self.settings.delay:
            learner = self._load(first)
        else:
            learner = self._load(first)
            self._check_outcome(outcome)
            if not self._unanswered:
                self.predict(first)
            elif not np.array_equal(
                learner.waiting.forecasts[-self._unanswered], self._round[0], equal_nan=True
            ):
                raise InputError(
                    "Outcomes are given in order: these are not the oldest waiting forecasts."
                )
        self._outcome[0] = self._check_outcome(outcome)
        if self.settings.delay:
            learner.waiting.outcomes[-self._unanswered] = self._outcome[0]
            self._unanswered -= 1
        else:
            self._step(learner, self._outcome)
            learner.issued += 1
            self._unanswered = 0

    @property
    def scorecard(self) -> Scorecard:
        """The losses and the regret so far."""
        return Scorecard(self._started())

    @property
    def weights(self) -> Floats:
        """The weights that the next round gets if every expert speaks."""
        learner = self._started().copy()
        blank = np.zeros((1, learner.classes, len(learner.experts)))
        return np.asarray(learner.feed(Rounds(blank, _NO_OUTCOME))[0])

    @property
    def regret(self) -> float:
        """The total loss less the best expert's."""
        return self.scorecard.regret

    @property
    def regret_bound(self) -> float:
        """The proven bound on `regret`."""
        return self.scorecard.regret_bound

    def regret_against(self, q: Weights) -> Regret:
        """The regret against the experts' losses averaged under q, and its bound."""
        return self.scorecard.regret_against(q)

    @property
    def is_started(self) -> bool:
        """Whether the experts are known."""
        return self._learner is not None

    reported_in = "scorecards"

    def save(self, path: storage.PathLike) -> None:
        """Write the state atomically, in the format of `aggregate --state`."""
        learner = self._started().copy()
        if self._unanswered and not self.settings.delay:
            learner.feed(Rounds(self._round, _NO_OUTCOME, np.array([[0.0], [1.0]])))
            learner.issued -= 1
        series = structs.replace(SeriesState.of(learner), unanswered=self._unanswered)
        if self._saved is not None:
            series = structs.replace(series, history=self._saved.history)
        classes = tuple(map(str, range(learner.classes))) if learner.classes > 1 else ()
        AggregatorState.of(learner, classes, {"": series}, (), self._open_rounds).save(path)

    @classmethod
    def load(
        cls,
        path: storage.PathLike,
        loss: LossFunction | None = None,
        gradient: LossFunction | None = None,
    ) -> Aggregator:
        """Resume from a file. A loss of your own is not stored, so pass it again."""
        state = storage.load(path, AggregatorState)
        if (state.settings.loss == CUSTOM) != (loss is not None):
            raise InputError(
                "Pass loss to load if, and only if, the state used a loss of your own."
            )
        if state.settings.levels or state.settings.pool:
            raise InputError(f"{path} holds quantiles or pooled series; resume it with aggregate.")
        if list(state.series) != [""]:
            raise InputError(
                f"{path} holds the series {listed(state.series)}; resume it with aggregate."
            )
        resumed = cls()
        resumed.settings, resumed._saved = state.settings, state.series[""]
        resumed._open_rounds = state.open_rounds
        resumed._custom = None if loss is None else CustomLoss(loss, gradient)
        with storage.restoring(path):
            learner = Learner(
                state.settings, state.experts, max(len(state.classes), 1), resumed._custom
            )
        state.restore("", learner, path)
        resumed._adopt(learner)
        resumed._unanswered = resumed._saved.unanswered
        if resumed._unanswered and not state.settings.delay:
            resumed._round[:] = learner.waiting.forecasts[-1]
            learner.waiting = learner.waiting[:0]
            learner.waiting_weights = learner.waiting_weights[:0]
        return resumed

    def _adopt(self, learner: Learner) -> None:
        if len(set(learner.experts)) < max(len(learner.experts), 1):
            raise InputError("There must be at least one expert, and no two with one name.")
        count = len(learner.experts)
        self._learner, self._loop = learner, learner.loop
        self._round, self._weights = np.zeros((1, learner.classes, count)), np.zeros((1, count))
        self._flat = self._round[0, 0]
        self._flat_weights = self._weights[0]
        self._outcome, self._ring = np.zeros(1), learner.ring()
        self._plain_width = count if learner.classes == 1 else -1
        self._is_wrong = outcome_rule(self.settings.loss, learner.classes)[0]
        self._most = 0.999 if self.settings.loss in ("log", "brier") else math.inf

    def _started(self) -> Learner:
        if self._learner is None:
            raise InputError("The experts are not known yet. Name them, or call predict first.")
        return self._learner

    def _load(self, forecasts: Any) -> Learner:
        """Copy a round's forecasts into the buffer that the loop reads."""
        if not self.settings.delay:
            self._unanswered = 0
        if type(forecasts) in _PLAIN and self._learner is not None:
            try:
                if len(forecasts) == self._plain_width:
                    self._flat[:] = forecasts
                    return self._learner
            except TypeError, ValueError:
                pass
        names = None if self._learner is None else self._learner.experts
        if is_frame(forecasts) and len(forecasts) == 1 and not hasattr(forecasts, "items"):
            forecasts = dict(zip(forecasts.columns, np.asarray(forecasts)[0], strict=True))
        if hasattr(forecasts, "items"):
            by_name = {str(name): value for name, value in forecasts.items()}
            names = names or tuple(by_name)
            if unknown := by_name.keys() - set(names):
                raise InputError(
                    f"Unknown experts: {listed(sorted(unknown))}. Name all experts at the start; "
                    "one may join late."
                )
            gap = np.full(np.shape(next(iter(by_name.values()), 0)), np.nan)
            forecasts = [by_name.get(name, gap) for name in names]
        values = as_floats("forecasts", forecasts)
        if values.ndim not in (1, 2) or not values.size:
            raise InputError(
                f"forecasts must have one entry for each expert; got shape {values.shape}."
            )
        values = values.reshape(len(values), -1).T
        if self._learner is None or (
            not self._learner.issued and len(values) != self._learner.classes
        ):
            self._adopt(
                Learner(
                    self.settings,
                    names or tuple(map(str, range(values.shape[1]))),
                    len(values),
                    self._custom,
                )
            )
        if values.shape != self._round.shape[1:]:
            raise InputError(
                f"Expected forecasts from {self._round.shape[2]} experts, shaped like the first "
                "ones."
            )
        if len(values) > 1:
            check_probabilities(self.settings.loss, values[None], self._place)
        self._round[0] = values
        return self._started()

    def _step(self, learner: Learner, outcome: Floats) -> None:
        refusal, _ = self._loop(
            learner.vectors,
            learner.scalars,
            learner.terms,
            self._round,
            outcome,
            NO_STEPS,
            self._ring,
            self._weights,
        )
        if refusal:
            raise learner.refused(refusal, self._round[0], 0, self._refusal)

    def _check_outcome(self, outcome: Any) -> float:
        try:
            value = math.nan if outcome is None else float(outcome)
        except TypeError, ValueError:
            raise InputError(f"The outcome must be one number; got {outcome!r}.") from None
        if self._is_wrong(value):
            check_outcomes(
                self.settings.loss, self._started().classes, np.array([value]), self._place
            )
        return value

    def _place(self, _row: int) -> str:
        return f"Round {self._started().issued + 1}"

    def _refusal(self, row: int, expert: int | None, problem: str) -> InputError:
        who = "" if expert is None else f", expert {self._started().experts[expert]!r}"
        return InputError(f"{self._place(row)}{who}: {problem}")
