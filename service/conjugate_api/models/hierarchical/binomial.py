"""Successes out of trials, in units whose probabilities are beta.

    y_i | p_i ~ Binomial(n_i, p_i),    p_i | m, τ ~ Beta(α, β),    α = 1 / (τ² (1 - m)),    β = 1 / (τ² m)

The mean is m, and τ is about the sd of the log odds. With ω² = 1 / (α + β) = τ² m (1 - m), the quantity `spread` is
sd / √(m (1 - m)) = ω / √(1 + ω²). In the reference prior, τ is exponential and, given τ,

    p(m) = [m (1 - m) (1 + n ω²)]^(-½) / (2 K(-n τ² / 4))

where n is the average number of trials, and K is the complete elliptic integral. That is Jeffreys' prior for the mean
of clustered trials. If the caller states the prior of `spread`, then ω does not depend on m, and p(m) is Beta(½, ½).

The location is u = logit m. The scale v is log τ under the reference prior, and log ω under a stated one.
"""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.links import LOGIT
from conjugate_api.distributions.univariate import Linked
from conjugate_api.integrated.two_parameters import JointPosterior
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.models.hierarchical.counts import CountModel, CountPosterior, CountUnits, log_tau_prior
from conjugate_api.models.hierarchical.posterior import log_half_normal
from conjugate_api.models.hierarchical.units import Rule
from conjugate_api.numerics.elementwise import ONE, Array, Real, clip, every
from conjugate_api.numerics.multisets import LogMultisets
from conjugate_api.numerics.special.incomplete_beta import log_kernel
from conjugate_api.numerics.special.saddle_point import log_beta_peak

_JEFFREYS = Beta(ONE / 2, ONE / 2)
# A population's shapes are held between these logs. With a lesser shape it is 0 or 1 to the last digit, but for a
# probability under 1e-11. With a greater one, squares and ratios of shapes would overflow.
_LOG_SHAPES = -32.0, 320.0


def _log_variance(u: Real) -> Real:
    """log(m (1 - m)), at u = logit m."""
    return LOGIT.log_jacobian(u)


def _log_omega(linked_spread: Real) -> tuple[Real, Real]:
    """log ω, and the log of its slope, at this logit of `spread`."""
    log_slope = -np.log1p(special.expit(linked_spread))
    return special.log_expit(linked_spread) - (special.log_expit(-linked_spread) - log_slope) / 2, log_slope


def _log_shapes(u: Real, log_shape: Real) -> tuple[Real, Real]:
    """log α and log β, from log(α + β)."""
    shared = log_shape - np.log1p(np.exp(-np.abs(u)))
    return shared + np.minimum(u, 0), shared - np.maximum(u, 0)


def _beta(u: Real, log_omega: Real) -> Beta:
    # The least shape is added, and not clipped to, since quadrature would stumble at a corner.
    least, most = _LOG_SHAPES
    return Beta(*(np.exp(np.fmin(each, most)) + np.exp(least) for each in _log_shapes(u, -2 * log_omega)))


class BinomialUnits(CountUnits):
    """The `shape` in its likelihood is α + β."""

    fields = ("successes", "trials")
    conjugate = Beta

    @classmethod
    def rules(cls, *data: Array) -> Iterable[Rule]:
        successes, trials = data
        yield successes <= trials, "must not be more than trials, which counts the successes too", "successes"

    def posterior(self, mean_prior: Conjugate | None, half_normal: float | None) -> CountPosterior:
        model = (SpreadModel if half_normal else TauModel)(self, mean_prior, half_normal)
        return CountPosterior(model, LOGIT, mean_prior or _JEFFREYS)

    def make_proper(self, *, mean_is_stated: bool, spread_is_stated: bool) -> bool:
        return True

    @staticmethod
    def plain(values: Real, sizes: Real) -> Binomial:
        return Binomial(values, sizes - values)

    @staticmethod
    def columns(rows: Binomial) -> tuple[Real, Real]:
        return rows.successes, rows.size

    @staticmethod
    def population(u: Real, tau: Real) -> Beta:
        return _beta(u, np.log(tau) + _log_variance(u) / 2)

    @staticmethod
    def standard_error(u: Real, sizes: Real) -> Real:
        return np.exp(-_log_variance(u) / 2) / np.sqrt(sizes)

    @cached_property
    def total(self) -> float:
        return float(self.weights @ self.sizes)

    @cached_property
    def _multisets(self) -> list[LogMultisets]:
        return [LogMultisets(counts, self.weights) for counts in (self.values, self.sizes - self.values, self.sizes)]

    def _condensed_sum(self, u: Array, log_shape: Array) -> Real:
        (log_alpha, log_beta), (of_successes, of_failures, of_trials) = _log_shapes(u, log_shape), self._multisets
        return of_successes(log_alpha) + of_failures(log_beta) - of_trials(log_shape)

    def _one_by_one(self, u: Array, log_shape: Array) -> Real:
        """Likelihood · prior / posterior is the same at any p, and at the posterior's mean no large terms cancel."""
        population = _beta(u[..., None], log_shape[..., None] / -2)
        a, b = population.alpha, population.beta
        successes, failures = self.values, self.sizes - self.values
        x, y = (a + successes) / (a + b + self.sizes), (b + failures) / (a + b + self.sizes)
        peaks = log_beta_peak(a, b) - log_beta_peak(a + successes, b + failures) + self._log_peaks
        return np.asarray((peaks + log_kernel(a, b, x, y) + log_kernel(successes, failures, x, y)) @ self.weights)

    @cached_property
    def _log_peaks(self) -> Real:
        return self.plain(self.values, self.sizes).log_total_peak


class BinomialModel(CountModel[BinomialUnits]):
    @abstractmethod
    def log_omega(self, u: Real, v: Real) -> Real: ...

    def population(self, u: Real, v: Real) -> Beta:
        return _beta(u, self.log_omega(u, v))

    def linked_population(self, u: Real, v: Real) -> Linked:
        return self.population(u, v).linked

    def linked_spread(self, u: Array, v: Array) -> Real:
        return (log_omega := self.log_omega(u, v)) + np.arcsinh(np.exp(log_omega))

    @property
    def mean_moments(self) -> tuple[bool, bool]:
        # Near 0, the likelihood is proportional to a power of m, whose order depends on whether τ or ω is held fixed.
        alpha = self.mean_prior.alpha if isinstance(self.mean_prior, Beta) else 0.5
        order = self.units.values > 0 if self.half_normal else self.units.values
        return True, bool(alpha + self.units.weights @ order > 1)


class TauModel(BinomialModel):
    """The scale is v = log τ, and τ has the reference prior."""

    def log_omega(self, u: Real, v: Real) -> Real:
        return v + _log_variance(u) / 2

    def linked_population(self, u: Real, v: Real) -> Linked:
        # Once the mean is within e^-200 of 0 or 1, the population keeps its form on the logit scale, and only moves.
        inner = clip(u, -200, 200)
        linked = super().linked_population(inner, v)
        return linked if every(inner == u) else linked.shifted(u - inner)

    def location_for(self, x: Array, v: Real) -> Real:
        # A beta whose lesser shape is under 1 falls steeply beyond τ² times its mean, or its mean's complement.
        return np.asarray(np.sign(x) * (abs(x) + 2 * np.fmax(v, 0)))

    def log_density(self, u: Array, v: Array) -> Array:
        log_variance, n = _log_variance(u), self.units.average_size
        log_shape = -2 * v - log_variance
        if self.mean_prior:
            log_mean_prior = self.mean_prior.linked.log_density(u)
        else:
            total = 2 * special.ellipk(-n * np.exp(2 * np.fmin(v, 100)) / 4)
            log_mean_prior = (log_variance - np.log1p(n * np.exp(-log_shape))) / 2 - np.log(total)
        return np.asarray(log_tau_prior(v) + log_mean_prior + self.units.log_likelihood(u, log_shape))

    def spread_table(self, posterior: JointPosterior) -> Interpolated:
        def solved(x: Array, u: Array) -> tuple[Real, Real]:
            log_omega, log_slope = _log_omega(x)
            return log_omega - _log_variance(u) / 2, log_slope

        return posterior.of_scale(self.linked_spread, solved)


class SpreadModel(BinomialModel):
    """The scale is v = log ω, and `spread` has the caller's half-normal prior, cut off at 1."""

    def __init__(self, units: BinomialUnits, mean_prior: Conjugate | None, half_normal: float | None) -> None:
        super().__init__(units, mean_prior, half_normal)
        if self.pooled_sd > 0.6:
            # With hardly any events, m may be as small as ω², and there nothing is smooth in ω².
            self.small_spread /= 3

    @property
    def spread_per_tau(self) -> float:
        return float(np.exp(_log_variance(self.pooled_place) / 2))

    def log_omega(self, u: Real, v: Real) -> Real:
        return v

    def location_for(self, x: Array, v: Real) -> Real:
        # Where the lesser shape, m / ω², is under 1, the logit has an exponential tail with that rate. Its density at x
        # is then highest where the rate is 1 / |x|.
        log_rate = np.fmax(-np.log1p(abs(x)), _LOG_SHAPES[0])
        return np.sign(x) * np.fmax(-np.logaddexp(-abs(x), 2 * v + log_rate), 0)

    def log_density(self, u: Array, v: Array) -> Array:
        assert self.half_normal
        log_total = np.logaddexp(0, 2 * v)  # This is log(1 + ω²).
        log_spread_prior = log_half_normal(np.exp(v - log_total / 2), self.half_normal) + v - 1.5 * log_total
        log_mean_prior = (self.mean_prior or _JEFFREYS).linked.log_density(u)
        return np.asarray(log_spread_prior + log_mean_prior + self.units.log_likelihood(u, -2 * v))

    def spread_table(self, posterior: JointPosterior) -> Interpolated:
        table, (place, width) = posterior.scale.table, posterior.scale_peak

        def log_density(x: Array) -> Real:
            log_omega, log_slope = _log_omega(x)
            return table.log_density(log_omega) + log_slope

        # The first table's own error of interpolation is noise to the second.
        return Interpolated(log_density, place + np.arcsinh(np.exp(place)), width, noise=posterior.scale.noise + 1e-8)
