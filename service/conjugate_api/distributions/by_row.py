"""A column of distributions, for a quantity that needs its own integral in each row."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.undefined import UNDEFINED
from conjugate_api.numerics.elementwise import Array, Real, Tails


class ByRow(Distribution):
    def __init__(self, rows: list[Distribution]) -> None:
        self.rows = [row if row.proper else UNDEFINED for row in rows]
        if rows:
            self.support = rows[0].support

    def _each(self, figure: Callable[..., Real | Tails], *arguments: Real) -> Array:
        columns = (np.broadcast_to(argument, len(self.rows)) for argument in arguments)
        return np.array([figure(*row) for row in zip(self.rows, *columns, strict=True)])

    def tails(self, x: Real) -> Tails:
        below, above = self._each(lambda row, x: row.tails(x), x).reshape(-1, 2).T
        return below, above

    def inverse(self, below: Real, above: Real) -> Real:
        return self._each(lambda row, *tails: row.inverse(*tails), below, above)

    def log_density(self, x: Real) -> Real:
        return self._each(lambda row, x: row.log_density(x), x)

    @cached_property
    def mean(self) -> Real:
        return self._each(lambda row: row.mean)

    @cached_property
    def sd(self) -> Real:
        return self._each(lambda row: row.sd)


def by_row(build: Callable[..., Distribution], *parameters: Real) -> Distribution:
    """`build(*parameters)`, once for each row if any of them is a column."""
    if not any(map(np.ndim, parameters)):
        return build(*parameters)
    return ByRow([build(*row) for row in zip(*np.broadcast_arrays(*parameters), strict=True)])
