"""The distribution of one number, and the form of it that quadrature and root finding work on.

A quantity such as a probability or a rate is *linked* to the whole real line by a logit or a log. On that scale no mass
is lost to underflow: with a shape of 0.001, half of a gamma variable lies below the smallest double, but its log does
not.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TypeAlias

import numpy as np

from conjugate_api.numerics.elementwise import Array, Flags, Mask, Real, Tails, absolute, take
from conjugate_api.numerics.integration.quadrature import Breakpoints

Support: TypeAlias = tuple[Real, Real]


class Univariate(ABC):
    """Tails, quantiles and a density. The parameters may be columns, which broadcast against any argument."""

    support: Support = (-np.inf, np.inf)

    @abstractmethod
    def tails(self, x: Real) -> Tails:
        """P(X ≤ x) and P(X > x), each to full relative accuracy."""

    @abstractmethod
    def inverse(self, below: Real, above: Real) -> Real:
        """The point that has these two tails, which sum to 1."""

    @abstractmethod
    def log_density(self, x: Real) -> Real:
        """The log of the density or, for counts, of the probability."""

    @property
    def proper(self) -> Mask:
        """False for an improper prior, and where a known constant is missing (NaN)."""
        return True

    def quantile(self, p: Real) -> Real:
        return self.inverse(p, 1 - p)

    def interval(self, level: float) -> tuple[Real, Real]:
        tail = (1 - level) / 2
        return self.inverse(tail, 1 - tail), self.inverse(1 - tail, tail)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        p = rng.random(n) + 2.0**-54  # The offset keeps p above 0.
        return np.asarray(self.quantile(p))


class Linked(Univariate):
    """A continuous distribution on the linked scale. Its figures guide the numerics, and are never reported."""

    @abstractmethod
    def score(self, x: Real) -> Real:
        """The slope of the log density, kept finite."""

    @property
    @abstractmethod
    def breakpoints(self) -> Breakpoints:
        """Points that divide the density into stretches on which it is smooth."""

    @property
    @abstractmethod
    def rough_mean(self) -> Real:
        """The mean, or a figure near it, at which a search can start."""

    @property
    @abstractmethod
    def rough_sd(self) -> Real:
        """The sd, or a figure near it. It is infinite where a tail falls as a low power."""

    @abstractmethod
    def take(self, rows: Flags) -> "Linked":
        """The same distribution, with only these rows of any parameter that is a column."""

    @property
    def jumps(self) -> list[Real]:
        """The points at which the density is not continuous."""
        return [self.support[0]] if self.support[0] > -np.inf else []

    def shifted(self, by: Real) -> "Linked":
        return Affine(self, by)

    def log_density_table(self, x: Array) -> Array:
        """For parameters that are flat columns: a table with a row for each x, and a column for each distribution."""
        return np.asarray(self.log_density(x[:, None]))


class Affine(Linked):
    """p(x) = base((x - shift) / stretch) / stretch, for a positive stretch."""

    def __init__(self, base: Linked, shift: Real, stretch: Real = 1.0) -> None:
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

    @property
    def rough_mean(self) -> Real:
        return self.shift + self.stretch * self.base.rough_mean

    @property
    def rough_sd(self) -> Real:
        return self.stretch * self.base.rough_sd

    def take(self, rows: Flags) -> "Affine":
        return Affine(self.base.take(rows), take(self.shift, rows), take(self.stretch, rows))

    def shifted(self, by: Real) -> "Affine":
        return Affine(self.base, self.shift + by, self.stretch)
