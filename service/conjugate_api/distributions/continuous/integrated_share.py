"""A share of the population, with the population's spread or shape integrated out."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from scipy import special

from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.continuous.share import LogitOfShare, Share
from conjugate_api.numerics.elementwise import INFINITY, Real, absolute
from conjugate_api.numerics.tolerances import ROUGH_MARGIN, TABLE_DEPTH

# The moments of a tiny share come from far out, so deeper tables are tried in turn.
_DEPTHS = (TABLE_DEPTH, 100.0, 400.0)


class IntegratedShare(Share):
    """F(W), where the density of W is interpolated."""

    def __init__(
        self, table: Callable[[float], Interpolated], logit: type[LogitOfShare], *, has_reciprocal_mean: bool
    ) -> None:
        """`table` gives the density of W, followed to the depth that it is passed."""
        self._table, self._has_reciprocal_mean = cache(table), has_reciprocal_mean
        self._logit = logit(self._table(TABLE_DEPTH))
        self._heights = Integrated(self._table(TABLE_DEPTH), logit.own_link, INFINITY, INFINITY)
        super().__init__(self._logit)

    def log_density(self, x: Real) -> Real:
        return self._heights.log_density(x)

    @property
    def mode(self) -> Real:
        return self._heights.mode

    def _log_mean_of(self, log_function: Callable[[Real], Real]) -> tuple[Real, bool]:
        """log E[exp(log_function(logit of the share))], and whether a table was deep enough to hold all of it."""
        for depth in _DEPTHS:
            table = self._table(depth)
            (total,) = table.log_average(lambda row, w: log_function(self._logit.from_base(w + 0 * row)), 1)
            if np.max(log_function(self._logit.from_base(table.edges[[0, -1]]))) - total < depth - ROUGH_MARGIN:
                return total, True
        return total, False

    @cached_property
    def _side(self) -> float:
        """-1 if the share is near 1, so that the moments are worked out for its complement, which keeps its digits."""
        return -1.0 if self._logit.inverse(0.5, 0.5) > 0 else 1.0

    @cached_property
    def _smaller_mean(self) -> Real:
        return np.exp(self._log_mean_of(lambda u: special.log_expit(self._side * u))[0])

    @property
    def mean(self) -> Real:
        return self._smaller_mean if self._side > 0 else 1 - self._smaller_mean

    @cached_property
    def sd(self) -> Real:
        def log_square(u: Real) -> Real:
            return 2 * np.log(absolute(special.expit(self._side * u) - self._smaller_mean))

        return np.exp(self._log_mean_of(log_square)[0] / 2)

    @property
    def reciprocal_mean(self) -> Real:
        if not self._has_reciprocal_mean:
            return INFINITY
        total, whole = self._log_mean_of(lambda u: -special.log_expit(u))
        return np.exp(total) if whole else INFINITY
