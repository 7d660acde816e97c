"""A distribution on the real line whose log density is costly, so it is worked out once and interpolated."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import cast

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special
from scipy.interpolate import PPoly

from conjugate_api.distributions.base import Distribution
from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Indices, Real, Tails, absolute, clip, swap, where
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
from conjugate_api.numerics.piecewise import with_straight_tails
from conjugate_api.numerics.roots import invert_tails
from conjugate_api.numerics.time_limit import check_time

DEPTH = 32.0  # how far below its peak a log density is followed by default: to tails of about 1e-14
EXACT = 18  # a table keeps its relative accuracy until this far above its depth
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, ORDER - 1)).T
_STEPS = np.append(np.arange(0.4, 4, 0.4), 4 * 1.2 ** np.arange(27))  # along the axis, to where sinh nears 1e200
_SCORES = np.linspace(-6.5, 6.5, 4001)  # many draws are read off the quantiles at these normal scores, to 1e-6 sd
_TOLERANCE = 1e-7  # on the last terms of a panel's series: a tenth of the accuracy promised
_AT_PEAK = (
    0.05  # of that, since a mode rests on the slope. It is asked in the first round only, as noise may be greater
)
_MOST_PANELS = 400  # a density that needs more is noise
_STEEPEST = 120  # the greatest fall across a panel, for its mass to be integrated to nine digits


class Interpolated(Distribution):
    """Its log density is a Chebyshev series on each panel of the axis s, where x = centre + width · sinh(s).

    On that axis even a power-law tail is straight, and past the panels it goes straight on. Tails down to 1e-6 are
    good to about 1e-7 of themselves, and smaller ones to 1e-13.
    """

    def __init__(
        self, log_density: Callable[[Array], Real], centre: Real, width: Real, depth: float = DEPTH, noise: Real = 0.0
    ) -> None:
        """The log density need not be normalised: `log_total` is its log integral. It takes a flat array.

        The centre must lie in the bulk, and the width be within a factor of ten or so of the peak's (`find_peaks`
        gives both). `noise` is the rounding error of the log density, if that may pass 1e-8.
        """
        self.centre, self.width = float(centre), float(width)

        def on_axis(s: Array) -> Array:
            logs = np.reshape(log_density(self._from_axis(s.ravel())), s.shape)
            return np.asarray(np.fmax(logs + self._log_slope(s), -1e300))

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

    def _from_axis(self, s: Real) -> Array:
        return cast(Array, self.centre + self.width * np.sinh(s))

    def _to_axis(self, x: Real) -> Real:
        return clip(np.arcsinh((x - self.centre) / self.width), -700, 700)

    def _log_slope(self, s: Real) -> Real:
        return cast(Real, np.log(self.width * np.cosh(s)))

    def _log_density_on_axis(self, s: Real) -> Real:
        return cast(Real, self._curve(s) - self._log_area)

    @cached_property
    def _slope(self) -> PPoly:
        return self._curve.derivative()

    @cached_property
    def _rates(self) -> Array:
        """How fast each tail falls past the panels."""
        return np.abs(self._slope(self._edges[[0, -1]] + [-1, 1]))

    def log_density(self, x: Real) -> Real:
        s = self._to_axis(x)
        return self._log_density_on_axis(s) - self._log_slope(s)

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
        inside = half * (np.exp(self._log_density_on_axis(nodes)) @ WEIGHTS)
        beyond = where(upper, *self._beyond[::-1]) * np.exp(-where(upper, *self._rates[::-1]) * absolute(s - inner))
        small = clip(inside + where(upper, self._after[panel + 1], self._before[panel]) + beyond, 0, 1)
        return swap(upper, small, 1 - small)

    @cached_property
    def _beyond(self) -> Array:
        return np.asarray(np.exp(self._log_density_on_axis(self._edges[[0, -1]])) / self._rates)

    def tails(self, x: Real) -> Tails:
        below, above = self._tails_on_axis(self._to_axis(x))
        return where(x == -np.inf, 0.0, below), where(x == np.inf, 0.0, above)

    @cached_property
    def cdf(self) -> Array:
        """At `points`."""
        return self._panels.up_to(self._masses).ravel()

    def inverse(self, below: Real, above: Real) -> Real:
        if type(below) is not np.ndarray and 1e-4 < below < 1 - 1e-4:
            s, error = panel_root(self._panels, self.cdf, float(below), int(self.cdf.searchsorted(below)) - 1)
            if error < 1e-8:
                return self._from_axis(s)
        start = np.interp(special.ndtri(below), special.ndtri(self.cdf.clip(1e-16, 1 - 1e-16)), self._panels.nodes.flat)
        tails, log_density = self._tails_on_axis, self._log_density_on_axis
        return self._from_axis(invert_tails(tails, log_density, (below, above), start, -700.0, 700.0))

    @property
    def edges(self) -> Array:
        """Of panels on which the density is smooth."""
        return self._from_axis(self._edges)

    @property
    def points(self) -> Array:
        """Ascending quadrature nodes, which have the probabilities `weights`."""
        return self._from_axis(self._panels.nodes.ravel())

    @property
    def weights(self) -> Array:
        return np.asarray(self._masses * WEIGHTS).ravel()

    def moments(self, means: Real, sds: Real = 0.0) -> tuple[Real, Real]:
        """The mean and sd of a quantity that has these at `points`. A slow tail needs a greater `depth`."""
        mean = self.weights @ means
        return mean, np.hypot.reduce(self.weights**0.5 * np.hypot(sds, means - mean))

    def log_average(self, log_function: Callable[[Indices, Array], Real], count: int) -> Array:
        """log E[exp(log_function(row, X))] for each of `count` rows, which broadcast against the values of X."""

        def log_integrand(rows: Indices, s: Array) -> Real:
            return log_function(rows, self._from_axis(s)) + self._log_density_on_axis(s)

        return log_integrals(log_integrand, count, self._edges)

    @property
    def mean(self) -> Real:
        """Of the part on the panels, so always finite."""
        return self.moments(self.points)[0]

    @cached_property
    def sd(self) -> Real:
        """Infinite where a tail falls as a low power, so that comparisons warp their axis to follow it."""
        return self.moments(self.points)[1] if self._rates.min() > 3 else np.inf

    @cached_property
    def _marks(self) -> Array:
        """A power-law tail is one long panel on the axis, and needs a point wherever x has grown a few times.

        With no sd it is integrated on a warped axis, where fewer serve.
        """
        edges = self._panels.edges
        steps = np.arange(edges[0], edges[-1], 1.25 if self.sd < np.inf else 5.0)
        return np.union1d(edges, steps[abs(steps) > 4])

    @property
    def breakpoints(self) -> Breakpoints:
        return [self._from_axis(self._marks).tolist()]

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        if n <= _SCORES.size:
            return super().draw(rng, n)
        places = self._to_axis(self.inverse(special.ndtr(_SCORES), special.ndtr(-_SCORES)))
        return self._from_axis(np.interp(rng.standard_normal(n), _SCORES, places))

    def rough_quantile(self, scores: Array) -> Array:
        """At these normal scores, to about 1e-4 of the width."""
        return self._from_axis(
            np.interp(scores, special.ndtri(self.cdf.clip(1e-15, 1 - 1e-15)), self._panels.nodes.flat)
        )

    def shifted(self, by: Real) -> "Interpolated":
        moved = copy(self)
        moved.centre += float(by)
        return moved


def require_followable(power: Real) -> None:
    """For a tail that falls as x^-power. The attempt to follow a longer one would fail too, but slowly."""
    if power * _STEPS[-1] < DEPTH:
        raise NumericalError("a density's tail is too long")


def _first_edges(log_density: Callable[[Array], Array], depth: float) -> tuple[Array, float]:
    """Step outward until both sides have fallen by the depth. The greatest height seen comes too."""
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
    """Edges, each panel's series less the top, and that top. A panel is halved until its series has converged."""
    edges, top = _first_edges(log_density, depth)
    starts, ends, settled = edges[:-1], edges[1:], list[Array]()
    while starts.size:
        check_time()
        if starts.size + sum(map(len, settled)) > _MOST_PANELS:
            raise NumericalError("a density could not be interpolated")
        logs = log_density(starts[:, None] + (ends - starts)[:, None] / 2 * FROM_START)
        top = max(top, logs.max())
        fall, series = top - logs.max(axis=1), np.fmax(logs - top, -10 * depth) @ _TO_SERIES
        allowed = np.fmin(tolerance * np.exp(np.fmax(fall - (depth - EXACT), 0)), 0.01)
        if not settled:
            allowed[fall < 1] *= _AT_PEAK
        smooth = (abs(series[:, -2:]).max(axis=1) < allowed) & (np.ptp(logs, axis=1) < min(2 * depth, _STEEPEST))
        series[~smooth, 2:] = 0  # a panel too low to matter is only a line, which cannot overshoot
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
