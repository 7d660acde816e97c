"""Sums within groups, so that one request and a table of many groups share their reductions."""

from collections.abc import Sequence

import numpy as np

from conjugate_api.numerics.elementwise import Real


class Groups:
    """Consecutive runs of rows, none of them empty. Each reduction gives an array with one number a group."""

    def __init__(self, sizes: Sequence[int] | Real) -> None:
        self.sizes: Real = np.asarray(sizes)
        self.starts: Real = self.sizes.cumsum() - self.sizes

    def sum(self, column: Real) -> Real:
        """A plain number counts once for every row."""
        return np.add.reduceat(column, self.starts, dtype=float) if np.ndim(column) else self.sizes * np.float64(column)

    def max(self, column: Real) -> Real:
        return np.maximum.reduceat(column, self.starts) if np.ndim(column) else np.full(self.sizes.shape, column)

    def spread(self, per_group: Real) -> Real:
        """Each group's number, on each of its rows."""
        return per_group.repeat(self.sizes)

    def mean(self, column: Real, weights: Real = 1.0) -> Real:
        """In two passes, so that values far from zero keep their digits. A group with no weight has mean 0."""
        total = np.maximum(self.sum(weights), np.finfo(float).tiny)
        rough = self.sum(weights * column) / total
        return rough + self.sum(weights * (column - self.spread(rough))) / total

    def centre(self, column: Real, weights: Real = 1.0) -> Real:
        """Deviations from the group's mean. The second pass removes the rounding of that mean."""
        deviations = column - self.spread(self.mean(column, weights))
        return deviations - self.spread(self.mean(deviations, weights))
