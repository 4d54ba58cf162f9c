"""The loop that issues forecasts and learns from outcomes, compiled once for each rule."""

import math
from collections.abc import Callable
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.jit import inner, kernel
from bayesbounds.online import losses
from bayesbounds.online.losses import KIND, LEAST, LEAST_LOSS, LOG, MOST, MOST_LOSS, RUIN
from bayesbounds.online.round import (
    ALLOWANCE,
    AVERAGE,
    FIRST_SCALAR,
    FIRST_VECTOR,
    LOSS,
    MAGNITUDE,
    MISSED_ROUNDS,
    PEAK,
    PRIOR,
    REGRET,
    ROUNDS,
    RUINED,
    TOTAL,
    Round,
    round_in,
)

# Why a round was refused. Nothing has been learned from it.
FINE, OUT_OF_RANGE, NOBODY, GAP, LOSS_OUT_OF_RANGE, INFINITE_LOSS = range(6)


@cache
def compiled_loop(rule: ModuleType) -> Callable[..., tuple[int, int]]:
    loop = build_loop(rule, losses)
    loop.__qualname__ = f"{rule.__name__.rpartition('.')[2]}_loop"  # Its own cache entry.
    return kernel(_nrt=False)(loop)


@cache
def callable_from_python(rule: ModuleType) -> SimpleNamespace:
    """The rule with its steps compiled on their own, for a loop that stays in Python."""
    steps = {"weigh": kernel()(rule.weigh), "learn": kernel()(rule.learn)}
    return SimpleNamespace(**vars(rule) | steps)


def build_loop(rule: Any, scorer: Any) -> Callable[..., tuple[int, int]]:
    """The loop for a rule and a scorer, as plain Python."""

    def loop(
        vectors: Floats,
        scalars: Floats,
        terms: Floats,
        rows: Floats,
        outcomes: Floats,
        steps: Ints,
        ring: Floats,
        issued: Floats,
    ) -> tuple[int, int]:
        """Take steps through rounds × classes × experts; return a refusal and its row.

        Step t issues row t, and step ~t learns from it; `ring` holds the weights in between. With
        no steps, each row is issued and at once learned from. `issued` gets each row's weights.
        """
        now = round_in(vectors, scalars, rule.BLENDS, rows.shape[1])
        prior, memory, notes = vectors[PRIOR], vectors[FIRST_VECTOR:], scalars[FIRST_SCALAR:]
        at_once = len(steps) == 0
        for place in range(len(rows) if at_once else len(steps)):
            step = place if at_once else steps[place]
            t = step if step >= 0 else ~step
            speakers = _attend(now, terms, rows[t])
            if speakers <= 0 or (speakers < len(prior) and not rule.ALLOWS_GAPS):
                return GAP if speakers > 0 else NOBODY if speakers == 0 else OUT_OF_RANGE, t
            rule.weigh(now, prior, memory, notes)
            average = now.weights[rule.BLENDS]
            for k in range(len(prior)):
                average[k] = now.present[k] * (1 / speakers)
            if step >= 0:
                _copy(issued[t : t + 1], now.weights)
                if not at_once:
                    _copy(ring[t % len(ring)], now.weights)
            if (step >= 0 and not at_once) or math.isnan(outcomes[t]):
                continue
            bend = 0.0
            for late in range(0 if at_once else 1, -1, -1):  # The weights as issued, then as now.
                weights = ring[t % len(ring)] if late else now.weights
                out = now.issued_losses if late else now.blend_losses
                bend = scorer.score(now, terms, rows[t], outcomes[t], weights, out)
            for blend in range(rule.BLENDS + 1 if at_once else 0):
                now.issued_losses[blend] = now.blend_losses[blend]
            refusal = _refusal(now, terms)
            if refusal != FINE:
                return refusal, t
            magnitude = abs(now.blend_losses[0]) + abs(now.slopes[0] * now.centres[0])
            charged = rule.learn(now, prior, memory, notes)
            allowance = now.issued_losses[0] - charged + bend
            _record(now, terms, vectors, scalars, allowance, magnitude + abs(charged), speakers)
        return FINE, 0

    return loop


@inner
def _attend(now: Round, terms: Floats, x: Floats) -> int:
    """Mark who spoke and return their number, or −1 if a forecast is out of range."""
    speakers = wrong = 0
    forecasts, least, most = x[0], terms[LEAST], terms[MOST]
    for k in range(len(forecasts)):
        spoke = forecasts[k] == forecasts[k]
        now.present[k] = 1.0 if spoke else 0.0
        speakers += spoke
        wrong += (forecasts[k] < least) | (forecasts[k] > most)
    return -1 if wrong else speakers


@inner
def _copy(target: Floats, source: Floats) -> None:
    for row in range(len(target)):
        for k in range(target.shape[1]):
            target[row, k] = source[row, k]


@inner
def _refusal(now: Round, terms: Floats) -> int:
    if terms[KIND] == LOG and max(now.issued_losses[0], now.blend_losses[0]) >= RUIN:
        return INFINITE_LOSS
    for k in range(len(now.losses) if terms[MOST_LOSS] < math.inf else 0):
        if now.present[k] and not terms[LEAST_LOSS] <= now.losses[k] <= terms[MOST_LOSS]:
            return LOSS_OUT_OF_RANGE
    return FINE


@inner
def _record(
    now: Round,
    terms: Floats,
    vectors: Floats,
    scalars: Floats,
    allowance: float,
    magnitude: float,
    speakers: int,
) -> None:
    loss, totals, regrets = now.issued_losses[0], vectors[LOSS], vectors[REGRET]
    scalars[ROUNDS] += 1
    scalars[TOTAL] += loss
    scalars[AVERAGE] += now.issued_losses[len(now.issued_losses) - 1]
    scalars[MAGNITUDE] += magnitude + abs(loss)
    scalars[PEAK] = max(scalars[PEAK], abs(loss) + abs(allowance))
    for k in range(len(totals)):
        totals[k] += now.losses[k]
        regrets[k] += now.present[k] * (loss - now.losses[k])
    for k in range(len(totals) if allowance else 0):
        vectors[ALLOWANCE, k] += now.present[k] * allowance
    for k in range(len(totals) if speakers < len(totals) else 0):
        vectors[MISSED_ROUNDS, k] += 1 - now.present[k]
    for k in range(len(totals) if terms[KIND] == LOG else 0):
        if now.losses[k] >= RUIN:
            vectors[RUINED, k] = 1.0
