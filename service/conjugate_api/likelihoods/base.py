from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, NamedTuple, Self

import numpy as np
from typing_extensions import TypeVar

from conjugate_api.distributions.base import Belief, Distribution
from conjugate_api.numerics.elementwise import NAN, Indices, Mask, Real

B = TypeVar("B", bound=Belief, default=Belief)
After = TypeVar("After", bound=Belief, default=B)


class Estimate(NamedTuple):
    """The data's own unbiased estimate of some quantity, to hold against the prior."""

    value: Real
    noise: Real  # its sampling variance, averaged over the prior
    prior: Distribution
    posterior: Distribution


class Likelihood(ABC, Generic[B, After]):
    """Sufficient statistics, as a dataclass. They turn a prior B into a posterior, by default of the same type."""

    @abstractmethod
    def update(self, prior: B) -> After: ...

    @abstractmethod
    def __add__(self, other: Self) -> Self:
        """The likelihood of both sets of data, which share their known constants."""

    @abstractmethod
    def scaled(self, weight: Real) -> Self:
        """This likelihood, raised to a power."""

    def __getitem__(self, rows: int | slice | Mask | Indices) -> Self:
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

    def prior_size(self, prior: B) -> Real:
        """How much data the prior is worth, in the unit of `size`."""
        return NAN

    def named_prior(self, name: str) -> B:
        raise NotImplementedError

    def estimates(self, prior: B, posterior: After) -> Iterable[Estimate]:
        return ()
