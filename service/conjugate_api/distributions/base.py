"""What every operation may ask of a distribution."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Self, TypeAlias

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.links import IDENTITY, Link
from conjugate_api.errors import Refusal
from conjugate_api.numerics.elementwise import NAN, Array, Mask, Real, Tails, absolute
from conjugate_api.numerics.integration.quadrature import Breakpoints

Tree: TypeAlias = "Real | str | Sequence[Tree] | Mapping[str, Tree]"  # JSON, where a list of numbers may be an array
Support: TypeAlias = tuple[Real, Real]
Params: TypeAlias = Mapping[str, Tree]


class Belief(ABC):
    """A conjugate distribution over all of a family's parameters: a prior or a posterior."""

    name: str

    @property
    @abstractmethod
    def params(self) -> Params:
        """The parameters, spelt as a request's `prior`. Callers store these, so the spelling never changes."""

    @property
    @abstractmethod
    def proper(self) -> Mask:
        """Whether it integrates to 1."""

    @property
    @abstractmethod
    def in_range(self) -> Mask:
        """Whether a request could send these parameters back as a prior."""

    def faded(self, keep: Real, toward: Self) -> "Belief":
        """The belief proportional to self^keep · toward^(1 - keep), for a `keep` above 0."""
        raise Refusal("is not possible with this kind of belief, whose powers are not conjugate")

    @property
    def label(self) -> str:
        """How a legend or a sentence names it."""
        numbers = (f"{key} {brief(value)}" for key, value in self.params.items() if isinstance(value, float))
        return f"{self.name.capitalize()}({', '.join(numbers)})".removesuffix("()")


class Distribution(ABC):
    """The distribution of one number. Its parameters may be columns, which broadcast against any argument.

    A figure that does not exist is NaN, and one that diverges or overflows is infinite.
    """

    discrete = False
    most_ranked = 2_000_000  # counts, for a highest-density region
    link: Link = IDENTITY
    support: Support = (-np.inf, np.inf)

    @abstractmethod
    def tails(self, x: Real) -> Tails:
        """P(X ≤ x) and P(X > x), each to full relative accuracy."""

    @abstractmethod
    def inverse(self, below: Real, above: Real) -> Real:
        """The point with these tails, which sum to 1."""

    @abstractmethod
    def log_density(self, x: Real) -> Real:
        """For counts, the log probability."""

    @property
    @abstractmethod
    def mean(self) -> Real: ...

    @property
    @abstractmethod
    def sd(self) -> Real: ...

    @property
    def variance(self) -> Real:
        return self.sd**2

    @property
    def mode(self) -> Real:
        return NAN

    @property
    def proper(self) -> Mask:
        """False for an improper prior, and where a known constant is missing (NaN)."""
        return True

    @property
    def linked(self) -> "Distribution":
        """The distribution of `link.forward(X)`. With a shape of 0.001, half of X lies below the smallest double."""
        return self

    def linked_bulk_log_density(self, u: Array) -> Real:
        """For sums on an even grid, where the density need only be right to about 1e-13 of its peak."""
        return self.linked.log_density(u)

    @property
    def reciprocal_mean(self) -> Real:
        """The mean of 1 / X, for a positive quantity."""
        return NAN

    def score(self, x: Real) -> Real:
        """The slope of the log density, kept finite. Only a linked distribution needs this and the next three."""
        raise NotImplementedError

    @property
    def breakpoints(self) -> Breakpoints:
        raise NotImplementedError

    @property
    def jumps(self) -> list[Real]:
        """Where a linked density is not continuous."""
        return [self.support[0]] if self.support[0] > -np.inf else []

    def shifted(self, by: Real) -> "Distribution":
        raise NotImplementedError

    def turning_points(self) -> list[float] | None:
        """Where the density turns, as ascending linked values. None if it has no highest-density region."""
        mode = self.mode
        return [float(self.link.forward(mode))] if self.support[0] < mode < self.support[1] else []

    @property
    def flat(self) -> bool:
        return False

    @property
    def without_flat_parts(self) -> "Distribution":
        """A density that ranks all points as this one does, without any flat floor to round its low parts away."""
        return self

    def quantile(self, p: Real) -> Real:
        return self.inverse(p, 1 - p)

    def interval(self, level: float) -> tuple[Real, Real]:
        tail = (1 - level) / 2
        return self.inverse(tail, 1 - tail), self.inverse(1 - tail, tail)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        p = rng.random(n) + 2.0**-54  # never 0
        return np.asarray(self.quantile(p))


class Conjugate(Belief, Distribution):
    """A belief about one parameter."""


def blend(keep: Real, own: Real, toward: Real) -> Real:
    """A natural parameter of a faded belief."""
    return keep * own + (1 - keep) * toward


def brief(value: Real) -> str:
    """Six digits, but a large count in full."""
    return f"{value:.0f}" if 1e5 <= absolute(value) < 1e13 else f"{value:.6g}"


def is_shape(value: Real) -> Mask:
    return (value >= limits.SMALLEST_SHAPE) & (value <= limits.LARGEST_SHAPE)


def is_scale(value: Real) -> Mask:
    return (value > 0) & (value < np.inf)
