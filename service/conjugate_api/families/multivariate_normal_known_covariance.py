import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.joint.matrices import MultivariateNormal
from conjugate_api.families.several_variables import (
    BILLS,
    ISLAND_BILLS,
    VariablesData,
    VariablesFamily,
    VariablesPrior,
    split,
)
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.vectors import KnownCovariance, one_mean
from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Maybe, Vector
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.vectors import Matrix, positive_definite, vector

COVARIANCE = [[2.0, 0.5], [0.5, 0.3]]


class MeanVectorPrior(VariablesPrior):
    """A multivariate normal distribution for the means."""

    forms = (("variables", "mean", "covariance"),)

    mean: Maybe[Vector] = optional("The prior mean of each variable's mean, in its unit.")
    covariance: Matrix | None = optional("How unsure you are of the means: a positive-definite matrix.")

    def distribution(self, likelihood: Likelihood) -> MultivariateNormal:
        covariance = positive_definite(self.covariance or [], self.size, "covariance")
        return MultivariateNormal(self.variables or [], vector(self.mean, self.size, "mean"), covariance)


class MultivariateNormalKnownCovarianceData(VariablesData[MultivariateNormal]):
    """Several measurements of each unit, with known errors."""

    constants = (("known_covariance",),)
    sample_type = KnownCovariance

    known_covariance: Maybe[Matrix] = optional("The covariance of one row, in the order of the prior's `variables`.")

    def known(self, names: list[str]) -> Array:
        if isinstance(self.known_covariance, list):
            return positive_definite(self.known_covariance, len(names), "known_covariance")
        return np.full((len(names), len(names)), np.nan)

    def check(self, column: Array, known: Array, index: int, groups: Groups) -> checks.Check:
        return checks.known_sd(column, np.sqrt(known[index, index]), groups)


class KnownCovariancePrediction(Prediction[MultivariateNormal, MultivariateNormalKnownCovarianceData]):
    """Predicts one further value of the variable that `quantity` names."""

    def distribution(
        self, belief: MultivariateNormal, data: MultivariateNormalKnownCovarianceData, quantity: str
    ) -> Distribution:
        index = split(quantity, belief)[1]
        return Normal(belief.mean[index], np.sqrt((belief.covariance + data.known(belief.variables))[index, index]))


class MultivariateNormalKnownCovarianceFamily(VariablesFamily[MultivariateNormal]):
    name = "multivariate-normal-known-covariance"
    measures = "Several measurements of each unit, with a known covariance"
    model = (
        "The rows are multivariate normal with a known covariance about a mean, which has a multivariate normal prior."
    )
    prior_form = MeanVectorPrior
    data_form = MultivariateNormalKnownCovarianceData
    prediction_form = KnownCovariancePrediction
    quantities = ("mean[<name>]",)

    def marginal(
        self, belief: MultivariateNormal, quantity: str, data: VariablesData[MultivariateNormal]
    ) -> Distribution:
        return one_mean(belief, split(quantity, belief)[1])

    examples = {
        "Bill length and depth, in mm": {
            "prior": {"variables": ["length", "depth"], "mean": [40, 18], "covariance": [[9, 0], [0, 4]]},
            "data": {"known_covariance": COVARIANCE, "values": BILLS},
        }
    }
    example_groups = {
        "mainland": {"known_covariance": COVARIANCE, "values": BILLS},
        "island": {"known_covariance": COVARIANCE, "values": ISLAND_BILLS},
    }
