"""Sums within groups, so that one request and a table of many groups share their reductions."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real, where

T = TypeVar("T", bound=np.generic)


class Groups:
    """Consecutive runs of rows, none of them empty. Each reduction gives an array with one number a group."""

    def __init__(self, sizes: Sequence[int] | Indices) -> None:
        self.sizes: Indices = np.asarray(sizes)
        self.starts: Indices = self.sizes.cumsum() - self.sizes

    def sum(self, column: Real | Flags) -> Array:
        """A plain number counts once for every row."""
        return (
            np.add.reduceat(column, self.starts, dtype=float)
            if np.ndim(column)
            else self.sizes * np.asarray(column, float)
        )

    def max(self, column: Real) -> Array:
        return np.maximum.reduceat(column, self.starts) if np.ndim(column) else np.full(self.sizes.shape, column)

    def spread(self, per_group: NDArray[T]) -> NDArray[T]:
        """Each group's number, on each of its rows."""
        return per_group.repeat(self.sizes)

    def mean(self, column: Real, weights: Real = 1.0) -> Array:
        """In two passes, so that values far from zero keep their digits. A group with no weight has mean 0."""
        total = np.maximum(self.sum(weights), np.finfo(float).tiny)
        rough = self.sum(weights * column) / total
        return rough + self.sum(weights * (column - self.spread(rough))) / total

    def centre(self, column: Real, weights: Real = 1.0) -> Array:
        """Deviations from the group's mean. The second pass removes the rounding of that mean."""
        deviations = column - self.spread(self.mean(column, weights))
        return deviations - self.spread(self.mean(deviations, weights))


def pooled_mean(mu: Real, kappa: Real, mean: Real, n: Real) -> Real:
    """Steps from whichever side is worth more, so that the other's size costs no digits."""
    total, gap = kappa + n, mean - mu
    return where(n > kappa, mean - gap * (kappa / total), mu + gap * where(n > 0, n / total, 0.0))
