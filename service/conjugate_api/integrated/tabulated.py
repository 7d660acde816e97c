"""A model whose likelihood is costly, so that it is worked out at a few hundred points and interpolated.

The likelihood is a smooth function of the squared scale, and nearly normal in the location. So its log is a Chebyshev
series (Trefethen 2013, "Approximation Theory and Approximation Practice") in

    t = log(1 + (e^v / smallest_scale)²),    s = asinh(z / 4),    z = (u - place(v)) / width(v)

where the place and the width are the model's guess. The series covers a box that holds all but a negligible part of the
posterior, and the number of points along each side is doubled until the last terms are small. Outside the box the
density is simply made to fall.
"""

from abc import abstractmethod

import numpy as np
from scipy import fft

from conjugate_api.errors import NumericalError
from conjugate_api.integrated.slices import Model, Slices
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.integration.trapezoid import reach
from conjugate_api.numerics.tolerances import INTEGRAND_DEPTH

_BEND = 4.0  # Within about this many widths of the place, s is in proportion to z.
_FIRST_DEGREE, _MOST_POINTS = 12, 40_000
_TOLERANCE = 3e-6  # The last terms of the series must be under this, which leaves the log likelihood within 1e-5.
_ROUNDING = 1e-14  # A log likelihood is rounded by about this share of itself.
_FALL = 20.0  # Outside the box, the log density falls by this for each unit of v or of sinh(s).
_MOST_EXTENSIONS = 6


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


class Tabulated(Model):
    def __init__(self, model: CostlyModel) -> None:
        self.model, self.small_spread, self.terms = model, model.small_spread, 4
        slices = scanned(model)
        logs = slices.laplace_log_totals
        (high,) = (logs > logs.max() - INTEGRAND_DEPTH).nonzero()
        slices = slices.take(np.arange(max(high[0] - 1, 0), high[-1] + 2))
        self._scan, (place, width) = slices.v, model.guess(slices.v)
        left, right = reach(slices.log_density, slices.peaks, INTEGRAND_DEPTH).T
        ends = np.arcsinh((slices.peaks.place + np.array([-left, right]) - place) / (_BEND * width))
        self._s_range = np.array([ends[0].min(), ends[1].max()])
        self._v_range = np.array([slices.v[0] if high[0] else -np.inf, slices.v[-1]])
        self._t_range = self._t(self._v_range)
        self._series = self._fit()

    @property
    def scan(self) -> Array:
        return self._scan

    def guess(self, v: Array) -> tuple[Real, Real]:
        return self.model.guess(v)

    def longest_spacing(self, v: Array) -> Real:
        return self.model.longest_spacing(v)

    def _t(self, v: Array) -> Array:
        return np.asarray(np.logaddexp(0, 2 * (v - np.log(self.model.smallest_scale))))

    def _location(self, s: Array, v: Array) -> Array:
        place, width = self.guess(v)
        return np.asarray(place + _BEND * width * np.sinh(s))

    def _exact(self, t: Array, s: Array) -> Array:
        """The log likelihood, with a row for each t and a column for each s."""

        def rows(v: Array) -> Array:
            return self.model.log_likelihood(self._location(s, v), v)

        v = np.log(self.model.smallest_scale * np.sqrt(np.expm1(t)))
        return in_chunks(rows, self.model.terms * s.size, v[:, None])

    def _fit(self) -> Array:
        """Chebyshev's extreme points for one degree are among those for twice the degree, so none is wasted."""
        points = [_extreme_points(ends, _FIRST_DEGREE) for ends in (self._t_range, self._s_range)]
        values = self._exact(*points)
        while values.size < _MOST_POINTS:
            series = fft.dctn(values, 1) / np.prod(np.subtract(values.shape, 1))
            series[[0, -1]] /= 2
            series[:, [0, -1]] /= 2
            errors = abs(series[-2:]).max(), abs(series[:, -2:]).max()
            if max(errors) < _TOLERANCE + _ROUNDING * abs(series[0, 0]):
                return np.asarray(series)
            axis = int(np.argmax(errors))
            finer = _extreme_points(points[axis][[-1, 0]], 2 * (points[axis].size - 1))
            added = self._exact(points[0], finer[1::2]) if axis else self._exact(finer[1::2], points[1])
            values, points[axis] = np.insert(values, np.arange(1, points[axis].size), added, axis), finer
        raise NumericalError("a likelihood could not be interpolated")

    def log_density(self, u: Array, v: Array) -> Array:
        place, width = self.guess(v)
        s = np.arcsinh((u - place) / (_BEND * width))
        inner_s, inner_v = s.clip(*self._s_range), v.clip(*self._v_range)
        in_s = _polynomials(self._t(inner_v), self._t_range, len(self._series)) @ self._series
        logs = np.einsum("...k,...k", in_s, _polynomials(inner_s, self._s_range, self._series.shape[1]))
        log_prior = self.model.log_prior(self._location(inner_s, inner_v), inner_v)
        return np.asarray(logs + log_prior - _FALL * (abs(np.sinh(s) - np.sinh(inner_s)) + abs(v - inner_v)))


def _extreme_points(ends: Array, degree: int) -> Array:
    """They descend from the upper end."""
    return np.asarray(ends[0] + (ends[1] - ends[0]) * (1 + np.cos(np.linspace(0, np.pi, degree + 1))) / 2)


def _polynomials(x: Array, ends: Array, count: int) -> Array:
    """The first Chebyshev polynomials on this range, along a new last axis."""
    angles = np.arccos((2 * (x - ends[0]) / (ends[1] - ends[0]) - 1).clip(-1, 1))
    return np.asarray(np.cos(angles[..., None] * np.arange(count)))
