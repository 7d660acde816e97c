"""Distributions that are defined by their linked form."""

import numpy as np

from conjugate_api.distributions.base import Continuous, Distribution
from conjugate_api.distributions.links import LOG
from conjugate_api.distributions.univariate import Linked, Support
from conjugate_api.numerics.elementwise import INFINITY, Mask, Real, Tails, clip, where


class Unlinked(Continuous):
    """The distribution of `link.inverse(U)`, for a linked U. By default that is e^U, and it has no moments."""

    link = LOG
    support: Support = (0.0, np.inf)

    def __init__(self, linked: Linked) -> None:
        self._linked = linked

    @property
    def linked(self) -> Linked:
        return self._linked

    @property
    def proper(self) -> Mask:
        return self.linked.proper

    def tails(self, x: Real) -> Tails:
        return self.linked.tails(self.link.forward(x))

    def inverse(self, below: Real, above: Real) -> Real:
        return self.link.inverse(self.linked.inverse(below, above))

    def log_density(self, x: Real) -> Real:
        u = clip(self.link.forward(x), -700, np.inf)  # The end of the support takes the height just inside it.
        height = self.linked.log_density(u) - self.link.log_jacobian(u)
        at_pole = (x == self.support[0]) & (self.linked.score(u) < self.link.log_jacobian_slope(u) - 1e-9)
        return where(x < self.support[0], -np.inf, where(at_pole, np.inf, height))

    @property
    def mean(self) -> Real:
        return INFINITY

    @property
    def sd(self) -> Real:
        return INFINITY

    @property
    def reciprocal_mean(self) -> Real:
        return INFINITY


class LogPowerTailed(Unlinked):
    """A variable whose log has a power-law tail. It has no moments, and is given no mode or highest-density region."""

    def turning_points(self) -> None:
        return None


class LogStudentT(LogPowerTailed):
    """p(x) = t(log x) / x, which has a pole at 0 as well as a peak."""


def product_sd(first: Distribution, second: Distribution) -> Real:
    """The sd of the product of two independent positive quantities."""
    one, other = first.sd / first.mean, second.sd / second.mean
    spread = first.mean * second.mean * np.sqrt(one**2 + other**2 + (one * other) ** 2)
    return where(spread == spread, spread, INFINITY)
