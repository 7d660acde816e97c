from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.joint.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.conflict import PriorCheck, two_sided
from conjugate_api.likelihoods.gamma import GammaScale
from conjugate_api.numerics.elementwise import ONE, ZERO, Mask, Real, absolute, clip, every, where
from conjugate_api.numerics.groups import pooled_mean
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI

# Within these bounds on n and on the prior's log normaliser, the textbook ratio of normalisers is good to 2e-11,
# and takes a third less time than the saddle-point form.
FEW, MODERATE = 200, 5e4


def squares(n: Real, sum_of_squares: Real) -> GammaScale:
    """n normal deviations, as a likelihood for their variance."""
    return GammaScale(n, sum_of_squares / 2, ONE / 2)


def location_check(estimate: Real, predictive: StudentT, posterior: StudentT) -> PriorCheck:
    shift = absolute(posterior.location - estimate) / posterior.scale
    return PriorCheck(shift, lambda _: two_sided(*predictive.tails(estimate)))


def variance_check(spread: GammaScale, prior: InverseGamma) -> PriorCheck:
    # Two or three equal values come from rounding, and do not say that the variance is 0.
    shift = where((spread.total > 0) | (spread.n > 2), spread.shift_to(spread.update_one(prior)), ZERO)
    return PriorCheck(shift, lambda _: spread.surprise(prior))


def _log_normaliser(kappa: Real, shape: Real, scale: Real) -> Real:
    return special.gammaln(shape) - shape * np.log(scale) - 0.5 * np.log(kappa)


@dataclass
class NormalSample(Likelihood[NormalInverseGamma]):
    """n normal values of unknown mean and variance."""

    n: Real
    mean: Real
    sum_of_squares: Real  # about their own mean

    def _between(self, mu: Real, kappa: Real) -> Real:
        """What the gap to another mean, worth kappa values, adds to the sum of squares."""
        gap = self.mean - mu
        return gap / (ONE / kappa + ONE / self.n) * gap

    def __add__(self, other: Self) -> Self:
        sum_of_squares = self.sum_of_squares + other.sum_of_squares + self._between(other.mean, other.n)
        return type(self)(self.n + other.n, pooled_mean(self.mean, self.n, other.mean, other.n), sum_of_squares)

    def update(self, prior: NormalInverseGamma) -> NormalInverseGamma:
        variance = prior.variance.plus(self.n / 2, self.sum_of_squares / 2 + self._between(prior.mu, prior.kappa) / 2)
        return NormalInverseGamma(pooled_mean(prior.mu, prior.kappa, self.mean, self.n), prior.kappa + self.n, variance)

    def scaled(self, weight: Real) -> Self:
        return replace(self, n=weight * self.n, sum_of_squares=weight * self.sum_of_squares)

    def log_evidence(self, prior: NormalInverseGamma) -> Real:
        extra, variance = self._between(prior.mu, prior.kappa) / 2, prior.variance
        spread, shape, scale = squares(self.n, self.sum_of_squares), variance.shape, variance.scale
        if every(self.n < FEW) and every(shape * (10 + absolute(np.log(scale))) < MODERATE):
            after = _log_normaliser(prior.kappa + self.n, shape + spread.count, scale + spread.total + extra)
            return after - _log_normaliser(prior.kappa, shape, scale) - spread.log_peak
        within = spread.log_evidence_of(variance.plus(0, extra))
        return within - shape * np.log1p(extra / scale) - 0.5 * np.log1p(self.n / prior.kappa)

    @property
    def log_peak(self) -> Real:
        return squares(self.n, self.sum_of_squares).log_peak - self.n * LOG_ROOT_TWO_PI

    @property
    def has_peak(self) -> Mask:
        return self.sum_of_squares > 0

    @property
    def size(self) -> Real:
        return self.n

    def prior_size(self, prior: NormalInverseGamma) -> Real:
        return prior.kappa

    def named_prior(self, name: str) -> NormalInverseGamma:
        return NormalInverseGamma(ZERO, ZERO, InverseGamma(-ONE / 2, ZERO))

    def prior_checks(self, prior: NormalInverseGamma, posterior: NormalInverseGamma) -> list[PriorCheck]:
        if not every(prior.proper):
            return []
        spread = squares(clip(self.n - 1, 0, np.inf), self.sum_of_squares)
        return [
            location_check(self.mean, prior.mean_of_next(self.n), posterior.mean),
            variance_check(spread, prior.variance),
        ]

    def prior_decides(self, prior: NormalInverseGamma, posterior: NormalInverseGamma) -> Mask:
        return squares(self.n, self.sum_of_squares).leaves_improper(prior.variance)

    def surprise_if_proper(self, prior: NormalInverseGamma) -> Real:
        return two_sided(*prior.mean_of_next(self.n).tails(self.mean))
