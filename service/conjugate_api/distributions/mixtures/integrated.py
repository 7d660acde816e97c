"""A quantity whose distribution is known given some unknown, with that unknown integrated out by quadrature.

    unknown = Interpolated(log_posterior_of_log_shape, centre, width)    # its `log_total` is the evidence
    shape = Integrated(unknown, LOG, *unknown.moments(np.exp(unknown.points)))
    log_life = integrate_out(unknown, lambda u: LogGamma(failures, shift(u), -np.exp(-u)))
    life = Integrated(log_life, LOG, mean=INFINITY, sd=INFINITY)

Everything is on the linked scale until `Integrated`, which ranking, contrasts and plots take like any distribution.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.interpolated import DEPTH, Interpolated
from conjugate_api.distributions.continuous.transformed import Unlinked
from conjugate_api.distributions.links import Link
from conjugate_api.distributions.mixtures.modes import log_height, log_height_slope
from conjugate_api.numerics.elementwise import INFINITY, NAN, Array, Indices, Real
from conjugate_api.numerics.integration.log_integrals import log_integrals
from conjugate_api.numerics.roots import bracketed_root

_SEEN = 1e-3  # a pole with less than this probability near it is not the mode
_LEVEL = 1e-7  # log densities this close are equal, to the accuracy of the interpolation


def integrate_out(unknown: Interpolated, given: Callable[[Array], Distribution], depth: float = DEPTH) -> Interpolated:
    """p(x) = ∫ given(u).density(x) · unknown.density(u) du.

    `given` takes an array of any shape, and returns one linked distribution whose parameters have that shape.
    Each x has its own adaptive nodes, so it may be far narrower than the unknown. It should be cheap: interpolate any
    sum over the data. Far tails are as good as the unknown's own depth, so give that about 10 more than this.
    """

    def log_density(x: Array) -> Array:
        return log_average(unknown, lambda rows, u: given(u).log_density(x[rows]), x.size)

    typical = given(unknown.points[unknown.cdf.searchsorted([0.16, 0.5, 0.84])])
    lower, middle, upper = (np.broadcast_to(typical.quantile(np.full(3, p)), 3) for p in (0.16, 0.5, 0.84))
    return Interpolated(log_density, middle[1], np.hypot(upper[1] - lower[1], np.ptp(middle)) / 2, depth)


def log_average(unknown: Interpolated, log_function: Callable[[Indices, Array], Real], count: int) -> Array:
    """log E[exp(log_function(row, u))] for each of `count` rows, which broadcast against the unknown's values u."""

    def log_integrand(rows: Indices, s: Array) -> Real:
        u = unknown.centre + unknown.width * np.sinh(s)
        return log_function(rows, u) + (unknown.log_density(u) + np.log(unknown.width * np.cosh(s)))

    return log_integrals(log_integrand, count, np.arcsinh((unknown.edges - unknown.centre) / unknown.width))


class Integrated(Unlinked):
    """`link.inverse` of an interpolated distribution. Whether a moment exists is analytic, so the caller gives them."""

    def __init__(
        self, linked: Interpolated, link: Link, mean: Real, sd: Real, reciprocal_mean: Real = INFINITY
    ) -> None:
        super().__init__(linked)
        self._table, self.link, self._moments = linked, link, (mean, sd, reciprocal_mean)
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
        (low, high), points = self.support, self._table.points[self._table.cdf.searchsorted([1e-7, 1 - 1e-7])]
        u = np.where(x == low, points[0], np.where(x == high, points[1], self.link.forward(x)))[()]
        climbs = log_height_slope(self, u) * np.where(x == low, -1, 1) > 1e-3
        height = np.where(((x == low) | (x == high)) & climbs, np.inf, log_height(self, u))
        return np.where((x < low) | (x > high), -np.inf, height)[()]

    @cached_property
    def mode(self) -> Real:
        first, last = self._table.cdf.searchsorted([_SEEN, 1 - _SEEN])
        points = self._table.points[first:last]
        heights = np.asarray(log_height(self, points))
        best = int(heights.argmax())
        if min(heights[0], heights[-1]) > heights.min() + _LEVEL or np.ptp(heights) < _LEVEL:  # U-shaped, or flat
            return NAN if best in (0, points.size - 1) or np.ptp(heights) < _LEVEL else self._peak(points, best)
        ends = [
            end for end, height in zip(self.support, heights[[0, -1]], strict=True) if height > heights[best] - _LEVEL
        ]
        return ends[0] if ends else self._peak(points, best)

    def _peak(self, points: Array, best: int) -> Real:
        low, high = points[best - 1], points[best + 1]
        if not log_height_slope(self, low) > 0 > log_height_slope(self, high):  # level to the last digit
            return self.link.inverse(points[best])
        return self.link.inverse(bracketed_root(lambda u: log_height_slope(self, u), low, high, 1e-7 * (high - low)))

    def turning_points(self) -> None:
        """It has no highest-density region: most of these densities have a pole too faint to resolve."""
