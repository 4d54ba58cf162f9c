"""Two valid races from the literature, for tables of scores on [0, 1]. Each returns its cells.

Both make the claim of `race` about just these rows, so a complete column's mean is exact.
"""

import math

import numpy as np

from bayesbounds.racing.bettor import Bettor, Strategy

_STRATEGY = Strategy(lo=0.0, m0=0.5, v0=0.25, kappa=1.4, stake=0.8)


def hoeffding_race(scores, seed, delta=0.05):
    """All who are left score each row, until Hoeffding's intervals leave one.

    δ is shared among the two ends, the candidates and the rows.
    """
    n, count = scores.shape
    t = np.arange(1, n + 1)[:, None]
    means = np.random.default_rng(seed).permutation(scores).cumsum(axis=0) / t
    radius = np.sqrt(math.log(2 * count * n / delta) / (2 * t))
    is_out = means + radius < means.max(axis=1, keepdims=True) - radius
    rows = np.sort(np.where(is_out.any(axis=0), is_out.argmax(axis=0) + 1, n))
    return int(rows[:-1].sum() + rows[-2])


def lucb(scores, seed, delta=0.05, batch=32):
    """LUCB with betting intervals: half of each batch to the leader, and half to its best rival.

    δ is shared among the K lower bounds and the upper bound of the true best.
    """
    n, count = scores.shape
    columns = np.random.default_rng(seed).permutation(scores).T
    floors = [Bettor(_STRATEGY, delta / 2 / count, n) for _ in range(count)]
    ceilings = [Bettor(_STRATEGY, delta / 2, n) for _ in range(count)]
    means, lower, upper = np.zeros(count), np.zeros(count), np.ones(count)

    def score(h, rows):
        floor, ceiling = floors[h], ceilings[h]
        new = columns[h, floor.t : floor.t + rows]
        floor.bet_on(new.tolist())
        ceiling.bet_on((1 - new).tolist())
        means[h] = lower[h] = upper[h] = floor.total / floor.t
        if floor.t < n:
            lower[h] = max(floor.bound, floor.total / n)
            upper[h] = 1 - max(ceiling.bound, ceiling.total / n)

    for h in range(count):
        score(h, 8)
    while True:
        leader = int(np.minimum(means, upper).argmax())
        rival = int(np.where(np.arange(count) == leader, -1, upper).argmax())
        if lower[leader] >= upper[rival] - 1e-12 or floors[leader].t == floors[rival].t == n:
            return sum(floor.t for floor in floors)
        score(leader, batch // 2)
        score(rival, batch // 2)
