"""An arm of a study, and what its result must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from conjugate_api import limits
from conjugate_api.analysis.many_differences import Posteriors
from conjugate_api.distributions.base import Conjugate
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.errors import require
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import Array, Real

Truths: TypeAlias = tuple[float, float] | None  # of X and of Y; None averages over today's beliefs
TIE = 1e-10  # a probability this near the required one, in relative terms, meets it


def weighted_parts(belief: Conjugate) -> list[tuple[Real, Any]]:
    return belief.parts if isinstance(belief, Mixture) else [(1.0, belief)]


@dataclass(frozen=True)
class Arm(ABC):
    """Today's belief, and how much more data is to come."""

    belief: Conjugate
    size: float

    @abstractmethod
    def likelihood(self, results: Real) -> ScalarLikelihood[Any]: ...

    @cached_property
    def _stacked(self) -> tuple[Array, Conjugate]:
        """The log weights and the components, each as one column, so that a mixture updates in one step."""
        weights, components = zip(*weighted_parts(self.belief), strict=True)
        params = np.array([list(component.params.values()) for component in components])
        return np.log(weights)[:, None], type(components[0])(*params.T[..., None])

    def posteriors(self, results: Array) -> Posteriors:
        (log_weights, priors), likelihood = self._stacked, self.likelihood(results)
        updated = likelihood.update_one(priors)
        params = np.empty((2, len(log_weights), results.size))
        params[0], params[1] = updated.params.values()
        weights = np.ones_like(params[0])
        if len(log_weights) > 1:
            logs = log_weights + likelihood.log_evidence_from(priors, updated)
            weights = np.exp(logs - logs.max(axis=0))
        return Posteriors(type(priors), weights / weights.sum(axis=0), params)

    @cached_property
    def least_worth(self) -> float:
        """Of its components, in the unit of `size`."""
        return float(np.min(self.likelihood(0.0).size_of(self._stacked[1])))


@dataclass(frozen=True)
class GapRule:
    """Criteria on X - Y, where X is the arm whose cutoffs are sought.

    A result of X is high enough when it leaves enough of the posterior above a threshold. A rule about low values wants
    the other results, and a tie counts toward whichever side is wanted.
    """

    criteria: list[tuple[float, float]]  # a threshold, and the probability that is required on its wanted side
    wants_high: bool

    def mirrored(self) -> "GapRule":
        """The same rule, with the arms swapped."""
        return GapRule([(-gap, probability) for gap, probability in self.criteria], not self.wants_high)

    @property
    def levels(self) -> list[tuple[float, float]]:
        """Each threshold, with the probability above it that is high enough."""
        eased = [(gap, p - TIE * min(p, 1 - p)) for gap, p in self.criteria]
        return [(gap, p if self.wants_high else 1 - p) for gap, p in eased]


def strictest(cutoffs: list[Array], wants_high: bool) -> Array:
    """Of one cutoff for each criterion."""
    return np.asarray((np.max if wants_high else np.min)(cutoffs, axis=0))


class Budget:
    """Counts work in about microseconds, since how much a design needs is known only as it is solved."""

    def __init__(self) -> None:
        self.left: float = limits.TWO_ARM_WORK

    def spend(self, work: Real) -> None:
        self.left -= float(work)
        require(
            self.left >= 0,
            "would take too long: use fewer or smaller sizes, fewer true_values, or fewer mixture components",
        )
