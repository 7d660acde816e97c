"""A model whose likelihood is costly, so that it is worked out at a few hundred points and interpolated.

The likelihood is a smooth function of the squared scale, and nearly normal in the location. So its log is a Chebyshev
series (Trefethen 2013, "Approximation Theory and Approximation Practice") in

    t = log(1 + (e^v / smallest_scale)²),    s = asinh(z / 4),    z = (u - place(v)) / width(v)

where the place and the width are the model's guess. The series covers a region that holds all but a negligible part of
the posterior: a range of t and, between two polynomials in t, a range of s. A plain rectangle would have corners so far
down the edge of a step that no series could follow them. Outside the region the density is simply made to fall.

The number of points along each axis is doubled until the last terms are small. If a few thousand do not suffice, the
table declines, and the model itself is the reference method.
"""

from abc import abstractmethod

import numpy as np
from numpy.polynomial import polynomial
from scipy import fft, ndimage

from conjugate_api.errors import NumericalError
from conjugate_api.integrated.slices import Model, Slices
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.integration.trapezoid import reach
from conjugate_api.numerics.tolerances import INTEGRAND_DEPTH

_BEND = 4.0  # Within about this many widths of the place, s is in proportion to z.
_FIRST_DEGREES, _MOST_POINTS = (16, 12), 4_000
_MOST_TERMS_WITHOUT_TABLE = 500  # With more, the reference method would take over ten seconds or so.
_TOLERANCE = 3e-6  # The last terms of the series must be under this, which leaves the log likelihood within 1e-5.
_ROUNDING = 1e-14  # A log likelihood is rounded by about this share of itself.
_LEAST_DEPTH = 10.0  # Even the lightest slice is followed until it has fallen by this much.
_NEAR_DEPTH = 0.9, 1.35  # A slice ends where its fall lies between these shares of its depth.
_LEAST_EDGE_FALL = 20.0  # The density along the region's edges must be this far below its peak.
_EDGE_DEGREE = 4
_FINER = 3  # The series is read from a quintic spline through this many times its points.
_FALL = 10.0  # Outside the region, the log density falls by this for each unit of v or of z.
_MOST_EXTENSIONS, _MOST_STEPS = 6, 30


class CostlyModel(Model):
    """Its `guess` must be as smooth in the squared scale as its likelihood is."""

    smallest_scale: float  # The likelihood hardly changes while e^v is well below this.

    @abstractmethod
    def log_prior(self, u: Array, v: Array) -> Real: ...

    @abstractmethod
    def log_likelihood(self, u: Array, v: Array) -> Array:
        """It must take a v of minus infinity."""

    def log_density(self, u: Array, v: Array) -> Array:
        return np.asarray(self.log_prior(u, v) + self.log_likelihood(u, v))


def scanned(model: Model) -> Slices:
    """The model's scan, extended upward until the density has died away."""
    v = model.scan
    for _ in range(_MOST_EXTENSIONS):
        slices = Slices.found_from(model, v, *model.guess(v))
        if slices.laplace_log_totals[-1] < slices.laplace_log_totals.max() - INTEGRAND_DEPTH:
            return slices
        v = np.append(v, v[-1] + np.arange(0.5, 2.5, 0.5))
    raise NumericalError("a density's tail is too long")


def tabulated(model: CostlyModel) -> Model:
    """The model in the form that is quickest to integrate."""
    table = Table(model)
    if table.spline is None and model.terms > _MOST_TERMS_WITHOUT_TABLE:
        raise NumericalError("a likelihood could not be interpolated")
    return model if table.spline is None else table


class Table(Model):
    """The coordinates x and y run from -1 to 1 across the region, in proportion to t and to s."""

    terms = 4

    def __init__(self, model: CostlyModel) -> None:
        self.model, self.small_spread, self.noise = model, model.small_spread, model.noise
        slices = scanned(model)
        falls = slices.laplace_log_totals.max() - slices.laplace_log_totals
        # A peak may lie between two slices, so each counts as its neighbours.
        falls = ndimage.minimum_filter1d(falls, 3)
        (high,) = (falls < INTEGRAND_DEPTH).nonzero()
        kept = np.arange(high[0], high[-1] + 1)
        self._scan = slices.v[kept]
        self._v_range = np.array([self._scan[0] if high[0] else -np.inf, self._scan[-1]])
        self._t_range = self._t(self._v_range)
        self._edges = self._fit_edges(slices.take(kept), np.fmax(INTEGRAND_DEPTH - falls[kept], _LEAST_DEPTH))
        series = self._fit_series()
        self.spline = None if series is None else _spline(series)

    @property
    def scan(self) -> Array:
        return self._scan

    def guess(self, v: Array) -> tuple[Real, Real]:
        return self.model.guess(v)

    def longest_spacing(self, v: Array) -> Real:
        return self.model.longest_spacing(v)

    def _t(self, v: Array) -> Array:
        return np.asarray(np.logaddexp(0, 2 * (v - np.log(self.model.smallest_scale))))

    def _x(self, v: Array) -> Array:
        first, last = self._t_range
        return np.asarray((2 * (self._t(v) - first) / (last - first) - 1).clip(-1, 1))

    def _fit_edges(self, slices: Slices, depths: Array) -> Array:
        """Two polynomials in x, as columns of coefficients, between which each slice falls by its depth."""
        (place, width), x = self.guess(slices.v), self._x(slices.v)
        s = np.arcsinh((_ends(slices, depths) - place) / (_BEND * width))
        edges = polynomial.polyfit(x, s.T, min(_EDGE_DEGREE, (x.size - 1) // 2))
        lower, upper = s - polynomial.polyval(x, edges)
        edges[0] += lower.min(), upper.max()
        return np.asarray(edges)

    def _points(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The u and the v of these coordinates."""
        v = np.log(self.model.smallest_scale * np.sqrt(np.expm1(np.interp(x, [-1, 1], self._t_range))))
        (place, width), (lower, upper) = self.guess(v), polynomial.polyval(x, self._edges)
        return place + _BEND * width * np.sinh(lower + (upper - lower) * (1 + y) / 2), v

    def _exact(self, x: Array, y: Array) -> Array:
        """The log likelihood, with a row for each x and a column for each y."""
        return in_chunks(self.model.log_likelihood, self.model.terms * y.size, *self._points(x[:, None], y))

    def _fit_series(self) -> Array | None:
        """Chebyshev's extreme points for one degree are among those for twice the degree, so none is wasted."""
        points = list(map(_extreme_points, _FIRST_DEGREES))
        values = self._exact(*points)
        while True:
            series = fft.dctn(values, 1, norm="forward")
            errors = abs(series[-2:]).max(), abs(series[:, -2:]).max()
            if max(errors) < _TOLERANCE + _ROUNDING * abs(series[0, 0]):
                logs = values + self.model.log_prior(*self._points(points[0][:, None], points[1]))
                return np.asarray(series) if logs[:, [0, -1]].max() < logs.max() - _LEAST_EDGE_FALL else None
            if 2 * values.size > _MOST_POINTS:
                return None
            axis = int(np.argmax(errors))
            finer = _extreme_points(2 * (points[axis].size - 1))
            added = self._exact(points[0], finer[1::2]) if axis else self._exact(finer[1::2], points[1])
            values, points[axis] = np.insert(values, np.arange(1, points[axis].size), added, axis), finer

    def log_density(self, u: Array, v: Array) -> Array:
        assert self.spline is not None
        inner_v = v.clip(*self._v_range)
        place, width = self.guess(inner_v)
        lower, upper = polynomial.polyval(x := self._x(v), self._edges)
        s = np.arcsinh((u - place) / (_BEND * width)).clip(lower, upper)
        inner_u, y = place + _BEND * width * np.sinh(s), (2 * (s - lower) / (upper - lower) - 1).clip(-1, 1)
        steps = [np.arccos(each) * ((size - 1) / np.pi) for each, size in zip((x, y), self.spline.shape, strict=True)]
        logs = ndimage.map_coordinates(
            self.spline, np.broadcast_arrays(*steps), order=5, mode="mirror", prefilter=False
        )
        beyond = abs(u - inner_u) / width + abs(v - inner_v)
        return np.asarray(logs + self.model.log_prior(inner_u, inner_v) - _FALL * beyond)


def _ends(slices: Slices, depths: Array) -> Array:
    """Two rows: where each slice has fallen by about its depth, to the left and to the right."""
    (peak, _, height), rows, (least, most) = slices.peaks, np.arange(depths.size), _NEAR_DEPTH
    offsets = reach(slices.log_density, slices.peaks, depths) * [-1, 1]
    inner, outer = 0 * offsets, offsets
    for _ in range(_MOST_STEPS):
        shares = (height[:, None] - slices.log_density(rows, peak[:, None] + offsets)) / depths[:, None]
        if (found := (least < shares) & (shares < most)).all():
            break
        inner, outer = np.where(shares <= least, offsets, inner), np.where(shares >= most, offsets, outer)
        # The next try would be right for a normal peak, but is kept well inside the bracket.
        step = ((offsets / np.sqrt(np.fmax(shares, 1e-9)) - inner) / (outer - inner)).clip(0.4, 0.9)
        offsets = np.where(found, offsets, inner + step * (outer - inner))
    return np.asarray(peak + offsets.T)


def _extreme_points(degree: int) -> Array:
    return np.cos(np.linspace(0, np.pi, degree + 1))


def _spline(series: Array) -> Array:
    """A Chebyshev series is a cosine series in arccos x, so its extreme points are even nodes for a mirrored spline."""
    values = fft.idctn(series, 1, [_FINER * (size - 1) + 1 for size in series.shape], norm="forward")
    return np.asarray(ndimage.spline_filter(values, order=5, mode="mirror"))
