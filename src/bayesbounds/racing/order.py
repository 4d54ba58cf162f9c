"""The one random order in which every candidate meets the examples."""

import random
from array import array

import numpy as np
from numpy.typing import ArrayLike

from bayesbounds.core.arrays import Ints


class Order:
    """A uniform shuffle of range(n), drawn only as far as it is read.

    Stored races hold the seed alone, so the draws must never change.

    >>> order = Order(5, seed=1)
    >>> [order[position] for position in range(5)]
    [1, 0, 3, 2, 4]
    """

    def __init__(self, n: int, seed: int) -> None:
        self._n, self._bits = n, random.Random(seed).getrandbits
        self._drawn = array("q")
        self._moved: dict[int, int] = {}

    def __getitem__(self, position: int) -> int:
        while len(self._drawn) <= position:
            self._draw()
        return self._drawn[position]

    def of(self, positions: ArrayLike) -> Ints:
        """The examples at positions that have been read before."""
        return np.array(self._drawn)[np.asarray(positions, np.int64)]

    def _draw(self) -> None:
        """One step of Fisher and Yates's shuffle, on a list of which only the changes are kept."""
        first = len(self._drawn)
        left = self._n - first
        while (step := self._bits(left.bit_length())) >= left:
            pass
        displaced = self._moved.pop(first, first)
        if step:
            self._drawn.append(self._moved.get(first + step, first + step))
            self._moved[first + step] = displaced
        else:
            self._drawn.append(displaced)
