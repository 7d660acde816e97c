"""What the posterior of a population's mean and spread must give, however it is worked out."""

from abc import ABC, abstractmethod
from typing import NamedTuple, cast

import numpy as np

from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.mixtures.array_mixture import TwoParameter
from conjugate_api.integrated.one_parameter import Peak, Unknown
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.integration.gauss_rules import gauss_rule
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI


class Populations(NamedTuple):
    """A few populations that stand for the posterior, in groups. Each group has one spread."""

    weights: Array  # There is one for each group, and they sum to 1.
    members: TwoParameter  # Its parameters have the shape (member, group, 1), to broadcast against a column of units.
    shares: Array  # Each member has this share of its group's weight. The shape is the same.


class PopulationPosterior(ABC):
    """The posterior under a prior for the mean that is not a mixture."""

    @property
    @abstractmethod
    def log_evidence(self) -> float:
        """The log of the integral of prior times likelihood, less any constant that depends on the prior alone."""

    @property
    @abstractmethod
    def mean(self) -> Continuous: ...

    @property
    @abstractmethod
    def spread(self) -> Integrated: ...

    @property
    @abstractmethod
    def new_unit(self) -> Integrated: ...

    @property
    @abstractmethod
    def spread_peak(self) -> Peak:
        """The peak of the linked spread, which costs far less than `spread` does."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, n: int) -> dict[str, Array]:
        """Joint draws of the mean, the spread and a new unit."""


class ConjugatePosterior(PopulationPosterior):
    """Where the population is conjugate to the units, a few populations give each unit its own posterior."""

    @property
    @abstractmethod
    def best_fit(self) -> TwoParameter:
        """A population near the posterior's peak."""

    @abstractmethod
    def populations(self, tolerance: float) -> Populations:
        """So many groups that a unit's cdf, averaged over them, is within about this of its true cdf."""

    @abstractmethod
    def few_populations(self, spreads: int) -> Populations:
        """Only this many groups, each of which gives a unit nearly its true mean and sd at that group's spread."""


def log_half_normal(spread: Real, scale: float) -> Real:
    return cast(Real, np.log(2 / scale) - LOG_ROOT_TWO_PI - 0.5 * (spread / scale) ** 2)


def few_spreads(unknown: Unknown, count: int) -> tuple[Array, Array]:
    """Gauss's rule for the log of a spread: its nodes and weights.

    A unit's posterior is smooth in the spread's square where that is small, and in its log where it is large. So the
    rule is for polynomials in asinh(spread / small)², which follows both.
    """
    small, weights = unknown.small_spread, unknown.table.weights
    kept = weights > 1e-10
    squares = np.arcsinh(np.exp(unknown.table.points[kept]) / small) ** 2
    nodes, weights = gauss_rule(squares, weights[kept] / weights[kept].sum(), count)
    return np.log(small * np.sinh(np.sqrt(nodes))), weights
