"""Units that are counts: successes from a beta population, and events from a gamma one."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import cast

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate, Distribution
from conjugate_api.distributions.continuous.beta import Beta, LogitBeta
from conjugate_api.distributions.continuous.gamma import Gamma, LogGamma
from conjugate_api.distributions.links import LOG, LOGIT
from conjugate_api.distributions.mixtures.node_mixture import log_sum, mixed_log_density
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import Poisson
from conjugate_api.likelihoods.hierarchical.units import Units
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.condense import condense
from conjugate_api.numerics.elementwise import ONE, ZERO, Array, Indices, Mask, Real, branch, clip
from conjugate_api.numerics.multisets import LogMultisets
from conjugate_api.numerics.peaks import LogDensities
from conjugate_api.numerics.special.incomplete_beta import log_kernel, split_logit
from conjugate_api.numerics.special.saddle_point import log_beta_peak, log_gamma_peak

_CONDENSED = 100  # about the most terms in a condensed sum
# The sums cancel terms as large as the lesser of the total count and the shapes' total. Past this they would be rounded
# by 1e-8, so up to that many distinct units are then taken one by one.
_HUGE, _MOST_ONE_BY_ONE = 2e7, 1_000
_WIDEST_RANGE = 600.0  # of linked means, whose exponentials must not overflow
_LEAST_DISPERSION = 1e-11  # no count can tell less from none, and a greater shape would be lost in rounding

Pair = tuple[Real, Real]


class CountUnits(Units):
    def log_likelihood(self, dispersion: Array) -> LogDensities:
        """At each of these dispersions, the log probability of all the counts as a function of the linked mean."""
        dispersion, n = np.fmax(dispersion, _LEAST_DISPERSION), self.values.size
        shape = dispersion**-2
        one_by_one = (np.fmin(self.total, self.count * shape) > _HUGE) & (n <= _MOST_ONE_BY_ONE)
        constants = np.where(one_by_one, 0, self._sum_free_of_mean(shape))
        terms = n if one_by_one.any() else min(n, _CONDENSED)

        def at_points(rows: Indices, u: Array) -> Real:
            return constants[rows] + branch(one_by_one[rows], self._one_by_one, self._sum, u, shape[rows])

        def logs(rows: Indices, u: Array) -> Array:
            u = u + np.zeros((rows.size, 1))
            return in_chunks(at_points, terms, rows.repeat(u.shape[1]), u.ravel()).reshape(u.shape)

        return logs

    @abstractmethod
    def _sum_free_of_mean(self, shape: Array) -> Real:
        """The terms of the log likelihood that depend on the shape alone, which is 1 / dispersion²."""

    @abstractmethod
    def _sum(self, u: Array, shape: Array) -> Real:
        """Its other terms."""

    @abstractmethod
    def _one_by_one(self, u: Array, shape: Array) -> Real:
        """The whole log likelihood, with no large terms that cancel."""

    @property
    @abstractmethod
    def total(self) -> float:
        """Of the counts in the likelihood."""

    @abstractmethod
    def rough_mean(self, dispersion: Array) -> Real:
        """Near the likeliest linked mean, at each dispersion."""

    @abstractmethod
    def mean_moments(self, prior: Conjugate) -> tuple[bool, bool]:
        """Whether the mean has its moments, and whether its reciprocal has a mean."""

    def pooled_surprise(self, mean_prior: Conjugate) -> Real:
        """As if the units were alike. It allows for the steps between small counts."""
        return self.plain(self.weights @ self.values, self.weights @ self.sizes).surprise(cast(Gamma, mean_prior))

    @classmethod
    def linked_conjugate(cls, u: Real, dispersion: Real) -> Distribution:
        return cls.conjugate(u, dispersion).linked

    @classmethod
    def mixed_log_density(cls, log_weights: Array, u: Array, dispersion: Array) -> Callable[[Array], Array]:
        """Of a linked parameter, in a mixture of these populations."""
        shape = dispersion**-2
        if shape.max() > _HUGE or np.ptp(u) > _WIDEST_RANGE:
            return mixed_log_density(log_weights, cls.linked_conjugate(u, dispersion))
        statistics, parameters, constants = cls._exponential_family(u, shape)
        coefficients = np.array([*parameters, constants + log_weights])
        return partial(
            in_chunks, lambda x: log_sum(np.array([*statistics(x), np.ones_like(x)]).T @ coefficients), u.size
        )

    @staticmethod
    @abstractmethod
    def _exponential_family(u: Array, shape: Array) -> tuple[Callable[[Array], Pair], Pair, Real]:
        """Each population's linked log density, as statistics(x) · parameters + a constant: a product of matrices."""

    @property
    def with_events(self) -> float:
        return float(self.weights @ (self.values > 0))


def _shapes(u: Real, size: Real) -> Pair:
    success, failure = split_logit(u)
    return clip(success * size, 1e-140, 1e140), clip(failure * size, 1e-140, 1e140)


class BinomialUnits(CountUnits):
    """The dispersion is 1 / √(alpha + beta), and the spread 1 / √(alpha + beta + 1)."""

    fields = ("successes", "trials")
    link = spread_link = LOGIT
    reference_mean = Beta(ONE, ONE)

    @classmethod
    def possible(cls, values: Array, sizes: Array) -> tuple[Mask, str, str]:
        return values <= sizes, "must not be more than trials, which counts the successes too", "successes"

    @staticmethod
    def plain(values: Real, sizes: Real) -> Binomial:
        return Binomial(values, sizes - values)

    @staticmethod
    def columns(rows: Binomial) -> tuple[Real, Real]:
        return rows.successes, rows.size

    @staticmethod
    def conjugate(u: Real, dispersion: Real) -> Beta:
        return Beta(*_shapes(u, dispersion**-2))

    @staticmethod
    def _exponential_family(u: Array, shape: Array) -> tuple[Callable[[Array], Pair], Pair, Real]:
        a, b = _shapes(u, shape)
        constants = log_beta_peak(a, b) + a * np.log1p(b / a) + b * np.log1p(a / b)
        return lambda x: (special.log_expit(x), special.log_expit(-x)), (a, b), constants

    @staticmethod
    def matching(mean: Real, sd: Real) -> Beta:
        size = mean * (1 - mean) / sd**2 - 1
        return Beta(mean * size, (1 - mean) * size)

    @staticmethod
    def skewness(mean: Real, sd: Real) -> Real:
        return 2 * (1 - 2 * mean) * sd / (mean * (1 - mean) + sd * sd)

    @staticmethod
    def width(u: Real) -> Real:
        return 2 * np.cosh(u / 2)

    @staticmethod
    def dispersion(linked_spread: Real) -> Real:
        spread, rest = split_logit(linked_spread)
        return spread / np.sqrt(rest * (1 + spread))

    @staticmethod
    def linked_spread(dispersion: Real) -> tuple[Real, Real]:
        return np.log(dispersion) + np.arcsinh(dispersion), 1 / dispersion + 1 / np.hypot(1, dispersion)

    def spread_moments(self, mean_is_proper: bool) -> float:
        return np.inf

    def mean_moments(self, prior: Conjugate) -> tuple[bool, bool]:
        assert isinstance(prior, Beta)
        return True, bool(prior.alpha + self.with_events > 1)

    @cached_property
    def total(self) -> float:
        return float(self.weights @ self.sizes)

    def rough_mean(self, dispersion: Array) -> Real:
        """The pooled log odds. In a very wide population, a unit says only whether it had any of each outcome."""
        counts = np.array([self.values, self.sizes - self.values])
        pooled, present = (np.log(np.divide(*(each @ self.weights + 0.5))) for each in (counts, counts > 0))
        return np.asarray(present + (pooled - present) / (1 + dispersion))

    @cached_property
    def _multisets(self) -> list[LogMultisets]:
        """Of the successes, the failures and the trials."""
        return [LogMultisets(counts, self.weights) for counts in (self.values, self.sizes - self.values, self.sizes)]

    def _sum_free_of_mean(self, shape: Array) -> Real:
        return -self._multisets[2](shape)

    def _sum(self, u: Array, shape: Array) -> Real:
        alpha, beta = _shapes(u, shape)
        return self._multisets[0](alpha) + self._multisets[1](beta)

    def _one_by_one(self, u: Array, shape: Array) -> Real:
        """Likelihood · prior / posterior, at the posterior's mean."""
        (a, b), successes, failures = _shapes(u[:, None], shape[:, None]), self.values, self.sizes - self.values
        x, y = (a + successes) / (a + b + self.sizes), (b + failures) / (a + b + self.sizes)
        peaks = log_beta_peak(a, b) - log_beta_peak(a + successes, b + failures) + self._log_peaks
        return np.asarray((peaks + log_kernel(a, b, x, y) + log_kernel(successes, failures, x, y)) @ self.weights)

    @cached_property
    def _log_peaks(self) -> Real:
        return self.plain(self.values, self.sizes).log_total_peak


class PoissonUnits(CountUnits):
    """The dispersion is the spread: 1 / √shape."""

    fields = ("values", "exposures")
    link = LOG
    reference_mean = Gamma(ZERO, ZERO)
    needs = "at least one event"

    @classmethod
    def possible(cls, values: Array, sizes: Array) -> tuple[Mask, str, str]:
        return (sizes > 0) | (values == 0), "must be above 0 where there are events", "exposures"

    @staticmethod
    def plain(values: Real, sizes: Real) -> Poisson:
        return Poisson(values, sizes)

    @staticmethod
    def columns(rows: Poisson) -> tuple[Real, Real]:
        return rows.n, rows.total

    @staticmethod
    def conjugate(u: Real, dispersion: Real) -> Gamma:
        return Gamma(dispersion**-2, np.exp(clip(-u - 2 * np.log(dispersion), -700, 700)))

    @classmethod
    def linked_conjugate(cls, u: Real, dispersion: Real) -> Distribution:
        return LogGamma(dispersion**-2, u + 2 * np.log(dispersion), ONE)

    @staticmethod
    def _exponential_family(u: Array, shape: Array) -> tuple[Callable[[Array], Pair], Pair, Real]:
        """Measured from the narrowest population, where the terms that cancel are largest."""
        origin = u[shape.argmax()]
        constants = log_gamma_peak(shape) + shape * (1 + origin - u)
        return lambda x: (x - origin, np.exp(np.fmin(x - origin, 700))), (shape, -shape * np.exp(origin - u)), constants

    @staticmethod
    def matching(mean: Real, sd: Real) -> Gamma:
        return Gamma((mean / sd) ** 2, mean / sd / sd)

    @staticmethod
    def skewness(mean: Real, sd: Real) -> Real:
        return 2 * sd / mean

    @staticmethod
    def log_reference(spread: Real) -> Real:
        return -2 * np.log(np.hypot(1, spread))

    def spread_moments(self, mean_is_proper: bool) -> float:
        # Each unit with events costs a factor of spread^-2, and a flat mean's long tail gives one of them back.
        return 2 * self.with_events + (1 if mean_is_proper else -1)

    @property
    def makes_mean_proper(self) -> bool:
        return self.with_events > 0

    def mean_moments(self, prior: Conjugate) -> tuple[bool, bool]:
        # The likelihood falls only as mean^(-units / spread²), and the spread may be any size.
        assert isinstance(prior, Gamma)
        return bool(prior.proper), bool(prior.shape + self.total > 1)

    @cached_property
    def total(self) -> float:
        return float(self.weights @ self.values)

    def rough_mean(self, dispersion: Array) -> Real:
        return np.log((self.total + 0.5) / (self.weights @ self.sizes))

    @cached_property
    def _multisets(self) -> LogMultisets:
        return LogMultisets(self.values, self.weights)

    @cached_property
    def _by_exposure(self) -> tuple[Array, Array, Array]:
        """Log exposures, with the units and the events at each."""
        exposures, units, events = condense(self.sizes, self.weights, self.weights * self.values)
        return np.log(exposures), units, events

    def _sum_free_of_mean(self, shape: Array) -> Real:
        return self._multisets(shape)

    def _sum(self, u: Array, shape: Array) -> Real:
        """Σ events · log expit(z) + shape · log expit(-z), at the log odds z. The two share their costly part."""
        log_exposures, units, events = self._by_exposure
        log_odds = np.add.outer(u - np.log(shape), log_exposures)
        shared = np.log1p(np.exp(-abs(log_odds)))
        of_events = (np.minimum(log_odds, 0) - shared) @ events
        return np.asarray(of_events - shape * ((np.maximum(log_odds, 0) + shared) @ units))

    def _one_by_one(self, u: Array, shape: Array) -> Real:
        log_odds, seen = np.add.outer(u - np.log(shape), np.log(self.sizes)), self.values > 0
        of_events = LogitBeta(self.values[seen], shape[:, None]).log_density(log_odds[:, seen])
        of_none = shape * (special.log_expit(-log_odds[:, ~seen]) @ self.weights[~seen])
        return np.asarray((of_events - np.log(self.values[seen])) @ self.weights[seen] + of_none)
