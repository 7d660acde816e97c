"""A distribution on the real line whose log density is costly, so it is worked out once and interpolated."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import cast

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real, Tails, absolute, clip, where
from conjugate_api.numerics.integration.quadrature import (
    FROM_START,
    NODES,
    ORDER,
    STEPS,
    WEIGHTS,
    Breakpoints,
    Panels,
    refine,
    verify_total,
)
from conjugate_api.numerics.roots import invert_tails

_TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, ORDER - 1)).T
_DEGREES = np.arange(ORDER)
_DISTANCES = 2.0 ** np.arange(-1, 90, 1 / 3)  # distances from the centre, in widths
_FALLS = np.array([2.0, 4.5, 8, 11, 14, 16.5, 19, 21, 23])  # panel edges, as the normal scores with the same fall
_FLOOR = 300  # how far below its peak the log density is followed


def _geometric_points(place: Real, width: Real, reach: Real) -> Array:
    distances = width * _DISTANCES[: _DISTANCES.searchsorted(reach / width) + 1]
    return np.concatenate([place - distances[::-1], [place], place + distances])


class Tabulated(Distribution):
    """For a density with one bump, tails that are at most exponential, and a known mean and sd."""

    def __init__(
        self, log_density: Callable[[Array], Array], mean: Real, sd: Real, bends: Sequence[tuple[Real, Real]]
    ) -> None:
        """Each bend is a place and a width at which the density may change character. The first is its bulk."""
        self._moments = mean, sd
        grids = [_geometric_points(place, width, 2 * _FLOOR * sd) for place, width in bends]
        points = np.unique(np.concatenate(grids))
        heights = np.maximum(log_density(points), -1e300)
        top = int(heights.argmax())
        sides = [
            (points[top::step], np.maximum.accumulate(np.sqrt(2 * (heights[top] - heights[top::step]))))
            for step in (-1, 1)
        ]

        def where_fallen(scores: Array) -> Array:
            found = [[points[top]], *(np.interp(scores[:-1], falls, side) for side, falls in sides)]
            low, high = (side[min(int(falls.searchsorted(scores[-1])), falls.size - 1)] for side, falls in sides)
            # A slow tail straightens out only far from a bend, so add steps that double from there.
            found += [
                grid[::3]
                for grid, (place, width) in zip(grids, bends, strict=True)
                if width < sd and low < place < high
            ]
            return np.unique(np.concatenate([[low, high], *found]).clip(low, high))

        def attempt(panels: Panels) -> tuple[tuple[Panels, Array], Flags]:
            logs = log_density(panels.nodes)
            series = logs @ _TO_SERIES
            matters = logs.max(axis=1) > heights[top] - _FLOOR
            return (panels, series), matters & ~((abs(series[:, -2:]).max(axis=1) < 1e-7) & (np.ptp(logs, axis=1) < 80))

        self._marks = where_fallen(np.array(STEPS) * 1.05)
        self._panels, self._series = refine(Panels(where_fallen(_FALLS)), attempt)
        self._ends = self._panels.edges[[0, -1]]
        masses = self._mass(self._panels.edges[:-1], self._panels.edges[1:])
        verify_total(total := masses.sum(), 1e-7)
        self._series[:, 0] -= np.log(total)
        masses /= total
        self._before, self._after = np.append(0, masses.cumsum()), np.append(masses[::-1].cumsum()[::-1], 0)

    def _panel(self, x: Real) -> np.intp | Indices:
        return self._panels.edges[1:-1].searchsorted(x)

    def _evaluate(self, series: Array, x: Real) -> Real:
        panel = self._panel(x)
        angle = np.arccos(clip((x - self._panels.edges[panel]) / self._panels.half[panel, 0] - 1, -1, 1))
        return cast(Real, (series[panel] * np.cos(np.multiply.outer(angle, _DEGREES))).sum(axis=-1))

    @cached_property
    def _slopes(self) -> Array:
        return np.pad(chebyshev.chebder(self._series, axis=1), [(0, 0), (0, 1)]) / self._panels.half

    def score(self, x: Real) -> Real:
        return self._evaluate(self._slopes, x)

    def log_density(self, x: Real) -> Real:
        inner = clip(x, *self._ends)
        if np.count_nonzero(inner != x):  # past the table, the log density goes straight on
            return self._evaluate(self._series, inner) - absolute(self.score(inner) * (x - inner))
        return self._evaluate(self._series, x)

    def _mass(self, start: Real, end: Real) -> Array:
        half = np.asarray((end - start) / 2)
        nodes = np.asarray(start)[..., None] + half[..., None] * FROM_START
        return np.asarray(half * (np.exp(self._evaluate(self._series, nodes)) @ WEIGHTS))

    def tails(self, x: Real) -> Tails:
        x = clip(x, *self._ends)
        panel, edges = self._panel(x), self._panels.edges
        upper = self._after[panel + 1] < self._before[panel]
        part = self._mass(where(upper, x, edges[panel]), where(upper, edges[panel + 1], x))
        small = clip(part + where(upper, self._after[panel + 1], self._before[panel]), 0, 1)
        return where(upper, 1 - small, small), where(upper, small, 1 - small)

    def inverse(self, below: Real, above: Real) -> Real:
        scores = np.where(self._before < self._after, special.ndtri(self._before), -special.ndtri(self._after)).clip(
            -40, 40
        )
        start = np.interp(where(above < below, -special.ndtri(above), special.ndtri(below)), scores, self._panels.edges)
        return invert_tails(self.tails, self.log_density, (below, above), start, *self._ends)

    @property
    def breakpoints(self) -> Breakpoints:
        return [self._marks.tolist()]

    @property
    def mean(self) -> Real:
        return self._moments[0]

    @property
    def sd(self) -> Real:
        return self._moments[1]
