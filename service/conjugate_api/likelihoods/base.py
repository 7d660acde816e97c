from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import reduce
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from conjugate_api.distributions.base import Belief, Conjugate, Distribution
from conjugate_api.distributions.mixture import Mixture
from conjugate_api.distributions.survey import Sighting
from conjugate_api.numerics.elementwise import NAN, ZERO, Real, where

B = TypeVar("B", bound=Belief)
C = TypeVar("C", bound=Conjugate)


class Estimate(NamedTuple):
    """The data's own unbiased estimate of some quantity, to hold against the prior."""

    value: Real
    noise: Real  # its sampling variance, averaged over the prior
    prior: Distribution
    posterior: Distribution


class Likelihood(ABC, Generic[B]):
    @abstractmethod
    def update(self, prior: B) -> B: ...

    @abstractmethod
    def weighted(self, weight: Real) -> Self:
        """This likelihood, raised to a power."""

    @abstractmethod
    def log_evidence(self, prior: B) -> Real:
        """The log marginal likelihood, less a constant that is the same for every prior."""

    @property
    @abstractmethod
    def size(self) -> Real:
        """How much data this is."""

    @property
    def has_data(self) -> Any:
        return self.size > 0

    def prior_size(self, prior: B) -> Real:
        """How much data the prior is worth, in the unit of `size`."""
        return NAN

    def named_prior(self, name: str) -> B:
        raise NotImplementedError

    def estimates(self, prior: B, posterior: B) -> Iterable[Estimate]:
        return ()


class ScalarLikelihood(Likelihood[Any], Generic[C]):
    """A likelihood for one parameter. A subclass handles one conjugate prior, and mixtures follow from that."""

    @abstractmethod
    def log_relative(self, parameter: Real) -> Real:
        """The log likelihood, less its greatest value."""

    @property
    @abstractmethod
    def best_fit(self) -> Real:
        """The parameter with the greatest likelihood."""

    @abstractmethod
    def update_one(self, prior: C) -> C: ...

    @abstractmethod
    def size_of(self, prior: C) -> Real: ...

    def information(self, u: Real) -> Real:
        """The Fisher information in one unit of data about the linked parameter. NaN if there is none."""
        return NAN

    def local_size_of(self, prior: C) -> Real:
        """A mixture component's own expected local information ratio."""
        return self.size_of(prior)

    def log_evidence_of(self, prior: C) -> Real:
        return self.weigh(prior, self.update_one(prior))

    def weigh(self, prior: C, posterior: C) -> Real:
        """The log evidence, when the posterior is at hand."""
        # Likelihood · prior / posterior is the same at any point. In the posterior's bulk no large terms cancel.
        point = posterior.centre
        return self.log_relative(point) + prior.log_density(point) - posterior.log_density(point)

    def update(self, prior: C | Mixture) -> C | Mixture:
        return self._update_mixture(prior)[0] if isinstance(prior, Mixture) else self.update_one(prior)

    def log_evidence(self, prior: C | Mixture) -> Real:
        return self._update_mixture(prior)[1] if isinstance(prior, Mixture) else self.log_evidence_of(prior)

    def _update_mixture(self, prior: Mixture) -> tuple[Mixture, Real]:
        """The posterior and the log evidence."""
        posteriors = [self.update_one(component) for component in prior.components]
        evidences = map(self.weigh, prior.components, posteriors)
        terms = [np.log(weight) + evidence for weight, evidence in zip(prior.weights, evidences, strict=True)]
        top = reduce(np.maximum, terms)
        odds = [np.exp(term - top) for term in terms]
        total = sum(odds)
        return Mixture([each / total for each in odds], posteriors), top + np.log(total)

    def prior_size(self, prior: C | Mixture) -> Real:
        if not isinstance(prior, Mixture):
            return self.size_of(prior)
        if len(prior.parts) == 1:
            return self.size_of(prior.parts[0][1])
        return self._information_ratio(prior)

    def _information_ratio(self, prior: Mixture) -> Real:
        """Neuenschwander et al. (2020): the components' worth, less what their disagreement loses."""
        linked = prior.linked
        worth = sum(weight * self.local_size_of(component) for weight, component in prior.parts)

        def disagreement(u: Real, seen: Sighting) -> Real:
            spread = sum(share * (gap := score - seen.score) * gap for share, score in seen.parts)
            return spread / (worth * self.information(u))

        if not worth * self.information(ZERO) > 0:
            return NAN
        size = worth * (1 - linked.survey.average(disagreement, linked.look))
        return where(size > 0, size, NAN)
