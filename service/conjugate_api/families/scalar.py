"""What the families with one parameter share."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from conjugate_api.distributions.base import Belief, Conjugate, Continuous
from conjugate_api.distributions.continuous.share import survival
from conjugate_api.distributions.mixtures.mixture import raised
from conjugate_api.errors import NumericalError
from conjugate_api.families.base import Family, Profile
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import ONE, Array, Real
from conjugate_api.schemas.data import Data

D = TypeVar("D", bound=Data[ScalarLikelihood[Any]])


@dataclass(frozen=True)
class Power:
    """A quantity that is factor · parameter^power."""

    power: Real = ONE
    factor: Real = ONE

    def of(self, parameter: Real) -> Real:
        return self.factor * parameter**self.power

    def distribution(self, belief: Conjugate) -> Continuous:
        return raised(belief, self.power, self.factor)

    def profile(self, likelihood: ScalarLikelihood[Any]) -> Profile:
        return Profile(lambda value: likelihood.log_relative(self.parameter(value)), self.of(likelihood.best_fit))

    def parameter(self, value: Real) -> Real:
        return (value / self.factor) ** (1 / self.power)


ITSELF = Power()


class Surviving(Power):
    """The share that survives a cumulative hazard of factor · parameter^power."""

    def of(self, parameter: Real) -> Real:
        return np.exp(-super().of(parameter))

    def distribution(self, belief: Conjugate) -> Continuous:
        if np.any(np.isinf(np.log(self.factor))):
            raise NumericalError("the cumulative hazard overflows")
        return survival(super().distribution(belief))

    def parameter(self, value: Real) -> Real:
        return super().parameter(-np.log(value))


class ScalarFamily(Family[Conjugate, D]):
    """One parameter, so it takes mixtures, and every quantity is a function of that parameter."""

    several_parameters = False

    def transform(self, quantity: str, belief: Belief | None, data: D) -> Power:
        return ITSELF

    def marginal(self, belief: Conjugate, quantity: str, data: D) -> Continuous:
        change = self.transform(quantity, belief, data)
        return belief if change is ITSELF else change.distribution(belief)

    def draw(self, belief: Conjugate, data: D, rng: np.random.Generator, n: int) -> dict[str, Array]:
        parameter = belief.draw(rng, n)
        return {name: np.asarray(self.transform(name, belief, data).of(parameter)) for name in self.quantities}

    def profile(self, quantity: str, data: D) -> Profile:
        return self.transform(quantity, None, data).profile(data.weighted_likelihood())
