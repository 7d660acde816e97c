"""One arm's running total, on a grid at each look.

Small counts keep every whole number, so sums over them are exact. Otherwise the nodes are a fraction of one look's
standard deviation apart. The total's density is smooth on that scale, so the sinc series through the nodes gives it
everywhere (Whittaker's cardinal series). So a sum over all totals beyond a boundary is a weighted sum over the nodes.
"""

from functools import cache, cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.studies.arms import Arm

EXACT_REACH, REACH = 7.3, 5.5  # in sds; the mass beyond is 1e-13 and 2e-8
MOST_PARTS = 8  # points to each node
STEP_POINTS = 64  # to each node, in the table of the kernel's running sum


class Totals:
    """`spacing` is in sds of what one look adds. With 0, the grid has every count.

    A boundary is found at `points`. Unless it is `straight`, it may have steps or corners, so each node has several.
    """

    def __init__(self, arm: Arm, truth: float, spacing: float, *, straight: bool = False) -> None:
        self.arm, self.truth, self.exact = arm, truth, not spacing
        self._reach = EXACT_REACH if self.exact else REACH
        self._gains = np.diff(arm.size, prepend=0)
        gain_sds = arm.resized(self._gains).moments(truth)[1]
        widths = spacing * np.minimum(gain_sds, np.append(gain_sds[1:], np.inf))
        # Every node is a multiple of this unit, so that one table of probabilities serves all pairs of nodes.
        least = widths.min()
        self._unit = float((least - least % _point_width(least) if arm.whole else least) or 1)
        self._strides = 2 ** np.floor(np.log2(np.maximum(widths / self._unit, 1)))
        self.widths = self._unit * self._strides
        if not np.all(abs(arm.moments(truth)[0]) < (1e14 if arm.whole else 1e11 * self._unit)):
            raise NumericalError("the total's spread is lost in rounding")
        self._first, self._last = self._ends(arm, self.widths, self._reach)
        self.lengths = (self._last - self._first + 1).astype(np.intp)
        self.point_widths = _point_width(self.widths) if arm.whole else self.widths / (1 if straight else MOST_PARTS)
        self._parts = (self.widths / self.point_widths).astype(np.intp)
        self.point_lengths = (self.lengths - 1) * self._parts + 1
        self._tables: dict[float, tuple[int, Array]] = {}

    def _ends(self, arm: Arm, width: Array | float, reach: float) -> tuple[Array, Array]:
        """The first and last multiples of the width that hold mass. A count's skew adds to the reach."""
        mean, sd = arm.moments(self.truth)
        half = reach * sd + (reach**2 / 6 + 1) * arm.whole
        low, high = np.maximum(mean - half, arm.least), np.minimum(mean + half, arm.most)
        return np.ceil(low / width), np.floor(high / width)

    @cached_property
    def _indices(self) -> list[Indices]:
        """Each look's nodes in units, after the total of 0 that comes before any look."""
        grids = zip(self._first.tolist(), self._last.tolist(), self._strides.tolist(), strict=True)
        return [np.zeros(1, np.intp)] + [int(by) * np.arange(int(low), int(high) + 1) for low, high, by in grids]

    @cached_property
    def nodes(self) -> list[Array]:
        return [self._unit * each for each in self._indices[1:]]

    @cached_property
    def points(self) -> list[Array]:
        grids = zip(self.nodes, self.point_widths, self.point_lengths, strict=True)
        return [nodes[0] + width * np.arange(length) for nodes, width, length in grids]

    def at_nodes(self, look: int, values: Array) -> Array:
        """From a row of values for each point, their averages about each node, weighted by the sinc kernel."""
        parts, points = int(self._parts[look]), len(values)
        if parts == 1:
            return values
        kernel = np.concatenate([np.zeros(points), _kernel(parts), np.zeros(points)])
        centre = kernel.size // 2
        weights = sliding_window_view(kernel, points)[centre : centre - points : -parts].copy()
        return np.asarray(weights @ values / weights.sum(axis=1, keepdims=True))

    def transition(self, look: int) -> Array:
        """The mass that goes to each node of this look (rows) from each node of the one before (columns)."""
        start, table = self._table(self._gains[look])
        steps = (self._indices[look + 1] - start)[:, None] - self._indices[look]
        return np.asarray((self.widths[look] * table).take(steps, mode="clip"))

    def _table(self, gain: float) -> tuple[int, Array]:
        """The probability of each number of units that this much data may add, with a 0 at each end."""
        if gain not in self._tables:
            arm = self.arm.resized(gain)
            first, last = map(int, self._ends(arm, self._unit, self._reach + 1))
            masses = np.exp(arm.log_masses(self._unit * np.arange(first, last + 1), self.truth)) if gain else [1.0]
            self._tables[gain] = first - 1, np.concatenate([[0], masses, [0]])
        return self._tables[gain]

    def share_from(self, look: int, cutoffs: Array) -> Array:
        """For each cutoff (rows), the share of each node's mass (columns) that lies at or above it."""
        nodes, width = self.nodes[look], self.widths[look]
        if not self.arm.whole:
            return np.asarray(np.interp((nodes - cutoffs[:, None]) / width, *_running_kernel(STEP_POINTS)))
        if width == 1:
            return np.asarray(((nodes + 1) - cutoffs[:, None]).clip(0, 1))
        distances = ((nodes + 0.5) - cutoffs[:, None]) / width
        return np.asarray(np.interp(distances, *_running_kernel(min(int(width), STEP_POINTS))))


def _point_width(node_width: Real) -> Array:
    """Points on a grid of counts are a power of two apart."""
    return np.asarray(2 ** np.ceil(np.log2(np.maximum(node_width / MOST_PARTS, 1))))


@cache
def _kernel(parts: int) -> Array:
    """The sinc kernel at this many points to a node. A wide Gaussian window brings it to 0 at each end."""
    distances = np.arange(-24 * parts, 24 * parts + 1) / parts
    return np.asarray(np.sinc(distances) * np.exp(-((distances / 4) ** 2) / 2))


@cache
def _running_kernel(parts: int) -> tuple[Array, Array]:
    """Distances in nodes, and the share of the kernel's sum that lies below each."""
    sums = _kernel(parts).cumsum()
    return (np.arange(sums.size) - sums.size // 2 + 0.5) / parts, sums / sums[-1]
