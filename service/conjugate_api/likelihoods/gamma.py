"""One rule for every likelihood of the form rate^count · exp(-rate · total)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import special

from conjugate_api.distributions.gamma import Gamma, InverseGamma
from conjugate_api.distributions.mixture import per_component
from conjugate_api.errors import require
from conjugate_api.likelihoods.base import Estimate, ScalarLikelihood
from conjugate_api.numerics.elementwise import NAN, ONE, ZERO, Real, clip, where
from conjugate_api.numerics.saddle_point import deviance


@dataclass
class GammaKernel(ScalarLikelihood[Any]):
    n: Real
    total: Real
    shape: Real = ONE  # what each of the n observations adds to the count

    @property
    def count(self) -> Real:
        return self.n * self.shape

    @property
    def has_data(self) -> Any:
        return (self.n > 0) | (self.total > 0)

    def update_one(self, prior: Any) -> Any:
        return prior.gaining(self.count, self.total)

    def weighted(self, weight: Real) -> Self:
        return replace(self, n=weight * self.n, total=weight * self.total)

    def log_relative(self, parameter: Real) -> Real:
        # With a total of 0 the likelihood has no greatest value, and is left as it is.
        return where(
            self.total > 0, -deviance(self.count, parameter * self.total), special.xlogy(self.count, parameter)
        )

    @property
    def log_peak(self) -> Real:
        return where(self.total > 0, special.rel_entr(self.count, self.total) - self.count, ZERO)

    @property
    def best_fit(self) -> Real:
        return self.count / self.total


class Poisson(GammaKernel):
    """n events in a fixed total exposure."""

    @property
    def size(self) -> Real:
        return self.total

    def size_of(self, prior: Gamma) -> Real:
        return prior.rate

    def local_size_of(self, prior: Gamma) -> Real:
        # A shape of 1 has no curvature, and below 1 the ratio diverges.
        return NAN if prior.shape < 1 else prior.rate * (prior.shape > 1)

    def information(self, u: Real) -> Real:
        return np.exp(u)

    def named_prior(self, name: str) -> Gamma:
        return Gamma(ONE / 2, ZERO)

    def prior_worth(self, mean: Real, size: Real) -> Gamma:
        return Gamma(mean * size, size)

    def estimates(self, prior: Any, posterior: Any) -> Iterable[Estimate]:
        yield Estimate(self.best_fit, prior.mean / self.total, prior, posterior)


class Waiting(GammaKernel):
    """The total of n gamma values of known shape, as a likelihood for their rate."""

    power = -ONE  # the power of the parameter that is the values' scale

    @property
    def size(self) -> Real:
        return self.n

    def size_of(self, prior: Any) -> Real:
        return prior.shape / self.shape

    def information(self, u: Real) -> Real:
        return self.shape

    def named_prior(self, name: str) -> Any:
        return Gamma(ZERO, ZERO)

    def prior_worth(self, mean: Real, size: Real) -> Gamma:
        require(np.all(self.shape > 0), "needs data.known_shape, to say what one observation is worth", "sample_size")
        return Gamma(size * self.shape, size * self.shape / mean)

    def estimates(self, prior: Any, posterior: Any) -> Iterable[Estimate]:
        before, after = (per_component(belief, lambda part: part.raised(self.power)) for belief in (prior, posterior))
        # With no event yet, the total only says that the first lifetime is at least this long.
        count = where(self.n > 0, self.count, ONE)
        scale = clip(self.total / count, where(self.n > 0, ZERO, before.mean), np.inf)
        yield Estimate(scale, (before.variance + before.mean**2) / count, before, after)


class Spread(Waiting):
    """The same, as a likelihood for their scale, such as a variance."""

    power = ONE

    def log_relative(self, parameter: Real) -> Real:
        return super().log_relative(1 / parameter)

    @property
    def best_fit(self) -> Real:
        return self.total / self.count

    def named_prior(self, name: str) -> Any:
        return InverseGamma(ZERO, ZERO)
