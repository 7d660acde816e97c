"""A quantity whose linked density is interpolated, as ranking, contrasts and plots take it."""

from functools import cached_property

import numpy as np

from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.continuous.transformed import Unlinked
from conjugate_api.distributions.links import Link
from conjugate_api.distributions.mixtures.modes import log_height, log_height_slope
from conjugate_api.numerics.elementwise import INFINITY, NAN, Array, Real

_FAINT = 1e-3  # A pole with less than this probability near it is not the mode.
_LEVEL = 1e-7  # Log densities this close are equal, to the accuracy of the interpolation.


class Integrated(Unlinked):
    """p(x) = table.density(u) · du / dx, at u = link.forward(x).

    No table can tell whether a moment exists, so the model decides that, and passes the moments in.
    """

    def __init__(
        self, linked: Interpolated, link: Link, mean: Real, sd: Real, reciprocal_mean: Real = INFINITY
    ) -> None:
        super().__init__(linked)
        self.table, self.link, self._moments = linked, link, (mean, sd, reciprocal_mean)
        self.support = (float(link.inverse(-INFINITY)), float(link.inverse(INFINITY)))

    @property
    def mean(self) -> Real:
        return self._moments[0]

    @property
    def sd(self) -> Real:
        return self._moments[1]

    @property
    def reciprocal_mean(self) -> Real:
        return self._moments[2]

    def log_density(self, x: Real) -> Real:
        """An end of the support takes the height just inside it, where the interpolation still holds."""
        (low, high), points = self.support, self.table.points[self.table.cdf.searchsorted([1e-7, 1 - 1e-7])]
        u = np.where(x == low, points[0], np.where(x == high, points[1], self.link.forward(x)))[()]
        climbs = log_height_slope(self, u) * np.where(x == low, -1, 1) > 1e-3
        height = np.where(((x == low) | (x == high)) & climbs, np.inf, log_height(self, u))
        return np.where((x < low) | (x > high), -np.inf, height)[()]

    @cached_property
    def mode(self) -> Real:
        first, last = self.table.cdf.searchsorted([_FAINT, 1 - _FAINT])
        points = self.table.points[first:last]
        heights = np.asarray(log_height(self, points))
        best = int(heights.argmax())
        if np.ptp(heights) < _LEVEL:  # The density is flat.
            return NAN
        if min(heights[0], heights[-1]) > heights.min() + _LEVEL:  # Both ends lie above a trough.
            return NAN if best in (0, points.size - 1) else self._peak(points, best)
        for end, height in zip(self.support, heights[[0, -1]], strict=True):
            if heights[best] - height < _LEVEL:
                return end
        return self._peak(points, best)

    def _peak(self, points: Array, best: int) -> Real:
        """Where the slope falls through 0. On so fine a grid, a straight line places that to 1e-8 sd."""
        grid = np.linspace(points[best - 1], points[best + 1], 500)
        slopes = np.asarray(log_height_slope(self, grid))
        if not slopes[0] > 0 > slopes[-1]:  # The density is level to the last digit.
            return self.link.inverse(points[best])
        after = int((slopes < 0).argmax())
        return self.link.inverse(np.interp(0, slopes[[after, after - 1]], grid[[after, after - 1]]))

    def turning_points(self) -> None:
        """There is no highest-density region, since most of these densities have a pole too faint to resolve."""
