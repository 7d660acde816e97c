from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import INFINITY, ONE, ZERO, Mask, Real, absolute, where
from conjugate_api.numerics.groups import pooled_mean


@dataclass
class Gaussian(ScalarLikelihood[Normal]):
    """The mean of n normal values of known sd."""

    n: Real
    mean: Real
    sd: Real

    @property
    def standard_error(self) -> Real:
        return self.sd / self.n**0.5

    def update_one(self, prior: Normal) -> Normal:
        # Step from whichever side is the more precise, so that neither an infinite nor a huge sd costs digits.
        error = self.standard_error
        prior_leads = prior.sd <= error
        mean, sd = where(prior_leads, prior.mean, self.mean), where(prior_leads, prior.sd, error)
        odds = (sd / where(prior_leads, error, prior.sd)) ** 2
        other = where(prior_leads, self.mean, prior.mean)
        return Normal(mean + (other - mean) * (odds / (1 + odds)), sd / (1 + odds) ** 0.5)

    def __add__(self, other: Self) -> Self:
        n = where(other.n > 0, other.n * (self.sd / other.sd) ** 2, ZERO)  # as many values of this sd
        return replace(self, n=self.n + n, mean=pooled_mean(self.mean, self.n, other.mean, n))

    def scaled(self, weight: Real) -> Self:
        return replace(self, n=weight * self.n)

    def log_relative(self, parameter: Real) -> Real:
        return -0.5 * ((parameter - self.mean) / self.standard_error) ** 2

    def log_evidence_from(self, prior: Normal, posterior: Normal) -> Real:
        # The closed form needs no posterior mean, whose rounding would show when the values are far from zero.
        widening = np.hypot(1, prior.sd / self.standard_error)
        return self.log_relative(prior.mean) / widening / widening - np.log(widening)

    @property
    def has_peak(self) -> Mask:
        return True

    @property
    def best_fit(self) -> Real:
        return self.mean

    @property
    def size(self) -> Real:
        return self.n

    def size_of(self, prior: Normal) -> Real:
        return (self.sd / prior.sd) ** 2

    def information(self, u: Real) -> Real:
        return ONE / self.sd**2

    def named_prior(self, name: str) -> Normal:
        return Normal(ZERO, INFINITY)

    def predictive_tails(self, prior: Normal) -> tuple[Real, Real]:
        return Normal(prior.mean, np.hypot(prior.sd, self.standard_error)).tails(self.mean)

    def shift_to(self, posterior: Normal) -> Real:
        return absolute(posterior.mean - self.mean) / posterior.sd
