"""Adaptive Gauss-Legendre panels: the one quadrature rule behind every comparison and integral."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import TypeVar

import numpy as np
from numpy.polynomial import legendre

from conjugate_api.numerics.elementwise import Real

# For each bump of a density, ascending points about two of its local widths apart, out to tails of 1e-20.
Landmarks = list[list[float]]
STEPS = (2.0, 4.0, 6.0, 8.0, 9.6)  # a normal's landmarks on each side, in sds
DEPTH = 46.0  # an exponential tail is 1e-20 after this many of its own lengths
HORIZON = 1e30  # landmarks stop this many widths out, where only a pure power law can be left

ORDER = 24
TOLERANCE = 1e-9
MOST_PANELS = 20_000
NODES, WEIGHTS = legendre.leggauss(ORDER)
FROM_START = 1 + NODES
TO_SERIES = np.linalg.inv(legendre.legvander(NODES, ORDER - 1)).T
_UP_TO_NODE = TO_SERIES @ legendre.legval(NODES, legendre.legint(np.eye(ORDER), lbnd=-1))
_FROM_NODE = np.ascontiguousarray(_UP_TO_NODE[::-1, ::-1])
_LAST_TERMS = np.ascontiguousarray(TO_SERIES[:, -2:])

T = TypeVar("T")


class Panels:
    """Values at the nodes have the shape (…, panel, node)."""

    def __init__(self, edges: Real) -> None:
        self.edges = edges
        starts = edges[:-1, None]
        self.half = 0.5 * (edges[1:, None] - starts)
        self.nodes = starts + self.half * FROM_START

    def total(self, masses: Real) -> Real:
        """The integral. `masses` are values times `half`, here and below."""
        return (masses @ WEIGHTS).sum(axis=-1)

    def up_to(self, masses: Real) -> Real:
        """The integral up to each node."""
        sums, carried = masses @ _UP_TO_NODE, np.zeros((*masses.shape[:-1], 1))
        np.add.accumulate((masses @ WEIGHTS)[..., :-1], -1, out=carried[..., 1:, 0])
        return sums + carried

    def on_from(self, masses: Real) -> Real:
        """The integral on from each node. It starts at the far end, so a small tail keeps its digits."""
        sums, carried = masses @ _FROM_NODE, np.zeros((*masses.shape[:-1], 1))
        np.add.accumulate((masses @ WEIGHTS)[..., :0:-1], -1, out=carried[..., -2::-1, 0])
        return sums + carried

    def error(self, masses: Real) -> Real:
        """For each panel, the last terms of its Legendre series: a generous bound on what the rule misses."""
        return abs(masses @ _LAST_TERMS).reshape(-1, len(self.half), 2).max(axis=(0, 2))


def refine(panels: Panels, attempt: Callable[[Panels], tuple[T, Real]]) -> T:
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
    raise FloatingPointError("an integral did not converge")


def verify_total(probability: Real, tolerance: float = 1e-8) -> None:
    """Probabilities that were integrated apart must sum to 1."""
    if not abs(probability - 1) < tolerance:
        raise FloatingPointError("probabilities do not sum to 1")


def place_panels(landmarks: Landmarks, low: float, high: float, jumps: Iterable[float] = ()) -> Panels:
    """The fewest panels from low to high such that none passes two landmarks of one bump. Jumps are always edges."""
    edges, stops = [low], sorted([high, *(jump for jump in jumps if low < jump < high)])
    # A panel may run a little past a bump's last landmark, or every bump would end one.
    bumps = [[*points, 2 * points[-1] - points[-2]] for points in landmarks]
    while (edge := edges[-1]) < high:
        reach = stops[bisect_right(stops, edge)]
        for points in bumps:
            if edge < points[-2] and (limit := points[bisect_right(points, edge) + 1]) < reach:
                reach = limit
        edges.append(reach)
    return Panels(np.array(edges))


def span(landmarks: Landmarks) -> tuple[float, float]:
    return min(landmarks)[0], max(map(itemgetter(-1), landmarks))


def subdivided(points: Sequence[float], parts: int) -> Real:
    return np.interp(np.arange(parts * (len(points) - 1) + 1) / parts, np.arange(len(points)), points)


def outward(offsets: Sequence[float], reach: float) -> list[float]:
    """Distances from a centre, doubled until they cover a slow tail."""
    longer = list(offsets)
    while longer[-1] < reach:
        longer.append(2 * longer[-1])
    return longer


def around(centre: float, left: Sequence[float], right: Sequence[float]) -> Landmarks:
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
