"""A distribution on the real line whose log density is costly, so that it is worked out once and interpolated.

The axis is s, where x = centre + width · sinh(s). It is cut into panels, and on each the log density is a Chebyshev
series. A panel is halved until the last terms of its series are negligible (Trefethen 2013, "Approximation Theory and
Approximation Practice", ch. 8). Tails, quantiles and moments then come from Gauss-Legendre quadrature on the series.
"""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import cast

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special
from scipy.interpolate import PPoly

from conjugate_api.distributions.univariate import Linked
from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real, Tails, absolute, clip, swap, where
from conjugate_api.numerics.integration.log_integrals import log_integrals
from conjugate_api.numerics.integration.panel_roots import panel_root
from conjugate_api.numerics.integration.quadrature import (
    FROM_START,
    NODES,
    ORDER,
    WEIGHTS,
    Breakpoints,
    Panels,
    subdivided,
)
from conjugate_api.numerics.interpolation import with_straight_tails
from conjugate_api.numerics.roots import invert_tails
from conjugate_api.numerics.tolerances import ROUGH_MARGIN, TABLE_DEPTH

_TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, ORDER - 1)).T
# The search for the ends of the density steps along s like this, until sinh(s) nears 1e200.
_STEPS = np.append(np.arange(0.4, 4, 0.4), 4 * 1.2 ** np.arange(27))
# Many draws are interpolated between the quantiles at these normal scores, to 1e-6 sd.
_SCORES = np.linspace(-6.5, 6.5, 4001)
_TOLERANCE = 1e-7  # The last terms of a series must be under a tenth of the accuracy promised.
# A mode rests on the slope, so panels at the peak get this share of the tolerance. They get it in the first round only,
# since rounding in the log density may be larger.
_AT_PEAK = 0.05
_SHORT = 0.01  # The tolerance of a shorter panel grows as it shrinks.
_MOST_PANELS = 400  # A density that needs more panels is rounding noise.
# The mass of a panel is integrated to nine digits if the log density falls by less than this across it.
_STEEPEST = 120


class Interpolated(Linked):
    """Tails down to 1e-6 are good to about 1e-7 of themselves, and smaller ones to 1e-13.

    On the axis s even a power-law tail is a straight line, and past the panels the log density goes straight on.
    """

    def __init__(
        self,
        log_density: Callable[[Array], Real],
        centre: Real,
        width: Real,
        depth: float = TABLE_DEPTH,
        noise: Real = 0.0,
    ) -> None:
        """`log_density` takes a flat array. It need not be normalised: `log_total` is the log of its integral.

        The centre must lie in the bulk, and the width be within a factor of ten or so of the peak's (`find_peaks`
        gives both). The density is followed until it has fallen by `depth`. `noise` is the rounding error of the log
        density, if that may pass 1e-8.
        """
        self.centre, self.width, self.depth = float(centre), float(width), depth

        def on_axis(s: Array) -> Array:
            logs = np.reshape(log_density(self.from_axis(s.ravel())), s.shape)
            return np.asarray(np.fmax(logs + self.log_slope(s), -1e300))

        self._edges, series, top = _fit(on_axis, depth, max(_TOLERANCE, 10 * float(noise)))
        self._curve = with_straight_tails(self._edges, series)
        # Quadrature has finer panels than the series, on which the density itself is a polynomial.
        self._panels = Panels(subdivided(self._edges.tolist(), 2))
        masses = np.exp(self._curve(self._panels.nodes)) * self._panels.half
        total = self._panels.total(masses)
        self._masses, self._log_area = masses / total, np.log(total)
        self.log_total = float(top + self._log_area)
        sums = self._masses @ WEIGHTS
        self._before, self._after = np.append(0, sums.cumsum()), np.append(sums[::-1].cumsum()[::-1], 0)

    def from_axis(self, s: Real) -> Array:
        return cast(Array, self.centre + self.width * np.sinh(s))

    def _to_axis(self, x: Real) -> Real:
        return clip(np.arcsinh((x - self.centre) / self.width), -700, 700)

    def log_slope(self, s: Real) -> Real:
        return cast(Real, np.log(self.width * np.cosh(s)))

    def log_density_on_axis(self, s: Real) -> Array:
        return cast(Array, self._curve(s) - self._log_area)

    @cached_property
    def _slope(self) -> PPoly:
        return self._curve.derivative()

    @cached_property
    def _rates(self) -> Array:
        """How fast the log density falls, for each unit of s, past the first and the last panel."""
        return np.abs(self._slope(self._edges[[0, -1]] + [-1, 1]))

    def log_density(self, x: Real) -> Real:
        s = self._to_axis(x)
        return self.log_density_on_axis(s) - self.log_slope(s)

    def score(self, x: Real) -> Real:
        s = self._to_axis(x)
        return cast(Real, (self._slope(s) - np.tanh(s)) / (self.width * np.cosh(s)))

    def _tails_on_axis(self, s: Real) -> Tails:
        edges = self._panels.edges
        panel, inner = edges[1:-1].searchsorted(s), clip(s, edges[0], edges[-1])
        upper = self._after[panel + 1] < self._before[panel]
        start, end = where(upper, inner, edges[panel]), where(upper, edges[panel + 1], inner)
        half = np.asarray((end - start) / 2)
        nodes = np.asarray(start)[..., None] + half[..., None] * FROM_START
        inside = half * (np.exp(self.log_density_on_axis(nodes)) @ WEIGHTS)
        beyond = where(upper, *self._beyond[::-1]) * np.exp(-where(upper, *self._rates[::-1]) * absolute(s - inner))
        small = clip(inside + where(upper, self._after[panel + 1], self._before[panel]) + beyond, 0, 1)
        return swap(upper, small, 1 - small)

    @cached_property
    def _beyond(self) -> Array:
        return np.asarray(np.exp(self.log_density_on_axis(self._edges[[0, -1]])) / self._rates)

    def tails(self, x: Real) -> Tails:
        below, above = self._tails_on_axis(self._to_axis(x))
        return where(x == -np.inf, 0.0, below), where(x == np.inf, 0.0, above)

    @cached_property
    def cdf(self) -> Array:
        """The cdf at each of `points`."""
        return self._panels.up_to(self._masses).ravel()

    def inverse(self, below: Real, above: Real) -> Real:
        if type(below) is not np.ndarray and 1e-4 < below < 1 - 1e-4:
            root = panel_root(self._panels, self.cdf, float(below), int(self.cdf.searchsorted(below)) - 1)
            if root and root.error < 1e-8:
                return self.from_axis(root.place)
        start = np.interp(special.ndtri(below), special.ndtri(self.cdf.clip(1e-16, 1 - 1e-16)), self._panels.nodes.flat)
        tails, log_density = self._tails_on_axis, self.log_density_on_axis
        return self.from_axis(invert_tails(tails, log_density, (below, above), start, -700.0, 700.0))

    @property
    def edges(self) -> Array:
        """The edges of panels on which the density is smooth."""
        return self.from_axis(self._edges)

    @property
    def points(self) -> Array:
        """Ascending quadrature nodes, which have the probabilities `weights`."""
        return self.from_axis(self._panels.nodes.ravel())

    @property
    def weights(self) -> Array:
        return np.asarray(self._masses * WEIGHTS).ravel()

    def moments(self, means: Real, sds: Real = 0.0) -> tuple[Real, Real]:
        """The mean and sd of a quantity that has these means and sds at `points`. A slow tail needs a greater depth."""
        mean = self.weights @ means
        return mean, np.hypot.reduce(self.weights**0.5 * np.hypot(sds, means - mean))

    def log_average(self, log_function: Callable[[Indices, Array], Real], count: int) -> Array:
        """log E[exp(log_function(row, X))] for each of `count` rows, which broadcast against the values of X."""

        def log_integrand(rows: Indices, s: Array) -> Real:
            return log_function(rows, self.from_axis(s)) + self.log_density_on_axis(s)

        return log_integrals(log_integrand, count, self._edges)

    @property
    def rough_mean(self) -> Real:
        """The mean of the part that lies on the panels, so it is always finite."""
        return self.moments(self.points)[0]

    @cached_property
    def rough_sd(self) -> Real:
        return self.moments(self.points)[1] if self._rates.min() > 3 else np.inf

    @cached_property
    def _marks(self) -> Array:
        """The breakpoints on the axis s.

        A power-law tail is one long panel in s, but quadrature in x needs a point wherever x has grown a few times.
        A density with no sd is integrated on a warped axis, where fewer points serve.
        """
        edges = self._panels.edges
        steps = np.arange(edges[0], edges[-1], 1.25 if self.rough_sd < np.inf else 5.0)
        return np.union1d(edges, steps[abs(steps) > 4])

    @property
    def breakpoints(self) -> Breakpoints:
        return [self.from_axis(self._marks).tolist()]

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        if n <= _SCORES.size:
            return super().draw(rng, n)
        places = self._to_axis(self.inverse(special.ndtr(_SCORES), special.ndtr(-_SCORES)))
        return self.from_axis(np.interp(rng.standard_normal(n), _SCORES, places))

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The points beyond which the density has fallen by its depth. The panels may reach much further."""
        logs = self._curve(self._panels.nodes.ravel())
        (inside,) = (logs > logs.max() - self.depth).nonzero()
        low, high = np.concatenate([self.edges[:1], self.points, self.edges[-1:]])[[inside[0], inside[-1] + 2]]
        return low, high

    @property
    def sharpest_bend(self) -> float:
        """The point at which the density's slope changes fastest."""
        points = self.points
        slopes = np.exp(self.log_density(points)) * self.score(points)
        return float(points[abs(np.diff(slopes) / np.diff(points)).argmax()])

    def rough_quantile(self, p: Real) -> Array:
        """The quantile to about 1e-3 of the width, for a fraction of the cost."""
        return self.from_axis(np.interp(p, self.cdf, self._panels.nodes.flat))

    def take(self, rows: Flags) -> "Interpolated":
        return self

    def shifted(self, by: Real) -> "Interpolated":
        moved = copy(self)
        moved.centre += float(by)
        return moved


def require_followable(power: Real) -> None:
    """Fails at once, and not after a long attempt, if a tail that falls as x^-power is too long to tabulate."""
    if power * _STEPS[-1] < TABLE_DEPTH:
        raise NumericalError("a density's tail is too long")


def _first_edges(log_density: Callable[[Array], Array], depth: float) -> tuple[Array, float]:
    """The edges of the first panels, out to where both sides have fallen by the depth, and the peak's height."""
    s = np.concatenate([-_STEPS[11::-1], [0], _STEPS[:12]])
    logs = log_density(s)
    while (open_ends := logs[[0, -1]] > logs.max() - depth).any():
        further = [side * _STEPS[abs(end) < _STEPS][:5] for side, end in ((-1, s[0]), (1, s[-1]))]
        if not all(each.size for each, wanted in zip(further, open_ends, strict=True) if wanted):
            raise NumericalError("a density's tail is too long")
        more = np.concatenate([each for each, wanted in zip(further, open_ends, strict=True) if wanted])
        s, order = np.unique(np.append(s, more), return_index=True)
        logs = np.append(logs, log_density(more))[order]
    (high,) = (logs > logs.max() - depth).nonzero()
    if not (high.size and abs(logs.max()) < 1e299):
        raise NumericalError("a density was not found")
    s, peak = s[high[0] - 1 : high[-1] + 2], int(logs.argmax()) - high[0] + 1
    return np.unique([s[0], *s[peak % 4 :: 4][1 if peak % 4 == 1 else 0 :].clip(s[0], s[-1]), s[-1]]), logs.max()


def _fit(log_density: Callable[[Array], Array], depth: float, tolerance: float) -> tuple[Array, Array, float]:
    """The panels' edges, each panel's series less the peak's height, and that height."""
    edges, top = _first_edges(log_density, depth)
    starts, ends, settled = edges[:-1], edges[1:], list[Array]()
    while starts.size:
        if starts.size + sum(map(len, settled)) > _MOST_PANELS:
            raise NumericalError("a density could not be interpolated")
        logs = log_density(starts[:, None] + (ends - starts)[:, None] / 2 * FROM_START)
        top = max(top, logs.max())
        fall, series = top - logs.max(axis=1), np.fmax(logs - top, -10 * depth) @ _TO_SERIES
        allowed = np.fmin(tolerance * np.exp(np.fmax(fall - (depth - ROUGH_MARGIN), 0)), 0.01)
        # The log density may have a tiny step, where its own quadrature changes. A short panel holds little mass.
        allowed *= np.fmax(_SHORT / (ends - starts), 1)
        if not settled:
            allowed[fall < 1] *= _AT_PEAK
        smooth = (abs(series[:, -2:]).max(axis=1) < allowed) & (np.ptp(logs, axis=1) < min(2 * depth, _STEEPEST))
        series[~smooth, 2:] = 0  # A panel that is too low to matter becomes a line, which cannot overshoot.
        series[:, 0] += top
        done = smooth | (fall > depth)
        settled.append(np.column_stack([starts, ends, top - fall, series])[done])
        middles = (starts + ends)[~done] / 2
        starts, ends = np.append(starts[~done], middles), np.append(middles, ends[~done])
    table = np.concatenate(settled)
    table = table[table[:, 0].argsort()]
    (high,) = (table[:, 2] >= top - depth).nonzero()
    if not high.size:
        raise NumericalError("a density's peak was lost")
    table = table[high[0] : high[-1] + 1]
    table[:, 3] -= top
    return np.append(table[:, 0], table[-1, 1]), table[:, 3:], top
