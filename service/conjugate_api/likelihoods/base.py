from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, NamedTuple, Self, TypeAlias

import numpy as np
from typing_extensions import TypeVar

from conjugate_api.distributions.base import Belief
from conjugate_api.likelihoods.conflict import PriorCheck, joint_surprise
from conjugate_api.numerics.elementwise import NAN, ONE, Indices, Mask, Real, where

B = TypeVar("B", bound=Belief, default=Belief)
After = TypeVar("After", bound=Belief, default=B)
Selector: TypeAlias = int | slice | Mask | Indices | None


class Caution(NamedTuple):
    """A reason to doubt the posterior that needs no test."""

    code: str
    finding: str  # a clause, which may follow "In 3 rows"
    advice: str


class Likelihood(ABC, Generic[B, After]):
    """Sufficient statistics, as a dataclass. They turn a prior B into a posterior, by default of the same type."""

    @abstractmethod
    def update(self, prior: B) -> After: ...

    @abstractmethod
    def __add__(self, other: Self) -> Self:
        """The likelihood of both sets of data, under this one's known constants."""

    @abstractmethod
    def scaled(self, weight: Real) -> Self:
        """This likelihood, raised to a power."""

    def __getitem__(self, rows: Selector | tuple[Selector, ...]) -> Self:
        """Some rows, where the statistics are columns."""
        columns = (np.ndarray, Likelihood)
        return type(self)(*(each[rows] if isinstance(each, columns) else each for each in vars(self).values()))

    @abstractmethod
    def log_evidence(self, prior: B) -> Real:
        """The log marginal likelihood, less a constant that is the same for every prior."""

    @property
    @abstractmethod
    def size(self) -> Real:
        """How much data this is."""

    @property
    def has_data(self) -> Mask:
        return self.size > 0

    @property
    def has_peak(self) -> Mask:
        """Whether `log_evidence` is measured from the likelihood's greatest value."""
        return False

    def widened_to(self, belief: B) -> Self:
        """With all of the belief's categories, so that a named prior has those too."""
        return self

    def prior_size(self, prior: B) -> Real:
        """How much data the prior is worth, in the unit of `size`."""
        return NAN

    def influence(self, prior: B, posterior: Belief) -> tuple[Real, Real]:
        """What the prior is worth, and its share of that and the data."""
        worth = self.prior_size(prior)
        return worth, worth / (worth + self.size)

    def named_prior(self, name: str) -> B:
        raise NotImplementedError

    def prior_checks(self, prior: B, posterior: After) -> Iterable[PriorCheck]:
        """One for each parameter that the data can speak to, and whose prior is proper."""
        return ()

    def prior_decides(self, prior: B, posterior: After) -> Mask:
        """Whether the prior is nearly improper, and these data would not make an improper one proper."""
        return False

    def cautions(self, posterior: After) -> Iterable[tuple[Caution, Mask]]:
        """Any that are this likelihood's own, each with where it applies."""
        return ()

    def surprise(self, prior: B) -> Real:
        """Twice the smaller prior-predictive tail of the data's total, at most 1. NaN under an improper prior."""
        if not np.any(prior.proper):
            return NAN
        return where(prior.proper, where(self.has_data, self.surprise_if_proper(prior), ONE), NAN)

    def surprise_if_proper(self, prior: B) -> Real:
        return joint_surprise(list(self.prior_checks(prior, self.update(prior))))
