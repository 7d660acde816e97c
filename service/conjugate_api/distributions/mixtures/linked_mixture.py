"""A mixture on the linked scale, where its quantiles are found.

The reference method is Newton's on the log of the smaller tail. Two accelerators come before it: one mixture's quantile
is read off its density grid, and a column of mixtures takes two steps of Halley's method.
"""

from functools import cached_property, reduce

import numpy as np

from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.links import IDENTITY, Link
from conjugate_api.distributions.mixtures.column_quantile import column_quantile
from conjugate_api.distributions.mixtures.density_grid import DensityGrid, MixtureValues
from conjugate_api.distributions.mixtures.weighted_sum import WeightedSum
from conjugate_api.distributions.univariate import Linked
from conjugate_api.numerics.elementwise import Flags, Real, clip, every, take
from conjugate_api.numerics.integration.quadrature import Breakpoints
from conjugate_api.numerics.integration.warps import sinh_warps
from conjugate_api.numerics.roots import invert_tails, quantile_bounds


class LinkedMixture(WeightedSum[Linked], Linked):
    def inverse(self, below: Real, above: Real) -> Real:
        return self.inverse_for(IDENTITY, below, above)

    def inverse_for(self, link: Link, below: Real, above: Real) -> Real:
        """The linked quantile, so closely that `link.inverse` of it has ten digits."""
        if type(self.rough_mean + self.rough_sd) is np.ndarray:
            quick = column_quantile(self, self.parts, self.evaluate, (below, above))
            return self.search(below, above) if quick is None else quick
        grid = self.grid
        if type(below) is np.ndarray or not (root := grid.quantile(below)):
            return self.search(below, above, grid.rough_quantile(below))
        if link.is_sharp(*root):
            return root.place
        # The quantile lies among the parts' own. Starting there, parts that share a median give exactly that median.
        own = [part.inverse(below, above) for _, part in self.parts]
        start, (low, high) = clip(root.place, min(own), max(own)), grid.points[[0, -1]]
        return invert_tails(self.tails, self.log_density, (below, above), start, low, high)

    def search(self, below: Real, above: Real, start: Real | None = None) -> Real:
        """The reference method. The moments bracket the quantile; with no sd, the search is on a warped axis."""
        mean, sd = self.rough_mean, self.rough_sd
        if not every(sd < np.inf):
            (warped,) = sinh_warps([self])
            found = invert_tails(warped.tails, warped.log_density, (below, above), 0.0 * below, -1500.0, 1500.0)
            return warped.to_base(found)[0]
        low, high = quantile_bounds(mean, sd, below, above)
        if start is None:
            start = Normal(mean, sd).inverse(below, above)
        low = clip(low, self.support[0], np.inf)
        return invert_tails(self.tails, self.log_density, (below, above), start, low, high)

    @cached_property
    def grid(self) -> DensityGrid:
        return DensityGrid(self.evaluate, self.breakpoints, self.jumps)

    def evaluate(self, x: Real) -> MixtureValues:
        terms = self.log_terms(x)
        log_density = reduce(np.logaddexp, terms)
        parts = [(np.exp(term - log_density), part.score(x)) for term, (_, part) in zip(terms, self.parts, strict=True)]
        return MixtureValues(log_density, sum(share * score for share, score in parts), parts)

    def score(self, x: Real) -> Real:
        return self.evaluate(x).score

    @cached_property
    def breakpoints(self) -> Breakpoints:
        return [points for _, part in self.parts for points in part.breakpoints]

    @property
    def jumps(self) -> list[Real]:
        return [jump for _, part in self.parts for jump in part.jumps]

    @cached_property
    def rough_mean(self) -> Real:
        return self.average(lambda part: part.rough_mean)

    @cached_property
    def rough_sd(self) -> Real:
        return self.root_mean_square(lambda part: np.hypot(part.rough_sd, part.rough_mean - self.rough_mean))

    def take(self, rows: Flags) -> "LinkedMixture":
        return LinkedMixture([(take(weight, rows), part.take(rows)) for weight, part in self.parts])

    def shifted(self, by: Real) -> "LinkedMixture":
        return LinkedMixture([(weight, part.shifted(by)) for weight, part in self.parts])
