"""Where a mixture's density turns, and which of its peaks is the mode."""

from functools import partial

import numpy as np

from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.mixtures.density_grid import DensityGrid
from conjugate_api.numerics.elementwise import NAN, Real, absolute
from conjugate_api.numerics.integration.panel_roots import panel_root
from conjugate_api.numerics.roots import bracketed_root


def log_height(distribution: Continuous, u: Real) -> Real:
    """The log density of the quantity itself, at a linked value."""
    return distribution.linked.log_density(u) - distribution.link.log_jacobian(u)


def log_height_slope(distribution: Continuous, u: Real) -> Real:
    return distribution.linked.score(u) - distribution.link.log_jacobian_slope(u)


class SlopeChanges:
    """The stretches in which a mixture's density turns. Each turn is pinned down only when it is wanted."""

    def __init__(self, mixture: Continuous, grid: DensityGrid) -> None:
        self.mixture, self.grid = mixture, grid
        self.slopes = np.asarray(grid.at_nodes.score - mixture.link.log_jacobian_slope(grid.points))
        rounding = 1e-13 / min(grid.panels.half.min(), 1)  # A flat stretch shows slopes up to this size.
        (self.signed,) = (abs(self.slopes) > rounding).nonzero()
        self.rising = self.slopes[self.signed] > 0
        self.changes = (self.rising[:-1] != self.rising[1:]).nonzero()[0].tolist()
        self.jumps = sorted(float(jump) for jump in set(mixture.linked.jumps) - {mixture.linked.support[0]})

    def _turn(self, change: int) -> float:
        grid, (before, after) = self.grid, self.signed[change : change + 2].tolist()
        # Times the density, the slope is as smooth as the parts are, even where one takes over from another.
        root = panel_root(grid.panels, self.slopes * grid.density, 0.0, before)
        if root and self.mixture.link.is_sharp(*root):
            return root.place
        slope, left, right = partial(log_height_slope, self.mixture), grid.points[before], grid.points[after]
        scale = min(1, right - left)
        if root and root.error < 1e-5 * scale:
            # Over so short a stretch the slope is a straight line, so two more values of it place the root.
            low, high = slope(root.place - root.error), slope(root.place + root.error)
            if low * high < 0:
                return root.place + root.error * float((low + high) / (low - high))
        known = {left: self.slopes[before], right: self.slopes[after]}
        return bracketed_root(lambda u: known.get(u) or slope(u), left, right, 1e-10 * scale)

    def turning_points(self) -> list[float]:
        # Where a component begins, the density jumps from a trough to a peak.
        return sorted([*map(self._turn, self.changes), *self.jumps, *np.nextafter(self.jumps, -np.inf)])

    def highest_point(self) -> Real:
        """The mode, which is NaN where the density is flat or has a pole at each end."""
        mixture, (low, high) = self.mixture, self.mixture.support
        if not self.rising.size:
            return NAN
        peaks = [self._turn(index) for index in self.changes if self.rising[index]] + self.jumps
        ends = [
            end
            for end, climbs in ((low, not self.rising[0]), (high, self.rising[-1]))
            if climbs and absolute(end) < np.inf
        ]
        if len(peaks) == 1 and not ends:
            return mixture.link.inverse(peaks[0])
        heights = [(mixture.log_density(np.float64(end)), end) for end in ends]
        if [height for height, _ in heights] == [np.inf, np.inf]:
            return NAN
        heights += [(log_height(mixture, u), mixture.link.inverse(u)) for u in peaks]
        return max(heights, key=lambda peak: peak[0], default=(0, NAN))[1]
