"""Adaptive Gauss-Legendre panels: the reference rule behind every comparison and integral.

The values at a panel's 24 nodes fix a Legendre series. Integrating the series gives running integrals as well as the
total, and the size of its last two terms bounds the error. A panel with too large an error is quartered.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import TypeVar

import numpy as np
from numpy.polynomial import legendre

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Flags, Real, absolute

# `Breakpoints` has a list for each peak of a density: ascending points about two of its local widths apart, out to
# tails of 1e-20.
Breakpoints = list[list[float]]
STEPS = (2.0, 4.0, 6.0, 8.0, 9.6)  # A normal's breakpoints lie this many sds to each side.
HORIZON = 1e30  # Breakpoints stop this many widths out, where only a pure power law can be left.

ORDER = 24  # This many nodes resolve four sds of a normal density to the tolerance.
TOLERANCE = 1e-9  # This is a tenth of the accuracy that comparisons promise.
MOST_PANELS = 20_000  # An integrand that needs more is rounding noise, and more would only cost memory.
NODES, WEIGHTS = legendre.leggauss(ORDER)
FROM_START = 1 + NODES
TO_SERIES = np.linalg.inv(legendre.legvander(NODES, ORDER - 1)).T
_UP_TO_NODE = TO_SERIES @ legendre.legval(NODES, legendre.legint(np.eye(ORDER), lbnd=-1))
_FROM_NODE = np.ascontiguousarray(_UP_TO_NODE[::-1, ::-1])
_LAST_TERMS = np.ascontiguousarray(TO_SERIES[:, -2:])

T = TypeVar("T")


class Panels:
    """Values at the nodes have the shape (…, panel, node)."""

    def __init__(self, edges: Array) -> None:
        self.edges = edges
        starts = edges[:-1, None]
        self.half = 0.5 * (edges[1:, None] - starts)
        self.nodes = starts + self.half * FROM_START

    def total(self, masses: Array) -> Array:
        """The integral. In every method, `masses` are the integrand's values times `half`, half the panel's width."""
        return np.asarray((masses @ WEIGHTS).sum(axis=-1))

    def up_to(self, masses: Array) -> Array:
        """The integral up to each node."""
        sums, carried = masses @ _UP_TO_NODE, np.zeros((*masses.shape[:-1], 1))
        np.add.accumulate((masses @ WEIGHTS)[..., :-1], -1, out=carried[..., 1:, 0])
        return sums + carried

    def on_from(self, masses: Array) -> Array:
        """The integral on from each node. It starts at the far end, so a small tail keeps its digits."""
        sums, carried = masses @ _FROM_NODE, np.zeros((*masses.shape[:-1], 1))
        np.add.accumulate((masses @ WEIGHTS)[..., :0:-1], -1, out=carried[..., -2::-1, 0])
        return np.asarray(sums + carried)

    def error(self, masses: Array) -> Array:
        """For each panel, the last terms of its Legendre series: a generous bound on what the rule misses."""
        return np.asarray(abs(masses @ _LAST_TERMS).reshape(-1, len(self.half), 2).max(axis=(0, 2)))


def refine(panels: Panels, attempt: Callable[[Panels], tuple[T, Flags]]) -> T:
    """Split the panels that an attempt marks as rough, until it marks none."""
    for _ in range(60):
        result, rough = attempt(panels)
        if not np.count_nonzero(rough):
            return result
        edges = panels.edges
        finer = np.unique(np.append(edges, edges[:-1][rough, None] + panels.half[rough] * [0.5, 1, 1.5]))
        if finer.size == edges.size or finer.size > MOST_PANELS:
            break
        panels = Panels(finer)
    raise NumericalError("an integral did not converge")


def verify_total(probability: Real, tolerance: float = 1e-8) -> None:
    """Fails unless this total, of probabilities that were integrated apart, is 1."""
    if not absolute(probability - 1) < tolerance:
        raise NumericalError("probabilities do not sum to 1")


def place_panels(breakpoints: Breakpoints, low: float, high: float, jumps: Iterable[Real] = ()) -> Panels:
    """The fewest panels from low to high such that none passes two breakpoints of one peak. Jumps are always edges."""
    if not low < high:
        raise NumericalError("a density is narrower than the gap between doubles")
    edges, stops = [low], sorted([high, *(float(jump) for jump in jumps if low < jump < high)])
    # A panel may run a little past a peak's last breakpoint. Otherwise every peak would cost one more panel.
    peaks = [[*points, 2 * points[-1] - points[-2]] for points in breakpoints]
    while (edge := edges[-1]) < high:
        reach = stops[bisect_right(stops, edge)]
        for points in peaks:
            if edge < points[-2] and (limit := points[bisect_right(points, edge) + 1]) < reach:
                reach = limit
        edges.append(reach)
    return Panels(np.array(edges))


def span(breakpoints: Breakpoints) -> tuple[float, float]:
    return min(breakpoints)[0], max(map(itemgetter(-1), breakpoints))


def subdivided(points: Sequence[float], parts: int) -> Array:
    return np.interp(np.arange(parts * (len(points) - 1) + 1) / parts, np.arange(len(points)), points)


def doubled_until(offsets: Sequence[float], reach: Real) -> list[float]:
    """These distances from a centre, and then the last one doubled again and again, until it passes `reach`."""
    longer, reach = list(offsets), float(reach)
    while longer[-1] < reach:
        longer.append(2 * longer[-1])
    return longer


def around(centre: Real, left: Sequence[float], right: Sequence[float]) -> Breakpoints:
    centre = float(centre)
    return [[centre - offset for offset in reversed(left)] + [centre] + [centre + offset for offset in right]]


def log_gamma_offsets(shape: float) -> tuple[list[float], list[float]]:
    """How far left and right of its peak the log of a gamma variable has fallen as far as a normal at each step."""
    width, left, right = 1.0 / math.sqrt(shape), [], []
    for step in STEPS:
        s = step * width
        left.append(s + s * s / (2.0 + 4.0 / (1.0 + s)))
        right.append(math.log1p(s + 0.5 * s * s))
    return left, right
