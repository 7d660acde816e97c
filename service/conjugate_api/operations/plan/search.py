"""Searches for a size that reaches a target, where each size takes work of its own."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from conjugate_api.numerics.elementwise import Array

LISTED_SHARES = np.array([0.25, 0.5, 1, 2])  # of the size found, where no sizes are asked for
GROWTH = 4  # of the size, from one try to the next, until one reaches the target
SEARCH_TRIES = 10  # about how many sizes a search tries near the one that it finds
TOOTH = 2.5  # a sawtooth moves the power's probit by less than this, over the sd of the count


class SizeSearch:
    def __init__(self, chance: Callable[[float], float], target: float, max_size: float) -> None:
        self._chance, self.target, self.max_size = chance, target, int(max_size)
        self.chances = {0: 0.0}

    def reaches(self, size: int) -> bool:
        if size not in self.chances:
            self.chances[size] = self._chance(float(size))
        return self.chances[size] >= self.target

    def crossing(self, start: int = 1, growth: float = GROWTH) -> int | None:
        """A size that reaches the target while the one below does not. The steps from `start` grow until they cross."""
        low = high = start
        while not self.reaches(high):
            if high == self.max_size:
                return None
            low, high, growth = high, min(math.ceil(growth * high), self.max_size), min(growth**2, GROWTH)
        while self.reaches(low):
            low, high, growth = int(low / growth), low, min(growth**2, GROWTH)
        return self._close_in(low, high)

    def _close_in(self, low: int, high: int) -> int:
        stalls = 0
        while (width := high - low) > 1:
            # A power's probit is nearly straight in the root of the size. A sawtooth can stall that, so bisect too.
            start, end, wanted = special.ndtri([self.chances[low], self.chances[high], self.target])
            share = (wanted - start) / (end - start) if stalls < 3 and math.isfinite(end - start) else 0.5
            size = min(max(round((low**0.5 + share * (high**0.5 - low**0.5)) ** 2), low + 1), high - 1)
            low, high = (low, size) if self.reaches(size) else (size, high)
            stalls = stalls + 1 if high - low > width / 2 and stalls < 3 else 0
        return high

    def scan(self, centre: int, count_sd: float, tries: int) -> None:
        """Tries sizes on each side of a crossing, until the power is further from the target than a sawtooth reaches.

        That is about 2 / count_sd of the size away. Where that is more sizes than `tries`, it takes longer steps.
        """
        count_sd = max(count_sd, 1)
        step = math.ceil(2 * centre / count_sd / tries)
        for sign in (-1, 1):
            for size in range(centre, centre + 2 * sign * step * tries, sign * step):
                if not 0 < size <= self.max_size:
                    break
                self.reaches(size)
                if sign * (special.ndtri(self.chances[size]) - special.ndtri(self.target)) > TOOTH / count_sd:
                    break

    def first_and_lasting(self) -> tuple[int | None, int | None]:
        """Of the sizes tried: the first crossing, and the last if `max_size` reaches the target too."""
        holds, sizes = self.reaches(self.max_size), sorted(self.chances)
        rises = np.flatnonzero(np.diff([int(self.reaches(size)) for size in sizes]) > 0)
        if not rises.size:
            return None, None
        first, last = (self._close_in(*sizes[index : index + 2]) for index in rises[[0, -1]])
        return first, last if holds else None


def sizes_about(reaches: int | None, max_size: float, shares: Array) -> Array:
    return np.unique(np.ceil((reaches or max_size) * shares).clip(1, max_size))
