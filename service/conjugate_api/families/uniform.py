from collections.abc import Iterable, Mapping
from typing import Literal

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.pareto import Pareto, UniformUnderPareto
from conjugate_api.errors import require
from conjugate_api.families.scalar import ScalarFamily
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.uniform import Maximum
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Count, Maybe, NonNegative, NonNegativeValues, Positive, Shape
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import MixturePrior, NamedPrior
from conjugate_api.schemas.tabular import Columns, TabularData


class PlainParetoPrior(NamedPrior[Maximum]):
    """A Pareto distribution for an upper bound."""

    forms = ("minimum", "shape"), ("name",), ("mixture",)

    minimum: Maybe[Positive] = optional("The least that the bound can be, in the data's unit.")
    shape: Maybe[Shape] = optional("Prior observations. The density is ∝ bound^(-shape - 1) above the minimum.")
    name: Literal["jeffreys"] | None = optional("Density ∝ 1 / bound. It is improper, so it needs data.")

    def distribution(self, likelihood: Maximum) -> Pareto:
        return Pareto(self.minimum, self.shape)


class ParetoPrior(MixturePrior[PlainParetoPrior], PlainParetoPrior):
    """A Pareto prior, or a mixture of them."""


class UniformData(TabularData[Maximum]):
    """Values spread evenly from 0 to an unknown bound."""

    forms = ("n", "maximum"), ("values",)
    improper_unless = "some value is above 0"

    n: Maybe[Count] = optional("How many values there are.")
    maximum: Maybe[NonNegative] = optional("The largest of them.")
    values: Maybe[NonNegativeValues] = optional("The values, each 0 or more.")

    def each_value(self) -> Columns:
        return {"n": 1, "maximum": self.values}

    def pool(self, rows: Columns, groups: Groups) -> Mapping[str, Array]:
        return {"n": groups.sum(rows["n"]), "maximum": groups.max(rows["maximum"])}

    def check_summary(self) -> None:
        require((self.n > 0) | (self.maximum == 0), "must be 0 when n is 0", "maximum")

    def likelihood(self) -> Maximum:
        return Maximum(self.n, self.maximum)

    def log_constant(self) -> Real:
        return self.likelihood().log_peak

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.uniformity(self.values, groups)


class UniformValuePrediction(Prediction[Pareto, UniformData]):
    """Predicts one further value."""

    def distribution(self, belief: Pareto, data: UniformData, quantity: str) -> Distribution:
        return UniformUnderPareto(belief)


class UniformFamily(ScalarFamily[UniformData]):
    name = "uniform"
    measures = "Values spread evenly from 0 to an unknown bound: serial numbers, waits for a periodic event"
    model = "The values are uniform from 0 to an upper bound, which has a Pareto prior."
    prior_form, data_form, prediction_form = ParetoPrior, UniformData, UniformValuePrediction
    quantities = ("upper_bound",)

    examples = {
        "How often does the bus come? Six waits, in minutes": {
            "prior": {"name": "jeffreys"},
            "data": {"values": [3.5, 11.0, 7.2, 1.4, 12.6, 9.1]},
            "thresholds": [15],
        }
    }
    example_groups = {"route 4": {"n": 6, "maximum": 12.6}, "route 9": {"n": 9, "maximum": 24.1}}
