from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from conjugate_api.distributions.gamma import InverseGamma
from conjugate_api.distributions.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.likelihoods.base import Estimate, Likelihood
from conjugate_api.likelihoods.gamma import Spread
from conjugate_api.numerics.elementwise import ONE, ZERO, Real, clip, where
from conjugate_api.numerics.saddle_point import LOG_ROOT_TWO_PI


def squares(n: Real, sum_of_squares: Real) -> Spread:
    """n normal deviations, as a likelihood for their variance."""
    return Spread(n, sum_of_squares / 2, ONE / 2)


def pooled_mean(mu: Real, kappa: Real, mean: Real, n: Real) -> Real:
    """Steps from whichever side is worth more, so that the other's size costs no digits."""
    total, gap = kappa + n, mean - mu
    return where(n > kappa, mean - gap * (kappa / total), mu + gap * (n / total))


@dataclass
class NormalSample(Likelihood[NormalInverseGamma]):
    """n normal values of unknown mean and variance."""

    n: Real
    mean: Real
    sum_of_squares: Real  # about their own mean

    def _disagreement(self, prior: NormalInverseGamma) -> Real:
        """What the gap between the two means adds to the variance's scale."""
        gap = self.mean - prior.mu
        return where(prior.kappa * self.n > 0, prior.kappa / (prior.kappa + self.n) * self.n * gap * gap / 2, ZERO)

    def update(self, prior: NormalInverseGamma) -> NormalInverseGamma:
        variance = prior.variance.gaining(self.n / 2, self.sum_of_squares / 2 + self._disagreement(prior))
        return NormalInverseGamma(pooled_mean(prior.mu, prior.kappa, self.mean, self.n), prior.kappa + self.n, variance)

    def weighted(self, weight: Real) -> Self:
        return replace(self, n=weight * self.n, sum_of_squares=weight * self.sum_of_squares)

    def log_evidence(self, prior: NormalInverseGamma) -> Real:
        extra, variance = self._disagreement(prior), prior.variance
        within = squares(self.n, self.sum_of_squares).log_evidence_of(variance.gaining(0, extra))
        return within - variance.shape * np.log1p(extra / variance.scale) - 0.5 * np.log1p(self.n / prior.kappa)

    @property
    def log_peak(self) -> Real:
        return squares(self.n, self.sum_of_squares).log_peak - self.n * LOG_ROOT_TWO_PI

    @property
    def size(self) -> Real:
        return self.n

    def prior_size(self, prior: NormalInverseGamma) -> Real:
        return prior.kappa

    def named_prior(self, name: str) -> NormalInverseGamma:
        return NormalInverseGamma(ZERO, ZERO, InverseGamma(-ONE / 2, ZERO))

    def estimates(self, prior: NormalInverseGamma, posterior: NormalInverseGamma) -> Iterable[Estimate]:
        yield Estimate(self.mean, prior.variance.mean / self.n, prior.mean, posterior.mean)
        yield from squares(clip(self.n - 1, 0, np.inf), self.sum_of_squares).estimates(
            prior.variance, posterior.variance
        )
