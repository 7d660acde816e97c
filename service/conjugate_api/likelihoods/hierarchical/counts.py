"""Units that are counts: successes from a beta population, and events from a gamma one."""

from abc import abstractmethod
from functools import cached_property
from typing import cast

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate, Distribution
from conjugate_api.distributions.continuous.beta import Beta, LogitBeta
from conjugate_api.distributions.continuous.gamma import Gamma, LogGamma
from conjugate_api.distributions.links import LOG, LOGIT
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import Poisson
from conjugate_api.likelihoods.hierarchical.units import Units
from conjugate_api.numerics.condense import condense
from conjugate_api.numerics.elementwise import ONE, ZERO, Array, Mask, Real, branch, clip
from conjugate_api.numerics.special.incomplete_beta import log_kernel, split_logit
from conjugate_api.numerics.special.saddle_point import log_beta_peak
from conjugate_api.numerics.time_limit import check_time

_CHUNK = 16_384  # numbers at a time, so that the temporaries stay in the processor's cache
_FEW = 60  # distinct units. Up to here, each by itself costs no more than the condensed sums
# Past this total the condensed sums, which cancel, may be rounded by 1e-6. So more units are then taken one by one.
_HUGE_TOTAL, _FEW_HUGE = 1e8, 1_000
_LEAST_DISPERSION = 1e-11  # no count can tell less from none, and a greater shape would be lost in rounding
_SMALL = 1e4  # below this a log-gamma is rounded by under 1e-10, so its differences need no care


def _log_multisets(shape: Real, count: Real) -> Real:
    """log(Γ(shape + count) / (Γ(shape) · count!)), for a count above 0, with no large terms that cancel."""
    return (
        log_beta_peak(shape, count) + shape * np.log1p(count / shape) + count * np.log1p(shape / count) - np.log(count)
    )


class CountUnits(Units):
    def log_likelihood(self, u: Array, dispersion: Array) -> Array:
        """The log probability of all the counts, at points whose two coordinates broadcast."""
        u, dispersion = np.broadcast_arrays(u, np.fmax(dispersion, _LEAST_DISPERSION))
        n = self.values.size
        one_by_one = n <= _FEW or (n <= _FEW_HUGE and self.total > _HUGE_TOTAL)
        logs, step = np.zeros(u.size), _CHUNK // (max(n, 1) if one_by_one else 100)
        for start in range(0, u.size * (n > 0), step):
            check_time()
            some = (each.flat[start : start + step][:, None] for each in (u, dispersion))
            logs[start : start + step] = (
                self.each_log_probability(*some) @ self.weights if one_by_one else self._summed(*some)
            )
        return logs.reshape(u.shape)

    @abstractmethod
    def each_log_probability(self, u: Real, dispersion: Real) -> Array: ...

    @abstractmethod
    def _summed(self, u: Array, dispersion: Array) -> Real:
        """The same total, from condensed sums."""

    @property
    @abstractmethod
    def total(self) -> float:
        """Of the counts in the likelihood."""

    @property
    @abstractmethod
    def pooled(self) -> Real:
        """Roughly, the linked mean."""

    @abstractmethod
    def mean_moments(self, prior: Conjugate) -> tuple[bool, bool]:
        """Whether the mean has its moments, and whether its reciprocal has a mean."""

    def pooled_surprise(self, mean_prior: Conjugate) -> Real:
        """As if the units were alike. It allows for the steps between small counts."""
        return self.plain(self.weights @ self.values, self.weights @ self.sizes).surprise(cast(Gamma, mean_prior))

    @classmethod
    def linked_conjugate(cls, u: Real, dispersion: Real) -> Distribution:
        return cls.conjugate(u, dispersion).linked

    @property
    def with_events(self) -> float:
        return float(self.weights @ (self.values > 0))

    def _condensed(self, counts: Array) -> tuple[Array, ...]:
        return condense(counts[counts > 0], self.weights[counts > 0])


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
        success, failure = split_logit(u)
        return Beta(clip(success / dispersion**2, 1e-140, 1e140), clip(failure / dispersion**2, 1e-140, 1e140))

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

    @cached_property
    def pooled(self) -> Real:
        return np.log((self.weights @ self.values + 0.5) / (self.weights @ (self.sizes - self.values) + 0.5))

    def each_log_probability(self, u: Real, dispersion: Real) -> Array:
        population, successes, failures = self.conjugate(u, dispersion), self.values, self.sizes - self.values
        a, b = np.asarray(population.alpha), np.asarray(population.beta)
        logs, small = np.empty((a.size, successes.size)), (a + b).ravel() + self.sizes.max() < _SMALL
        if small.any():
            after = special.gammaln(a[small] + successes) + special.gammaln(b[small] + failures)
            before = special.betaln(a[small], b[small]) + special.gammaln((a + b)[small] + self.sizes)
            logs[small] = after - before - self._rows.log_peak
        if not small.all():  # likelihood · prior / posterior, at the posterior's mean
            a, b = a[~small], b[~small]
            x, y = (a + successes) / (a + b + self.sizes), (b + failures) / (a + b + self.sizes)
            peaks = log_beta_peak(a, b) - log_beta_peak(a + successes, b + failures)
            logs[~small] = peaks + log_kernel(a, b, x, y) + log_kernel(successes, failures, x, y)
        return np.asarray(logs + self._log_peaks)

    @cached_property
    def _rows(self) -> Binomial:
        return self.plain(self.values, self.sizes)

    @cached_property
    def _log_peaks(self) -> Real:
        return self._rows.log_total_peak

    @cached_property
    def _sums(self) -> list[tuple[Array, ...]]:
        return [self._condensed(counts) for counts in (self.values, self.sizes - self.values, self.sizes)]

    def _summed(self, u: Array, dispersion: Array) -> Real:
        population = self.conjugate(u, dispersion)
        shapes = population.alpha, population.beta, population.alpha + population.beta
        successes, failures, trials = (
            _log_multisets(shape, counts) @ weights for shape, (counts, weights) in zip(shapes, self._sums, strict=True)
        )
        return successes + failures - trials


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

    def pooled_surprise(self, mean_prior: Conjugate) -> Real:
        """As if the units were alike. It allows for the steps between small counts."""
        return self.plain(self.weights @ self.values, self.weights @ self.sizes).surprise(cast(Gamma, mean_prior))

    @classmethod
    def linked_conjugate(cls, u: Real, dispersion: Real) -> Distribution:
        return LogGamma(dispersion**-2, u + 2 * np.log(dispersion), ONE)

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
    def pins_mean(self) -> bool:
        return self.with_events > 0

    def mean_moments(self, prior: Conjugate) -> tuple[bool, bool]:
        # The likelihood falls only as mean^(-units / spread²), and the spread may be any size.
        assert isinstance(prior, Gamma)
        return bool(prior.proper), bool(prior.shape + self.total > 1)

    @cached_property
    def total(self) -> float:
        return float(self.weights @ self.values)

    @cached_property
    def pooled(self) -> Real:
        return np.log((self.total + 0.5) / (self.weights @ self.sizes))

    def each_log_probability(self, u: Real, dispersion: Real) -> Array:
        def of_events(count: Real, shape: Real, log_odds: Real) -> Real:
            return LogitBeta(count, shape).log_density(log_odds) - np.log(count)

        def of_none(_: Real, shape: Real, log_odds: Real) -> Real:
            return shape * special.log_expit(-log_odds)

        log_odds = u + 2 * np.log(dispersion) + np.log(self.sizes)
        seen = np.broadcast_to(self.values > 0, np.shape(log_odds))
        return np.asarray(branch(seen, of_events, of_none, self.values, dispersion**-2, log_odds))

    @cached_property
    def _sums(self) -> tuple[Array, ...]:
        return *self._condensed(self.values), *condense(self.sizes, self.weights, self.weights * self.values)

    def _summed(self, u: Array, dispersion: Array) -> Real:
        counts, weights, exposures, units, events = self._sums
        shape, log_odds = dispersion**-2, u + 2 * np.log(dispersion) + np.log(exposures)
        waiting = shape[:, 0] * (special.log_expit(-log_odds) @ units)
        return cast(Real, _log_multisets(shape, counts) @ weights + special.log_expit(log_odds) @ events + waiting)
