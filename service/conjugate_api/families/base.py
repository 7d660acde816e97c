"""A family ties a prior form and a data form to the quantities that callers may ask about."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeAlias

import numpy as np

from conjugate_api.distributions.base import Belief, Distribution, Tree
from conjugate_api.families.population import WITHOUT_AT, PopulationQuantities
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.models.hierarchical.units import Units
from conjugate_api.numerics.elementwise import NAN, Array, Real
from conjugate_api.schemas.prediction import B, D, Prediction
from conjugate_api.schemas.prior import Prior
from conjugate_api.studies.kinds import Study

Fields: TypeAlias = Mapping[str, Tree]  # of a request, as JSON
Examples: TypeAlias = Mapping[str, Fields]


class Profile(NamedTuple):
    """The likelihood as a function of one quantity."""

    log_likelihood: Callable[[Real], Real]
    best_fit: Real


class Family(ABC, Generic[B, D]):
    """B is the type of its priors and posteriors, and D that of its data."""

    name: ClassVar[str]
    measures: ClassVar[str]  # what the caller measured
    model: ClassVar[str]
    prior_form: ClassVar[type[Prior[Any]]]
    data_form: type[D]
    prediction_form: ClassVar[type[Prediction[Any, Any]] | None]  # None where the model cannot predict new data
    summary_form: ClassVar[type | None] = None  # the type of an answer's `data`, where that is not `data_form`
    quantities: Sequence[str]  # the first is the default
    # Whether the request names them, as it does categories. `quantities` then has placeholders, such as <category>.
    request_names_quantities: ClassVar[bool] = False
    views: ClassVar[Collection[str]] = ("predictive",)  # the pictures of `figure.view` that suit it
    population_quantities: ClassVar[PopulationQuantities] = {}  # one joins `quantities` when it is asked for
    several_parameters: ClassVar[bool] = True
    integrated: ClassVar[bool] = False  # whether every update needs quadrature, and so takes milliseconds
    most_rows: ClassVar[Mapping[str, int]] = {}  # in a batch, for a quantity that needs an integral for each row
    comparison_cost: ClassVar[int] = 1  # the mixture components that one belief counts as, in a comparison's limits
    # Where the first quantity is not what people rank: how to choose one. A comparison then requires `quantity`.
    ranking_advice: ClassVar[str] = ""
    lives: ClassVar[Collection[str]] = ()  # the quantities that are lifetimes, and so can lie beyond `longest_time`
    has_compare: ClassVar[bool] = True
    has_series: ClassVar[bool] = True  # where it has a batch
    study: ClassVar[Study | None] = None  # for `plan`
    rows_as_units: ClassVar[type[Units] | None] = None  # where a batch's rows can be one population: `empirical`
    unit_prior_form: ClassVar[type[Prior[Any]] | None] = None  # where it gives a `new_unit_prior`

    examples: ClassVar[Examples]  # requests to `update`, by title
    example_groups: ClassVar[Examples]  # data for the first example's prior, by group
    example_ranking: ClassVar[Fields] = {}  # what those groups are compared on, if not the first example's quantity
    example_plan: ClassVar[Fields]

    def __init__(self, asked: str | None = None, at: Real = NAN) -> None:
        """A family gives its own `quantities`. One that is made with a population quantity gives that too, at `at`."""
        self.at = at
        if asked:
            self.quantities = (*self.quantities, asked)

    @abstractmethod
    def marginal(self, belief: B, quantity: str, data: D) -> Distribution: ...

    @abstractmethod
    def draw(self, belief: B, data: D, rng: np.random.Generator, n: int) -> Mapping[str, Array]:
        """Joint draws of every quantity."""

    def asked_for(self, quantity: str | None, at: float | None) -> Self:
        """A family that gives this quantity. `at` is checked against it."""
        asked = self.population_quantities.get(quantity or "", WITHOUT_AT)
        asked.check(at)
        return self if asked is WITHOUT_AT else type(self)(quantity, np.float64(at))

    def quantities_of(self, belief: B) -> Sequence[str]:
        return self.quantities

    def profile(self, quantity: str, data: D) -> Profile | None:
        """None where the likelihood is not a function of this quantity alone."""
        return None

    def estimate(self, quantity: str, data: D) -> Real:
        """What the data alone say of the quantity. NaN if they say nothing simple."""
        return profile.best_fit if (profile := self.profile(quantity, data)) else NAN

    def part_behind(self, quantity: str, likelihood: Likelihood, prior: B) -> tuple[Likelihood[Any], Belief]:
        """The data and the prior for the one parameter that a quantity rests on, where they can be told apart."""
        return likelihood, prior

    def regression_rows(self, data: D) -> tuple[Mapping[str, Array], Array] | None:
        """For a regression with data: each predictor's column, and the response."""
        return None

    def longest_time(self, posterior: B, data: D) -> Real:
        """For lifetimes: the longest that any unit was watched. NaN where that is not known."""
        return NAN

    def probabilities_largest(self, belief: B) -> Mapping[str, float]:
        """Where the quantities are shares of one whole: each one's probability of being the largest."""
        return {}

    def new_unit_prior(self, belief: B) -> Belief:
        """Only where there is a `unit_prior_form`."""
        raise NotImplementedError

    @property
    def first_example(self) -> Fields:
        return next(iter(self.examples.values()))

    @property
    def all_quantities(self) -> list[str]:
        return list(dict.fromkeys([*self.quantities, *self.population_quantities]))

    def in_words(self, quantity: str) -> str:
        return self.population_quantities.get(quantity, WITHOUT_AT).label.format(self.at) or quantity.replace("_", " ")

    def axis_label(self, quantity: str) -> str:
        return self.in_words(quantity).capitalize() if quantity in self.quantities else quantity
