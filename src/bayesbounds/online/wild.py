"""Wild forecasts, such as a sentinel or a slip of units, which `auto` takes for gaps.

A forecast is wild if it lies far from the round's median, by the standard of both the experts'
past errors and their present disagreement. It gets no weight. If the outcome then shows that it
beat the blend, the round counts for its expert after all, and that expert may go as far again.
"""

import math

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner
from bayesbounds.online.round import Round

# These open the memory of a rule that screens.
VECTORS, SCALARS = ("reach",), ("rounds watched", "mean square error", "last outcome")
_REACH = 0
_WATCHED, _MEAN_SQUARE, _LAST_OUTCOME = range(len(SCALARS))

FARTHER = 4.0  # An expert that was right may go this many times as far.
_WILD, _WILD_AT_FIRST, _FORGETTING = 10.0, 200.0, 0.01


@inner
def set_aside(now: Round, x: Floats, vectors: Floats, scalars: Floats, is_pooled: bool) -> int:
    """Mark the wild forecasts among `x` as absent, and return their number.

    Pooled series differ in scale and level, so there a round is judged mostly by its own size.
    """
    watched, usual = scalars[_WATCHED], math.sqrt(scalars[_MEAN_SQUARE])
    if not is_pooled and usual > 0 and _are_within(x, now.present, _WILD * usual / 2):
        return 0
    last = scalars[_LAST_OUTCOME] if usual > 0 and not is_pooled else math.nan
    centre, spread = centre_and_spread(x, last, now.spare, now.weights[0])
    size = abs(centre) + spread
    if usual == 0:
        limit = _WILD_AT_FIRST * size
    elif is_pooled:
        limit = min(max(_WILD * max(usual, spread), 2 * size), _WILD_AT_FIRST * size)
    else:
        limit = (_WILD + _WILD_AT_FIRST / (watched * watched)) * max(usual, spread)
    count = 0
    for k in range(len(x) if limit > 0 else 0):
        is_far = abs(x[k] - centre) > max(limit, vectors[_REACH, k])
        if is_far and not abs(x[k] - last) <= limit:
            now.present[k] = 0.0
            count += 1
    return count


@inner
def review(now: Round, x: Floats, issued: Floats, vectors: Floats) -> int:
    """Once all are scored: leave out the forecasts that were set aside, unless they did well."""
    count = 0
    for k in range(len(x)):
        if now.present[k] and issued[k] == 0:
            if now.losses[k] < now.issued_losses[0]:
                reach = FARTHER * abs(x[k] - now.centres[0])
                vectors[_REACH, k] = max(vectors[_REACH, k], reach)
            else:
                now.present[k] = 0.0
                count += 1
    return count


@inner
def watch(now: Round, y: float, speakers: int, scalars: Floats) -> None:
    """Keep the experts' mean square error over the last hundred rounds or so."""
    values, present, total = now.values[0], now.present, 0.0
    for k in range(len(values)):
        total += present[k] * (values[k] - y) * (values[k] - y)
    scalars[_WATCHED] += 1
    forgetting = max(_FORGETTING, 1 / scalars[_WATCHED])
    scalars[_MEAN_SQUARE] += forgetting * (total / speakers - scalars[_MEAN_SQUARE])
    scalars[_LAST_OUTCOME] = y


@inner
def _are_within(x: Floats, present: Floats, distance: float) -> bool:
    first = 0
    while not present[first]:
        first += 1
    origin, beyond = x[first], 0
    for k in range(len(x)):
        beyond += 1 if abs(x[k] - origin) > distance else 0
    return beyond == 0


@inner
def centre_and_spread(x: Floats, anchor: float, room: Floats, spare: Floats) -> tuple[float, float]:
    """The median of the numbers in `x`, and their median distance from it.

    Of two middle numbers, the one nearer to `anchor` is taken, if that is not NaN.
    """
    count = 0
    for k in range(len(x)):
        if x[k] == x[k]:
            room[count] = x[k]
            count += 1
    centre = spread = 0.0
    for is_spread in range(2):
        sort_together(room, spare, count)
        low, high = room[(count - 1) // 2], room[count // 2]
        if is_spread:
            spread = low
        else:
            centre = (low + high) / 2 if math.isnan(anchor) else min(max(anchor, low), high)
            for k in range(count):
                room[k] = abs(room[k] - centre)
    return centre, spread


@inner
def sort_together(keys: Floats, others: Floats, count: int) -> None:
    """Shell's sort of the first `count` keys, which moves `others` with them."""
    stride = 1
    while stride < count // 9:
        stride = 3 * stride + 1
    while stride > 0:
        for k in range(stride, count):
            key, other, place = keys[k], others[k], k
            while place >= stride and keys[place - stride] > key:
                keys[place], others[place] = keys[place - stride], others[place - stride]
                place -= stride
            keys[place], others[place] = key, other
        stride //= 3
