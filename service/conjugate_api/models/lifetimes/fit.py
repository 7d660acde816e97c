"""What a posterior for lifetimes is made from, and the integrals that are asked of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.links import log_ratio
from conjugate_api.models.lifetimes.laws import Law
from conjugate_api.models.lifetimes.tally import LifetimeTally
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.tolerances import NEGLIGIBLE_MASS

LogFactor: TypeAlias = Callable[[Array], Real]  # For some σ, this gives the log of a time less μ.


@dataclass(frozen=True, eq=False)
class Fit(ABC):
    """Here v is the log of the spread that callers name: the Weibull shape 1 / σ, or the sd of the logs σ.

    The prior is flat in μ, unless there is a guess at the life. One that is worth g failures has the density of g
    failures at the guessed time, with σ^-1 in place of σ^-g so that it integrates to the same total at every σ.
    """

    law: Law
    spread_prior: Gamma  # It may be improper, and then its shape is just a power of the spread.
    guess: LifetimeTally  # It has one row, or none.
    seen: LifetimeTally

    @cached_property
    def rows(self) -> LifetimeTally:
        return LifetimeTally(*map(np.concatenate, zip(self.guess, self.seen, strict=True)))

    def log_prior(self, v: Real) -> Real:
        prior = self.spread_prior
        return prior.linked.log_density(v) if prior.proper else prior.shape * v

    @cached_property
    def tail_power(self) -> float:
        """The probability of a scale above a large σ falls as σ to minus this power. So do the tails of a log time."""
        if self.law.spread_power > 0 and self.spread_prior.proper:
            return np.inf
        return float(self.seen.bracketed - (not self.guess.units) - self.law.spread_power * self.spread_prior.shape)

    @cached_property
    def head_power(self) -> float:
        """The probability of a scale below a small σ falls as σ to this power."""
        rows = self.rows
        if rows.overlap < 0 or (self.law.spread_power < 0 and self.spread_prior.proper):
            return np.inf
        # Where just one time suits every unit, μ must lie within about σ of it, and each exact time adds 1 / σ.
        exact = self.seen.repeats @ self.seen.exact + bool(self.guess.units)
        return float(self.law.spread_power * self.spread_prior.shape + (rows.overlap == 0) - exact)

    @property
    def overlap_in_scales(self) -> float:
        """The stretch of log times that suits every unit, over the least σ that a proper prior allows."""
        tails = (NEGLIGIBLE_MASS, 1 - NEGLIGIBLE_MASS)[:: self.law.spread_power]
        least = self.spread_prior.inverse(*tails) ** self.law.spread_power
        return float(log_ratio(self.rows.upper.min(), self.rows.lower.max()) / least)

    @property
    def log_jacobian(self) -> float:
        """The log density of the exact times, less that of their logs."""
        exact = self.seen.take(self.seen.exact)
        return -float(exact.repeats @ np.log(exact.lower))

    @property
    @abstractmethod
    def log_total(self) -> float:
        """The log of the integral of prior times likelihood, less a constant that depends on the guess's worth."""

    @property
    @abstractmethod
    def log_spread(self) -> Interpolated: ...

    @abstractmethod
    def log_time(self, log_factor: LogFactor) -> Interpolated: ...

    def log_mean(self) -> Interpolated:
        return self.log_time(self.law.log_mean)

    @abstractmethod
    def log_next_lifetime(self) -> Interpolated: ...

    @abstractmethod
    def margin(self, time: Real, depth: float) -> Interpolated:
        """(μ - log time) / σ, which sets the share that lies above the time. Its tails are followed to the depth."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Joint draws of μ and σ."""
