from abc import abstractmethod
from collections.abc import Callable
from functools import partial, reduce
from typing import TypeVar, cast

import numpy as np

from conjugate_api.distributions.base import Belief, Conjugate
from conjugate_api.distributions.mixtures.density_grid import MixtureValues
from conjugate_api.distributions.mixtures.mixture import MixtureBelief
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.conflict import PriorCheck, two_sided
from conjugate_api.numerics.elementwise import NAN, ZERO, Mask, Real, clip, every, where

C = TypeVar("C", bound=Conjugate)


def averaged(figure: Callable[[C], Real], belief: C | MixtureBelief[C]) -> Real:
    """A plain belief's figure, or the components' figures averaged by their weights."""
    if not isinstance(belief, MixtureBelief):
        return figure(belief)
    return sum(where(weight > 0, weight * figure(component), ZERO) for weight, component in belief.parts)


def _reweighted(prior: MixtureBelief[C], posterior: MixtureBelief[C]) -> MixtureBelief[C]:
    return MixtureBelief(posterior.weights, prior.components)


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

    @abstractmethod
    def predictive_tails(self, prior: C) -> tuple[Real, Real]:
        """The prior-predictive probabilities that the total is at most, and at least, the one seen."""

    @abstractmethod
    def shift_to(self, posterior: C) -> Real:
        """How many posterior sds its estimate lies from those that flat and vague priors give."""

    def leaves_improper(self, prior: C) -> Mask:
        """`prior_decides`, for one conjugate prior."""
        return False

    def information(self, u: Real) -> Real:
        """The Fisher information in one unit of data about the linked parameter. NaN if there is none."""
        return NAN

    def local_size_of(self, prior: C) -> Real:
        """A mixture component's own expected local information ratio."""
        return self.size_of(prior)

    def log_evidence_of(self, prior: C) -> Real:
        return self.log_evidence_from(prior, self.update_one(prior))

    @abstractmethod
    def log_evidence_from(self, prior: C, posterior: C) -> Real:
        """The log of likelihood · prior / posterior, which is the same at any point."""

    def update(self, prior: C | MixtureBelief[C]) -> C | MixtureBelief[C]:
        return self._update_mixture(prior)[0] if isinstance(prior, MixtureBelief) else self.update_one(prior)

    def log_evidence(self, prior: C | MixtureBelief[C]) -> Real:
        return self._update_mixture(prior)[1] if isinstance(prior, MixtureBelief) else self.log_evidence_of(prior)

    def _update_mixture(self, prior: MixtureBelief[C]) -> tuple[MixtureBelief[C], Real]:
        """The posterior and the log evidence."""
        posteriors = [self.update_one(component) for component in prior.components]
        evidences = map(self.log_evidence_from, prior.components, posteriors)
        terms = [log_weight + evidence for log_weight, evidence in zip(prior.log_weights, evidences, strict=True)]
        top = reduce(np.maximum, terms)
        odds = [np.exp(term - top) for term in terms]
        total = sum(odds)
        log_weights = [term - top - np.log(total) for term in terms]
        return MixtureBelief([each / total for each in odds], posteriors, log_weights), top + np.log(total)

    def surprise_if_proper(self, prior: C | MixtureBelief[C]) -> Real:
        if not isinstance(prior, MixtureBelief):
            return two_sided(*self.predictive_tails(prior))
        at_most = at_least = cast(Real, ZERO)
        for weight, component in prior.parts:
            lower, upper = self.predictive_tails(component)
            at_most, at_least = at_most + weight * lower, at_least + weight * upper
        return two_sided(at_most, at_least)

    def surprise_below(self, prior: C | MixtureBelief[C], level: Real) -> Real:
        """Where the surprise is costly, a subclass may pass over the rows in which it surely reaches the level."""
        return self.surprise_if_proper(prior)

    def prior_checks(self, prior: C | MixtureBelief[C], posterior: C | MixtureBelief[C]) -> list[PriorCheck]:
        if not every(prior.proper):
            return []
        return [PriorCheck(averaged(self.shift_to, posterior), partial(self.surprise_below, prior))]

    def prior_decides(self, prior: C | MixtureBelief[C], posterior: C | MixtureBelief[C]) -> Mask:
        if not (isinstance(prior, MixtureBelief) and isinstance(posterior, MixtureBelief)):
            return self.leaves_improper(cast(C, prior))
        # A component with less weight than this cannot set an end of the usual interval.
        return sum(weight * self.leaves_improper(part) for weight, part in _reweighted(prior, posterior).parts) > 0.025

    def prior_size(self, prior: C | MixtureBelief[C]) -> Real:
        if not isinstance(prior, MixtureBelief):
            return self.size_of(prior)
        if len(prior.parts) == 1:
            return self.size_of(prior.parts[0][1])
        return self._information_ratio(prior)

    def influence(self, prior: C | MixtureBelief[C], posterior: Belief) -> tuple[Real, Real]:
        if not (isinstance(prior, MixtureBelief) and isinstance(posterior, MixtureBelief)):
            worth = clip(self.size_of(cast(C, prior)), 0, np.inf)  # a reference prior's shape is below 0
            return worth, worth / (worth + self.size)
        # A component that the data have ruled out no longer counts, however strong it was.
        weight = averaged(self._prior_weight, _reweighted(prior, posterior))
        return self.prior_size(prior), weight

    def _prior_weight(self, prior: C) -> Real:
        return self.influence(prior, prior)[1]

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
