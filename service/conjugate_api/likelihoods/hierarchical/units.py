"""What the three kinds of unit share: a tally, and the terms in which their population is described.

A population has a linked mean u and a dispersion ω. Near 0, ω is the spread itself, and every figure is a smooth
function of ω².
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, cast

import numpy as np

from conjugate_api.distributions.base import Conjugate, Params
from conjugate_api.distributions.links import LOG, Link
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import Array, Indices, Mask, Real
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI


def distinct(values: Array, sizes: Array) -> tuple[Array, Array, Indices]:
    """The different pairs, in ascending order, and which of them each pair is."""
    (firsts, first), (seconds, second) = np.unique(values, return_inverse=True), np.unique(sizes, return_inverse=True)
    pairs, index = np.unique(first * seconds.size + second, return_inverse=True)
    return firsts[pairs // max(seconds.size, 1)], seconds[pairs % max(seconds.size, 1)], index


@dataclass(frozen=True)
class Units(ABC):
    """Each distinct unit once, in order, so that the order in which data came cannot move a digit."""

    values: Array  # successes, events or estimates
    sizes: Array  # trials, exposures or standard errors
    weights: Array  # how many such units there are, after any discount

    fields: ClassVar[tuple[str, str]]  # what a request calls the values and the sizes
    link: ClassVar[Link]
    spread_link: ClassVar[Link] = LOG
    reference_mean: ClassVar[Conjugate]
    needs: ClassVar[str] = ""  # the least data that make the reference posterior proper

    @classmethod
    def tally(cls, values: Array, sizes: Array, weights: Array) -> Self:
        seen = (sizes > 0) & (sizes < np.inf) & (weights > 0)
        *pairs, index = distinct(values[seen] + 0.0, sizes[seen])
        return cls(pairs[0], pairs[1], np.bincount(index, weights[seen]).astype(float))

    def __add__(self, other: Self) -> Self:
        if not self.values.size:
            return other
        pairs = (self.values, other.values), (self.sizes, other.sizes), (self.weights, other.weights)
        return self.tally(*map(np.concatenate, pairs))

    def scaled(self, weight: Real) -> Self:
        return replace(self, weights=self.weights * weight)

    @classmethod
    def possible(cls, values: Array, sizes: Array) -> tuple[Mask, str, str]:
        """Which units could have been seen, the rule that the others break, and the field at fault."""
        return True, "", ""

    @property
    def count(self) -> float:
        return float(self.weights.sum())

    @property
    def params(self) -> Params:
        return dict(zip((*self.fields, "weights"), (self.values, self.sizes, self.weights), strict=True))

    @staticmethod
    @abstractmethod
    def plain(values: Real, sizes: Real) -> ScalarLikelihood[Any]:
        """Each unit's likelihood for its own parameter."""

    @staticmethod
    @abstractmethod
    def columns(rows: Any) -> tuple[Real, Real]:
        """The values and sizes in such a likelihood."""

    @staticmethod
    @abstractmethod
    def conjugate(u: Real, dispersion: Real) -> Conjugate:
        """The population."""

    @staticmethod
    @abstractmethod
    def matching(mean: Real, sd: Real) -> Conjugate:
        """The conjugate distribution with these moments."""

    @staticmethod
    def skewness(mean: Real, sd: Real) -> Real:
        """Of that conjugate."""
        return 0.0

    @staticmethod
    def width(u: Real) -> Real:
        """The sd of a unit's linked parameter over the dispersion, where that is small."""
        return 1.0 + 0 * u

    @staticmethod
    def dispersion(linked_spread: Real) -> Real:
        return np.exp(linked_spread)

    @staticmethod
    def linked_spread(dispersion: Real) -> tuple[Real, Real]:
        """With its slope in the dispersion."""
        return np.log(dispersion), 1 / dispersion

    @classmethod
    def log_spread_prior(cls, linked_spread: Real, half_normal: float | None) -> Real:
        spread, log_jacobian = cls.spread_link.inverse(linked_spread), cls.spread_link.log_jacobian(linked_spread)
        if half_normal is None:
            return cls.log_reference(spread) + log_jacobian
        return cast(Real, np.log(2 / half_normal) - LOG_ROOT_TWO_PI - 0.5 * (spread / half_normal) ** 2 + log_jacobian)

    @staticmethod
    def log_reference(spread: Real) -> Real:
        """The reference prior's log density, up to a constant."""
        return 0.0

    @abstractmethod
    def spread_moments(self, mean_is_proper: bool) -> float:
        """Under its reference prior, the spread's moments exist below this order. At 0 or less it is improper."""

    def pooled_surprise(self, mean_prior: Conjugate) -> Real:
        """A least value for the surprise at the mean, where the reference posterior alone would overstate it."""
        return 0.0

    @property
    def makes_mean_proper(self) -> bool:
        """Whether these units make a flat prior on the linked mean proper."""
        return self.count > 0
