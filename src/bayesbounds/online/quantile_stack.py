"""`auto` for quantiles: AdaHedge on top of a cautious forecast and a convex blend.

The last expert is the plain median. The cautious forecast moves from it toward a weighted
interquartile mean, the farther the better that has done. It is what usually leads, but it has no
regret bound; the convex blend and the top rule supply one, as docs/theory/regret.md proves. Each
AdaHedge learns in one step from all the outcomes that have arrived since the last forecast.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.jit import inner, kernel
from bayesbounds.online import wild, wild_quantiles
from bayesbounds.online.driver import FINE, NOBODY, attend, record
from bayesbounds.online.exponential import LEAST_GAP, adahedge_step, adaptive_rate, gibbs
from bayesbounds.online.losses import FIRST_LEVEL
from bayesbounds.online.quantile_losses import first_row, pinball
from bayesbounds.online.round import (
    FIRST_SCALAR,
    FIRST_VECTOR,
    PRIOR,
    Round,
    apart,
    normalise,
    round_in,
)
from bayesbounds.online.rules import Memory, Start, adahedge
from bayesbounds.online.settings import Recipe

BLENDS, OPTIONS, FORMULA = 4, (), "the sum of two AdaHedge bounds"
ALLOWS_GAPS, COVERS_BLENDS, SCREENS = True, False, True
MEDIANS_PRIOR = 0.25

_ISSUED, _TRIMMED, _CONVEX, _CAUTIOUS, _AVERAGE = range(BLENDS + 1)
_LEARNERS, _TOP = 3, 0  # Each AdaHedge has the place of its blend; the top one issues.
_TOP_PRIOR, _TOP_SCALE = np.array([0.999, 0.001]), math.log(2)
_LEAST_WEIGHT, _LEAST_UNIT = 1e-100, 0.1
_FIRST_BOLDNESS, _BOLDNESS_PER_SKILL = 1 / 6, 1.5

_VECTORS = ("reach", "scaled regret", "regret")
_GAPS, _REGRETS = ("top gap", "scaled gap", "gap"), ("top regret 0", "top regret 1")
_SCALARS = (*_GAPS, "scale", *_REGRETS, "median's scaled loss")
_REACH = _VECTORS.index("reach")
_SCALE, _TOP_REGRETS = map(_SCALARS.index, ("scale", "top regret 0"))
_MEDIANS_LOSS = _SCALARS.index("median's scaled loss")
ROOM = (2 * _LEARNERS + 1, _LEARNERS)  # For `_Learners`: vectors and scalars after the memory.


class _Learners(NamedTuple):
    """The three AdaHedges, in the order of their blends, as their gaps and regrets are.

    Attributes:
        weights: Over all of a learner's experts, present or not.
        excess: How much more each expert has lost than the learner, since the last step.
        losses: The learner's own loss since then, in the rounds in which the experts differed.
    """

    weights: Floats
    excess: Floats
    losses: Floats
    ones: Floats


def start(prior: Floats, settings: Recipe) -> Start:
    scalars = dict.fromkeys(_SCALARS, 0.0) | {"scale": math.log(len(prior))}
    return dict.fromkeys(_VECTORS, 0 * prior), scalars


def bound(memory: Memory, q: Floats) -> float:
    return adahedge.bound(memory, q)


def allowance_bound(memory: Memory) -> float:
    """The top rule's bound against the convex blend."""
    return memory.scalars["top gap"] * (1 - math.log(_TOP_PRIOR[-1]) / _TOP_SCALE)


def _work(vectors: Floats, scalars: Floats, terms: Floats, rows: Floats, *_: Any) -> float:
    return float(len(rows) * (60 + 4 * rows[0].size))


@kernel(_work, _nrt=False)  # `round_in` counts no references to its views, so neither may this.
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
    """As the driver's loop, with rounds × levels × experts.

    A row of `issued` gets the weights and then the quantiles; one of `ring` gets that per blend.
    """
    now, count = round_in(vectors, scalars, BLENDS, True), rows.shape[2]
    prior, memory, notes = vectors[PRIOR], vectors[FIRST_VECTOR:], scalars[FIRST_SCALAR:]
    room = memory[len(_VECTORS) :]
    learners = _Learners(
        room[:_LEARNERS], room[_LEARNERS:], notes[len(_SCALARS) :], room[2 * _LEARNERS]
    )
    for k in range(count):
        learners.ones[k] = 1.0
    is_stale, last = True, len(steps) or 2 * len(rows)
    for place in range(last + 1):
        step = 0
        if place < last:
            step = steps[place] if len(steps) else (place // 2) ^ -(place % 2)
        if step >= 0 and is_stale:
            _step(learners, prior, memory, notes, now.spare)
            is_stale = False
        t = step if step >= 0 else ~step
        if place == last or (step < 0 and math.isnan(outcomes[t])):
            continue
        x, held = rows[t], ring[t % len(ring)]
        speakers = attend(now, terms, x[first_row(x)])
        if speakers <= 0:
            return NOBODY, t
        if step >= 0:
            wild_quantiles.set_aside(now, x, memory[_REACH], speakers)
            _issue(now, learners, x, held, _boldness(memory, notes))
            for k in range(issued.shape[1]):
                issued[t, k] = held[_ISSUED, k]
        else:
            _score(now, terms, x, outcomes[t], held, speakers)
            speakers -= wild_quantiles.review(now, x, held[_ISSUED], memory[_REACH])
            notes[_MEDIANS_LOSS] += _add_gains(now, learners, wild_quantiles.width(x))
            own, charged = now.issued_losses[_ISSUED], now.issued_losses[_CONVEX]
            record(now, terms, vectors, scalars, own - charged, own + charged, speakers)
            is_stale = True
    return FINE, 0


@inner
def _step(learners: _Learners, prior: Floats, memory: Floats, notes: Floats, spare: Floats) -> None:
    """Learn from the gains that have gathered, and renew the weights."""
    for m in range(_LEARNERS):
        count, scale = (len(_TOP_PRIOR), _TOP_SCALE) if m == _TOP else (len(prior), notes[_SCALE])
        regrets = notes[_TOP_REGRETS : _TOP_REGRETS + count] if m == _TOP else memory[m]
        weights, excess, ones = learners.weights[m, :count], learners.excess[m], learners.ones
        if m == _TOP:  # The top rule's prior borrows a row.
            for k in range(count):
                spare[k] = _TOP_PRIOR[k]
        for is_renewed in range(2):
            rate = adaptive_rate(scale, notes[m])
            own_prior = spare[:count] if m == _TOP else prior
            gibbs(weights, own_prior, regrets, rate, ones, _LEAST_WEIGHT)
            if not is_renewed:
                gap = adahedge_step(
                    weights, regrets, notes[m], scale, 0.0, excess, ones, excess[:count]
                )
                notes[m] = max(gap, LEAST_GAP * learners.losses[m])
        learners.losses[m] = 0.0
        for k in range(count):
            excess[k] = 0.0


@inner
def _boldness(memory: Floats, notes: Floats) -> float:
    """How far to go from the median, by the share of its loss that going all the way has saved."""
    saved, total = -memory[_TRIMMED, memory.shape[1] - 1], notes[_MEDIANS_LOSS]
    skill = saved / total if total > 0 else 0.0
    return float(min(max(_FIRST_BOLDNESS + _BOLDNESS_PER_SKILL * skill, 0.0), 1.0))


@inner
def _issue(now: Round, learners: _Learners, x: Floats, held: Floats, boldness: float) -> None:
    count, trust = x.shape[1], learners.weights[_TOP]
    for blend in (_TRIMMED, _CONVEX):
        normalise(held[blend, :count], learners.weights[blend, :count], now.present)
    values, masses = now.spare, now.weights[0]
    for row in range(len(x)):
        speakers, convex = 0, 0.0
        for k in range(count):
            if now.present[k]:
                values[speakers], masses[speakers] = x[row, k], held[_TRIMMED, k]
                convex += held[_CONVEX, k] * x[row, k]
                speakers += 1
        wild.sort_together(values, masses, speakers)
        trimmed = below = 0.0
        for k in range(speakers):  # Each value counts by its mass between the quartiles.
            trimmed += values[k] * max(min(below + masses[k], 0.75) - max(below, 0.25), 0.0)
            below += masses[k]
        held[_TRIMMED, count + row], held[_CONVEX, count + row] = 2 * trimmed, convex
    for k in range(held.shape[1]):
        median = x[k - count, count - 1] if k >= count else 1.0 * (k == count - 1)
        held[_CAUTIOUS, k] = median + boldness * (held[_TRIMMED, k] - median)
        held[_ISSUED, k] = trust[0] * held[_CAUTIOUS, k] + trust[1] * held[_CONVEX, k]


@inner
def _score(now: Round, terms: Floats, x: Floats, y: float, held: Floats, speakers: int) -> None:
    count, blends, levels = x.shape[1], now.issued_losses, 0
    for k in range(count):
        now.losses[k] = 0.0
    for blend in range(len(blends)):
        blends[blend] = 0.0
    for row in range(len(x)):
        level, median, total = terms[FIRST_LEVEL + row], x[row, count - 1], 0.0
        if median == median:
            levels += 1
            for k in range(count):
                value = x[row, k] if now.present[k] else y
                now.losses[k] += pinball(level, value, y)
                total += value * now.present[k] if k < count - 1 else 0.0
            for blend in range(BLENDS):
                blends[blend] += pinball(level, held[blend, count + row], y)
            blends[_AVERAGE] += pinball(level, total / (speakers - 1), y)
    for k in range(count):
        now.losses[k] /= levels
    for blend in range(len(blends)):
        blends[blend] /= levels


@inner
def _add_gains(now: Round, learners: _Learners, width: float) -> float:
    """The interquartile mean learns in widths, so that series of every size teach it alike.

    Returns the median's loss in those units.
    """
    blends, losses, excess = now.issued_losses, now.losses, learners.excess
    own, medians = blends[_ISSUED], losses[len(losses) - 1]
    unit = max(width, _LEAST_UNIT * medians)
    per_unit, differ = 1 / unit if unit > 0 else 0.0, False
    for k in range(len(losses)):
        if now.present[k]:
            excess[_TRIMMED, k] -= apart(blends[_TRIMMED], losses[k]) * per_unit
            excess[_CONVEX, k] -= apart(blends[_CONVEX], losses[k])
            differ = differ or losses[k] != medians
    excess[_TOP, 0] -= apart(own, blends[_CAUTIOUS])
    excess[_TOP, 1] -= apart(own, blends[_CONVEX])
    for m in range(_LEARNERS if differ else 0):
        learners.losses[m] += own * per_unit if m == _TRIMMED else own
    return float(medians * per_unit)
