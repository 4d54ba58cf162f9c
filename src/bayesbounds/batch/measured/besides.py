"""What lies beside a row's cells, once the rows of an example or a group are brought together."""

import numpy as np

from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.errors import InputError
from bayesbounds.wording import quoted


def agreed(beside: Floats, starts: Ints, settings: ScoreSettings, unit: str) -> Floats:
    """The one value that each run of rows has, as runs × 1. Blanks say nothing."""
    least, most = np.fmin.reduceat(beside, starts), np.fmax.reduceat(beside, starts)
    if np.any(least < most):
        column = settings.macro or settings.weight or settings.truth
        raise InputError(
            f"The rows of one {unit} have different values of {quoted(column)}. Check that the "
            "runs hold the same examples under the same ids; if ids start again, name each column "
            "that tells them apart with --id."
        )
    return np.asarray(least).reshape(-1, 1)
