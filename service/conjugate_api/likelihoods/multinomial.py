from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.joint.dirichlet import Dirichlet, later_sums
from conjugate_api.errors import Refusal, require
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER, PriorCheck
from conjugate_api.numerics.elementwise import ZERO, Real


@dataclass
class Multinomial(Likelihood[Dirichlet]):
    counts: dict[str, Real]
    field: str = "counts"  # where the categories were sent

    def update(self, prior: Dirichlet) -> Dirichlet:
        if unknown := sorted(self.counts.keys() - prior.categories):
            raise Refusal(f"has the category '{unknown[0]}', which the prior lacks: add it to prior.alpha", self.field)
        return Dirichlet(
            {name: alpha + self.counts.get(name, 0) for name, alpha in zip(prior.categories, prior.alpha, strict=True)}
        )

    def __add__(self, other: Self) -> Self:
        summed = {name: self.counts.get(name, 0) + count for name, count in other.counts.items()}
        return replace(self, counts=self.counts | summed)

    def scaled(self, weight: Real) -> Self:
        return type(self)({name: weight * count for name, count in self.counts.items()}, self.field)

    def widened_to(self, belief: Dirichlet) -> Self:
        return replace(self, counts=dict.fromkeys(belief.categories, ZERO) | self.counts)

    def splits(self, categories: Iterable[str]) -> Binomial:
        """A multinomial is a chain of binomials: each category against all later ones."""
        counts = np.array([self.counts.get(name, 0) for name in categories], float)
        return Binomial(counts[:-1], later_sums(counts)[:-1])

    def against_the_rest(self, category: str) -> Binomial:
        own = self.counts.get(category, ZERO)
        return Binomial(own, self.size - own)

    def log_evidence(self, prior: Dirichlet) -> Real:
        return np.sum(
            self.splits(prior.categories).log_evidence_of(Beta(prior.alpha[:-1], later_sums(prior.alpha)[:-1]))
        )

    @property
    def size(self) -> Real:
        return sum(self.counts.values(), ZERO)

    def prior_size(self, prior: Dirichlet) -> Real:
        return cast(Real, prior.alpha.sum())

    def named_prior(self, name: str) -> Dirichlet:
        require(
            len(self.counts) > 1,
            "takes its categories from the data, which need at least two: a count may be 0",
            "name",
        )
        return Dirichlet(dict.fromkeys(self.counts, 1.0 if name == "uniform" else 0.5))

    def prior_decides(self, prior: Dirichlet, posterior: Dirichlet) -> bool:
        return bool(posterior.alpha.min() <= NEARLY_IMPROPER)

    def prior_checks(self, prior: Dirichlet, posterior: Dirichlet) -> list[PriorCheck]:
        # A flat prior over many categories is narrow for each one, yet expresses no belief that data could contradict.
        if prior.alpha.max() <= 1:
            return []
        names = prior.categories[: 1 if len(prior.categories) == 2 else None]  # the second of two repeats the first
        return [
            check
            for name in names
            for check in self.against_the_rest(name).prior_checks(prior.shares[name], posterior.shares[name])
        ]
