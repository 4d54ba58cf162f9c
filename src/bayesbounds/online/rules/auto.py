"""The default: AdaHedge on top of AdaHedge, ML-Poly and four trackers of a changing leader.

Both AdaHedges are charged the loss of the forecast that they issued, so the bound, which is the
sum of theirs, needs no convexity and covers any delay. The other learners need no bound. The
proof is in docs/theory/regret.md.
"""

import math

import numpy as np

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.online import wild
from bayesbounds.online.exponential import LEAST_GAP, adahedge_step, adaptive_rate, gibbs
from bayesbounds.online.losses import least_loss
from bayesbounds.online.round import Round, apart, dot, linear_gains, normalise
from bayesbounds.online.rules import Memory, Start, adahedge, ml_poly
from bayesbounds.online.settings import Recipe

# A tracker's step, its share, and whether the step aims at the whole of the recent loss (Polyak's
# step) or is normalised by the gains' recent spread alone.
_STEPS = (0.07, 0.4, 0.5, 1.5)
_SHARES = (0.001, 0.005, 0.001, 0.02)
_POLYAK = (False, False, True, True)
_TRACKERS = len(_STEPS)
_FORGETTING, _TOP_SCALE, _LEAST_WEIGHT, _LARGEST_MOVE = 0.1, 0.6, 1e-100, 1e6
_LEAST_TOP_GAP = 0.01  # As a share of the inner gap, and of the first round's mean gain.
_AGREEMENT = 1e-11  # Forecasts closer than this share of their size teach nothing.

_LEARNERS = 2 + _TRACKERS
BLENDS, OPTIONS, FORMULA = 1 + _LEARNERS, (), "the sum of two AdaHedge bounds"
ALLOWS_GAPS, COVERS_BLENDS, SCREENS = True, False, True
_ISSUED, _HEDGE, _POLY, _FIRST_TRACKER = range(4)  # Blends.
_TOP_PRIOR, _EVERY_LEARNER = np.full(_LEARNERS, 1 / _LEARNERS), np.ones(_LEARNERS)


def _numbered(name: str, count: int) -> list[str]:
    return [f"{name} {number}" for number in range(count)]


# The memory by name. A tracker's weights are its keep × its masses + its share × the prior.
_VECTORS = (*wild.VECTORS, "regret", *ml_poly.VECTORS, *_numbered("tracker", _TRACKERS))
_SCALARS = (
    *wild.SCALARS,
    *("gap", "scale", "top gap", "rounds"),
    *ml_poly.SCALARS,
    *_numbered("top regret", _LEARNERS),
    *_numbered("top weight", _LEARNERS),
    *_numbered("loss", _TRACKERS),
    *_numbered("spread", _TRACKERS),
    *_numbered("keep", _TRACKERS),
    "ignored gain",
)
_REGRET, _MASSES = map(_VECTORS.index, ("regret", "tracker 0"))
_POLY_VECTORS, _POLY_SCALARS = _VECTORS.index("gain"), _SCALARS.index("largest_square")
_GAP, _SCALE, _TOP_GAP, _ROUNDS = map(_SCALARS.index, ("gap", "scale", "top gap", "rounds"))
_TOP_REGRETS, _TRUST, _IGNORED = map(
    _SCALARS.index, ("top regret 0", "top weight 0", "ignored gain")
)
_LOSSES, _SPREADS, _KEEPS = map(_SCALARS.index, ("loss 0", "spread 0", "keep 0"))


def start(prior: Floats, settings: Recipe) -> Start:
    vectors = dict.fromkeys(_VECTORS, 0 * prior)
    scalars = dict.fromkeys(_SCALARS, 0.0) | {"scale": math.log(max(len(prior), 2))}
    for m, share in enumerate(_SHARES):
        vectors[f"tracker {m}"], scalars[f"keep {m}"] = prior.copy(), 1 - share
    return vectors, scalars


@inner
def weigh(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> None:
    blends, present = now.weights, now.present
    rate = adaptive_rate(scalars[_SCALE], scalars[_GAP])
    gibbs(blends[_HEDGE], prior, vectors[_REGRET], rate, present, _LEAST_WEIGHT)
    ml_poly.weigh_blend(blends[_POLY], present, prior, vectors[_POLY_VECTORS:])
    for k in range(len(prior)):
        for m in range(_TRACKERS):
            blends[_FIRST_TRACKER + m, k] = (
                scalars[_KEEPS + m] * vectors[_MASSES + m, k] + _SHARES[m] * prior[k]
            )
    for m in range(_TRACKERS if dot(present, present) < len(present) else 0):
        normalise(blends[_FIRST_TRACKER + m], blends[_FIRST_TRACKER + m], present)
    trust = scalars[_TRUST : _TRUST + _LEARNERS]
    regrets = scalars[_TOP_REGRETS : _TOP_REGRETS + _LEARNERS]
    rate = adaptive_rate(_TOP_SCALE, scalars[_TOP_GAP])
    gibbs(trust, _TOP_PRIOR, regrets, rate, _EVERY_LEARNER, _LEAST_WEIGHT)
    for k in range(len(prior)):
        total = 0.0
        for m in range(_LEARNERS):
            total += trust[m] * blends[_HEDGE + m, k]
        blends[_ISSUED, k] = total


@inner
def learn(now: Round, prior: Floats, vectors: Floats, scalars: Floats) -> float:
    issued, differ = now.issued_losses, _experts_differ(now)
    if not differ and scalars[_GAP] == 0:  # AdaHedge would take rounding for its first scale.
        scalars[_IGNORED] += max(issued[_ISSUED] - least_loss(now), 0.0)
        return float(issued[_ISSUED])
    scalars[_GAP] = adahedge_step(
        now.weights[_HEDGE],
        vectors[_REGRET],
        scalars[_GAP],
        scalars[_SCALE],
        issued[_HEDGE],
        now.losses,
        now.present,
        now.spare,
    )
    if differ:
        # Without floors, rounding would decide between the prior and following the leader.
        scalars[_GAP] = max(scalars[_GAP], LEAST_GAP * abs(issued[_HEDGE]))
        if scalars[_ROUNDS] == 0:  # The learners have agreed so far, but for rounding.
            scalars[_TOP_GAP] = max(scalars[_TOP_GAP], _LEAST_TOP_GAP * _mean_gain(now))
        linear_gains(now, _POLY)
        ml_poly.learn_gains(now.spare, prior, vectors[_POLY_VECTORS:], scalars[_POLY_SCALARS:])
        scalars[_ROUNDS] += 1
        for m in range(_TRACKERS):
            _track(now, prior, vectors[_MASSES + m], scalars, m)
    top_gap = adahedge_step(
        scalars[_TRUST : _TRUST + _LEARNERS],
        scalars[_TOP_REGRETS : _TOP_REGRETS + _LEARNERS],
        scalars[_TOP_GAP],
        _TOP_SCALE,
        issued[_ISSUED],
        issued[_HEDGE:BLENDS],
        _EVERY_LEARNER,
        now.slopes[:_LEARNERS],
    )
    scalars[_TOP_GAP] = max(top_gap, _LEAST_TOP_GAP * scalars[_GAP])
    return float(issued[_HEDGE])


@inner
def _experts_differ(now: Round) -> bool:
    values, centre = now.values[0], now.centres[0]
    for k in range(len(values)):
        if now.present[k] and abs(values[k] - centre) > _AGREEMENT * abs(centre):
            return True
    return False


@inner
def _mean_gain(now: Round) -> float:
    """How far an expert's loss typically is from the inner AdaHedge's."""
    total = 0.0
    for k in range(len(now.losses)):
        total += now.weights[_HEDGE, k] * abs(now.issued_losses[_HEDGE] - now.losses[k])
    return total


@inner
def _track(now: Round, prior: Floats, masses: Floats, scalars: Floats, m: int) -> None:
    """Fixed Share with z + √(1 + z²) for e^z, at a rate set by the last ten rounds or so."""
    blend = _FIRST_TRACKER + m
    values, centre = now.values[blend if len(now.values) > 1 else 0], now.centres[blend]
    weights, slope, spread = now.weights[blend], now.slopes[blend], 0.0
    for k in range(len(values)):
        spread += weights[k] * apart(centre, values[k]) ** 2
    spread *= slope * slope
    forgetting = max(_FORGETTING, 1 / scalars[_ROUNDS])
    loss = max(now.blend_losses[blend] - now.floor[0], 0.0)
    scalars[_LOSSES + m] += forgetting * (loss - scalars[_LOSSES + m])
    scalars[_SPREADS + m] += forgetting * (spread - scalars[_SPREADS + m])
    if spread > 1e-290:
        recent = scalars[_SPREADS + m]
        rate = _STEPS[m] * (scalars[_LOSSES + m] / recent if _POLYAK[m] else 1 / math.sqrt(recent))
        keep, share, total = scalars[_KEEPS + m], _SHARES[m], 0.0
        for k in range(len(values)):
            z = now.present[k] * rate * slope * (centre - values[k])
            z = min(max(z, -_LARGEST_MOVE), _LARGEST_MOVE)
            masses[k] = (keep * masses[k] + share * prior[k]) * (z + math.sqrt(1 + z * z))
            total += masses[k]
        scalars[_KEEPS + m] = (1 - share) / total


def bound(memory: Memory, q: Floats) -> float:
    return adahedge.bound(memory, q) + memory.scalars["ignored gain"]


def allowance_bound(memory: Memory) -> float:
    """The top rule's bound. It replaces the realised allowance for an expert without gaps."""
    return memory.scalars["top gap"] * (1 + math.log(_LEARNERS) / _TOP_SCALE)
