from abc import abstractmethod
from functools import reduce
from typing import TypeVar

import numpy as np

from conjugate_api.distributions.base import Conjugate
from conjugate_api.distributions.mixtures.density_grid import MixtureValues
from conjugate_api.distributions.mixtures.mixture import MixtureBelief
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.numerics.elementwise import NAN, ZERO, Real, where

C = TypeVar("C", bound=Conjugate)


class ScalarLikelihood(Likelihood[C | MixtureBelief[C]]):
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
        return self.log_evidence_from(prior, self.update_one(prior))

    def log_evidence_from(self, prior: C, posterior: C) -> Real:
        """The log evidence, when the posterior is at hand."""
        # Likelihood · prior / posterior is the same at any point. In the posterior's bulk no large terms cancel.
        point = posterior.centre
        return self.log_relative(point) + prior.log_density(point) - posterior.log_density(point)

    def update(self, prior: C | MixtureBelief[C]) -> C | MixtureBelief[C]:
        return self._update_mixture(prior)[0] if isinstance(prior, MixtureBelief) else self.update_one(prior)

    def log_evidence(self, prior: C | MixtureBelief[C]) -> Real:
        return self._update_mixture(prior)[1] if isinstance(prior, MixtureBelief) else self.log_evidence_of(prior)

    def _update_mixture(self, prior: MixtureBelief[C]) -> tuple[MixtureBelief[C], Real]:
        """The posterior and the log evidence."""
        posteriors = [self.update_one(component) for component in prior.components]
        evidences = map(self.log_evidence_from, prior.components, posteriors)
        terms = [np.log(weight) + evidence for weight, evidence in zip(prior.weights, evidences, strict=True)]
        top = reduce(np.maximum, terms)
        odds = [np.exp(term - top) for term in terms]
        total = sum(odds)
        return MixtureBelief([each / total for each in odds], posteriors), top + np.log(total)

    def prior_size(self, prior: C | MixtureBelief[C]) -> Real:
        if not isinstance(prior, MixtureBelief):
            return self.size_of(prior)
        if len(prior.parts) == 1:
            return self.size_of(prior.parts[0][1])
        return self._information_ratio(prior)

    def _information_ratio(self, prior: MixtureBelief[C]) -> Real:
        """Neuenschwander et al. (2020): the components' worth, less what their disagreement loses."""
        linked = prior.linked
        worth = sum(weight * self.local_size_of(component) for weight, component in prior.parts)

        def disagreement(u: Real, at_u: MixtureValues) -> Real:
            spread = sum(share * (gap := score - at_u.score) * gap for share, score in at_u.parts)
            return spread / (worth * self.information(u))

        if not worth * self.information(ZERO) > 0:
            return NAN
        size = worth * (1 - linked.grid.average(disagreement, linked.evaluate))
        return where(size > 0, size, NAN)
