from dataclasses import dataclass, replace
from typing import Self

from conjugate_api.distributions.joint.weibull import LifetimeTally, WeibullBelief
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.numerics.elementwise import Real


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
