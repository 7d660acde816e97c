"""Estimates with standard errors. Given the spread, everything is normal."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.distributions.mixtures.integrated import Integrated
from conjugate_api.distributions.mixtures.node_mixture import heaviest, mixed_log_density, mixed_moments
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.hierarchical.posterior import Posterior
from conjugate_api.likelihoods.hierarchical.units import Units
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.condense import condense
from conjugate_api.numerics.elementwise import INFINITY, NAN, ONE, ZERO, Array, Real
from conjugate_api.numerics.peaks import Peaks
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI


class NormalUnits(Units):
    fields = ("values", "standard_errors")
    link = IDENTITY
    reference_mean = Normal(ZERO, INFINITY)
    needs = "at least three units"

    @staticmethod
    def plain(values: Real, sizes: Real) -> Gaussian:
        return Gaussian(ONE, values, sizes)

    @staticmethod
    def columns(rows: Gaussian) -> tuple[Real, Real]:
        return rows.mean, rows.standard_error

    @staticmethod
    def conjugate(u: Real, dispersion: Real) -> Normal:
        return Normal(u, dispersion)

    @staticmethod
    def matching(mean: Real, sd: Real) -> Normal:
        return Normal(mean, sd)

    def spread_moments(self, mean_is_proper: bool) -> float:
        return self.count - 2 + mean_is_proper


class NormalPosterior(Posterior[NormalUnits]):
    """Means are measured from `origin`, so that values far from zero keep their digits."""

    @cached_property
    def origin(self) -> float:
        units = self.units
        if not units.count:
            return float(self.mean_prior.mean)
        return float(np.average(units.values, weights=units.weights * (units.sizes.min() / units.sizes) ** 2))

    @cached_property
    def _sums(self) -> tuple[Array, ...]:
        """Variances, and for each the total of the weights times the 0th, 1st and 2nd power of the values."""
        values, weights = self.units.values - self.origin, self.units.weights
        return condense(self.units.sizes**2, weights, weights * values, weights * values**2)

    def _given(self, dispersion: Array) -> tuple[Normal, Array]:
        """The mean's distribution, and the log evidence."""
        prior = Normal(self.mean_prior.mean - self.origin + 0 * dispersion, self.mean_prior.sd + 0 * dispersion)
        if not self.units.count:
            return prior, 0 * dispersion
        variances, counts, totals, squares = self._sums
        precisions = 1 / (variances + dispersion[:, None] ** 2)
        precision, total = precisions @ counts, precisions @ totals
        pooled = Gaussian(ONE, total / precision, precision**-0.5)
        misfit = precisions @ squares - total * pooled.mean
        log_peak = 0.5 * (np.log(precisions) @ counts - misfit) - self.units.count * LOG_ROOT_TWO_PI
        if not self.mean_prior.proper:
            return Normal(pooled.mean, pooled.sd), log_peak + np.log(pooled.sd) + LOG_ROOT_TWO_PI
        return pooled.update_one(prior), log_peak + pooled.log_evidence_of(prior)

    def log_evidence(self, dispersion: Array) -> Array:
        return self._given(dispersion)[1]

    def mean_peaks(self, dispersion: Array) -> Peaks:
        mean, log_evidence = self._given(dispersion)
        return Peaks(np.asarray(mean.mean + self.origin), np.asarray(mean.sd), log_evidence - np.log(mean.sd))

    @cached_property
    def widest(self) -> Real:
        means = np.append(self.units.values, self.mean_prior.mean if self.mean_prior.proper else self.origin)
        return float(max(abs(means - self.origin).max(), self.units.sizes.max(initial=0), self.half_normal or 0))

    @cached_property
    def _means(self) -> Normal:
        return self._given(self.slices.dispersion)[0]

    def _marginal(self, sds: Real, heavy: bool) -> Integrated:
        weights, means = self.slices.weights, self._means.mean
        log_density, typical = mixed_log_density(np.log(weights), Normal(means, sds)), weights.argmax()
        table = Interpolated(log_density, np.take(means, typical), np.take(sds, typical))
        mean, sd = mixed_moments(weights, means, sds)
        moments = mean + self.origin, sd
        return Integrated(table.shifted(self.origin), IDENTITY, *(self.existing(*moments, NAN) if heavy else moments))

    @cached_property
    def mean(self) -> Distribution:
        return self._marginal(self._means.sd, not self.mean_prior.proper) if self.units.count else self.mean_prior

    @cached_property
    def new_unit(self) -> Integrated:
        return self.new_estimate(0.0)

    def new_estimate(self, standard_error: Real) -> Integrated:
        return self._marginal(np.hypot(np.hypot(self._means.sd, standard_error), self.slices.dispersion), heavy=True)

    def draw_mean(self, dispersion: Array, rng: np.random.Generator) -> Array:
        def drawn(some: Array) -> Array:
            return self._given(some)[0].draw(rng, some.size)

        return self.origin + in_chunks(drawn, self._sums[0].size, dispersion)

    def unit_moments(self, dispersion: Array) -> Callable[[ScalarLikelihood[Any]], tuple[Real, Real]]:
        mean = self._given(dispersion)[0]

        def moments(rows: ScalarLikelihood[Any]) -> tuple[Real, Real]:
            given_mean = rows.update_one(Normal(mean.mean + self.origin, dispersion))
            shrinkage = (given_mean.sd / dispersion) ** 2
            return given_mean.mean, np.hypot(given_mean.sd, shrinkage * mean.sd)

        return moments

    def unit_mixture(self, tolerance: float) -> tuple[Array, Callable[[ScalarLikelihood[Any]], Distribution]]:
        kept = heaviest(self.slices.weights, tolerance)
        moments = self.unit_moments(self.slices.dispersion[kept])
        return self.slices.weights[kept], lambda rows: Normal(*moments(rows))
