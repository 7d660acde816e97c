"""The smallest region that holds a given probability: every point at which the density is above some cutoff.

With one peak, Newton's method shares the probability that is left out between the two tails. With several, Brent's
method lowers the cutoff. Counts are ranked by their probabilities.
"""

from itertools import pairwise

import numpy as np

from conjugate_api.distributions.base import Continuous, Distribution
from conjugate_api.distributions.discrete.counts import Counts
from conjugate_api.distributions.mixtures.modes import log_height, log_height_slope
from conjugate_api.distributions.univariate import Linked
from conjugate_api.numerics.elementwise import ZERO, Real, where
from conjugate_api.numerics.integration.quadrature import verify_total
from conjugate_api.numerics.roots import bracketed_root, solve
from conjugate_api.numerics.special.incomplete_beta import split_logit

Region = list[tuple[Real, Real]]
_FAR = 1e-30  # The quantile at this tail stands for the end of the support.
_LEVEL = 1e-10  # Log densities this close are too alike to place an edge between them.


def highest_density_region(distribution: Distribution, level: float) -> Region | None:
    if isinstance(distribution, Counts):
        return _likeliest_counts(distribution, level)
    return _densest_stretches(distribution, level) if isinstance(distribution, Continuous) else None


def _densest_stretches(distribution: Continuous, level: float) -> Region | None:
    uneven = distribution.without_flat_parts
    turns = uneven.turning_points()
    if turns is None:
        return None
    linked, link = distribution.linked, distribution.link
    low, high = distribution.support
    if not turns:
        return [_one_sided(distribution, uneven.mode, level)]
    if len(turns) == 1 and low < uneven.mode < high:
        return [_about_one_peak(distribution, uneven, level)]
    first = linked.support[0] if linked.support[0] > -np.inf else linked.inverse(_FAR, 1.0)
    last = linked.inverse(1.0, _FAR)
    knots = [float(u) for u in (first, *(u for u in turns if first < u < last), last)]
    return [
        (low if start == first else link.inverse(start), high if end == last else link.inverse(end))
        for start, end in _above_a_cutoff(linked, uneven, knots, level)
    ]


def _one_sided(distribution: Continuous, mode: Real, level: float) -> tuple[Real, Real]:
    low, high = distribution.support
    if mode != mode and high < np.inf:  # The density is flat.
        return distribution.interval(level)
    return (
        (distribution.inverse(1 - level, level), high)
        if mode == high
        else (low, distribution.inverse(level, 1 - level))
    )


def _about_one_peak(distribution: Continuous, uneven: Continuous, level: float) -> tuple[Real, Real]:
    """Share the probability left out between the two tails, until both ends are equally high."""
    linked, link = distribution.linked, distribution.link

    def ends(split: Real) -> tuple[Real, Real, Real]:
        left, right = ((1 - level) * share for share in split_logit(split))
        return linked.inverse(left, level + right), linked.inverse(level + left, right), left * right / (1 - level)

    def imbalance(split: Real) -> tuple[Real, Real]:
        start, end, tail_slope = ends(split)
        climbs = [
            log_height_slope(uneven, u) * np.exp(np.log(tail_slope) - linked.log_density(u)) for u in (start, end)
        ]
        first, second = log_height(uneven, start), log_height(uneven, end)
        return where(first == second, ZERO, first - second), climbs[0] - climbs[1]  # Both may be infinite.

    start, end, _ = ends(solve(imbalance, np.float64(0), -600.0, 600.0))
    return link.inverse(start), link.inverse(end)


def _above_a_cutoff(linked: Linked, uneven: Continuous, knots: list[float], level: float) -> Region:
    """Lower a cutoff on the density until the region above it holds enough. The density is monotone between knots."""
    heights = [float(log_height(uneven, np.float64(u))) for u in knots]

    def edges_at(line: float) -> list[float]:
        edges = [knots[0]] if heights[0] > line else []
        for (left, right), (left_height, right_height) in zip(pairwise(knots), pairwise(heights), strict=True):
            if (left_height > line) != (right_height > line):
                scale = min(1.0, right - left)
                edges.append(
                    bracketed_root(
                        lambda u: np.arcsinh(log_height(uneven, u) - line), left, right, tolerance=1e-14 * scale
                    )
                )
        return [*edges, knots[-1]] if heights[-1] > line else edges

    def surplus(edges: list[float]) -> float:
        gaps = zip([-np.inf, *edges[1::2]], [*edges[::2], np.inf], strict=True)
        return 1 - level - sum(float(_mass(linked, *gap)) for gap in gaps)

    line = bracketed_root(lambda line: surplus(edges_at(line)), min(heights) - 1, max(heights), tolerance=1e-14)
    if touched := [index for index in range(1, len(knots) - 1) if abs(heights[index] - line) < _LEVEL]:
        # The cutoff lies so near a turning point that rounding hides the differences in height there. The short
        # stretch that is still missing, or in excess, is centred on that point.
        sign = 1 if heights[touched[0]] < heights[touched[0] - 1] else -1  # It is 1 at a trough, and -1 at a peak.
        edges, turns = edges_at(heights[touched[0]] - sign * _LEVEL / 100), np.array(knots)[touched]
        if (reach := sign * surplus(edges) / (2 * np.sum(np.exp(linked.log_density(turns))))) > 0:
            edges = sorted([*edges, *(turns - reach), *(turns + reach)])
    else:
        edges = edges_at(line)
    # A cutoff cannot divide a stretch that is level to the last digit, so the region's probability is checked.
    verify_total(1 + surplus(edges), 1e-3 * (1 - level) + 1e-14)
    return list(zip(edges[::2], edges[1::2], strict=True))


def _mass(distribution: Linked, start: Real, end: Real) -> Real:
    (below_start, above_start), (below_end, above_end) = distribution.tails(start), distribution.tails(end)
    return below_end - below_start if below_end < above_start else above_start - above_end


def _likeliest_counts(counts: Counts, level: float) -> Region | None:
    """The fewest counts that hold at least `level`, as runs. None if too many would have to be ranked."""
    tail = (1 - level) * 1e-4
    first, last = counts.inverse(tail, 1 - tail), counts.inverse(1 - tail, tail)
    if not last - first < counts.most_ranked:
        return None
    values = np.arange(float(first), float(last) + 1)
    logs, uneven = counts.log_density(values), counts.without_flat_parts
    heights = logs if uneven is counts else uneven.log_density(values)
    if np.ptp(heights) < 1e-12:  # Every count is as likely as any other.
        return [counts.interval(level)]
    order = np.argsort(-heights, kind="stable")
    chosen = np.sort(values[order[: np.exp(logs)[order].cumsum().searchsorted(level * (1 - 1e-13)) + 1]])
    return [(run[0], run[-1]) for run in np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1)]
