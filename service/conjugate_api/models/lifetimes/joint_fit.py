"""Lifetimes under either law, with any censoring. Neither parameter has a closed form, so both are integrated.

    p(μ, v) ∝ prior(v) · Π (f(z) / σ for an exact time, or F(z_upper) - F(z_lower)),    z = (log t - μ) / σ

Both laws have log-concave densities, so at each σ the likelihood has one peak in μ.
"""

from functools import cached_property, partial

import numpy as np

from conjugate_api.distributions.continuous.interpolated import Interpolated, require_followable
from conjugate_api.distributions.links import log_ratio
from conjugate_api.integrated.level_curves import marginal_along_curves
from conjugate_api.integrated.slices import Model
from conjugate_api.integrated.two_parameters import JointPosterior
from conjugate_api.models.lifetimes.fit import Fit, LogFactor
from conjugate_api.models.lifetimes.interpolated_likelihood import LogLikelihood, interpolated_likelihood
from conjugate_api.models.lifetimes.laws import LOGNORMAL
from conjugate_api.models.lifetimes.probability_line import ProbabilityLine
from conjugate_api.models.lifetimes.tally import LogLifetimes
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.tolerances import TABLE_DEPTH

_FEW_ROWS = 16  # With no more censored rows than this, their likelihood is quicker to sum than to interpolate.


class LocationAndScale(Model):
    """The location u is μ, less the log of the unit that `logs` are measured in."""

    def __init__(self, fit: Fit, logs: LogLifetimes, depth: float) -> None:
        """The density must be right until it has fallen by the depth."""
        self.fit, self.law, self.logs, rows = fit, fit.law, logs, fit.rows
        self._log_likelihood: LogLikelihood = self._summed
        self.terms = rows.repeats.size
        if rows.overlap < 0 and (~rows.exact).sum() + self.terms / 50 > _FEW_ROWS:
            interpolated = interpolated_likelihood(
                self._summed, ProbabilityLine(self.law, logs), self._log_prior, depth
            )
            if interpolated:
                self._log_likelihood, self.terms = interpolated, 4

    def scale(self, v: Real) -> Array:
        return np.asarray(np.exp(self.law.spread_power * v))

    def _summed(self, u: Array, scale: Array) -> Array:
        terms = self.fit.rows.repeats.size * u.shape[1]
        return in_chunks(partial(self.law.log_likelihood, self.logs), terms, u, scale)

    def _log_prior(self, scale: Array) -> Real:
        log_scale, worth = np.log(scale), self.fit.guess.units
        return self.fit.log_prior(self.law.spread_power * log_scale) + (worth - 1 if worth else 0) * log_scale

    def log_density(self, u: Array, v: Array) -> Array:
        scale = self.scale(v)
        return np.asarray(self._log_prior(scale) + self._log_likelihood(u, scale))

    @cached_property
    def scan(self) -> Array:
        prior = self.fit.spread_prior
        guesses = [np.log(prior.mean)] if prior.proper else []
        if self.fit.rows.overlap < 0 or not guesses:
            guesses.append(self.law.spread_power * np.log(self.logs.spread))
        return np.arange(min(guesses) - 2, max(guesses) + 2.1, 0.5)

    def guess(self, v: Array) -> tuple[Real, Real]:
        scale = self.scale(v)
        return self.law.rough_location(self.logs, scale), scale / np.sqrt(self.logs.failures)

    def longest_spacing(self, v: Array) -> Real:
        return 0.4 * self.scale(v)


class JointFit(Fit):
    @cached_property
    def _model(self) -> LocationAndScale:
        return LocationAndScale(self, LogLifetimes(self.rows), TABLE_DEPTH)

    @cached_property
    def _posterior(self) -> JointPosterior:
        return JointPosterior(self._model)

    @property
    def _log_unit(self) -> Real:
        return float(np.log(self._model.logs.unit))

    @property
    def log_total(self) -> float:
        return self._posterior.log_evidence + self.log_jacobian

    @property
    def log_spread(self) -> Interpolated:
        return self._posterior.scale.table

    def log_time(self, log_factor: LogFactor) -> Interpolated:
        return self._posterior.linear(lambda v: (log_factor(self._model.scale(v)), 1.0)).shifted(self._log_unit)

    def log_mean(self) -> Interpolated:
        return self._log_lognormal_mean() if self.law is LOGNORMAL else super().log_mean()

    def _log_lognormal_mean(self) -> Interpolated:
        """x = u + σ² / 2. A large x nearly fixes σ at √|2x|. v is measured from there, so no large terms cancel."""
        require_followable(self.tail_power / 2)
        typical = np.exp(2 * self._posterior.scale.typical[1]) / 2

        def level_curve(x: Array, t: Array) -> tuple[Array, Array]:
            half_variance = abs(x) + typical
            u = x - abs(x) - typical - half_variance * np.expm1(2 * t)
            return u, np.log(2 * half_variance) / 2 + t

        has_cusp = self.rows.overlap >= 0  # One time suits every unit, so σ may be near 0.
        table = marginal_along_curves(self._posterior, lambda v: np.exp(2 * v) / 2, level_curve, has_cusp=has_cusp)
        return table.shifted(self._log_unit)

    def log_next_lifetime(self) -> Interpolated:
        table = self._posterior.predictive(lambda u, v: self.law.log_time(u, self._model.scale(v)))
        return table.shifted(self._log_unit)

    def margin(self, time: Real, depth: float) -> Interpolated:
        posterior = self._posterior
        if depth != TABLE_DEPTH:
            posterior = JointPosterior(LocationAndScale(self, self._model.logs, depth), depth)
        log_time, scale = log_ratio(time, self._model.logs.unit), self._model.scale
        return posterior.linear(lambda v: (-log_time / scale(v), 1 / scale(v)))

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        u, v = self._posterior.draw(rng, n)
        return u + self._log_unit, self._model.scale(v)
