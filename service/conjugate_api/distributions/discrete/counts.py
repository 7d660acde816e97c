"""What distributions on 0, 1, 2, … share."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.univariate import Support
from conjugate_api.numerics.elementwise import Mask, Real, absolute, clip, where
from conjugate_api.numerics.roots import first_whole_number

# A cdf that equals p exactly, as under a flat prior, reaches it however the sum was rounded.
TIE = 1e-13
# The search for the likeliest count starts at these points, in sds about each component's mode.
_OFFSETS = np.sinh(np.linspace(-3.2, 3.2, 49))


class Counts(Distribution):
    discrete = True
    support: Support = (0.0, np.inf)
    most_ranked = 2_000_000  # A highest-density region ranks at most this many counts.

    def inverse(self, below: Real, above: Real) -> Real:
        """The smallest count whose cdf reaches `below`."""

        def reached(k: Real) -> Mask:
            lower, upper = self.tails(k)
            return where(above < below, above * (1 + TIE) - upper, lower - below * (1 - TIE)) >= 0

        sd = self.sd
        guess = self.mean + sd * special.ndtri(clip(below, 1e-15, 1 - 1e-15))
        usable = absolute(guess) < 1e15
        start = where(usable, np.floor(clip(guess, 0, np.inf)), 0 * below)
        return first_whole_number(reached, start, where(usable, 1 + sd // 8, 1 + 0 * below))

    @property
    def without_flat_parts(self) -> "Counts":
        """A distribution that ranks all counts as this one does, less any flat component."""
        return self


def is_count(x: Real) -> Mask:
    return (x >= 0) & (x == np.floor(x))


def highest_count(mixture: Counts, components: Sequence[Distribution]) -> Real:
    """Zoom in on the likeliest count, starting from a scan about each component."""
    low, high = mixture.support
    scans = [each.mode + np.fmin(each.sd, 1 + each.mode) * _OFFSETS for each in components]
    grid = np.concatenate([*scans, [low, high], [each.mode for each in components]])
    grid = np.unique(grid[np.isfinite(grid)].clip(low, high).round())
    while True:
        best = int(np.argmax(mixture.log_density(grid)))
        left, right = grid[max(best - 1, 0)], grid[min(best + 1, grid.size - 1)]
        if right - left <= 2 + 1e-14 * right:
            return float(grid[best])
        grid = np.unique(np.append(np.linspace(left, right, 65).round(), grid[best]))
