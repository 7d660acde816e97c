from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.joint.weibull import LifetimeTally, WeibullBelief
from conjugate_api.errors import NumericalError
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER, PriorCheck, check_against_reference
from conjugate_api.numerics.elementwise import ZERO, Real


@dataclass
class WeibullLifetimes(Likelihood[WeibullBelief]):
    """With an unknown shape, no statistic shorter than the lifetimes themselves is sufficient."""

    tally: LifetimeTally

    def update(self, prior: WeibullBelief) -> WeibullBelief:
        return replace(prior, seen=prior.seen.merged(self.tally) if prior.seen.values.size else self.tally)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.tally.merged(other.tally))

    def scaled(self, weight: Real) -> Self:
        return type(self)(self.tally._replace(repeats=self.tally.repeats * weight))

    def log_evidence(self, prior: WeibullBelief) -> Real:
        return self.update(prior).log_total - prior.log_total

    @property
    def size(self) -> Real:
        return self.tally.failures

    @property
    def has_data(self) -> bool:
        return self.tally.values.size > 0

    def prior_size(self, prior: WeibullBelief) -> Real:
        return prior.failures

    def prior_checks(self, prior: WeibullBelief, posterior: WeibullBelief) -> Iterator[PriorCheck]:
        """Log lifetimes have a location and a scale, so `reference` gives exact sampling distributions."""
        alone = WeibullBelief(Gamma(ZERO, ZERO), LifetimeTally(), self.tally)
        # Every shape surprises a nearly improper prior.
        if not (alone.proper and prior.shape_prior.shape + prior.seen.failures > NEARLY_IMPROPER):
            return
        with suppress(NumericalError):  # a prior that is too vague to tabulate conflicts with nothing
            if prior.proper or prior.shape_prior.proper:
                yield check_against_reference(
                    prior.shape if prior.proper else prior.shape_prior, alone.shape, posterior.shape
                )
            if prior.proper:
                yield check_against_reference(prior.life, alone.life, posterior.life)
