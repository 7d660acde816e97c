"""Each unit's own parameter θ, integrated out against a normal population, where that has no closed form.

    m(u, τ) = ∫ L(θ) · Normal(θ; u, τ) dθ

A unit's log likelihood must be concave, and straight far from its centre. It may be a peak of any width, or a step. It
is tabulated once, by quintic Hermite interpolation between knots that are even in s, where θ = centre + bend · sinh(s).

The integral is the trapezoid rule in s (Trefethen and Weideman 2014), over just the range in which the integrand has
mass. So the nodes crowd about a narrow peak or the edge of a step if the population is wide, and follow the population
if it is narrow. Gauss-Hermite nodes about the mode would miss the edge of a step.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array, Indices
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI

# For some units and a θ for each, this gives the log likelihoods and their first two derivatives.
LogLikelihoods: TypeAlias = Callable[[Indices, Array], tuple[Array, Array, Array]]

_KNOT_STEP = 0.125  # With knots this far apart in s, a log likelihood is within about 1e-8 of itself.
_BEND_IN_WIDTHS, _WIDEST_BEND = 3.0, 2.0  # The edge of a step falls as exp(-e^θ), however wide its unit is.
# For an error of e^-depth, nodes lie at most this many sds apart at the integrand's peak, and at most this far apart in
# s. Both are divided by the depth.
_SPACING_IN_SDS, _LONGEST_STEP = 13.0, 3.6
_SKEW = 0.5  # A wider unit is further from normal, so its longest step is divided by 1 + this times its width.
_BLOCK, _MOST_NODES = 6, 240  # The number of nodes is a multiple of the block, so that many integrals share it.
# A spread under this share of a unit's width is as good as none to that unit, and θ - u would lose its digits.
_LEAST_SPREAD = 1e-5


class Outline(NamedTuple):
    """Roughly where each unit's likelihood lies."""

    centre: Array  # This is near its peak, or the edge of its step.
    width: Array  # This is like a standard error.
    reach: Array  # Further than this from the centre, its log is a straight line.


class RandomEffects:
    """The methods take `units`, which are indices, and arrays that broadcast against them.

    In the private methods, θ and u are offsets from each unit's centre.
    """

    def __init__(self, log_likelihoods: LogLikelihoods, outline: Outline, tolerance: float) -> None:
        """`tolerance` is the relative error that each integral may have."""
        self._depth = -np.log(tolerance)
        self.outline, self._bends = outline, np.fmin(_BEND_IN_WIDTHS * outline.width, _WIDEST_BEND)
        # Each unit has as many knots on either side of its middle one. Its first and last pieces are straight lines.
        self._sides = (np.arcsinh(outline.reach / self._bends) / _KNOT_STEP).astype(np.intp) + 2
        counts = 2 * self._sides + 1
        self._middles = counts.cumsum() - self._sides - 1
        units = np.arange(counts.size).repeat(counts)
        steps = np.arange(units.size) - self._middles[units]
        self._knots = self._bends[units] * np.sinh(_KNOT_STEP * steps)
        thetas = outline.centre[units] + self._knots
        table = in_chunks(lambda *some: np.column_stack(log_likelihoods(*some)), 8, units, thetas).T
        self._terms = _quintics(self._knots, *table)
        firsts, lasts = self._middles - self._sides, self._middles + self._sides
        self._terms[2:, firsts] = self._terms[2:, lasts] = 0
        # The top of a step is made exactly level, since the least rise would count under a wide enough population.
        self._terms[1, firsts], self._terms[1, lasts] = (
            self._terms[1, firsts].clip(min=0),
            self._terms[1, lasts].clip(max=0),
        )

    def log_likelihood(self, units: Indices, theta: Array) -> Array:
        offsets = theta - self.outline.centre[units]
        return self._height(self._piece(units, np.arcsinh(offsets / self._bends[units])), offsets)

    def slope(self, units: Indices, theta: Array) -> Array:
        return self._derivatives(units, theta - self.outline.centre[units])[1]

    def rough_posterior(self, units: Indices, u: Array, tau: Array) -> tuple[Array, Array]:
        """The mode of θ given u and τ, and the sd that its curvature implies."""
        centres = self.outline.centre[units]
        mode, _, sd = self._peak(units, u - centres, tau**2)
        return centres + mode, sd

    def log_marginal(self, units: Indices, u: Array, tau: Array) -> Array:
        """log m(u, τ)."""
        units, u, tau = np.broadcast_arrays(units, u, tau)
        return in_chunks(self._log_marginal, 3 * _BLOCK, units.ravel(), u.ravel(), tau.ravel()).reshape(u.shape)

    def _piece(self, units: Indices, s: Array) -> Indices:
        sides = self._sides[units]
        return np.asarray((s / _KNOT_STEP).clip(-sides, sides) + self._middles[units], np.intp)

    def _height(self, piece: Indices, theta: Array) -> Array:
        step, height = theta - self._knots.take(piece), self._terms[5].take(piece)
        for term in self._terms[4::-1]:
            height *= step
            height += term.take(piece)
        return np.asarray(height)

    def _derivatives(self, units: Indices, theta: Array) -> tuple[Array, Array, Array]:
        """The log likelihood, its slope, and minus its second derivative."""
        piece = self._piece(units, np.arcsinh(theta / self._bends[units]))
        x, (a, b, c, d, e, f) = theta - self._knots.take(piece), self._terms.take(piece, axis=1)
        height = a + x * (b + x * (c + x * (d + x * (e + x * f))))
        slope = b + x * (2 * c + x * (3 * d + x * (4 * e + x * 5 * f)))
        return height, slope, np.fmax(-2 * c - x * (6 * d + x * (12 * e + x * 20 * f)), 0)

    def _peak(self, units: Indices, u: Array, variance: Array) -> tuple[Array, Array, Array]:
        """The integrand's mode, its log there and its sd. At the mode θ - τ² · slope = u, and the left side rises."""

        def excess(knot: Indices) -> Array:
            return np.asarray(self._knots.take(knot) - variance * self._terms[1].take(knot) - u)

        sides = self._sides[units]
        knot, last = self._middles[units] - sides, self._middles[units] + sides - 1
        for power in range(int(2 * sides.max(initial=0)).bit_length() - 1, -1, -1):
            further = np.minimum(knot + 2**power, last)
            knot = np.where(excess(further) < 0, further, knot)
        below, start = excess(knot), self._knots.take(knot)
        length = self._knots.take(knot + 1) - start
        theta = start - below * length / np.fmax(excess(knot + 1) - below, length)
        for _ in range(2):
            height, slope, curvature = self._derivatives(units, theta)
            gap, precision = theta - u, curvature + 1 / variance
            theta = theta + (step := (slope - gap / variance) / precision)
        return theta, height - gap**2 / (2 * variance) + precision * step**2 / 2, precision**-0.5

    def _log_marginal(self, units: Indices, u: Array, tau: Array) -> Array:
        u, bends = u - self.outline.centre[units], self._bends[units]
        variance = tau**2 + (_LEAST_SPREAD * bends) ** 2
        mode, top, sd = self._peak(units, u, variance)
        # A concave log likelihood lies under its tangents, so each tangent gives an end beyond which there is no mass.
        sides = np.array([[-1.0], [1.0]])
        probes = mode + sides * np.sqrt(2 * self._depth) * sd
        height, slope, _ = self._derivatives(units, probes)
        spare = height - (probes - u) ** 2 / (2 * variance) - (top - self._depth)
        fall = np.fmax(sides * ((probes - u) / variance - slope), 1e-300)
        ends = probes + sides * 2 * spare / (fall + np.sqrt(np.fmax(fall**2 + 2 * spare / variance, 0)))
        first, last = np.arcsinh((mode + sides * np.fmax(sides * (ends - mode), sd)) / bends)
        longest = _LONGEST_STEP / (1 + _SKEW * self.outline.width[units])
        needed = self._depth * (last - first) / np.fmin(_SPACING_IN_SDS * sd / np.hypot(bends, mode), longest)
        counts = np.fmin(needed // _BLOCK * _BLOCK + _BLOCK, _MOST_NODES)
        steps, logs = (last - first) / counts, np.empty(u.size)
        for count in np.unique(counts):
            (rows,) = (counts == count).nonzero()
            s = first[rows] + steps[rows] * np.arange(0.5, count)[:, None]
            theta = bends[rows] * np.sinh(s)
            terms = self._height(self._piece(units[rows], s), theta) - (theta - u[rows]) ** 2 / (2 * variance[rows])
            highest = terms.max(axis=0)
            logs[rows] = highest + np.log((np.exp(terms - highest) * np.cosh(s)).sum(axis=0))
        return np.asarray(logs + np.log(np.fmax(steps * bends / np.sqrt(variance), 1e-300)) - LOG_ROOT_TWO_PI)


def _quintics(knots: Array, heights: Array, slopes: Array, curvatures: Array) -> Array:
    """Six rows of coefficients, in rising powers of the distance past a knot, that match both it and the next knot."""
    length = np.diff(knots, append=np.inf)
    # These are what the parabola at each knot leaves unexplained at the next, in height, slope and second derivative.
    height = (np.diff(heights, append=0) / length - slopes) / length - curvatures / 2
    slope = np.diff(slopes, append=0) / length - curvatures
    second = np.diff(curvatures, append=0) / 2
    higher = 10 * height - 4 * slope + second, 7 * slope - 15 * height - 2 * second, 6 * height - 3 * slope + second
    return np.array([heights, slopes, curvatures / 2, *(term / length**n for n, term in enumerate(higher, 1))])
