"""The loop that issues forecasts and learns from outcomes, compiled once for each rule."""

import math
from collections.abc import Callable
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.jit import inner, kernel
from bayesbounds.online import wild
from bayesbounds.online.losses import (
    FIRST_LEVEL,
    IS_POOLED,
    IS_SCREENED,
    KIND,
    LEAST,
    LEAST_LOSS,
    LOG,
    MOST,
    MOST_LOSS,
    RUIN,
)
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
def compiled_loop(rule: ModuleType, scorer: ModuleType) -> Callable[..., tuple[int, int]]:
    def work(vectors: Floats, scalars: Floats, terms: Floats, rows: Floats, *_: Any) -> float:
        return float(len(rows) * (rule.BLENDS + 2) * (15 + 3 * rows[0].size))

    loop = build_loop(rule, scorer)
    names = (module.__name__.rpartition(".")[2] for module in (rule, scorer))
    loop.__qualname__ = "{}_{}_loop".format(*names)  # Its own cache entry.
    return kernel(work, _nrt=False)(loop)


@cache
def callable_from_python(rule: ModuleType) -> SimpleNamespace:
    """The rule with its steps compiled on their own, for a loop that stays in Python."""
    step = kernel(lambda now, *_: 10.0 * now.weights.size)
    return SimpleNamespace(**vars(rule) | {"weigh": step(rule.weigh), "learn": step(rule.learn)})


def build_loop(rule: Any, scorer: Any) -> Callable[..., tuple[int, int]]:  # noqa: C901
    """The loop for a rule and a scorer, as plain Python."""
    can_screen = getattr(rule, "SCREENS", False)  # A constant, so that other rules compile less.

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
        is_plain = rows.shape[1] == 1 and len(terms) == FIRST_LEVEL
        now = round_in(vectors, scalars, rule.BLENDS, is_plain)
        prior, memory, notes = vectors[PRIOR], vectors[FIRST_VECTOR:], scalars[FIRST_SCALAR:]
        at_once, screens, bend = len(steps) == 0, terms[IS_SCREENED] > 0, 0.0
        place, is_late = 0, False
        while place < (len(rows) if at_once else len(steps)):
            t = place
            if not at_once:
                is_late = steps[place] < 0
                t = ~steps[place] if is_late else steps[place]
            x = rows[t, scorer.first_row(rows[t])]
            everyone = speakers = attend(now, terms, x)
            if speakers <= 0 or (speakers < len(prior) and not rule.ALLOWS_GAPS):
                return GAP if speakers > 0 else NOBODY if speakers == 0 else OUT_OF_RANGE, t
            if can_screen and screens and not is_late:
                speakers -= wild.set_aside(now, x, memory, notes, terms[IS_POOLED] > 0)
            # A round with a wild forecast is learned from as a late one is, in a second step.
            waits = not is_late and (not at_once or speakers < everyone)
            learns = not waits and not math.isnan(outcomes[t])
            for as_issued in range(1 if is_late and learns else 0, -1, -1):
                if not as_issued:
                    rule.weigh(now, prior, memory, notes)
                    _spread_evenly(now.weights[rule.BLENDS], now.present, speakers)
                weights = ring[t % len(ring)] if as_issued else now.weights
                if learns:
                    out = now.issued_losses if as_issued else now.blend_losses
                    bend = scorer.score(now, terms, rows[t], outcomes[t], weights, out)
                if can_screen and screens and as_issued:
                    speakers -= wild.review(now, x, weights[0], memory)
            if not is_late:
                _copy(issued[t], now.weights[0], len(prior))
                _copy(now.issued_losses, now.blend_losses, rule.BLENDS + 1)
            if waits:
                _hold(ring[t % len(ring)], now.weights, x, everyone)
            is_late = waits and at_once
            place += 0 if is_late else 1
            if learns:
                refusal = _refusal(now, terms)
                if refusal != FINE:
                    return refusal, t
                if can_screen and screens:
                    wild.watch(now, outcomes[t], speakers, notes)
                magnitude = abs(now.blend_losses[0]) + abs(now.slopes[0] * now.centres[0])
                charged = rule.learn(now, prior, memory, notes)
                allowance = now.issued_losses[0] - charged + bend
                record(now, terms, vectors, scalars, allowance, magnitude + abs(charged), speakers)
        return FINE, 0

    return loop


@inner
def attend(now: Round, terms: Floats, forecasts: Floats) -> int:
    """Mark who spoke and return their number, or −1 if a forecast is out of range."""
    speakers = wrong = 0
    least, most = terms[LEAST], terms[MOST]
    for k in range(len(forecasts)):
        spoke = forecasts[k] == forecasts[k]
        now.present[k] = 1.0 if spoke else 0.0
        speakers += spoke
        wrong += (forecasts[k] < least) | (forecasts[k] > most)
    return -1 if wrong else speakers


@inner
def _spread_evenly(weights: Floats, present: Floats, speakers: int) -> None:
    share = 1 / speakers
    for k in range(len(weights)):
        weights[k] = present[k] * share


@inner
def _copy(target: Floats, source: Floats, count: int) -> None:
    for k in range(count):
        target[k] = source[k]


@inner
def _hold(held: Floats, weights: Floats, x: Floats, everyone: int) -> None:
    """Keep the blends' weights for later. The plain average, in the last row, spares no one."""
    for k in range(len(x)):
        for blend in range(len(held) - 1):
            held[blend, k] = weights[blend, k]
        held[len(held) - 1, k] = 1 / everyone if x[k] == x[k] else 0.0


@inner
def _refusal(now: Round, terms: Floats) -> int:
    if terms[KIND] == LOG and max(now.issued_losses[0], now.blend_losses[0]) >= RUIN:
        return INFINITE_LOSS
    for k in range(len(now.losses) if terms[MOST_LOSS] < math.inf else 0):
        if now.present[k] and not terms[LEAST_LOSS] <= now.losses[k] <= terms[MOST_LOSS]:
            return LOSS_OUT_OF_RANGE
    return FINE


@inner
def record(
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
