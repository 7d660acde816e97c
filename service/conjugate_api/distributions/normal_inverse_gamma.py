from typing import Any

import numpy as np

from conjugate_api.distributions.base import Belief, is_scale
from conjugate_api.distributions.gamma import InverseGamma
from conjugate_api.distributions.student_t import StudentT
from conjugate_api.numerics.elementwise import Real


def scale_mixed_normal(variance: InverseGamma, location: Real, factor: Real) -> StudentT:
    """A normal whose sd is factor · sqrt(variance), averaged over that variance."""
    return StudentT(2 * variance.shape, location, factor * np.sqrt(variance.scale / variance.shape))


class NormalInverseGamma(Belief):
    """The variance is inverse-gamma. Given it, the mean is normal about `mu` with that variance over `kappa`."""

    name = "normal-inverse-gamma"

    def __init__(self, mu: Real, kappa: Real, variance: InverseGamma) -> None:
        self.mu, self.kappa, self.variance = mu, kappa, variance

    @property
    def params(self) -> dict[str, Any]:
        return {"mu": self.mu, "kappa": self.kappa, **self.variance.params}

    @property
    def proper(self) -> Any:
        return (self.kappa > 0) & self.variance.proper

    @property
    def in_range(self) -> Any:
        return (abs(self.mu) < np.inf) & is_scale(self.kappa) & self.variance.in_range

    @property
    def mean(self) -> StudentT:
        return scale_mixed_normal(self.variance, self.mu, self.kappa**-0.5)

    def mean_of_next(self, n: Real) -> StudentT:
        return scale_mixed_normal(self.variance, self.mu, np.sqrt(1 / self.kappa + 1 / n))

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Real, Real]:
        """Means and variances."""
        variances = self.variance.draw(rng, n)
        return self.mu + np.sqrt(variances / self.kappa) * rng.standard_normal(n), variances
