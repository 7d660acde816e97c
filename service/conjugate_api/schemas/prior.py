"""What every family's `prior` can do: become a belief, from its numbers, a name or a mixture."""

from abc import abstractmethod
from typing import Any, Generic

import numpy as np
from typing_extensions import TypeVar

from conjugate_api import limits
from conjugate_api.distributions.base import Belief, Conjugate, Params
from conjugate_api.distributions.mixtures.mixture import MixtureBelief
from conjugate_api.errors import require, within
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.numerics.elementwise import absolute, every, where
from conjugate_api.schemas.base import Form, Model, optional, required
from conjugate_api.schemas.numbers import NonNegative

OUT_OF_RANGE = "has a shape outside 1e-12 to 1e15, or a parameter that a double cannot hold"

L = TypeVar("L", bound=Likelihood[Any], default=Likelihood)


class Prior(Form, Generic[L]):
    def build(self, likelihood: L) -> Belief:
        """The likelihood gives meaning to a name such as `jeffreys`, and a unit to `sample_size`."""
        self.require_one_form(self.model_fields_set)
        return self.belief(likelihood)

    def belief(self, likelihood: L) -> Belief:
        prior = self.distribution(likelihood)
        require(prior.in_range, f"describes a distribution that {OUT_OF_RANGE}")
        return prior

    @abstractmethod
    def distribution(self, likelihood: L) -> Belief:
        """The prior that the sent numbers describe."""

    def params_of(self, prior: Belief) -> Params:
        return prior.params

    @property
    def component_count(self) -> int:
        return 1


class NamedPrior(Prior[L]):
    name: str | None = None

    def belief(self, likelihood: L) -> Belief:
        return likelihood.named_prior(self.name) if self.name else super().belief(likelihood)

    def params_of(self, prior: Belief) -> Params:
        """An improper prior has no valid parameters, so it keeps its name."""
        return prior.params if not self.name or every(prior.proper) else self.sent()


P = TypeVar("P", bound=Prior[Any])


class Component(Model, Generic[P]):
    """One part of a mixture."""

    weight: NonNegative = required("Relative weight, 0 or more. The weights are normalised to sum to 1.")
    prior: P = required("A proper prior, in any form but a mixture.")


class MixturePrior(Prior[Any], Generic[P]):
    """Adds `mixture` to a plain form P, and stands before P among the bases."""

    mixture: list[Component[P]] | None = optional(
        "A weighted mixture of priors, such as history plus a vague part.", min_length=1, max_length=limits.COMPONENTS
    )

    @property
    def component_count(self) -> int:
        return len(self.mixture) if self.mixture else 1

    def belief(self, likelihood: Likelihood[Any]) -> Belief:
        if not self.mixture:
            return super().belief(likelihood)
        priors = []
        for index, part in enumerate(self.mixture):
            with within("mixture", index, "prior"):
                prior = part.prior.build(likelihood)
                require(
                    every(prior.in_range), "is improper, and a mixture's components must be proper: give parameters"
                )
            assert isinstance(prior, Conjugate)
            priors.append(prior)
        total = sum(part.weight for part in self.mixture)
        require((total > 0) & (total < np.inf), "needs weights with a finite sum above 0", "mixture")
        total = where(
            absolute(total - 1) < 1e-14, 1.0, total
        )  # weights that were normalised already come back unchanged
        return MixtureBelief([part.weight / total for part in self.mixture], priors)
