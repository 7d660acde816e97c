"""An arm of a study, and what its result must do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Conjugate
from conjugate_api.distributions.mixtures.array_mixture import ArrayMixture, TwoParameter
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.errors import require
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import Array, Indices, Real

Pair: TypeAlias = tuple[float, float]  # the true values of X and of Y
Truths: TypeAlias = Pair | None  # None averages over today's beliefs
# Each is a threshold, and the probability that is required on its wanted side, which may differ from look to look.
Criteria: TypeAlias = list[tuple[float, Real]]
TIE = 1e-10  # a probability this near the required one, in relative terms, meets it


def weighted_parts(belief: Conjugate) -> Sequence[tuple[Real, Any]]:
    return belief.parts if isinstance(belief, Mixture) else [(1.0, belief)]


@dataclass(frozen=True)
class Arm(ABC):
    """Today's belief, and how much more data is to come: one size, or a column with one for each look.

    Its result is a count or a mean, and its total is that count or the values' sum.
    """

    belief: Conjugate
    size: Real

    whole: ClassVar[bool]  # whether the result is a count
    least: ClassVar[float]  # the least total

    @property
    @abstractmethod
    def most(self) -> Real:
        """The greatest total."""

    @abstractmethod
    def likelihood(self, results: Real) -> ScalarLikelihood[Any]: ...

    @abstractmethod
    def moments(self, truth: float) -> tuple[Array, Array]:
        """The total's mean and sd."""

    @abstractmethod
    def log_masses(self, totals: Array, truth: float) -> Real:
        """The totals' log probabilities, or log densities."""

    def standard_error(self, truth: float) -> float:
        """Of the estimate from one size. A count's is taken to be at least one event."""
        return max(float(self.moments(truth)[1]), self.whole) / float(self.size)

    def has_few_counts(self, truth: float) -> bool:
        """Whether a study with several looks can afford to follow each count."""
        return False

    def total(self, results: Real) -> Real:
        return results

    def result(self, totals: Real) -> Real:
        return totals

    def resized(self, size: Real) -> Self:
        return replace(self, size=size)

    def at(self, looks: Indices | int) -> Self:
        """With its size at each of these looks. One size serves them all."""
        return self.resized(np.take(self.size, looks)) if np.ndim(self.size) else self

    @cached_property
    def _stacked(self) -> tuple[Array, TwoParameter]:
        """The log weights and the components, each as one column, so that a mixture updates in one step."""
        weights, components = zip(*weighted_parts(self.belief), strict=True)
        params = np.array([list(component.params.values()) for component in components])
        return np.log(weights)[:, None], type(components[0])(*params.T[..., None])

    def posteriors(self, results: Array) -> ArrayMixture:
        (log_weights, priors), likelihood = self._stacked, self.likelihood(results)
        updated = likelihood.update_one(priors)
        params = np.empty((2, len(log_weights), results.size))
        params[0], params[1] = updated.params.values()
        weights = np.ones_like(params[0])
        if len(log_weights) > 1:
            logs = log_weights + likelihood.log_evidence_from(priors, updated)
            weights = np.exp(logs - logs.max(axis=0))
        return ArrayMixture(type(priors), weights / weights.sum(axis=0), params)

    @cached_property
    def worths(self) -> Array:
        """What each component of the belief is worth, in the unit of `size`."""
        return np.asarray(self.likelihood(0.0).size_of(self._stacked[1]))


@dataclass(frozen=True)
class GapRule:
    """Criteria on X - Y, where X is the arm whose cutoffs are sought.

    A result of X is high enough when it leaves enough of the posterior above a threshold. A rule about low values wants
    the other results, and a tie counts toward whichever side is wanted.
    """

    criteria: Criteria
    wants_high: bool

    def at(self, looks: Indices | int) -> "GapRule":
        return GapRule([(gap, np.take(p, looks) if np.ndim(p) else p) for gap, p in self.criteria], self.wants_high)

    def mirrored(self) -> "GapRule":
        """The same rule, with the arms swapped."""
        return GapRule([(-gap, probability) for gap, probability in self.criteria], not self.wants_high)

    @property
    def levels(self) -> Criteria:
        """Each threshold, with the probability above it that is high enough."""
        eased = [(gap, p - TIE * np.minimum(p, 1 - p)) for gap, p in self.criteria]
        return [(gap, p if self.wants_high else 1 - p) for gap, p in eased]


def strictest(cutoffs: list[Array], wants_high: bool) -> Array:
    """Of one cutoff for each criterion."""
    return np.asarray((np.max if wants_high else np.min)(cutoffs, axis=0))


class Budget:
    """Counts work in about microseconds, since how much a design needs is known only as it is solved."""

    def __init__(self, times_limit: float = 1) -> None:
        self.left = times_limit * limits.STUDY_WORK

    def spend(self, work: Real) -> None:
        self.left -= float(work)
        require(
            self.left >= 0,
            "would take too long: use fewer or smaller sizes, fewer true_values, or fewer mixture components",
        )
