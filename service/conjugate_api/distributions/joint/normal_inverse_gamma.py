from collections.abc import Callable
from typing import Self

import numpy as np

from conjugate_api.distributions.base import Belief, Distribution, Params, is_scale
from conjugate_api.distributions.by_row import by_row
from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.numerics.elementwise import ZERO, Array, Mask, Real, absolute, where
from conjugate_api.numerics.groups import pooled_mean


def scale_mixed_normal(variance: InverseGamma, location: Real, factor: Real) -> StudentT:
    """A normal whose sd is factor · sqrt(variance), averaged over that variance."""
    return StudentT(2 * variance.shape, location, factor * np.sqrt(variance.scale / variance.shape))


class NormalInverseGamma(Belief):
    """p(m, v) = normal(m; mu, v / kappa) · inverse-gamma(v), for a mean m and a variance v."""

    name = "normal-inverse-gamma"

    def __init__(self, mu: Real, kappa: Real, variance: InverseGamma) -> None:
        self.mu, self.kappa, self.variance = mu, kappa, variance

    def faded(self, keep: Real, toward: Self) -> "NormalInverseGamma":
        own, other, gap = keep * self.kappa, (1 - keep) * toward.kappa, toward.mu - self.mu
        between = where(own * other > 0, own / (own + other) * other * gap * gap, ZERO)
        variance = self.variance.faded(keep, toward.variance).plus(0, between / 2)
        return NormalInverseGamma(pooled_mean(self.mu, own, toward.mu, other), own + other, variance)

    @property
    def params(self) -> Params:
        return {"mu": self.mu, "kappa": self.kappa, **self.variance.params}

    @property
    def proper(self) -> Mask:
        return (self.kappa > 0) & self.variance.proper

    @property
    def in_range(self) -> Mask:
        return (absolute(self.mu) < np.inf) & is_scale(self.kappa) & self.variance.in_range

    @property
    def mean(self) -> StudentT:
        return scale_mixed_normal(self.variance, self.mu, 1 / self.kappa**0.5)

    def mean_of_next(self, n: Real) -> StudentT:
        return scale_mixed_normal(self.variance, self.mu, np.sqrt(1 / self.kappa + 1 / n))

    def by_row(self, quantity: Callable[["NormalInverseGamma"], Distribution]) -> Distribution:
        def of_row(mu: Real, kappa: Real, shape: Real, scale: Real) -> Distribution:
            return quantity(NormalInverseGamma(mu, kappa, InverseGamma(shape, scale)))

        return by_row(of_row, self.mu, self.kappa, self.variance.shape, self.variance.scale)

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Joint draws of the mean and the variance."""
        variances = self.variance.draw(rng, n)
        return self.mu + np.sqrt(variances / self.kappa) * rng.standard_normal(n), variances
