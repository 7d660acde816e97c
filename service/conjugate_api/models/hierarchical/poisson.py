"""Counts from units whose rates are gamma: negative-binomial counts.

    y_i | λ_i ~ Poisson(λ_i · e_i),    λ_i | m, τ ~ Gamma(shape 1 / τ², mean m)

The unknowns are u = log m and v = log τ, where τ is the spread, sd / mean. In the reference prior, τ is exponential
and, given τ, z = m · τ² · (the average exposure) has the density 1 / (π √z (1 + z)). That is Beta(½, ½) on the
probability of the negative binomial. It is Jeffreys' prior where events are rare, and is proper, so that no event is
needed.

If the caller states the spread's prior, its scale stands in for τ in z, so that the mean's prior does not bear on τ.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import cast

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate
from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.distributions.continuous.gamma import Gamma, LogGamma
from conjugate_api.distributions.links import LOG
from conjugate_api.likelihoods.gamma import Poisson
from conjugate_api.models.hierarchical.counts import CountModel, CountPosterior, CountUnits, log_tau_prior
from conjugate_api.models.hierarchical.posterior import log_half_normal
from conjugate_api.models.hierarchical.units import Rule
from conjugate_api.numerics.condense import condense
from conjugate_api.numerics.elementwise import ONE, Array, Real, absolute, clip
from conjugate_api.numerics.multisets import LogMultisets


class PoissonUnits(CountUnits):
    fields = ("values", "exposures")
    conjugate = Gamma
    needs = "at least one unit with some exposure"

    @classmethod
    def rules(cls, *data: Array) -> Iterable[Rule]:
        events, exposures = data
        yield (exposures > 0) | (events == 0), "must be above 0 where there are events", "exposures"

    def posterior(self, mean_prior: Conjugate | None, half_normal: float | None) -> CountPosterior:
        return CountPosterior(PoissonModel(self, mean_prior, half_normal), LOG, mean_prior)

    def make_proper(self, *, mean_is_stated: bool, spread_is_stated: bool) -> bool:
        # The reference prior takes its unit of exposure from the data.
        return mean_is_stated or self.count > 0

    @staticmethod
    def plain(values: Real, sizes: Real) -> Poisson:
        return Poisson(values, sizes)

    @staticmethod
    def columns(rows: Poisson) -> tuple[Real, Real]:
        return rows.n, rows.total

    @staticmethod
    def population(u: Real, tau: Real) -> Gamma:
        return Gamma(tau**-2, np.exp(clip(-u - 2 * np.log(tau), -700, 700)))

    @staticmethod
    def standard_error(u: Real, sizes: Real) -> Real:
        return np.exp(-(u + np.log(sizes)) / 2)

    @cached_property
    def total(self) -> float:
        return float(self.weights @ self.values)

    @property
    def terms(self) -> int:
        return max(super().terms, self._by_exposure[0].size)

    @cached_property
    def _multisets(self) -> LogMultisets:
        return LogMultisets(self.values, self.weights)

    @cached_property
    def _by_exposure(self) -> tuple[Array, Array, Array]:
        """Log exposures, with the number of units and of events at each."""
        exposures, units, events = condense(self.sizes, self.weights, self.weights * self.values)
        return np.log(exposures), units, events

    def _condensed_sum(self, u: Array, log_shape: Array) -> Real:
        """Σ log multiset(shape, y) + y · log expit(x) + shape · log expit(-x), where x = log(m · exposure / shape)."""
        log_exposures, units, events = self._by_exposure
        log_odds = np.add.outer(u - log_shape, log_exposures)
        shared = np.log1p(np.exp(-abs(log_odds)))  # Both log expits need this, and it is their costly part.
        of_events = (np.minimum(log_odds, 0) - shared) @ events
        return cast(
            Real,
            self._multisets(log_shape) + of_events - np.exp(log_shape) * ((np.maximum(log_odds, 0) + shared) @ units),
        )

    def _one_by_one(self, u: Array, log_shape: Array) -> Real:
        log_odds, seen = np.add.outer(u - log_shape, np.log(self.sizes)), self.values > 0
        shape = np.exp(log_shape)
        of_events = LogitBeta(self.values[seen], shape[..., None]).log_density(log_odds[..., seen])
        of_none = shape * (special.log_expit(-log_odds[..., ~seen]) @ self.weights[~seen])
        return np.asarray((of_events - np.log(self.values[seen])) @ self.weights[seen] + of_none)


class PoissonModel(CountModel[PoissonUnits]):
    def log_density(self, u: Array, v: Array) -> Array:
        log_spread_prior = log_half_normal(np.exp(v), self.half_normal) + v if self.half_normal else log_tau_prior(v)
        return np.asarray(log_spread_prior + self._log_mean_prior(u, v) + self.units.log_likelihood(u, -2 * v))

    def _log_mean_prior(self, u: Array, v: Array) -> Real:
        if self.mean_prior:
            return self.mean_prior.linked.log_density(u)
        log_tau = np.log(self.half_normal) if self.half_normal else v
        distance = absolute(u + 2 * log_tau + np.log(self.units.average_size))  # This is |log z|.
        return cast(Real, -distance / 2 - np.log1p(np.exp(-distance)) - np.log(np.pi))

    def population(self, u: Real, v: Real) -> Gamma:
        return self.units.population(u, np.exp(v))

    def linked_population(self, u: Real, v: Real) -> LogGamma:
        return LogGamma(np.exp(-2 * v), u + 2 * v, ONE)

    def location_for(self, x: Array, v: Real) -> Real:
        # A gamma whose shape is under 1 falls steeply beyond τ² times its mean.
        return np.asarray(x - 2 * np.fmax(v, 0))

    @property
    def mean_moments(self) -> tuple[bool, bool]:
        # The likelihood falls only as m^(-units / τ²), and τ may be any size, so moments must come from the prior.
        shape = self.mean_prior.shape if isinstance(self.mean_prior, Gamma) else 0.5
        return bool(self.mean_prior), bool(shape + self.units.total > 1)
