"""One arm's running total, on a grid at each look.

Small counts keep every whole number, so sums over them are exact. Otherwise the nodes are a fraction of one look's
standard deviation apart. The total's density is smooth on that scale, so the sinc series through the nodes gives it
everywhere (Whittaker's cardinal series), and gives each node's share of the mass beyond a cutoff.
"""

from functools import cache, cached_property

import numpy as np

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Indices
from conjugate_api.studies.arms import Arm

EXACT_REACH, REACH = 7.3, 5.5  # in sds; the mass beyond is 1e-13 and 2e-8
FINEST_PARTS = 64  # into which the space between two nodes is divided


class Totals:
    """`spacing` is in sds of what one look adds. With 0, the grid has every count."""

    def __init__(self, arm: Arm, truth: float, spacing: float) -> None:
        self.arm, self.truth, self.exact = arm, truth, not spacing
        self._reach = EXACT_REACH if self.exact else REACH
        self._gains = np.diff(arm.size, prepend=0)
        gain_sds = arm.resized(self._gains).moments(truth)[1]
        widths = spacing * np.minimum(gain_sds, np.append(gain_sds[1:], np.inf))
        # Every node is a multiple of this unit, so that one table of probabilities serves all pairs of nodes.
        self._unit = (np.floor(widths.min()) if arm.whole else widths.min()) or 1.0
        self._strides = np.maximum(widths // self._unit, 1)
        self.widths = self._unit * self._strides
        self._first, self._last = self._ends(arm, self.widths, self._reach)
        if not np.all(np.maximum(-self._first, self._last) * self._strides < (1e15 if arm.whole else 1e11)):
            raise NumericalError("the total's spread is lost in rounding")
        self.lengths = (self._last - self._first + 1).astype(np.intp)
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
            return np.asarray(np.interp((nodes - cutoffs[:, None]) / width, *_sinc_step(FINEST_PARTS)))
        if width == 1:
            return np.asarray(((nodes + 1) - cutoffs[:, None]).clip(0, 1))
        distances = ((nodes + 0.5) - cutoffs[:, None]) / width
        return np.asarray(np.interp(distances, *_sinc_step(min(int(width), FINEST_PARTS))))


@cache
def _sinc_step(parts: int) -> tuple[Array, Array]:
    """The running sum of the sinc kernel, at this many points to a node. A wide Gaussian window makes it end."""
    points = np.arange(-24 * parts, 24 * parts + 1) / parts
    sums = np.cumsum(np.sinc(points) * np.exp(-((points / 4) ** 2) / 2))
    return points + 0.5 / parts, sums / sums[-1]
