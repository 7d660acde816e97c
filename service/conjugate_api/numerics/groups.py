"""Sums within groups, so that one request and a table of many groups share their reductions."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real, where

T = TypeVar("T", bound=np.generic)


class Groups:
    """Consecutive runs of rows, none of them empty. Each reduction gives an array with one number a group.

    A row with `repeats` counts that many times in every reduction, and not at all if that is 0.
    """

    def __init__(self, sizes: Sequence[int] | Indices, repeats: Array | None = None) -> None:
        self.sizes: Indices = np.asarray(sizes)  # These count rows, whatever their repeats.
        self.starts: Indices = self.sizes.cumsum() - self.sizes
        self.repeats = repeats

    def repeated(self, repeats: Array | None) -> "Groups":
        return self if repeats is None else Groups(self.sizes, repeats)

    @property
    def counts(self) -> Array:
        """How many observations each group holds."""
        return self.sum(1.0)

    def sum(self, column: Real | Flags) -> Array:
        """Each group's total. A plain number counts once for every row."""
        if self.repeats is not None:
            column = np.where(self.repeats > 0, self.repeats * column, 0.0)
        return (
            np.add.reduceat(column, self.starts, dtype=float)
            if np.ndim(column)
            else self.sizes * np.asarray(column, float)
        )

    def max(self, column: Real) -> Array:
        """Each group's largest value, for values that are 0 or more."""
        if self.repeats is not None:
            column = np.where(self.repeats > 0, column, 0.0)
        return np.maximum.reduceat(column, self.starts) if np.ndim(column) else np.full(self.sizes.shape, column)

    def spread(self, per_group: NDArray[T]) -> NDArray[T]:
        """Each group's number, on each of its rows."""
        return per_group.repeat(self.sizes)

    def mean(self, column: Real, weights: Real = 1.0) -> Array:
        """Each group's mean, or 0 if it has no weight. A second pass keeps the digits of values far from zero."""
        total = np.maximum(self.sum(weights), np.finfo(float).tiny)
        rough = self.sum(weights * column) / total
        return rough + self.sum(weights * (column - self.spread(rough))) / total

    def centre(self, column: Real, weights: Real = 1.0) -> Array:
        """Deviations from the group's mean. The second pass removes the rounding of that mean."""
        deviations = column - self.spread(self.mean(column, weights))
        return deviations - self.spread(self.mean(deviations, weights))


def pooled_mean(mu: Real, kappa: Real, mean: Real, n: Real) -> Real:
    """(kappa · mu + n · mean) / (kappa + n). It steps from the heavier side, so a huge light value costs no digits."""
    total, gap = kappa + n, mean - mu
    return where(n > kappa, mean - gap * (kappa / total), mu + gap * where(n > 0, n / total, 0.0))
