"""One rule for every likelihood of the form rate^count · exp(-rate · total)."""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy import special

from conjugate_api.distributions.continuous.gamma import Gamma, InverseGamma
from conjugate_api.errors import require
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import NAN, ONE, ZERO, Mask, Real, absolute, where
from conjugate_api.numerics.special import incomplete_beta
from conjugate_api.numerics.special.saddle_point import deviance, log_beta_peak, log_fit, log_gamma_peak

G = TypeVar("G", Gamma, InverseGamma)


@dataclass
class GammaKernel(ScalarLikelihood[G]):
    n: Real
    total: Real
    shape: Real = ONE  # what each of the n observations adds to the count

    @property
    def count(self) -> Real:
        return self.n * self.shape

    @property
    def has_data(self) -> Mask:
        return (self.n > 0) | (self.total > 0)

    def update_one(self, prior: G) -> G:
        return prior.plus(self.count, self.total)

    def __add__(self, other: Self) -> Self:
        worth = where(other.shape / self.shape > 0, other.shape / self.shape, ONE)  # a shape that was not sent is NaN
        return replace(self, n=self.n + other.n * worth, total=self.total + other.total)

    def scaled(self, weight: Real) -> Self:
        return replace(self, n=weight * self.n, total=weight * self.total)

    def log_relative(self, parameter: Real) -> Real:
        # With a total of 0 the likelihood has no greatest value, and is left as it is.
        return where(
            self.total > 0, -deviance(self.count, parameter * self.total), special.xlogy(self.count, parameter)
        )

    def log_evidence_from(self, prior: G, posterior: G) -> Real:
        # At the posterior's centre no large terms cancel, and the two deviances need only their logarithms.
        count, shape, rate = self.count, posterior.shape, posterior.rate
        excess = count * (prior.rate / rate) - prior.shape * (self.total / rate)
        total = where(self.total > 0, self.total, count / np.e)  # which gives `log_relative` its form for no total
        fits = log_fit(prior.shape, excess, shape, prior.rate, rate) + log_fit(count, -excess, shape, total, rate)
        return log_gamma_peak(prior.shape) - log_gamma_peak(shape) + fits

    @property
    def log_peak(self) -> Real:
        return where(self.total > 0, special.rel_entr(self.count, self.total) - self.count, ZERO)

    @property
    def has_peak(self) -> Mask:
        return (self.total > 0) | (self.n == 0)

    @property
    def best_fit(self) -> Real:
        return self.count / self.total

    def _shares(self, prior: G) -> tuple[Real, Real]:
        """total / (total + rate), which for a given count is Beta(count, shape), and its complement."""
        return 1 / (1 + prior.rate / self.total), 1 / (1 + self.total / prior.rate)

    def leaves_improper(self, prior: G) -> Mask:
        return (prior.shape <= NEARLY_IMPROPER) & ((self.n == 0) | (self.total == 0))

    def shift_to(self, posterior: G) -> Real:
        # Under a prior with a shape from 0 to 1 and a rate near 0, the fitted count lies between shape - 1 and shape.
        fitted = self.count * (posterior.rate / self.total)
        return (absolute(fitted - posterior.shape + 0.5) - 0.5) / posterior.shape**0.5


class Poisson(GammaKernel[Gamma]):
    """n events in a fixed total exposure."""

    @property
    def size(self) -> Real:
        return self.total

    def size_of(self, prior: Gamma) -> Real:
        return prior.rate

    def local_size_of(self, prior: Gamma) -> Real:
        # A shape of 1 has no curvature, and below 1 the ratio diverges.
        return NAN if prior.shape < 1 else where(prior.shape > 1, prior.rate, ZERO)

    def information(self, u: Real) -> Real:
        return np.exp(u)

    def named_prior(self, name: str) -> Gamma:
        return Gamma(ONE / 2, ZERO)

    def prior_worth(self, mean: Real, size: Real) -> Gamma:
        return Gamma(mean * size, size)

    def predictive_tails(self, prior: Gamma) -> tuple[Real, Real]:
        # There are at least n events just when the n-th comes within the exposure.
        count, shape, shares = self.n + 1e-30, prior.shape, self._shares(prior)  # a beta needs shapes above 0
        at_least, fewer = incomplete_beta.tails(count, shape, *shares)
        exactly = np.exp(log_beta_peak(count, shape) + incomplete_beta.log_kernel(count, shape, *shares)) / count
        return fewer + exactly, at_least


class GammaTotal(GammaKernel[G]):
    """The total of n gamma values of known shape."""

    @property
    def size(self) -> Real:
        return self.n

    def size_of(self, prior: G) -> Real:
        return prior.shape / self.shape

    def information(self, u: Real) -> Real:
        return self.shape

    def predictive_tails(self, prior: G) -> tuple[Real, Real]:
        # With no event yet, the total only says that the first lifetime is at least this long.
        at_most, at_least = incomplete_beta.tails(where(self.n > 0, self.count, ONE), prior.shape, *self._shares(prior))
        return where(self.n > 0, at_most, ONE), at_least


class GammaRate(GammaTotal[Gamma]):
    """As a likelihood for the values' rate."""

    def named_prior(self, name: str) -> Gamma:
        return Gamma(ZERO, ZERO)

    def prior_worth(self, mean: Real, size: Real) -> Gamma:
        require(np.all(self.shape > 0), "needs data.known_shape, to say what one observation is worth", "sample_size")
        return Gamma(size * self.shape, size * self.shape / mean)


class GammaScale(GammaTotal[InverseGamma]):
    """As a likelihood for the values' scale, such as a variance."""

    def log_relative(self, parameter: Real) -> Real:
        return super().log_relative(1 / parameter)

    @property
    def best_fit(self) -> Real:
        return self.total / self.count

    def named_prior(self, name: str) -> InverseGamma:
        return InverseGamma(ZERO, ZERO)
