"""Where a mixture's density turns, and which of its peaks is the mode."""

from collections.abc import Sequence

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.quadrature import subdivided
from conjugate_api.distributions.tracks import finest
from conjugate_api.numerics.elementwise import NAN, Real
from conjugate_api.numerics.roots import bracketed_root

# Where to look for the likeliest count, in sds about each component's mode.
_SCAN = np.sinh(np.linspace(-3.2, 3.2, 49))


def log_height(distribution: Distribution, u: Real) -> Real:
    """The log density of the quantity itself, at a linked value."""
    return distribution.linked.log_density(u) - distribution.link.log_stretch(u)


def log_height_slope(distribution: Distribution, u: Real) -> Real:
    return distribution.linked.score(u) - distribution.link.log_stretch_slope(u)


def turning_points(mixture: Distribution) -> list[float]:
    marks = mixture.linked.landmarks
    grid = np.sort(np.concatenate([subdivided(points, 5) for points in marks]))
    slopes = log_height_slope(mixture, grid)
    signed = abs(slopes) * min(finest(marks)[1], 1) > 1e-13  # the rest is rounding on a flat stretch
    grid, rising = grid[signed], slopes[signed] > 0
    # Where a component begins, the density jumps from a trough to a peak.
    jumps = set(mixture.linked.jumps) - {mixture.linked.support[0]}
    turns = [
        bracketed_root(
            lambda u: log_height_slope(mixture, u),
            grid[i],
            grid[i + 1],
            tolerance=1e-12 * min(1, grid[i + 1] - grid[i]),
        )
        for i in np.flatnonzero(rising[:-1] != rising[1:])
    ]
    return sorted([*turns, *jumps, *(np.nextafter(jump, -np.inf) for jump in jumps)])


def highest_point(mixture: Distribution) -> Real:
    """NaN where the density is flat, or has a pole at each end."""
    turns = mixture.turning_points() or []
    ends = [end for end in mixture.support if abs(end) < np.inf]
    heights = [mixture.log_density(np.float64(end)) for end in ends]
    if len(ends) == 2 and (
        heights[0] == heights[1] == np.inf or (not turns and np.isclose(*heights, rtol=0, atol=1e-12))
    ):
        return NAN
    peaks = [*zip(heights, ends, strict=True), *((log_height(mixture, u), mixture.link.inverse(u)) for u in turns)]
    return max(peaks, key=lambda peak: peak[0])[1]


def highest_count(mixture: Distribution, components: Sequence[Distribution]) -> Real:
    """Zoom in on the likeliest count, starting from a scan about each component."""
    low, high = mixture.support
    scans = [c.mode + np.fmin(c.sd, 1 + c.mode) * _SCAN for c in components] + [
        np.array([low, high, *(c.mode for c in components)])
    ]
    grid = np.concatenate(scans)
    grid = np.unique(grid[np.isfinite(grid)].clip(low, high).round())
    while True:
        best = int(mixture.log_density(grid).argmax())
        left, right = grid[max(best - 1, 0)], grid[min(best + 1, grid.size - 1)]
        if right - left <= 2 + 1e-14 * right:
            return grid[best]
        grid = np.unique(np.append(np.linspace(left, right, 65).round(), grid[best]))
