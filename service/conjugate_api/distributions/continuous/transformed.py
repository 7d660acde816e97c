"""Distributions that are defined by their linked form."""

from functools import cached_property

import numpy as np

from conjugate_api.distributions.base import Distribution, Support
from conjugate_api.distributions.links import LOG
from conjugate_api.numerics.elementwise import INFINITY, Mask, Real, Tails, absolute, clip, where
from conjugate_api.numerics.integration.quadrature import Breakpoints


class Unlinked(Distribution):
    """`link.inverse` of a distribution on the real line: by default its exponential, with no moments."""

    link = LOG
    support: Support = (0.0, np.inf)

    def __init__(self, linked: Distribution) -> None:
        self._linked = linked

    @property
    def linked(self) -> Distribution:
        return self._linked

    @property
    def proper(self) -> Mask:
        return self.linked.proper

    def tails(self, x: Real) -> Tails:
        return self.linked.tails(self.link.forward(x))

    def inverse(self, below: Real, above: Real) -> Real:
        return self.link.inverse(self.linked.inverse(below, above))

    def log_density(self, x: Real) -> Real:
        u = clip(self.link.forward(x), -700, np.inf)  # the end of the support takes the height just inside it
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
    """Its log has a power-law tail. So it has no moments, and is given no mode or highest-density region."""

    def turning_points(self) -> None:
        return None


class LogStudentT(LogPowerTailed):
    """p(x) = t(log x) / x, which has a pole at 0 as well as a peak."""


class Affine(Distribution):
    """p(x) = base((x - shift) / stretch) / stretch, for a linked base and a positive stretch."""

    def __init__(self, base: Distribution, shift: Real, stretch: Real = 1.0) -> None:
        self.base, self.shift, self.stretch = base, shift, stretch
        self.support = (shift + stretch * base.support[0], np.inf)

    @property
    def proper(self) -> Mask:
        return self.base.proper & (absolute(self.shift) < np.inf) & (self.stretch > 0)

    def tails(self, x: Real) -> Tails:
        return self.base.tails((x - self.shift) / self.stretch)

    def inverse(self, below: Real, above: Real) -> Real:
        return self.shift + self.stretch * self.base.inverse(below, above)

    def log_density(self, x: Real) -> Real:
        return self.base.log_density((x - self.shift) / self.stretch) - np.log(self.stretch)

    def score(self, x: Real) -> Real:
        return self.base.score((x - self.shift) / self.stretch) / self.stretch

    @cached_property
    def breakpoints(self) -> Breakpoints:
        return [(self.shift + self.stretch * np.array(points)).tolist() for points in self.base.breakpoints]

    def shifted(self, by: Real) -> "Affine":
        return Affine(self.base, self.shift + by, self.stretch)

    @property
    def mean(self) -> Real:
        return self.shift + self.stretch * self.base.mean

    @property
    def sd(self) -> Real:
        return self.stretch * self.base.sd


def product_sd(first: Distribution, second: Distribution) -> Real:
    """Of the product of two independent positive quantities."""
    one, other = first.sd / first.mean, second.sd / second.mean
    spread = first.mean * second.mean * np.sqrt(one**2 + other**2 + (one * other) ** 2)
    return where(spread == spread, spread, INFINITY)
