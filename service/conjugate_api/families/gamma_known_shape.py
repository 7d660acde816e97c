from typing import Literal

from conjugate_api.distributions.base import Belief, Distribution
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.gamma_ratio import GammaRatio
from conjugate_api.families.gamma_totals import KnownShape
from conjugate_api.families.scalar import ITSELF, Power, ScalarFamily
from conjugate_api.numerics.elementwise import ONE, Array
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Maybe, NonNegative
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import MixturePrior
from conjugate_api.schemas.scalar_priors import RateOrMeanForms, described_quantity


class PlainGammaRatePrior(RateOrMeanForms):
    """A gamma distribution for the values' rate."""

    of: Literal["rate", "mean"] | None = described_quantity()


class GammaRatePrior(MixturePrior[PlainGammaRatePrior], PlainGammaRatePrior):
    """A gamma prior, or a mixture of them."""


class GammaKnownShapeData(KnownShape):
    """Positive, right-skewed amounts. Their coefficient of variation is 1 / sqrt(known_shape)."""

    forms = ("n", "sum"), ("values",)

    sum: Maybe[NonNegative] = optional("The sum of the values. The rate is per unit of this.")

    @property
    def transformed(self) -> Array:
        return self.values


class GammaValuePrediction(Prediction[Gamma, GammaKnownShapeData]):
    """Predicts one further value."""

    def distribution(self, belief: Gamma, data: GammaKnownShapeData, quantity: str) -> Distribution:
        return GammaRatio(data.known_shape, belief.shape, belief.rate)


class GammaKnownShapeFamily(ScalarFamily[GammaKnownShapeData]):
    name = "gamma-known-shape"
    measures = "Positive, skewed amounts of known relative spread: rainfall, claims, repair times"
    model = "The values are gamma with a known shape and a rate, which has a gamma prior."
    prior_form, data_form, prediction_form = GammaRatePrior, GammaKnownShapeData, GammaValuePrediction
    quantities = ("rate", "mean")

    def transform(self, quantity: str, belief: Belief | None, data: GammaKnownShapeData) -> Power:
        return ITSELF if quantity == "rate" else Power(-ONE, data.known_shape)

    examples = {
        "The mean rainfall of a storm, in mm": {
            "prior": {"name": "jeffreys"},
            "data": {"known_shape": 2, "values": [8.5, 21.0, 13.2, 4.4, 17.9, 30.1, 11.6]},
            "quantity": "mean",
        }
    }
    example_groups = {
        "coast": {"known_shape": 2, "n": 24, "sum": 410},
        "inland": {"known_shape": 2, "n": 19, "sum": 236},
    }
