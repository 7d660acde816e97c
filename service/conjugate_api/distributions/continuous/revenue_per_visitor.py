"""A beta conversion rate times an inverse-gamma mean order value."""

from functools import cached_property
from typing import cast

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.by_row import by_row
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, InverseGamma
from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.continuous.transformed import Unlinked, product_sd
from conjugate_api.distributions.univariate import Linked
from conjugate_api.numerics.elementwise import (
    ONE,
    ZERO,
    Array,
    Indices,
    Mask,
    Real,
    Tails,
    absolute,
    clip,
    every,
    where,
)
from conjugate_api.numerics.fourier_series import MOST_TERMS, NEGLIGIBLE, TURNS, FourierSeries
from conjugate_api.numerics.integration.log_integrals import log_integrals
from conjugate_api.numerics.roots import bracketed_root
from conjugate_api.numerics.special.saddle_point import log_gamma_spectrum
from conjugate_api.numerics.tolerances import TABLE_DEPTH

_FAR = 1e-6  # A smaller tail is read from a deeper table.
_DEEPEST = 260.0  # A table this deep holds tails of 1e-100 to full accuracy.
_NARROWEST = 1e-4  # The series needs an sd of the log above this, since its rounding error is 1e-16 over that sd.


class _ExponentialTailed(Interpolated):
    """A table whose log density goes straight on in x past its panels. An expected loss can rest on that part."""

    def log_density(self, x: Real) -> Real:
        inner = clip(x, *self.edges[[0, -1]])
        logs = super().log_density(inner)
        return logs if every(inner == x) else logs - absolute(self.score(inner) * (x - inner))

    def tails(self, x: Real) -> Tails:
        (low, high), (below, above) = self.edges[[0, -1]], super().tails(x)
        if every((low <= x) & (x <= high)):
            return below, above
        beyond = np.exp(self.log_density(x)) / absolute(self.score(clip(x, low, high)))
        return where(x < low, beyond, below), where(x > high, beyond, above)


class RevenuePerVisitor(Unlinked):
    """c · scale / G, for a beta c and a Gamma(shape, 1) G: p(x) = ∫ beta(c) · inverse-gamma(x / c) / c dc.

    The bulk comes from a Fourier series. Far tails and extreme shapes need a table of that integral, which is slower.
    """

    def __init__(self, conversion: Beta, shape: Real, scale: Real) -> None:
        self.conversion, self.value = conversion, InverseGamma(shape, scale)

    @property
    def proper(self) -> Mask:
        return self.conversion.proper & self.value.proper

    @cached_property
    def _log_mean_and_sd(self) -> tuple[Real, Real]:
        a, b, k = self.conversion.alpha, self.conversion.beta, self.value.shape
        mean = special.digamma(a) - special.digamma(a + b) - special.digamma(k) + np.log(self.value.rate)
        return mean, np.sqrt(max(special.zeta(2, a) - special.zeta(2, a + b), 0) + special.zeta(2, k))

    @cached_property
    def _series(self) -> FourierSeries | None:
        """The log's distribution, from its characteristic function, a product of gamma functions. None if too slow."""
        a, b, k = self.conversion.alpha, self.conversion.beta, self.value.shape
        mean, sd = self._log_mean_and_sd
        if not sd > _NARROWEST:
            return None
        # By Bernstein's inequality, each tail beyond these is under e^-TABLE_DEPTH.
        left, right = ((2 * TABLE_DEPTH) ** 0.5 * sd + TABLE_DEPTH / shape for shape in (a, k))
        start, period = mean - left, left + right
        shift = np.log(a / (a + b) / k) + np.log(self.value.rate) - start
        for count in (64, 256, MOST_TERMS):
            steps = TURNS[:count] / -period
            conversion = log_gamma_spectrum(a, steps) - log_gamma_spectrum(a + b, steps)
            spectrum = np.exp(conversion + log_gamma_spectrum(k, -steps) + shift * steps)
            if abs(spectrum[-1]) < NEGLIGIBLE:
                return FourierSeries(spectrum, start, period)
        return None

    def linked_bulk_log_density(self, u: Array) -> Real:
        return np.log(self._series.density(u)) if self._series else self.linked.log_density(u)

    @cached_property
    def linked(self) -> Linked:
        k = self.value.shape
        # An expected loss weighs the upper tail by the value, which slows its fall from a rate of k to k - 1.
        return self._table(min(TABLE_DEPTH * k / (k - 1), _DEEPEST) if k > 1 else TABLE_DEPTH)

    @cached_property
    def _far(self) -> Distribution:
        return Unlinked(self._table(_DEEPEST))

    def _table(self, depth: Real) -> Interpolated:
        a, b, k = self.conversion.alpha, self.conversion.beta, self.value.shape
        _, sd = self._log_mean_and_sd
        bend = np.log(max(a, 1) / (max(a, 1) + b) / max(k, 1))  # A shape below 1 bends where 1 does.
        table = _ExponentialTailed(self._log_density, bend, 2 * clip(sd, 0, 1), float(depth), 1e-15 * abs(bend) / sd)
        return table.shifted(np.log(self.value.rate))

    def _log_density(self, u: Array) -> Array:
        """The log density of log(c / G), by an integral over logit c. The integrand's peak solves a quadratic."""
        a, b, k = self.conversion.alpha, self.conversion.beta, self.value.shape
        inner = np.clip(u, -300, 300)  # Beyond this, both tails are exactly exponential.
        slope = np.exp(-inner) + b - a - k
        root = np.hypot(slope, 2 * np.sqrt((a + k) * b))
        odds = np.where(slope > 0, 2 * (a + k) / (slope + root), (root - slope) / (2 * b))
        peak, width = np.log(odds), 3 * np.minimum((1 + odds) / np.sqrt(a + k + b * odds * odds), 1)
        logit, log_gamma = self.conversion.linked, Gamma(k, ONE).linked

        def log_integrand(rows: Indices, steps: Array) -> Real:
            t = peak[rows] + width[rows] * np.sinh(steps)
            return logit.log_density(t) + log_gamma.log_density(_log_expit(t) - inner[rows]) + np.log(np.cosh(steps))

        # A narrow peak can still have a plateau beside it, which falls at the slowest rate.
        slowest = min(a + k, b)
        reach = np.arcsinh(2.5 + max(50 / slowest, 10 / np.sqrt(slowest)))
        logs = np.log(width) + log_integrals(log_integrand, u.size, np.array([-reach, 0, reach]))
        return np.asarray(logs + np.where(u < inner, a, -k) * (u - inner))

    def tails(self, x: Real) -> Tails:
        if type(x) is not np.ndarray and self._series and (tails := self._series.tails(self.link.forward(x))):
            return tails
        tails = super().tails(x)
        return tails if every((np.minimum(*tails) > _FAR) | (x <= 0)) else self._far.tails(x)

    def inverse(self, below: Real, above: Real) -> Real:
        if type(below) is not np.ndarray and self._series:
            mean, sd = self._log_mean_and_sd
            if (found := self._series.quantiles(below, mean + sd * special.ndtri(below))) is not None:
                return self.link.inverse(found)
        usual = every(np.minimum(below, above) > _FAR)
        return super().inverse(below, above) if usual else self._far.inverse(below, above)

    @cached_property
    def mean(self) -> Real:
        return self.conversion.mean * self.value.mean

    @cached_property
    def sd(self) -> Real:
        return product_sd(self.conversion, self.value)

    @property
    def reciprocal_mean(self) -> Real:
        return self.conversion.reciprocal_mean * self.value.reciprocal_mean

    @property
    def mode(self) -> Real:
        if self.conversion.alpha <= 1:
            return ZERO
        mean, sd = self._log_mean_and_sd
        if self._series and (peak := self._series.where_score_is(1, mean - sd * sd)) is not None:
            return self.link.inverse(peak)
        linked, marks = self.linked, np.array(self.linked.breakpoints[0])
        if not (past := int(np.argmax(linked.score(marks) <= 1))):
            return ZERO
        low, high = marks[past - 1 : past + 1]
        return cast(Real, np.exp(bracketed_root(lambda u: linked.score(u) - 1, low, high, 1e-9 * (high - low))))

    def turning_points(self) -> None:
        return None


def _log_expit(t: Array) -> Array:
    """log(1 / (1 + e^-t)). SciPy's own function is slower."""
    return np.minimum(t, 0) - np.log1p(np.exp(-abs(t)))


def revenue_per_visitor(conversion: Beta, shape: Real, scale: Real) -> Distribution:
    def of_row(alpha: Real, beta: Real, shape: Real, scale: Real) -> Distribution:
        return RevenuePerVisitor(Beta(alpha, beta), shape, scale)

    return by_row(of_row, conversion.alpha, conversion.beta, shape, scale)
