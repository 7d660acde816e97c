"""Weibull lifetimes with an unknown life η and shape k, each either an exact failure or still running.

A unit survives past t with the probability exp(-(t / η)^k). Given k, η^-k is gamma with the rate Σ t^k, so only
v = log k needs quadrature (Soland 1969). With d failures seen, and a guess at the life that is worth g more,

    p(v) ∝ prior(v) · k^d · Π (failure times)^k / (Σ t^k)^(d + g)

where the guess counts as g failures at the guessed time. With no guess, k^d becomes k^(d - 1).
"""

from functools import cached_property

import numpy as np
from scipy import special

from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.distributions.continuous.gamma import LogGamma
from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.links import log_ratio
from conjugate_api.distributions.univariate import Affine
from conjugate_api.integrated.one_parameter import Peak, Unknown, highest_peak
from conjugate_api.models.lifetimes.fit import Fit, LogFactor
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import ONE, ZERO, Array, Real
from conjugate_api.numerics.tolerances import TABLE_DEPTH


class ConjugateFit(Fit):
    @cached_property
    def _failures(self) -> Real:
        return np.float64(self.rows.failures)

    @cached_property
    def _longest(self) -> float:
        """Times are measured against the longest, so that no power of one overflows."""
        return float(self.rows.lower.max())

    @cached_property
    def _logs(self) -> Array:
        return np.asarray(log_ratio(self.rows.lower, self._longest))

    @cached_property
    def _failure_logs(self) -> Real:
        return (self.rows.failed * self.rows.repeats) @ self._logs

    @cached_property
    def _power(self) -> Real:
        """The power of k in the likelihood, once the life is integrated out."""
        return self.seen.failures - (not self.guess.units)

    def _log_numerator(self, v: Real) -> Real:
        return self.log_prior(v) + self._power * v + np.exp(v) * self._failure_logs

    def _log_density(self, v: Array) -> Array:
        def sum_of_powers(shapes: Array) -> Array:
            return np.exp(np.multiply.outer(shapes, self._logs)) @ self.rows.repeats

        sums = in_chunks(sum_of_powers, self._logs.size, np.exp(v).ravel())
        return np.asarray(self._log_numerator(v) - self._failures * np.log(sums).reshape(v.shape))

    @cached_property
    def _peak(self) -> Peak:
        tail_rate = self.spread_prior.rate - self._failure_logs  # The density of large shapes falls at this rate.
        return highest_peak(self._log_density, np.log(np.array([self.tail_power / tail_rate])))

    def _log_shape_to(self, depth: float) -> Unknown:
        return Unknown(self._log_density, self._peak, depth + 10)

    @cached_property
    def _log_shape(self) -> Unknown:
        return self._log_shape_to(TABLE_DEPTH)

    def _log_sum(self, v: Real, log_shape: Unknown) -> Real:
        """log Σ (time / longest)^k, read back from the shape's interpolated density, whatever the number of times."""
        return (self._log_numerator(v) - log_shape.table.log_density(v) - log_shape.log_evidence) / self._failures

    @property
    def log_total(self) -> float:
        return float(self._log_shape.log_evidence + special.gammaln(self._failures) + self.log_jacobian)

    @property
    def log_spread(self) -> Interpolated:
        return self._log_shape.table

    def log_time(self, log_factor: LogFactor) -> Interpolated:
        def given(v: Array) -> LogGamma:
            scale = np.exp(-v)
            return LogGamma(self._failures, scale * self._log_sum(v, self._log_shape) + log_factor(scale), -scale)

        return self._log_shape.integrate_out(given).shifted(np.log(self._longest))

    def log_next_lifetime(self) -> Interpolated:
        def given(v: Array) -> Affine:
            scale = np.exp(-v)
            return Affine(LogitBeta(ONE, self._failures), scale * self._log_sum(v, self._log_shape), scale)

        return self._log_shape.integrate_out(given).shifted(np.log(self._longest))

    def margin(self, time: Real, depth: float) -> Interpolated:
        unknown = self._log_shape if depth == TABLE_DEPTH else self._log_shape_to(depth)
        log_time = log_ratio(time, self._longest)
        return unknown.integrate_out(
            lambda v: LogGamma(self._failures, self._log_sum(v, unknown) - np.exp(v) * log_time, -ONE), depth
        )

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        v = self.log_spread.draw(rng, n)
        log_gammas, scales = LogGamma(self._failures, ZERO, ONE).draw(rng, n), np.exp(-v)
        return np.log(self._longest) + (self._log_sum(v, self._log_shape) - log_gammas) * scales, scales
