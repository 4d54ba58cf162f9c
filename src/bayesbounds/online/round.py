"""What a rule sees of one round, and where the shared state keeps it.

A learner's state is two arrays, `vectors` (rows of one number for each expert) and `scalars`.
Each starts with the ledger, then the rule's memory, and ends with room to work.
"""

from typing import NamedTuple

from bayesbounds.core.arrays import Floats
from bayesbounds.core.jit import inner

LEDGER_VECTORS = ("prior", "loss", "regret", "allowance", "missed_rounds", "ruined")
PRIOR, LOSS, REGRET, ALLOWANCE, MISSED_ROUNDS, RUINED = range(len(LEDGER_VECTORS))
LEDGER_SCALARS = ("rounds", "loss", "average_loss", "magnitude", "peak")
ROUNDS, TOTAL, AVERAGE, MAGNITUDE, PEAK = range(len(LEDGER_SCALARS))
FIRST_VECTOR, FIRST_SCALAR = len(LEDGER_VECTORS), len(LEDGER_SCALARS)

_NOISE = 2.0**-46


class Round(NamedTuple):
    """Views of the working room. A rule proposes blends; the first is the one that is issued.

    Attributes:
        present: 1 for an expert that spoke, else 0.
        losses: Each expert's loss; 0 if absent.
        spare: A row for the rule's own use.
        weights: Blends × experts. A last row, after the rule's, is the plain average.
        values, centres, slopes: The loss, linearised at blend b, falls by
            slopes[b] × (centres[b] − values[b, k]) on moving to expert k. One row of
            `values` may serve all blends.
        blend_losses: Each blend's loss, with the weights that the rule holds now.
        issued_losses: The same, with the weights that it held when the forecast was issued.
        floor: One number: a loss that no blend can get below.
    """

    present: Floats
    losses: Floats
    spare: Floats
    weights: Floats
    values: Floats
    centres: Floats
    slopes: Floats
    blend_losses: Floats
    issued_losses: Floats
    floor: Floats


def room(blends: int, vectors: int = 0, scalars: int = 0) -> tuple[int, int]:
    """How many vectors and scalars the working room takes, with those that a rule asks for."""
    return vectors + 3 + 2 * (blends + 1), scalars + 4 * (blends + 1) + 1


@inner
def round_in(vectors: Floats, scalars: Floats, blends: int, is_plain: bool) -> Round:
    """If each forecast is one plain number, one row of `values` serves all blends.

    Call it only from a kernel with `_nrt=False`: any other would free the arrays behind its views.
    """
    n = blends + 1
    row, at = len(vectors) - 3 - 2 * n, len(scalars) - 4 * n - 1
    return Round(
        vectors[row],
        vectors[row + 1],
        vectors[row + 2],
        vectors[row + 3 : row + 3 + n],
        vectors[row + 3 + n : row + 3 + n + (1 if is_plain else n)],
        scalars[at : at + n],
        scalars[at + n : at + 2 * n],
        scalars[at + 2 * n : at + 3 * n],
        scalars[at + 3 * n : at + 4 * n],
        scalars[at + 4 * n :],
    )


@inner
def apart(first: float, second: float) -> float:
    """first − second, or 0 if that is mere rounding, which a scale-free rule would amplify."""
    difference = first - second
    return difference if abs(difference) > _NOISE * abs(second) else 0.0


@inner
def linear_gains(now: Round, blend: int) -> None:
    """The gradient trick: put in `now.spare` each expert's linearised gain over a blend."""
    values = now.values[blend if len(now.values) > 1 else 0]
    centre, slope, gains, present = now.centres[blend], now.slopes[blend], now.spare, now.present
    for k in range(len(gains)):
        gains[k] = present[k] * slope * apart(centre, values[k])


@inner
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@inner
def normalise(weights: Floats, masses: Floats, present: Floats) -> bool:
    """Set weights in proportion to the masses of those present, unless they have none."""
    total = dot(masses, present)
    if not total > 0:
        return False
    scale = 1 / total
    for k in range(len(weights)):
        weights[k] = masses[k] * present[k] * scale
    return True


@inner
def largest(values: Floats) -> float:
    """The maximum, in four independent chains so that the comparisons overlap."""
    a = b = c = d = values[len(values) - 1]
    for k in range(0, len(values) - 3, 4):
        a, b = max(a, values[k]), max(b, values[k + 1])
        c, d = max(c, values[k + 2]), max(d, values[k + 3])
    for k in range(len(values) - len(values) % 4, len(values)):
        a = max(a, values[k])
    return float(max(a, b, c, d))
