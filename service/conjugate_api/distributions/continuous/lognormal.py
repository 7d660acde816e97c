import numpy as np

from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.continuous.transformed import Unlinked
from conjugate_api.numerics.elementwise import Real


class Lognormal(Unlinked):
    """p(x) = normal(log x) / x."""

    def __init__(self, normal: Normal) -> None:
        super().__init__(normal)
        self._log_median, self._variance = normal.mean, normal.sd**2

    @property
    def mean(self) -> Real:
        return np.exp(self._log_median + self._variance / 2)

    @property
    def sd(self) -> Real:
        return self.mean * np.sqrt(np.expm1(self._variance))

    @property
    def reciprocal_mean(self) -> Real:
        return np.exp(self._variance / 2 - self._log_median)

    @property
    def mode(self) -> Real:
        return np.exp(self._log_median - self._variance)
