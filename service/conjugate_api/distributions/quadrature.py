"""Adaptive Gauss-Legendre panels: the one quadrature rule behind every comparison and integral."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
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
_TO_SERIES = np.linalg.inv(legendre.legvander(NODES, ORDER - 1)).T
_UP_TO_NODE = _TO_SERIES @ legendre.legval(NODES, legendre.legint(np.eye(ORDER), lbnd=-1))
_FROM_NODE = np.ascontiguousarray(_UP_TO_NODE[::-1, ::-1])
_LAST_TERMS = np.ascontiguousarray(_TO_SERIES[:, -2:])

T = TypeVar("T")


class Panels:
    """Values at the nodes have the shape (…, panel, node)."""

    def __init__(self, edges: Real) -> None:
        self.edges = edges
        self.half = (0.5 * (edges[1:] - edges[:-1]))[:, None]
        self.nodes = edges[:-1, None] + self.half * (1 + NODES)

    def total(self, masses: Real) -> Real:
        """The integral. `masses` are values times `half`, here and below."""
        return (masses @ WEIGHTS).sum(axis=-1)

    def running(self, masses: Real) -> tuple[Real, Real]:
        """The integrals up to and on from each node. Each starts at its own end, so small tails keep their digits."""
        each = masses @ WEIGHTS
        before, after = masses @ _UP_TO_NODE, masses @ _FROM_NODE
        before[..., 1:, :] += each[..., :-1].cumsum(axis=-1)[..., None]
        after[..., :-1, :] += each[..., :0:-1].cumsum(axis=-1)[..., ::-1, None]
        return before, after

    def error(self, masses: Real) -> Real:
        """For each panel, the last terms of its Legendre series: a generous bound on what the rule misses."""
        return abs(masses @ _LAST_TERMS).reshape(-1, len(self.half), 2).max(axis=(0, 2))


def refine(edges: Real, attempt: Callable[[Panels], tuple[T, Real]]) -> T:
    """Split the panels that an attempt marks as rough, until it marks none."""
    for _ in range(60):
        panels = Panels(edges)
        result, rough = attempt(panels)
        if not np.count_nonzero(rough):
            return result
        finer = np.unique(np.append(edges, edges[:-1][rough, None] + panels.half[rough] * [0.5, 1, 1.5]))
        if finer.size == edges.size or finer.size > MOST_PANELS:
            break
        edges = finer
    raise FloatingPointError("an integral did not converge")


def verify_total(probability: Real, tolerance: float = 1e-8) -> None:
    """Probabilities that were integrated apart must sum to 1."""
    if not abs(probability - 1) < tolerance:
        raise FloatingPointError("probabilities do not sum to 1")


def place_edges(landmarks: Landmarks, low: float, high: float, jumps: Iterable[float] = ()) -> Real:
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
    return np.array(edges)


def span(landmarks: Landmarks) -> tuple[float, float]:
    return min(points[0] for points in landmarks), max(points[-1] for points in landmarks)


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
    return [[*(centre - offset for offset in reversed(left)), centre, *(centre + offset for offset in right)]]


def log_gamma_offsets(shape: float) -> tuple[list[float], list[float]]:
    """How far left and right of its peak the log of a gamma variable has fallen as far as a normal at each step."""
    steps = [step / math.sqrt(shape) for step in STEPS]
    return [s + s * s / (2 + 4 / (1 + s)) for s in steps], [math.log1p(s + s * s / 2) for s in steps]
