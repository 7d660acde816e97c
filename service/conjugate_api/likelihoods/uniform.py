from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from conjugate_api.distributions.continuous.pareto import Pareto, TwoSidedExponential
from conjugate_api.distributions.links import log_ratio
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import ONE, ZERO, Mask, Real, absolute, where


@dataclass
class Maximum(ScalarLikelihood[Pareto]):
    """bound^-n, for a bound at or above the largest of n uniform values."""

    n: Real
    maximum: Real

    def update_one(self, prior: Pareto) -> Pareto:
        return Pareto(np.maximum(prior.minimum, self.maximum), prior.shape + self.n)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.n + other.n, np.maximum(self.maximum, other.maximum))

    def scaled(self, weight: Real) -> Self:
        return replace(self, n=weight * self.n)

    @property
    def _reference(self) -> Real:
        """With only zeros the likelihood has no greatest value, and is left as it is."""
        return where(self.maximum > 0, self.maximum, ONE)

    def log_relative(self, parameter: Real) -> Real:
        return where(parameter < self.maximum, -np.inf, -self.n * log_ratio(parameter, self._reference))

    def log_evidence_from(self, prior: Pareto, posterior: Pareto) -> Real:
        bound = posterior.minimum
        return self.log_relative(bound) - prior.shape * log_ratio(bound, prior.minimum) - np.log1p(self.n / prior.shape)

    @property
    def log_peak(self) -> Real:
        return -self.n * np.log(self._reference)

    @property
    def has_peak(self) -> Mask:
        return self.maximum > 0

    @property
    def best_fit(self) -> Real:
        return self.maximum

    @property
    def size(self) -> Real:
        return self.n

    def size_of(self, prior: Pareto) -> Real:
        return prior.shape

    def named_prior(self, name: str) -> Pareto:
        return Pareto(ZERO, ZERO)

    def predictive_tails(self, prior: Pareto) -> tuple[Real, Real]:
        # On the log scale, the bound is an exponential step above the minimum, and the maximum is one below the bound.
        return TwoSidedExponential(prior.shape / self.n).tails(self.n * log_ratio(self.maximum, prior.minimum))

    def leaves_improper(self, prior: Pareto) -> Mask:
        return (prior.shape <= NEARLY_IMPROPER) & (self.maximum == 0)

    def shift_to(self, posterior: Pareto) -> Real:
        # On the log scale, the posterior's mean and sd are 1 / shape above its minimum.
        return absolute(1 + posterior.shape * (log_ratio(posterior.minimum, self.maximum) - 1 / self.n))
