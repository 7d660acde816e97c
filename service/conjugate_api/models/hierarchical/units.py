"""A tally of units, and what each kind of unit must say about its population."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from conjugate_api.distributions.base import Conjugate, Params
from conjugate_api.distributions.mixtures.array_mixture import TwoParameter
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.models.hierarchical.posterior import PopulationPosterior
from conjugate_api.numerics.elementwise import Array, Indices, Mask, Real


def distinct(values: Array, sizes: Array) -> tuple[Array, Array, Indices]:
    """The different pairs of a value and a size, in ascending order, and the index among them of each pair given."""
    (firsts, first), (seconds, second) = np.unique(values, return_inverse=True), np.unique(sizes, return_inverse=True)
    pairs, index = np.unique(first * seconds.size + second, return_inverse=True)
    return firsts[pairs // max(seconds.size, 1)], seconds[pairs % max(seconds.size, 1)], index


def has_data(sizes: Array) -> Mask:
    """A unit with no trials, no exposure or an infinite standard error says nothing."""
    return (sizes > 0) & (sizes < np.inf)


@dataclass(frozen=True)
class Units(ABC):
    """Each distinct unit once, in ascending order, so that the order in which data came cannot move a digit."""

    values: Array  # These are successes, events or estimates.
    sizes: Array  # These are trials, exposures or standard errors.
    weights: Array  # This is how many such units there are, after any discount.

    fields: ClassVar[tuple[str, str]]  # A request calls the values and the sizes by these names.
    conjugate: ClassVar[type[TwoParameter]]  # The population is a distribution of this kind.
    needs: ClassVar[str] = "at least one unit"  # This is the least data that make the reference posterior proper.

    @classmethod
    def tally(cls, values: Array, sizes: Array, weights: Array) -> Self:
        seen = has_data(sizes) & (weights > 0)
        *pairs, index = distinct(values[seen] + 0.0, sizes[seen])  # Adding 0 turns -0 into 0.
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

    @abstractmethod
    def posterior(self, mean_prior: Conjugate | None, half_normal: float | None) -> PopulationPosterior:
        """The posterior of the population, where a part of the prior that is None is as in the reference prior."""

    @abstractmethod
    def make_proper(self, *, mean_is_stated: bool, spread_is_stated: bool) -> bool:
        """Whether the posterior is proper, given which parts have a proper prior of the caller's own."""

    @staticmethod
    @abstractmethod
    def plain(values: Real, sizes: Real) -> ScalarLikelihood[Any]:
        """Each unit's likelihood for its own parameter."""

    @staticmethod
    @abstractmethod
    def columns(rows: Any) -> tuple[Real, Real]:
        """The values and the sizes that `plain` would turn into this likelihood."""

    @staticmethod
    @abstractmethod
    def population(u: Real, tau: Real) -> TwoParameter:
        """The population whose linked mean is u, and in which the linked parameter has an sd of about τ."""

    @staticmethod
    @abstractmethod
    def standard_error(u: Real, sizes: Real) -> Real:
        """Roughly, the sd of the linked estimate from a unit of this size, if its linked parameter is u."""

    def pooled_surprise(self, mean_prior: Conjugate) -> Real:
        """A least value for the surprise at the mean, where the reference posterior alone would overstate it."""
        return 0.0
