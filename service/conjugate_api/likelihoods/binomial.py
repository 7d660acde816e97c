from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.likelihoods.base import Estimate
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import NAN, ONE, Real
from conjugate_api.numerics.special.incomplete_beta import log_kernel, split_logit
from conjugate_api.numerics.special.saddle_point import log_poisson_peak


@dataclass
class Binomial(ScalarLikelihood[Beta]):
    """p^successes · (1 - p)^failures"""

    successes: Real
    failures: Real

    def update_one(self, prior: Beta) -> Beta:
        return Beta(prior.alpha + self.successes, prior.beta + self.failures)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.successes + other.successes, self.failures + other.failures)

    def scaled(self, weight: Real) -> Self:
        return type(self)(weight * self.successes, weight * self.failures)

    def log_relative(self, parameter: Real) -> Real:
        return log_kernel(self.successes, self.failures, parameter, 1 - parameter)

    @property
    def best_fit(self) -> Real:
        return self.successes / self.size

    @property
    def log_peak(self) -> Real:
        """The greatest log probability of one ordered sequence."""
        return special.rel_entr(self.successes, self.size) + special.rel_entr(self.failures, self.size)

    @property
    def log_total_peak(self) -> Real:
        """The same for the total, in any order."""
        return log_poisson_peak(self.successes) + log_poisson_peak(self.failures) - log_poisson_peak(self.size)

    @property
    def size(self) -> Real:
        return self.successes + self.failures

    def size_of(self, prior: Beta) -> Real:
        return prior.alpha + prior.beta

    def local_size_of(self, prior: Beta) -> Real:
        # Each shape's curvature is worth the other shape. A shape of 1 has none, and below 1 the ratio diverges.
        a, b = prior.alpha, prior.beta
        return NAN if min(a, b) < 1 else b * (a > 1) + a * (b > 1)

    def information(self, u: Real) -> Real:
        success, failure = split_logit(u)
        return success * failure

    def named_prior(self, name: str) -> Beta:
        return Beta(ONE, ONE) if name == "uniform" else Beta(ONE / 2, ONE / 2)

    def prior_worth(self, mean: Real, size: Real) -> Beta:
        return Beta(mean * size, (1 - mean) * size)

    def estimates(self, prior: Distribution, posterior: Distribution) -> Iterable[Estimate]:
        mean = prior.mean
        yield Estimate(self.best_fit, (mean * (1 - mean) - prior.variance) / self.size, prior, posterior)
