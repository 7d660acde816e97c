"""A family ties a prior form and a data form to the quantities that callers may ask about."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.mixture import per_component
from conjugate_api.forms.base import Model, optional
from conjugate_api.forms.data import Data
from conjugate_api.forms.numbers import Finite, Probability
from conjugate_api.forms.priors import Prior
from conjugate_api.likelihoods.empirical import Priors
from conjugate_api.likelihoods.studies import Study
from conjugate_api.numerics.elementwise import ONE, Real

Examples = Mapping[str, dict[str, Any]]


class Prediction(Model):
    """What to ask about new data."""

    thresholds: list[Finite] | None = optional(
        "Gives P(new data > t) and P(≤ t), in the data's unit.", max_length=limits.POINTS
    )
    quantiles: list[Probability] | None = optional(
        "Probabilities whose quantiles are wanted.", max_length=limits.POINTS
    )

    @abstractmethod
    def distribution(self, belief: Any, data: Any, quantity: str) -> Distribution:
        """The new data's distribution, given a belief that is not a mixture."""

    @property
    def terms(self) -> Real:
        """How many probabilities must be summed for each component."""
        return 0

    @property
    def effort(self) -> Real:
        """Roughly how many quantiles' worth of work this is."""
        return 10 + len(self.thresholds or ()) + 5 * len(self.quantiles or ()) + self.terms / 200


class NextValue(Prediction):
    """Predicts one further value."""


class CountPrediction(Prediction):
    at: list[Finite] | None = optional("Counts whose exact probabilities are wanted.", max_length=limits.POINTS)


class Profile(NamedTuple):
    """The likelihood as a function of one quantity."""

    log_likelihood: Callable[[Real], Real]
    best_fit: Real


class Family(ABC):
    name: ClassVar[str]
    measures: ClassVar[str]  # what the caller measured
    model: ClassVar[str]
    rule: ClassVar[str]  # the update, in words
    prior_form: ClassVar[type[Prior]]
    data_form: ClassVar[type[Data]]
    prediction_form: ClassVar[type[Prediction]]
    summary_form: ClassVar[Any] = None  # the type of an answer's `data`, where that is not `data_form`
    # The first is the default. A name in angle brackets stands for names that come with the request.
    quantities: ClassVar[Sequence[str]]
    several_parameters: ClassVar[bool] = True
    quick: ClassVar[bool] = True  # whether a small update takes well under a millisecond
    study: ClassVar[Study | None] = None  # for `plan`
    empirical_priors: ClassVar["staticmethod[[Any], Priors] | None"] = None  # for fitting a prior to a batch

    examples: ClassVar[Examples]  # requests to `update`, by title
    example_groups: ClassVar[Examples]  # data for the first example's prior, by group
    example_plan: ClassVar[dict[str, Any]]

    @abstractmethod
    def marginal(self, belief: Any, quantity: str, data: Any) -> Distribution: ...

    @abstractmethod
    def draw(self, belief: Any, data: Any, rng: np.random.Generator, n: int) -> dict[str, Real]:
        """Joint draws of every quantity."""

    def quantities_of(self, belief: Any) -> Sequence[str]:
        return self.quantities

    def profile(self, likelihood: Any, quantity: str, data: Any) -> Profile | None:
        """None where the likelihood is not a function of this quantity alone."""
        return None

    def marginal_extras(self, belief: Any) -> dict[str, dict[str, Real]]:
        """Further figures for each quantity's marginal."""
        return {}

    def row_effort(self, quantity: str | None) -> int:
        """How many ordinary batch rows one row of this quantity costs."""
        return 1

    def axis_label(self, quantity: str) -> str:
        return quantity.replace("_", " ").capitalize() if quantity in self.quantities else quantity


@dataclass(frozen=True)
class Power:
    """A quantity that is factor · parameter^power."""

    power: Real = ONE
    factor: Real = ONE

    def of(self, parameter: Real) -> Real:
        return self.factor * parameter**self.power

    def profile(self, likelihood: Any) -> Profile:
        return Profile(lambda value: likelihood.log_relative(self.parameter(value)), self.of(likelihood.best_fit))

    def parameter(self, value: Real) -> Real:
        return (value / self.factor) ** (1 / self.power)


ITSELF = Power()


class ScalarFamily(Family):
    """One parameter, so it takes mixtures, and every quantity is a power of that parameter."""

    several_parameters = False

    def transform(self, quantity: str, belief: Any, data: Any) -> Power:
        return ITSELF

    def marginal(self, belief: Any, quantity: str, data: Any) -> Distribution:
        change = self.transform(quantity, belief, data)
        marginal: Distribution = belief
        return (
            marginal
            if change is ITSELF
            else per_component(belief, lambda part: part.raised(change.power, change.factor))
        )

    def draw(self, belief: Any, data: Any, rng: np.random.Generator, n: int) -> dict[str, Real]:
        parameter = belief.draw(rng, n)
        return {quantity: self.transform(quantity, belief, data).of(parameter) for quantity in self.quantities}

    def profile(self, likelihood: Any, quantity: str, data: Any) -> Profile:
        return self.transform(quantity, None, data).profile(likelihood)
