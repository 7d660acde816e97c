from typing import Any

from conjugate_api.distributions.base import Belief, Distribution
from conjugate_api.distributions.joint.matrices import NormalInverseWishart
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
from conjugate_api.likelihoods.normal_sample import squares
from conjugate_api.likelihoods.vectors import UnknownBoth, one_variable
from conjugate_api.numerics.elementwise import ONE, ZERO, Array
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Maybe, Positive, Vector
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.vectors import vector


class NormalInverseWishartPrior(WishartPrior):
    """The covariance is inverse-Wishart. Given it, the mean is normal about `mu` with that covariance over `kappa`."""

    forms = (("variables", "mu", "kappa", "df", "scale"),)

    mu: Maybe[Vector] = optional("The prior's centre for each mean, in that variable's unit.")
    kappa: Maybe[Positive] = optional("How many observations `mu` is worth.")

    def distribution(self, likelihood: Likelihood) -> NormalInverseWishart:
        return NormalInverseWishart(vector(self.mu, self.size, "mu"), self.kappa, self.wishart())


class MultivariateNormalData(VariablesData[NormalInverseWishart]):
    """Several measurements of each unit."""

    sample_type = UnknownBoth

    def check(self, column: Array, known: Array, index: int, groups: Groups) -> checks.Check:
        return checks.normality(column, groups)


class MultivariateNormalPrediction(Prediction[NormalInverseWishart, MultivariateNormalData]):
    """Predicts one further value of the variable that `quantity` names."""

    def distribution(self, belief: NormalInverseWishart, data: MultivariateNormalData, quantity: str) -> Distribution:
        return one_variable(belief, split(quantity, belief)[1]).mean_of_next(ONE)


class MultivariateNormalFamily(VariablesFamily[NormalInverseWishart]):
    name = "multivariate-normal"
    measures = "Several correlated measurements of each unit"
    model = "The rows are multivariate normal with a mean and a covariance, which have a normal-inverse-Wishart prior."
    prior_form = NormalInverseWishartPrior
    data_form = MultivariateNormalData
    prediction_form = MultivariateNormalPrediction
    quantities = ("mean[<name>]", "variance[<name>]")

    def marginal(
        self, belief: NormalInverseWishart, quantity: str, data: VariablesData[NormalInverseWishart]
    ) -> Distribution:
        kind, index = split(quantity, belief)
        variable = one_variable(belief, index)
        return variable.mean if kind == "mean" else variable.variance

    def part_behind(
        self, quantity: str, likelihood: Likelihood, prior: NormalInverseWishart
    ) -> tuple[Likelihood[Any], Belief]:
        kind, index = split(quantity, prior)
        if kind == "mean":
            return likelihood, prior
        return squares(likelihood.size, ZERO), prior.covariance.variance(index)

    examples = {
        "Bill length and depth, in mm": {
            "prior": {"variables": ["length", "depth"], "mu": [40, 18], "kappa": 1, "df": 4, "scale": [[4, 0], [0, 1]]},
            "data": {"values": BILLS},
            "quantity": "mean[length]",
        }
    }
    example_groups = {"mainland": {"values": BILLS}, "island": {"values": ISLAND_BILLS}}
