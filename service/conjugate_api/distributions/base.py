"""What every operation may ask of a distribution."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Self, TypeAlias

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.links import IDENTITY, Link
from conjugate_api.distributions.univariate import Linked, Univariate
from conjugate_api.errors import Refusal
from conjugate_api.numerics.elementwise import INFINITY, NAN, Array, Mask, Real, absolute

Tree: TypeAlias = "Real | str | Sequence[Tree] | Mapping[str, Tree]"  # JSON, where a list of numbers may be an array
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


class Distribution(Univariate):
    """The distribution of a quantity that an answer describes.

    A figure that does not exist is NaN, and one that diverges or overflows is infinite.
    """

    discrete = False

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
    def reciprocal_mean(self) -> Real:
        """The mean of 1 / X, for a positive quantity."""
        return NAN

    @property
    def expm1_moments(self) -> tuple[Real, Real]:
        """The mean and sd of e^X - 1, for a log ratio. They diverge unless the upper tail is light."""
        return INFINITY, INFINITY

    @property
    def flat(self) -> bool:
        return False


class Continuous(Distribution):
    """A distribution with a smooth density, which can be ranked, contrasted and drawn."""

    link: Link = IDENTITY

    @property
    @abstractmethod
    def linked(self) -> Linked:
        """The distribution of `link.forward(X)`."""

    def linked_bulk_log_density(self, u: Array) -> Real:
        """The linked log density, for sums on an even grid, where it need only be right to 1e-13 of its peak."""
        return self.linked.log_density(u)

    def turning_points(self) -> list[float] | None:
        """The linked values, in ascending order, at which the density turns. None means that it has no `hdi`."""
        mode = self.mode
        return [float(self.link.forward(mode))] if self.support[0] < mode < self.support[1] else []

    @property
    def without_flat_parts(self) -> "Continuous":
        """A density that ranks all points as this one does, less any flat component, which would swamp low parts."""
        return self


class Conjugate(Belief, Continuous):
    """A belief about one parameter."""


def blend(keep: Real, own: Real, toward: Real) -> Real:
    """A natural parameter of a faded belief."""
    return keep * own + (1 - keep) * toward


def brief(value: Real) -> str:
    """A number to six digits, or a large count in full."""
    return f"{value:.0f}" if 1e5 <= absolute(value) < 1e13 else f"{value:.6g}"


def is_shape(value: Real) -> Mask:
    return (value >= limits.SMALLEST_SHAPE) & (value <= limits.LARGEST_SHAPE)


def is_scale(value: Real) -> Mask:
    return (value > 0) & (value < np.inf)
