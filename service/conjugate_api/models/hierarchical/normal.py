"""Estimates with known standard errors, from units whose true values are normal: random-effects meta-analysis.

    y_i | θ_i ~ Normal(θ_i, s_i),    θ_i | μ, τ ~ Normal(μ, τ),    so    y_i | μ, τ ~ Normal(μ, √(s_i² + τ²))

The reference prior is flat in μ and in τ. Given τ everything is normal, so only v = log τ needs quadrature
(Gelman et al. 2013, "Bayesian Data Analysis", §5.4).
"""

from functools import cached_property

import numpy as np

from conjugate_api.distributions.base import Conjugate, Continuous
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.links import IDENTITY, LOG
from conjugate_api.errors import NumericalError
from conjugate_api.integrated.one_parameter import Peak, Unknown, depth_for_moments, highest_peak
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.models.hierarchical.posterior import ConjugatePosterior, Populations, few_spreads, log_half_normal
from conjugate_api.models.hierarchical.units import Units
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.condense import condense
from conjugate_api.numerics.elementwise import INFINITY, NAN, ONE, ZERO, Array, Real
from conjugate_api.numerics.integration.gauss_rules import heaviest
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI

_FLAT = Normal(ZERO, INFINITY)
_LARGEST_SPREAD = 1e100  # A variance above the square of this could overflow in the sums.


class NormalUnits(Units):
    fields = ("values", "standard_errors")
    conjugate = Normal
    needs = "at least three units"
    reference_mean_is_flat = True

    def posterior(self, mean_prior: Conjugate | None, half_normal: float | None) -> "NormalPosterior":
        return NormalPosterior(self, mean_prior or _FLAT, half_normal)

    def make_proper(self, *, mean_is_stated: bool, spread_is_stated: bool) -> bool:
        return (mean_is_stated or self.count > 0) and (spread_is_stated or self.count + mean_is_stated > 2)

    @staticmethod
    def plain(values: Real, sizes: Real) -> Gaussian:
        return Gaussian(ONE, values, sizes)

    @staticmethod
    def columns(rows: Gaussian) -> tuple[Real, Real]:
        return rows.mean, rows.standard_error

    @staticmethod
    def population(u: Real, tau: Real) -> Normal:
        return Normal(u, tau)

    @staticmethod
    def standard_error(u: Real, sizes: Real) -> Real:
        return sizes


class NormalPosterior(ConjugatePosterior):
    """Means are measured from `origin`, so that values far from zero keep their digits."""

    def __init__(self, units: NormalUnits, mean_prior: Conjugate, half_normal: float | None) -> None:
        self.units, self.mean_prior, self.half_normal = units, mean_prior, half_normal
        # Each unit's likelihood falls as 1 / τ, and a flat prior on the mean gives one such factor back.
        self.tail_order = np.inf if half_normal else units.count - 2 + bool(mean_prior.proper)
        precisions = units.weights * (units.sizes.min(initial=np.inf) / units.sizes) ** 2
        self.origin = float(np.average(units.values, weights=precisions) if units.count else mean_prior.mean)

    @cached_property
    def _sums(self) -> tuple[Array, ...]:
        """The units' variances and, for each, the total of weight · value^0, value^1 and value^2."""
        values, weights = self.units.values - self.origin, self.units.weights
        return condense(self.units.sizes**2, weights, weights * values, weights * values**2)

    def _given(self, tau: Array) -> tuple[Normal, Array]:
        """The posterior of the mean given τ, and the log likelihood of τ with the mean integrated out."""
        prior = Normal(self.mean_prior.mean - self.origin + 0 * tau, self.mean_prior.sd + 0 * tau)
        if not self.units.count:
            return prior, 0 * tau
        variances, counts, totals, squares = self._sums
        precisions = 1 / (variances + tau[..., None] ** 2)
        precision, total = precisions @ counts, precisions @ totals
        pooled = Gaussian(ONE, total / precision, precision**-0.5)
        misfit = precisions @ squares - total * pooled.mean
        log_peak = 0.5 * (np.log(precisions) @ counts - misfit) - self.units.count * LOG_ROOT_TWO_PI
        if not self.mean_prior.proper:
            return Normal(pooled.mean, pooled.sd), log_peak + np.log(pooled.sd) + LOG_ROOT_TWO_PI
        return pooled.update_one(prior), log_peak + pooled.log_evidence_of(prior)

    def _mean_given(self, v: Array) -> Normal:
        return self._given(np.exp(v))[0]

    def _log_density(self, v: Array) -> Array:
        tau = np.exp(v)
        log_prior = v + (log_half_normal(tau, self.half_normal) if self.half_normal else 0)
        return np.asarray(log_prior + self._given(tau)[1])

    @cached_property
    def _pooled_sd(self) -> float:
        """The sd of the mean if the units do not differ. A spread much below this is as good as none."""
        return float(np.asarray(self._given(np.zeros(1))[0].sd)[0])

    @cached_property
    def spread_peak(self) -> Peak:
        """One huge unit beside small ones can make two peaks, so every spread that could matter is scanned."""
        means = np.append(self.units.values, self.mean_prior.mean if self.mean_prior.proper else self.origin)
        widest = max(abs(means - self.origin).max(), self.units.sizes.max(initial=0), self.half_normal or 0)
        narrowest = min(self._pooled_sd, widest, self.half_normal or np.inf)
        if not 1 / _LARGEST_SPREAD < narrowest <= widest < _LARGEST_SPREAD:
            raise NumericalError("the spread has too wide a range")
        return highest_peak(self._log_density, np.arange(np.log(narrowest) - 1, np.log(widest) + 2, 0.5))

    @cached_property
    def _log_spread(self) -> Unknown:
        small = 0.6 * self._pooled_sd
        return Unknown(self._log_density, self.spread_peak, depth_for_moments(self.tail_order), small_spread=small)

    @property
    def log_evidence(self) -> float:
        return self._log_spread.log_evidence

    @property
    def best_fit(self) -> Normal:
        v = np.array(self.spread_peak.place)
        return Normal(self.origin + self._mean_given(v).mean, np.exp(v))

    def _existing(self, mean: Real, sd: Real, missing_mean: Real) -> tuple[Real, Real]:
        """Those of these moments that exist, for a quantity whose tail is as heavy as the spread's."""
        return mean if self.tail_order > 1 else missing_mean, sd if self.tail_order > 2 else INFINITY

    @cached_property
    def spread(self) -> Integrated:
        table = self._log_spread.table
        return Integrated(table, LOG, *self._existing(*table.moments(np.exp(table.points)), INFINITY))

    def _marginal(self, spread_share: float, standard_error: Real) -> Integrated:
        """The marginal of the mean, plus `spread_share` times a unit's departure from it, plus a normal error."""

        def given(v: Array) -> Normal:
            mean = self._mean_given(v)
            return Normal(mean.mean, np.hypot(np.hypot(mean.sd, standard_error), spread_share * np.exp(v)))

        unknown = self._log_spread
        at_points = given(unknown.table.points)
        mean, sd = unknown.table.moments(at_points.mean, at_points.sd)
        moments = mean + self.origin, sd
        if spread_share or not self.mean_prior.proper:
            moments = self._existing(*moments, NAN)
        return Integrated(unknown.integrate_out(given).shifted(self.origin), IDENTITY, *moments)

    @cached_property
    def mean(self) -> Continuous:
        return self._marginal(0.0, 0.0) if self.units.count else self.mean_prior

    @cached_property
    def new_unit(self) -> Integrated:
        return self.new_estimate(0.0)

    def new_estimate(self, standard_error: Real) -> Integrated:
        return self._marginal(1.0, standard_error)

    def draw(self, rng: np.random.Generator, n: int) -> dict[str, Array]:
        v = self._log_spread.table.draw(rng, n)
        means = self.origin + in_chunks(lambda some: self._mean_given(some).draw(rng, some.size), self._sums[0].size, v)
        return {"mean": means, "spread": np.exp(v), "new_unit": rng.normal(means, np.exp(v))}

    def _at_spreads(self, v: Array, weights: Array) -> Populations:
        """A unit's posterior mean is linear in the population's, so two members, one sd to either side, are exact."""
        mean = self._mean_given(v[:, None])
        members = Normal(self.origin + mean.mean + mean.sd * np.array([[[-1]], [[1]]]), np.exp(v)[:, None])
        return Populations(weights / weights.sum(), members, np.full((2, v.size, 1), 0.5))

    def populations(self, tolerance: float) -> Populations:
        rule = self._log_spread.rule(self._log_spread.step())
        kept = heaviest(weights := np.exp(rule.log_weights), tolerance)
        return self._at_spreads(rule.nodes[kept], weights[kept])

    def few_populations(self, spreads: int) -> Populations:
        return self._at_spreads(*few_spreads(self._log_spread, spreads))
