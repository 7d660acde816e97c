"""A tally of units, and what each kind of unit must say about its population."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Generic, Self, TypeAlias

import numpy as np
from typing_extensions import TypeVar

from conjugate_api import limits
from conjugate_api.distributions.base import Conjugate, Params
from conjugate_api.distributions.mixtures.array_mixture import TwoParameter
from conjugate_api.likelihoods.base import Caution
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.models.hierarchical.posterior import ConjugatePosterior, PopulationPosterior
from conjugate_api.numerics.elementwise import ONE, ZERO, Array, Indices, Mask, Real

P = TypeVar("P", bound=PopulationPosterior, default=PopulationPosterior, covariant=True)
Rule: TypeAlias = tuple[Mask, str, str]  # These are the units that keep it, what the others must do, and the field.


def distinct(*columns: Array) -> tuple[list[Array], Indices]:
    """The different rows of these columns, in ascending order, and the index among them of each row given."""
    index = np.unique(columns[0], return_inverse=True)[1]
    for column in columns[1:]:
        values, ranks = np.unique(column, return_inverse=True)
        index = np.unique(index * values.size + ranks, return_inverse=True)[1]
    rows = np.empty(index.max(initial=-1) + 1, np.intp)
    rows[index] = np.arange(index.size)
    return [column[rows] for column in columns], index


def has_data(sizes: Array) -> Mask:
    """A unit with no trials, no exposure or an infinite standard error says nothing."""
    return (sizes > 0) & (sizes < np.inf)


class Tally(ABC, Generic[P]):
    """Each distinct unit once, in ascending order, so that the order in which data came cannot move a digit."""

    fields: ClassVar[tuple[str, ...]]  # A request calls the columns by these names.
    mean_field: ClassVar[str] = "mean"  # A prior calls its part for the population's mean by this name.
    needs: ClassVar[str] = "at least one unit"  # This is the least data that make the reference posterior proper.
    reference_mean_is_flat: ClassVar[bool] = False  # If so, a flat prior is the reference under another name.
    most: ClassVar[int] = limits.ROWS  # This is the limit on distinct units.

    def __init__(self, *columns: Array) -> None:
        """There is a column for each field. The last holds how many such units there are, after any discount."""
        *self.data, self.weights = columns

    @classmethod
    def tally(cls, *columns: Array) -> Self:
        *data, weights = columns
        seen = cls.informative(*data) & (weights > 0)
        rows, index = distinct(*(column[seen] + 0.0 for column in data))  # Adding 0 turns -0 into 0.
        return cls(*rows, np.bincount(index, weights[seen]).astype(float))

    def __add__(self, other: Self) -> Self:
        if not self.weights.size:
            return other
        pairs = zip([*self.data, self.weights], [*other.data, other.weights], strict=True)
        return self.tally(*map(np.concatenate, pairs))

    def scaled(self, weight: Real) -> Self:
        return type(self)(*self.data, self.weights * weight)

    @classmethod
    def rules(cls, *data: Array) -> Iterable[Rule]:
        """What must hold of any unit that could have been seen."""
        return ()

    @classmethod
    @abstractmethod
    def informative(cls, *data: Array) -> Mask:
        """Which units have a likelihood that depends on their parameter. The others are left out."""

    @property
    def count(self) -> float:
        return float(self.weights.sum())

    @property
    def params(self) -> Params:
        return dict(zip((*self.fields, "weights"), (*self.data, self.weights), strict=True))

    @classmethod
    @abstractmethod
    def mean_likelihood(cls) -> ScalarLikelihood[Any]:
        """A likelihood whose conjugate is the kind of prior that the population's mean takes."""

    @abstractmethod
    def posterior(self, mean_prior: Conjugate | None, half_normal: float | None) -> P:
        """The posterior of the population, where a part of the prior that is None is as in the reference prior."""

    @abstractmethod
    def make_proper(self, *, mean_is_stated: bool, spread_is_stated: bool) -> bool:
        """Whether the posterior is proper, given which parts have a proper prior of the caller's own."""

    def pooled_surprise(self, mean_prior: Conjugate) -> Real:
        """A least value for the surprise at the mean, where the reference posterior alone would overstate it."""
        return 0.0

    def cautions(self, mean_prior: Conjugate | None) -> Iterable[tuple[Caution, Mask]]:
        """Reasons to doubt a posterior that holds these units, each with whether it applies."""
        return ()


class Units(Tally[ConjugatePosterior]):
    """Units that each have a value and a size, and whose population is conjugate to them."""

    conjugate: ClassVar[type[TwoParameter]]  # The population is a distribution of this kind.

    @property
    def values(self) -> Array:
        """Successes, events or estimates."""
        return self.data[0]

    @property
    def sizes(self) -> Array:
        """Trials, exposures or standard errors."""
        return self.data[1]

    @classmethod
    def informative(cls, *data: Array) -> Mask:
        return has_data(data[1])

    @classmethod
    def mean_likelihood(cls) -> ScalarLikelihood[Any]:
        return cls.plain(ZERO, ONE)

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
