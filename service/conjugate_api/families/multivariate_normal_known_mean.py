from typing import Annotated, TypeAlias

import numpy as np
from pydantic import GetPydanticSchema
from pydantic.config import JsonDict

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.joint.matrices import InverseWishart
from conjugate_api.distributions.joint.normal_inverse_gamma import scale_mixed_normal
from conjugate_api.errors import require
from conjugate_api.families.several_variables import (
    BILLS,
    ISLAND_BILLS,
    VariablesData,
    VariablesFamily,
    WishartPrior,
    split,
)
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.vectors import KnownMean
from conjugate_api.numerics.elementwise import ONE, Array, every
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import FINITE, ListOf, Maybe, validated_by
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.vectors import vector


def _means(sent: object) -> Array | dict[str, float]:
    if type(sent) is not dict:
        return ListOf(FINITE, limits.TERMS).array(sent)
    means = FINITE.array(list(sent.values()))
    require(every(FINITE.holds(means)), "must give a finite number for each variable")
    return dict(zip(sent, means, strict=True))


_MEANS_SCHEMA: JsonDict = {
    "anyOf": [{"type": "array", "items": FINITE.schema}, {"type": "object", "additionalProperties": FINITE.schema}]
}
Means: TypeAlias = Annotated[
    Array | dict[str, float], GetPydanticSchema(lambda *_: validated_by(_means, _MEANS_SCHEMA))
]


class InverseWishartPrior(WishartPrior):
    """An inverse-Wishart distribution for the covariance."""

    forms = (("variables", "df", "scale"),)

    def distribution(self, likelihood: Likelihood) -> InverseWishart:
        return self.wishart()


class MultivariateNormalKnownMeanData(VariablesData[InverseWishart]):
    """Several measurements of each unit, about known means."""

    constants = (("known_mean",),)
    sample_type = KnownMean

    known_mean: Maybe[Means] = optional(
        "Each variable's true mean: by name, or as a list in the order of the prior's `variables`."
    )

    def known(self, names: list[str]) -> Array:
        means = self.known_mean
        if isinstance(means, dict):
            require(means.keys() == set(names), f"must have just the variables {', '.join(names)}", "known_mean")
            return np.array([means[name] for name in names])
        return vector(means, len(names), "known_mean") if np.ndim(means) else np.full(len(names), np.nan)

    def check(self, column: Array, known: Array, index: int, groups: Groups) -> checks.Check:
        return checks.known_mean(column, known[index], groups)


class KnownMeanPrediction(Prediction[InverseWishart, MultivariateNormalKnownMeanData]):
    """Predicts one further value of the variable that `quantity` names."""

    def distribution(
        self, belief: InverseWishart, data: MultivariateNormalKnownMeanData, quantity: str
    ) -> Distribution:
        index = split(quantity, belief)[1]
        return scale_mixed_normal(belief.variance(index), data.known(belief.variables)[index], ONE)


class MultivariateNormalKnownMeanFamily(VariablesFamily[InverseWishart]):
    name = "multivariate-normal-known-mean"
    measures = "The spread of several measurements about known means"
    model = "The rows are multivariate normal about a known mean with a covariance, which has an inverse-Wishart prior."
    prior_form, data_form, prediction_form = InverseWishartPrior, MultivariateNormalKnownMeanData, KnownMeanPrediction
    quantities = ("variance[<name>]",)

    def marginal(self, belief: InverseWishart, quantity: str, data: VariablesData[InverseWishart]) -> Distribution:
        return belief.variance(split(quantity, belief)[1])

    examples = {
        "The spread of bill length and depth, in mm²": {
            "prior": {"variables": ["length", "depth"], "df": 4, "scale": [[4, 0], [0, 1]]},
            "data": {"known_mean": [39.5, 18.3], "values": BILLS},
        }
    }
    example_groups = {
        "mainland": {"known_mean": [39.5, 18.3], "values": BILLS},
        "island": {"known_mean": [41.5, 19.0], "values": ISLAND_BILLS},
    }
