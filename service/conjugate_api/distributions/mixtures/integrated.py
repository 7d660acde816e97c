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
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import INFINITY, NAN, Array, Real
from conjugate_api.numerics.integration.even_sums import log_even_sums
from conjugate_api.numerics.integration.quadrature import Breakpoints

# A spacing that passes the even rule's check, in widths of the integrand and on the linked scale.
_PER_WIDTH, _LONGEST_SPACING = 0.35, 0.03
_MOST_NODES = 2_000  # past this, adaptive panels cost less
_FAINT = 1e-3  # a pole with less than this probability near it is not the mode
_LEVEL = 1e-7  # log densities this close are equal, to the accuracy of the interpolation


def integrate_out(unknown: Interpolated, given: Callable[[Array], Distribution], depth: float = DEPTH) -> Interpolated:
    """p(x) = ∫ given(u).density(x) · unknown.density(u) du.

    `given` takes an array of any shape, and returns one linked distribution, with an sd, of that shape.
    Where even nodes do not resolve it, an x gets its own adaptive ones, so it may be far narrower than the unknown.
    It should be cheap: interpolate any sum over the data.
    Far tails are as good as the unknown's own depth, so give that about 10 more than this.
    """
    points = unknown.points[unknown.cdf.searchsorted([0.16, 0.5, 0.84])]
    means, sds, _ = np.broadcast_arrays((typical := given(points)).mean, typical.sd, points)
    width = np.hypot(sds[1], np.ptp(means) / 2)
    # The integrand is narrower than the unknown by as much as the conditional is narrower than the result.
    nodes = _even_nodes(unknown, (points[2] - points[0]) / 2 * sds[1] / width)
    log_weights, at_nodes = unknown.log_density(nodes) + np.log(np.diff(nodes[:2]).sum()), given(nodes)

    def adaptive(x: Array) -> Array:
        return unknown.log_average(lambda rows, u: given(u).log_density(x[rows]), x.size)

    def on_even_nodes(x: Array) -> Array:
        return log_even_sums(np.asarray(log_weights + at_nodes.log_density(x[:, None])))

    def log_density(x: Array) -> Array:
        logs = in_chunks(on_even_nodes, nodes.size, x)
        if (rough := np.isnan(logs)).any():
            logs[rough] = adaptive(x[rough])
        return logs

    return Interpolated(log_density if nodes.size else adaptive, means[1], width, depth)


def _even_nodes(unknown: Interpolated, width: Real) -> Array:
    """Across the unknown, close enough for an integrand of this width. Empty if that would take too many."""
    low, high = unknown.edges[[0, -1]]
    thirds = (high - low) / min(_PER_WIDTH * width, _LONGEST_SPACING) / 3
    return np.linspace(low, high, 3 * int(thirds + 1) if 3 * thirds < _MOST_NODES else 0)


class Integrated(Unlinked):
    """p(x) = linked.density(u) · du / dx, at u = link.forward(x).

    Whether a moment exists is analytic, so the caller gives them.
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

    # With the identity link, contrasts and mixtures ask these of the quantity itself.
    @property
    def breakpoints(self) -> Breakpoints:
        return self.table.breakpoints

    def score(self, x: Real) -> Real:
        return self.table.score(x)

    def shifted(self, by: Real) -> Distribution:
        return self.table.shifted(by)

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
        if np.ptp(heights) < _LEVEL:  # flat
            return NAN
        if min(heights[0], heights[-1]) > heights.min() + _LEVEL:  # both ends lie above a trough
            return NAN if best in (0, points.size - 1) else self._peak(points, best)
        for end, height in zip(self.support, heights[[0, -1]], strict=True):
            if heights[best] - height < _LEVEL:
                return end
        return self._peak(points, best)

    def _peak(self, points: Array, best: int) -> Real:
        """Where the slope falls through 0. The grid is so fine that it is straight in between, to 1e-8 of an sd."""
        grid = np.linspace(points[best - 1], points[best + 1], 500)
        slopes = np.asarray(log_height_slope(self, grid))
        if not slopes[0] > 0 > slopes[-1]:  # level to the last digit
            return self.link.inverse(points[best])
        after = int((slopes < 0).argmax())
        return self.link.inverse(np.interp(0, slopes[[after, after - 1]], grid[[after, after - 1]]))

    def turning_points(self) -> None:
        """It has no highest-density region: most of these densities have a pole too faint to resolve."""
