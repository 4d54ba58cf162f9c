from itertools import product

import numpy as np
import pytest

from bayesbounds.core.checks import all_within

EDGES = [-np.inf, -1, -5e-324, -0.0, 0, 5e-324, 1, np.nextafter(1, 2), 100, np.inf, np.nan, -np.nan]


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.dtype(float).newbyteorder()])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 100), (0, np.inf), (-1, 1), (0, -0.0)])
def test_the_range_check_agrees_with_plain_comparison(low, high, dtype):
    for pair in product(EDGES, repeat=2):
        values = np.array([pair], dtype)
        expected = all(low <= value <= high for value in values[0].tolist())
        assert all_within(values, low, high) == expected, pair
        for ends, barred in (("(]", {low}), ("[)", {high}), ("()", {low, high})):
            touches = bool(barred & set(values[0].tolist()))
            assert all_within(values, low, high, ends) == (expected and not touches), (pair, ends)
